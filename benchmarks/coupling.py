"""Measure the coupling model: false alarms, interval coverage, power and speed.

    python benchmarks/coupling.py nulls [--studies N]
    python benchmarks/coupling.py power [--studies N]
    python benchmarks/coupling.py speed

The rows on Map Task and ENNI need those corpora where examples/*/study.yml expects them, or under
$TURNLENS_SHARED/corpora. `--seed` gives other studies, and `--only TEXT` selects rows by name.
"""

import argparse
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits
from turnlens.extract.simulate import simulated_signals
from turnlens.report.inputs import extract_study
from turnlens.report.study import load_study
from turnlens.stats import compare_couplings
from turnlens.stats.coupling.design import build_design
from turnlens.stats.coupling.exchanges import Exchanges, build_exchanges, compute_normal_scores
from turnlens.stats.coupling.inference import tabulate_effects
from turnlens.stats.coupling.simulation import fit_forward_blocks, run_primary_test, simulate_exchanges
from turnlens.stats.plan import ALPHA
from turnlens.stats.resampling import make_rng

EXAMPLES = Path(__file__).parents[1] / "examples"
SIGNAL_COUNT = 8
COMMON_SLOPE = 0.2
SLOPE_SD = 0.1
type Rng = np.random.Generator


@dataclass(frozen=True)
class SimulatedStudy:
    """`planted` holds the (adult signal, child signal) pairs with a true effect, whose sign is `sign`."""

    exchanges: Exchanges
    sessions: pd.DataFrame
    predictor: str | None = "label"
    covariates: tuple[str, ...] = ()
    group: str | None = None
    phase_contrast: tuple[str, str] | None = None
    planted: tuple[tuple[str, str], ...] = ()
    sign: int = 1
    is_standardized: bool = False


def simulate_study(
    rng: Rng,
    class_sizes: tuple[int, ...] = (40, 20),
    mean_lengths: tuple[float, ...] = (40,),
    slope_shifts: np.ndarray | float = 0.0,
    slope_sds: tuple[float, ...] = (SLOPE_SD,),
    empty_shares: tuple[float, ...] = (0.1,),
    feedback: tuple[float, ...] = (0.0,),
    draw_noise: Callable[..., np.ndarray] | None = None,
    **columns: np.ndarray,
) -> SimulatedStudy:
    """Simulate sessions in which each signal follows its counterpart. Tuples have a value for each class."""
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)

    def expand_by_class(values: tuple[float, ...]) -> np.ndarray:
        return np.resize(values, len(class_sizes))[labels]

    lengths = np.maximum(rng.gamma(6, expand_by_class(mean_lengths) / 6), 3).astype(int)
    deviations = rng.normal(size=(len(labels), SIGNAL_COUNT)) * expand_by_class(slope_sds)[:, None]
    slopes = (COMMON_SLOPE + slope_shifts + deviations)[:, None] * np.eye(SIGNAL_COUNT)
    exchanges = simulate_exchanges(lengths, slopes, draw_noise or rng.normal, expand_by_class(feedback))
    values, sessions = exchanges.series.values, exchanges.session_codes
    values += rng.normal(0, 0.4, (2, SIGNAL_COUNT, len(labels)))[:, :, sessions]
    shares = expand_by_class(empty_shares)
    values[1][:, rng.random(len(sessions)) < rng.beta(10 * shares, 10 * (1 - shares))[sessions]] = np.nan
    table = pd.DataFrame({"session": range(len(labels)), "label": labels.astype(str), **columns})
    return SimulatedStudy(exchanges, table)


def simulate_age_confound(rng: Rng, covariates: tuple[str, ...]) -> SimulatedStudy:
    ages = rng.normal(np.repeat([7, 8.5], [40, 20]), 1.5)
    return replace(
        simulate_study(rng, slope_shifts=0.05 * (ages[:, None] - 7), age=ages), covariates=covariates
    )


def simulate_interviewer_confound(rng: Rng, covariates: tuple[str, ...]) -> SimulatedStudy:
    shares = np.array([6, 5, 4, 3, 2, 1]) / 21
    interviewers = np.concatenate([rng.choice(6, 40, p=shares), rng.choice(6, 20, p=shares[::-1])])
    shifts = rng.normal(0, 0.15, (6, SIGNAL_COUNT))[interviewers]
    return replace(
        simulate_study(rng, slope_shifts=shifts, interviewer=interviewers.astype(str)), covariates=covariates
    )


