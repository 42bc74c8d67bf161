"""How often the classifier test's verdict is `clear`, in confounded null studies and with a real effect.

    python benchmarks/classifier_verdict.py [--studies N] [--seed S] [--only TEXT]

The scenarios are those of coupling.py, with an empty answer scored 0. Each study gets the default plan
with 39 permutations. `clear if nothing is flagged` is the simpler rule that needs no second test.
"""

import argparse
from dataclasses import replace
from functools import partial

import joblib
import numpy as np
import pandas as pd
from coupling import NULLS, Rng, SimulatedStudy, label_corpus, simulate_interviews, simulate_study
from studies import run_classifier_test
from threadpoolctl import threadpool_limits
from turnlens.stats import Plan, assess_classifier_tests, measure
from turnlens.stats.feature_sets import ROLES
from turnlens.stats.plan import ALPHA, PRIMARY_FEATURES
from turnlens.stats.resampling import make_rng
from turnlens.stats.scoring.task_features import build_task_features

# A speaker's typical value, in standard deviations above that of an empty turn.
SIGNAL_OFFSET = 2


def truncate_sessions(study: SimulatedStudy, lengths: np.ndarray) -> SimulatedStudy:
    series = study.exchanges.series
    lengths = np.minimum(lengths, series.lengths).astype(int)
    rows = np.concatenate([start + np.arange(n) for start, n in zip(series.bounds, lengths, strict=False)])
    return replace(study, exchanges=study.exchanges.take_rows(rows, series.sessions, lengths))


def simulate_selective_exclusion(rng: Rng, covariates: tuple[str, ...]) -> SimulatedStudy:
    """Coupling grows with age. The classes are equally old, but one's young children are excluded."""
    ages, labels = rng.normal(7, 1.5, 100), np.repeat([False, True], 50)
    study = simulate_study(rng, (50, 50), (50,), slope_shifts=0.1 * (ages[:, None] - 7), age=ages)
    study = truncate_sessions(study, np.where(labels & (ages < 7), 12, 1000))
    return (
        replace(study, covariates=covariates)
        if covariates
        else replace(study, sessions=study.sessions.drop(columns="age"))
    )


def mask_corpus_answers(rng: Rng, share: float) -> SimulatedStudy:
    study = label_corpus(rng, "maptask")
    is_positive = study.sessions["label"].to_numpy()[study.exchanges.session_codes]
    study.exchanges.series.values[1][:, is_positive & (rng.random(len(is_positive)) < share)] = np.nan
    return study


def simulate_effect(rng: Rng, **options: tuple[float, ...]) -> SimulatedStudy:
    return simulate_study(rng, slope_shifts=np.outer(np.arange(60) >= 40, np.arange(8) < 2) * 0.45, **options)


# A slope of .5 in both classes makes F most sensitive to length and to empty turns.
simulate_strong_coupling = partial(simulate_study, slope_shifts=0.3, mean_lengths=(60,))

SCENARIOS = {
    "Map Task, one class half as long": partial(label_corpus, name="maptask", length_share=0.5),
    "Map Task, 40% more empty answers": partial(mask_corpus_answers, share=0.4),
    "effect, simulator 1, 19/41": partial(simulate_interviews, effect=1.0, session_count=76),
    "selective exclusion, age named": partial(simulate_selective_exclusion, covariates=("age",)),
    "selective exclusion, age unknown": partial(simulate_selective_exclusion, covariates=()),
    **{name: simulate for name, simulate in NULLS.items() if name.startswith("coupling")},
    "effect, classes alike": simulate_effect,
    "effect, one class a quarter shorter": partial(simulate_effect, mean_lengths=(50, 38)),
    "strong coupling, half as long": partial(simulate_strong_coupling, mean_lengths=(80, 40)),
    "strong coupling, 10% against 50% empty": partial(simulate_strong_coupling, empty_shares=(0.1, 0.5)),
    "strong coupling, a fifth shorter": partial(simulate_strong_coupling, mean_lengths=(60, 48)),
    "strong coupling, 10% against 20% empty": partial(simulate_strong_coupling, empty_shares=(0.1, 0.2)),
}


def build_input_tables(study: SimulatedStudy, rng: Rng) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Build the signals, turns and labels that `measure` takes."""
    series, sessions = study.exchanges.series, study.sessions.dropna(subset="label")
    role, signal, row = np.indices(series.values.shape).reshape(3, -1)
    is_empty = np.isnan(series.values.ravel())
    is_gaussian = pd.api.types.is_integer_dtype(series.sessions)
    signals = pd.DataFrame(
        {
            "session": series.sessions[study.exchanges.session_codes[row]],
            "exchange": row,
            "role": pd.Categorical.from_codes(role, pd.Index(ROLES)),
            "signal": signal,
            "value": np.where(is_empty, 0, series.values.ravel() + SIGNAL_OFFSET * is_gaussian),
            "rated_words": 1 - is_empty,
        }
    )
    turns = signals.loc[signal == 0]
    labels = sessions.assign(task="task", label=sessions["label"].astype(int), group=sessions["session"])
    return signals, turns.assign(words=rng.poisson(8, len(turns)) * turns["rated_words"]), labels


def score_verdict(study: SimulatedStudy, rng: Rng, seed: int) -> dict[str, bool]:
    plan = Plan(permutations=39, seed=seed)
    tables = measure(*build_input_tables(study, rng), {}, plan)
    task = build_task_features(tables, "task", plan)
    test = run_classifier_test(task.matrices[PRIMARY_FEATURES], task.sample, plan)
    if test["p"] > ALPHA:
        return dict.fromkeys(["rejects", "clear if nothing is flagged", "clear"], False)
    tables["classifier_test"] = pd.DataFrame([test | {"task": "task"}])
    named = study.sessions[["session", *study.covariates]]
    unnamed = study.sessions.filter(["session", *{"age", "interviewer"} - {*study.covariates}])
    result = assess_classifier_tests(tables, plan, {"task": named}, {"task": unnamed})
    return {
        "rejects": True,
        "clear if nothing is flagged": not result["confounds"]["flagged"].any(),
        "clear": result["classifier_test"]["verdict"].item() == "clear",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    with threadpool_limits(1), joblib.parallel_config(n_jobs=1):
        for name, simulate in SCENARIOS.items():
            if options.only in name:
                rngs = [make_rng(options.seed, name, index) for index in range(options.studies)]
                results = [score_verdict(simulate(rng), rng, index) for index, rng in enumerate(rngs)]
                print(f"{name}: {pd.DataFrame(results).sum().to_dict()} of {options.studies}", flush=True)
