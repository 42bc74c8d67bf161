"""The power of a task's test, from simulated studies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from ..runtime.options import check_choice, check_integer, check_number
from .coupling.comparison import MIN_GROUP_COUNT
from .coupling.design import PredictorKind
from .coupling.exchanges import Exchanges
from .coupling.simulation import fit_forward_blocks, run_primary_test
from .granger_causality import compute_granger_arrays
from .jobs import CheckpointStore, run_jobs, split_into_batches
from .plan import ALPHA, MIN_CLASS_SIZE, Plan, check_plan, compute_minimum_exchanges
from .power_population import (
    Population,
    choose_pairs,
    draw_exchanges,
    draw_sessions,
    plant_effect,
    restore_mean_slopes,
)
from .resampling import build_sample, make_rng
from .scoring.cross_validation import (
    compute_null_best_auc,
    compute_null_scores,
    find_best_auc,
    make_permuted_models,
    run_repeats,
)
from .scoring.task_features import build_granger_matrix

PrimaryTest = Literal["coupling", "classifier"]

DEFAULT_PAIR_COUNT = 2
DEFAULT_POSITIVE_SHARE = 1 / 3
DEFAULT_STUDY_COUNT = 100
PERMUTATIONS_PER_STUDY = 5
MAX_RESAMPLES_PER_STUDY = 399
MIN_COUPLING_EXCHANGES = 5
MAX_SIMULATED_VALUES = 50_000_000  # sessions x exchanges x signals in one study
MAX_SIGNAL_COUNT = 50


class Scenario(NamedTuple):
    """What the studies of one job share. Each smaller study is the leading part of the largest."""

    session_counts: tuple[int, ...]
    exchange_count: int | None
    effect: float
    pair_count: int
    test: PrimaryTest


def power(
    sessions: Sequence[int],
    exchanges: Sequence[int],
    effects: Sequence[float],
    *,
    pairs: int = DEFAULT_PAIR_COUNT,
    positive_share: float = DEFAULT_POSITIVE_SHARE,
    signals: int = 8,
    studies: int = DEFAULT_STUDY_COUNT,
    plan: Plan | None = None,
    store: CheckpointStore | None = None,
    primary_test: PrimaryTest = "classifier",
) -> pd.DataFrame:
    """Estimate the power to tell two classes apart, in simulated studies with Gaussian signals.

    Signals are independent and never empty, and each carries .2 of its last value over. Real signals
    give less power; `turnlens power` resamples those of a pilot.

    Parameters
    ----------
    sessions, exchanges : sequence of int
        The sample sizes and the session lengths to try.
    effects : sequence of float
        The slopes to try, each also the partial correlation. They are planted in the positive class.
    pairs : int
        How many of the child's signals follow their counterpart in the adult's turn.
    positive_share : float
        The share of sessions in the positive class.
    signals : int
        The number of signals a speaker.
    studies : int
        The number of simulated studies for each combination.
    plan : Plan, optional
        The analysis settings.
    store : mapping, optional
        Where finished jobs are kept, so that an interrupted run resumes.
    primary_test : {"classifier", "coupling"}
        The test of `evaluate`, or that of `compare_couplings`.

    Returns
    -------
    DataFrame
        A row for each combination, with `power`, its standard error `mc_error`, and the classifier's
        mean `auc`.

    Examples
    --------
    >>> power([60], [30], [0.5], signals=2, studies=10, primary_test="coupling")["power"].tolist()
    [1.0]
    """
    check_integer("signals", signals, 1, MAX_SIGNAL_COUNT)
    table = pd.DataFrame({"session": [0, 1], "label": [False, True]})
    population = Population(table, tuple(map(str, range(signals))), "label", positive_share=positive_share)
    return estimate_power(
        population, sessions, exchanges, effects, pairs, studies, primary_test, plan or Plan(), store
    )


def estimate_power(
    population: Population,
    session_counts: Sequence[int],
    exchange_counts: Sequence[int | None],
    effects: Sequence[float],
    pair_count: int,
    study_count: int,
    test: PrimaryTest,
    plan: Plan,
    store: CheckpointStore | None = None,
) -> pd.DataFrame:
    """Return the table of `power` for any population. An exchange count of None keeps the pilot's lengths."""
    check_plan(plan)
    check_choice("primary_test", test, get_args(PrimaryTest))
    check_integer("studies", study_count, minimum=1)
    for name, values in (("sessions", session_counts), ("exchanges", exchange_counts), ("effects", effects)):
        if np.ndim(values) != 1 or not len(values):  # pyright: ignore[reportArgumentType]
            raise ValueError(f"`{name}` must be a list of one or more numbers; got {values!r}.")
    scenarios = [
        Scenario(tuple(session_counts), exchange_count, effect, pair_count, test)
        for exchange_count, effect in product(exchange_counts, effects)
    ]
    for scenario in scenarios:
        _validate_scenario(population, scenario, plan)
    batches = split_into_batches(study_count)
    jobs = {
        (scenario, batch): partial(_simulate_studies, population, scenario, plan, batch)
        for scenario, batch in product(scenarios, batches)
    }
    results = run_jobs("Simulating studies", jobs, store)

    rows = []
    for (index, session_count), scenario in product(enumerate(session_counts), scenarios):
        statistics = np.concatenate([results[scenario, batch][:, index] for batch in batches])
        auc, share = _summarize_statistics(statistics, test)
        rows.append(
            {
                "sessions": session_count,
                "exchanges": _get_mean_length(population, scenario),
                "effect": scenario.effect,
                "pairs": pair_count,
                "positive_share": _get_positive_share(population),
                "signals": len(population.signals),
                "auc": auc,
                "power": share,
                "mc_error": np.sqrt(share * (1 - share) / study_count),
                "studies": study_count,
                "test": test,
            }
        )
    return pd.DataFrame(rows)