def simulate_groups(rng: Rng, group: str | None, crosses_classes: bool = False) -> SimulatedStudy:
    families = np.repeat(np.arange(18), np.tile([2, 3, 5], 6))
    families = rng.permutation(families) if crosses_classes else families
    shifts = rng.normal(0, 0.15, (18, SIGNAL_COUNT))[families]
    return replace(simulate_study(rng, slope_shifts=shifts, family=families), group=group)


def simulate_discrete_signals(rng: Rng) -> SimulatedStudy:
    """Cut the signals to indicators of 5% to 50% prevalence, in classes of unequal length."""
    study = simulate_study(rng, mean_lengths=(40, 20))
    values = study.exchanges.series.values
    indicators = np.where(np.isnan(values), np.nan, values > np.linspace(0, 1.8, SIGNAL_COUNT)[:, None])
    return replace(study, exchanges=study.exchanges.replace_values(indicators))


def simulate_phases(rng: Rng) -> SimulatedStudy:
    study = simulate_study(rng, mean_lengths=(50,))
    exchanges = study.exchanges
    phase_codes = (exchanges.numbers >= exchanges.series.lengths[exchanges.session_codes] / 3).astype(int)
    exchanges = replace(exchanges, phase_codes=phase_codes, phase_names=pd.Index(["rapport", "recall"]))
    return replace(study, exchanges=exchanges, predictor=None, phase_contrast=("rapport", "recall"))


def standardize_exchanges(exchanges: Exchanges) -> Exchanges:
    return exchanges.replace_values(compute_normal_scores(exchanges.series.values))