def estimate_required_sessions(curve: pd.DataFrame, target: float) -> float:
    """Interpolate the sample size at which one scenario's `power` reaches `target`.

    Returns the smallest size tried if that is enough, and NaN if the largest is not. Interpolation is
    between the probit of power and the root of the size, which are nearly proportional.
    """
    curve = curve.sort_values("sessions")
    sizes, shares = curve["sessions"].to_numpy(), isotonic_regression(curve["power"]).x
    if shares[-1] < target:
        return np.nan
    upper = int(np.argmax(shares >= target))
    bracket, margin = slice(max(upper - 1, 0), upper + 1), 0.5 / (curve["studies"].iloc[0] + 1)
    probits = ndtri(np.clip(shares[bracket], margin, 1 - margin))
    return float(np.ceil(np.interp(ndtri(target), probits, np.sqrt(sizes[bracket])) ** 2 - 1e-6))


def _get_mean_length(population: Population, scenario: Scenario) -> int:
    if scenario.exchange_count is None and population.pilot is not None:
        return round(population.pilot.exchanges.series.lengths.mean())
    return scenario.exchange_count or 0


def _get_positive_share(population: Population) -> float:
    if population.design.kind is not PredictorKind.BINARY:
        return np.nan
    return population.positive_share or float(population.class_codes.mean())


def _validate_scenario(population: Population, scenario: Scenario, plan: Plan) -> None:
    is_classifier = scenario.test == "classifier"
    for session_count in scenario.session_counts:
        check_integer("sessions", session_count, minimum=1)
    if scenario.exchange_count is not None or population.pilot is None:
        check_integer("exchanges", scenario.exchange_count, minimum=1)
    check_number("effects", scenario.effect)
    check_integer("pairs", scenario.pair_count)
    if population.positive_share is not None:
        check_number("positive_share", population.positive_share, 0.001, 0.999)
    minimum = compute_minimum_exchanges(plan.max_lag) if is_classifier else MIN_COUPLING_EXCHANGES
    reason = f" for a maximum lag of {plan.max_lag}" if is_classifier else ""
    largest, share = max(scenario.session_counts), _get_positive_share(population)
    requirements = {
        f"at least {minimum} exchanges{reason}": (scenario.exchange_count or minimum) >= minimum,
        f"at least {MIN_CLASS_SIZE} sessions in each class": not largest * min(share, 1 - share)
        < MIN_CLASS_SIZE - 0.5,
        f"an effect of at least 0 and below 1; got {scenario.effect}": 0 <= scenario.effect < 1,
        f"sessions x exchanges x signals to be at most {MAX_SIMULATED_VALUES:,}": (
            largest * _get_mean_length(population, scenario) * len(population.signals) <= MAX_SIMULATED_VALUES
        ),
        "a model with a permutation test": not is_classifier or bool(make_permuted_models(plan)),
        f"enough `permutations` to reach p = {ALPHA}; got {plan.permutations}": (
            is_classifier or 1 / (1 + plan.permutations) <= ALPHA
        ),
    }
    for requirement, is_met in requirements.items():
        if not is_met:
            raise ValueError(f"A power simulation needs {requirement}.")
    # These two validate `pairs` and `positive_share`, before any worker starts.
    choose_pairs(population, scenario.pair_count, make_rng(plan.seed, "power"))
    draw_sessions(population, 1, make_rng(plan.seed, "power"))


def _simulate_studies(population: Population, scenario: Scenario, plan: Plan, studies: range) -> np.ndarray:
    """Return the statistics of these studies as [study, sample size, statistic]."""
    compute_statistics = _compute_coupling_p if scenario.test == "coupling" else _compute_classifier_aucs
    statistics = []
    for study in studies:
        rng = make_rng(plan.seed, "power", study)
        rows, groups = draw_sessions(population, max(scenario.session_counts), rng)
        exchanges = draw_exchanges(population, rows, scenario.exchange_count, rng)
        pairs = choose_pairs(population, scenario.pair_count, rng)
        plant_effect(
            population, exchanges, scenario.effect * population.effect_weights[rows], groups, pairs, rng
        )
        if scenario.test == "classifier":
            restore_mean_slopes(population, exchanges, pairs)
        study_plan = replace(plan, seed=int(rng.integers(2**32)))
        statistics.append(list(compute_statistics(population, scenario, study_plan, exchanges, rows, groups)))
    return np.array(statistics)


def _compute_coupling_p(
    population: Population,
    scenario: Scenario,
    plan: Plan,
    exchanges: Exchanges,
    rows: np.ndarray,
    groups: np.ndarray,
) -> Iterator[list[float]]:
    """Yield the task's p at each sample size, or NaN where that study could not be tested."""
    blocks = fit_forward_blocks(exchanges, population.phase_contrast)
    table = population.sessions.iloc[rows].assign(session=np.arange(len(rows)))
    table = table.assign(**{population.group: groups}) if population.group else table
    resample_count = min(plan.permutations, MAX_RESAMPLES_PER_STUDY)
    for count in scenario.session_counts:
        try:
            design = population.build_design(table.iloc[:count])
        except ValueError:  # In a small draw, a covariate can be constant or determine the class.
            design = None
        if design is None or groups[count - 1] + 1 < MIN_GROUP_COUNT:
            yield [np.nan]
        else:
            yield [
                run_primary_test(blocks, design, list(population.hypotheses), resample_count, plan.seed)[1]
            ]


def _compute_classifier_aucs(
    population: Population,
    scenario: Scenario,
    plan: Plan,
    exchanges: Exchanges,
    rows: np.ndarray,
    groups: np.ndarray,
) -> Iterator[list[float]]:
    """Yield the best nested AUC at each sample size, followed by that of a few permutations."""
    series, models = exchanges.series, make_permuted_models(plan)
    if population.pilot is not None and plan.empty_turns == "zero":
        empty_scores = population.pilot.empty_scores[..., None]
        series = replace(series, values=np.where(np.isnan(series.values), empty_scores, series.values))
    f = compute_granger_arrays(series, plan.max_lag, "answered")[0]
    for count in scenario.session_counts:
        kept = np.flatnonzero(series.lengths[:count] >= compute_minimum_exchanges(plan.max_lag))
        sample = build_sample(population.class_codes[rows[kept]], groups[kept])
        if not sample.has_enough_groups():
            yield [np.nan] * (1 + PERMUTATIONS_PER_STUDY)
            continue
        matrix = build_granger_matrix(f[kept], plan)
        null_scores = compute_null_scores(matrix, sample, models, plan.seed, range(PERMUTATIONS_PER_STUDY))
        yield [
            find_best_auc(run_repeats(matrix, sample, models, plan))[1],
            *compute_null_best_auc(null_scores),
        ]


def _summarize_statistics(statistics: np.ndarray, test: PrimaryTest) -> tuple[float, float]:
    """Return the mean AUC and the share of studies that reject. An untested study does not reject."""
    observed = statistics[:, 0]
    if test == "coupling" or np.isnan(observed).all():
        return np.nan, float((observed <= ALPHA).mean())
    # The critical value is pooled over the permutations of all studies.
    return float(np.nanmean(observed)), float(
        (observed > np.nanquantile(statistics[:, 1:], 1 - ALPHA)).mean()
    )