@cache
def read_corpus(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Extract an example's signals and sessions in a temporary study directory."""
    settings = yaml.safe_load((EXAMPLES / name / "study.yml").read_text())
    for key in ("transcripts", "sessions"):
        path, shared = EXAMPLES / name / settings[key], os.environ.get("TURNLENS_SHARED")
        settings[key] = str(Path(shared, "corpora", name, path.name) if shared else path.resolve())
    with TemporaryDirectory() as directory:
        Path(directory, "study.yml").write_text(yaml.safe_dump(settings))
        extraction = extract_study(load_study(directory))
    return extraction.signals, extraction.sessions


@cache
def load_corpus_exchanges(name: str) -> Exchanges:
    return build_exchanges(read_corpus(name)[0])


def label_corpus(
    rng: Rng, name: str, length_share: float = 1.0, slope: float = 0.0, is_standardized: bool = False
) -> SimulatedStudy:
    """Label a random third of a corpus's sessions, shorten them, and add `slope` to two random pairs.

    A slope added to raw values breaks their ties, which favours ranks. With `is_standardized` it is added
    to the normal scores, which are not ranked again.
    """
    exchanges = load_corpus_exchanges(name)
    sessions, lengths, signals = exchanges.series.sessions, exchanges.series.lengths, exchanges.series.signals
    labels = rng.permutation(len(sessions)) < round(len(sessions) / 3)
    kept_lengths = np.where(labels, length_share * lengths, lengths).astype(int)
    rows = np.concatenate(
        [start + np.arange(n) for start, n in zip(exchanges.series.bounds, kept_lengths, strict=False)]
    )
    exchanges = exchanges.take_rows(rows, sessions, kept_lengths)
    exchanges = standardize_exchanges(exchanges) if is_standardized else exchanges
    planted = rng.choice(len(signals), 2, replace=False) if slope else []
    adult, child = exchanges.series.values
    for signal in planted:  # An empty answer is NaN, and so stays empty.
        scores = np.nan_to_num((adult[signal] - np.nanmean(adult[signal])) / np.nanstd(adult[signal]))
        child[signal] += slope * np.nanstd(child[signal]) * scores * labels[exchanges.session_codes]
    table = pd.DataFrame({"session": sessions, "label": labels})
    return SimulatedStudy(
        exchanges,
        table,
        planted=tuple((signals[i], signals[i]) for i in planted),
        is_standardized=is_standardized,
    )


def simulate_interviews(rng: Rng, effect: float, session_count: int) -> SimulatedStudy:
    """Run the transcript simulator, and take its truth-telling task."""
    signals, sessions = simulated_signals(int(rng.integers(2**32)), effect, session_count)
    sessions = sessions.assign(
        label=(sessions["transgression"] == "no").where(sessions["disclosure"] == "no")
    )
    planted = tuple(
        (a, c) for a in ("imageability", "concreteness") for c in ("imageability", "concreteness")
    )
    return SimulatedStudy(build_exchanges(signals), sessions, planted=planted if effect else (), sign=-1)


NULLS: dict[str, Callable[[Rng], SimulatedStudy]] = {
    "classes alike": simulate_study,
    "one class half as long": partial(simulate_study, mean_lengths=(40, 20)),
    "10% against 50% empty answers": partial(simulate_study, empty_shares=(0.1, 0.5)),
    "coupling grows with age, named": partial(simulate_age_confound, covariates=("age",)),
    "coupling differs by interviewer, named": partial(
        simulate_interviewer_confound, covariates=("interviewer",)
    ),
    "feedback in the shorter class": partial(simulate_study, feedback=(0, 0.4), mean_lengths=(40, 20)),
    "18 groups, each in one class": partial(simulate_groups, group="family"),
    "18 groups across classes": partial(simulate_groups, group="family", crosses_classes=True),
    "a class of 8, with more varied slopes": partial(
        simulate_study, class_sizes=(52, 8), slope_sds=(0.1, 0.25)
    ),
    "heavy tails (t, 2 df)": lambda rng: simulate_study(rng, draw_noise=partial(rng.standard_t, 2)),
    "indicator signals": simulate_discrete_signals,
    "three classes": partial(simulate_study, class_sizes=(30, 20, 10), mean_lengths=(40, 30, 20)),
    "skewed numeric predictor": lambda rng: replace(
        simulate_study(rng, score=rng.exponential(size=60)), predictor="score"
    ),
    "phase contrast": simulate_phases,
    "no predictor, feedback only": lambda rng: replace(
        simulate_study(rng, slope_shifts=-COMMON_SLOPE, feedback=(0.4,)), predictor=None
    ),
    "Map Task, one class half as long": partial(label_corpus, name="maptask", length_share=0.5),
    "ENNI, random labels": partial(label_corpus, name="enni"),
    "control: age not named": partial(simulate_age_confound, covariates=()),
    "control: groups not named": partial(simulate_groups, group=None),
}
EFFECTS: dict[str, Callable[[Rng], SimulatedStudy]] = {
    "simulator, effect 0.5, 19/41": partial(simulate_interviews, effect=0.5, session_count=76),
    "Map Task, .1 on raw values": partial(label_corpus, name="maptask", slope=0.1),
    "Map Task, .1 on normal scores": partial(label_corpus, name="maptask", slope=0.1, is_standardized=True),
}


def analyze_study(study: SimulatedStudy, seed: int) -> dict[str, float]:
    """Test from adult to child, and score the result against what was planted."""
    design = build_design(
        study.sessions, study.predictor, study.covariates, study.group, study.phase_contrast
    )
    exchanges = study.exchanges if study.is_standardized else standardize_exchanges(study.exchanges)
    blocks = fit_forward_blocks(exchanges.select_sessions(design.sessions), study.phase_contrast)
    terms, p = run_primary_test(blocks, design, [], 999, seed)
    effects = tabulate_effects(terms)
    first_lag = effects.loc[effects["lag"] == 1]
    scores = {"p <= .05": p <= ALPHA, "names a pair": (effects["p_family"] <= ALPHA).any()}
    if not study.planted:
        return scores | {"coverage": (first_lag["p"] > ALPHA).mean()}
    planted = first_lag.set_index(["adult_signal", "child_signal"]).loc[list(study.planted)]
    has_sign = np.sign(planted["estimate"]) == study.sign
    return scores | {
        "p <= .05, signs right": p <= ALPHA and has_sign.all(),
        "names a planted pair": (has_sign & (planted["p_family"] <= ALPHA)).any(),
        "estimate": planted["estimate"].mean(),
    }


def measure_scenarios(
    scenarios: dict[str, Callable[[Rng], SimulatedStudy]], options: argparse.Namespace
) -> None:
    for name, simulate in scenarios.items():
        if options.only in name:
            studies = (simulate(make_rng(options.seed, name, index)) for index in range(options.studies))
            means = pd.DataFrame(map(analyze_study, studies, range(options.studies), strict=True)).mean()
            print(f"{name}: " + ", ".join(f"{key} {value:.3f}" for key, value in means.items()), flush=True)


def measure_speed() -> None:
    for session_count in (20, 200, 2000):  # The first call loads the compiled kernel.
        signals, sessions = simulated_signals(1, 1.0, session_count)
        start = time.process_time()
        compare_couplings(signals, sessions, "transgression")
        print(f"{session_count} sessions: {time.process_time() - start:.2f} CPU s")
    signals, sessions = read_corpus("enni")
    print(f"ENNI: {compare_couplings(signals, sessions, 'group').test['session_count'].item()} with a slope")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=["nulls", "power", "speed"])
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only", default="")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.measurement == "speed":
            measure_speed()
        else:
            measure_scenarios(NULLS if arguments.measurement == "nulls" else EFFECTS, arguments)
