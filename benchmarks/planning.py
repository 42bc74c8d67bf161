"""Compare the power that a pilot predicts with the rejection rate of whole simulated studies.

    python benchmarks/planning.py [--studies N]

A pilot is one study with no effect, of 30 or of 120 sessions. The whole studies come from the same
generator with the effect in it, and share no code with the resampling of the pilot.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
from coupling import SIGNAL_COUNT, Rng, SimulatedStudy, analyze_study, label_corpus, simulate_study
from turnlens.stats.coupling.simulation import tabulate_exchanges
from turnlens.stats.granger_causality import compute_granger_arrays
from turnlens.stats.plan import Plan, compute_minimum_exchanges
from turnlens.stats.power_analysis import PrimaryTest, estimate_power
from turnlens.stats.power_population import Population, attach_pilot
from turnlens.stats.resampling import build_sample, make_rng
from turnlens.stats.scoring import cross_validation
from turnlens.stats.scoring.task_features import build_granger_matrix

PILOT_SIZES = (30, 120)
PLAN = Plan(max_lag=2, repeats=2, models=("gnb",))
CLASSIFIER_PERMUTATIONS = 19


class PlanningDesign(NamedTuple):
    simulate: Callable[[Rng, int, float], SimulatedStudy]  # from the session count and the slope
    session_count: int
    slope: float
    test: PrimaryTest = "coupling"


def simulate_classes(
    rng: Rng, count: int, slope: float, share: float = 1 / 3, shifts: Any = 0.0, **options: Any
) -> SimulatedStudy:
    """Simulate two classes, of which the second has `slope` more in two pairs."""
    labels = np.arange(count) >= count - round(count * share)
    shifts = shifts + slope * np.outer(labels, np.arange(SIGNAL_COUNT) < 2)
    return simulate_study(rng, tuple(np.bincount(labels)), slope_shifts=shifts, **options)


def simulate_ages(rng: Rng, count: int, slope: float) -> SimulatedStudy:
    ages = rng.normal(7 + 1.5 * (np.arange(count) >= 2 * count / 3), 1.5)
    study = simulate_classes(rng, count, slope, shifts=0.05 * (ages[:, None] - 7), age=ages)
    return replace(study, covariates=("age",))


def simulate_families(rng: Rng, count: int, slope: float) -> SimulatedStudy:
    families = np.arange(count) // 2
    shifts = rng.normal(0, 0.15, (count, SIGNAL_COUNT))[families]
    return replace(simulate_classes(rng, count, slope, shifts=shifts, family=families), group="family")


def simulate_scores(rng: Rng, count: int, slope: float) -> SimulatedStudy:
    scores = rng.normal(size=count)
    shifts = slope * np.outer(scores / 2, np.arange(SIGNAL_COUNT) < 2)
    return replace(simulate_classes(rng, count, 0, shifts=shifts, score=scores), predictor="score")


def sample_map_task(rng: Rng, count: int, slope: float) -> SimulatedStudy:
    study = label_corpus(rng, "maptask", slope=slope, is_standardized=True)
    return replace(study, sessions=study.sessions.sample(count, random_state=rng))


DESIGNS = {
    "15 exchanges, 40% empty": PlanningDesign(
        partial(simulate_classes, mean_lengths=(15,), empty_shares=(0.4,)), 120, 0.3
    ),
    "a class of a sixth, half as long": PlanningDesign(
        partial(simulate_classes, share=1 / 6, mean_lengths=(40, 20)), 90, 0.3
    ),
    "age as a covariate": PlanningDesign(simulate_ages, 90, 0.2),
    "pairs of siblings": PlanningDesign(simulate_families, 90, 0.25),
    "numeric predictor": PlanningDesign(simulate_scores, 90, 0.2),
    "Map Task": PlanningDesign(sample_map_task, 128, 0.1),
    "classifier, 20% empty": PlanningDesign(
        partial(simulate_classes, empty_shares=(0.2,)), 60, 0.3, "classifier"
    ),
}


def predict_power(design: PlanningDesign, pilot: SimulatedStudy, study_count: int, seed: int) -> float:
    names = tuple(pilot.exchanges.series.signals)
    population = Population(pilot.sessions, names, pilot.predictor, pilot.covariates, pilot.group)
    population = attach_pilot(population, tabulate_exchanges(pilot.exchanges))
    table = estimate_power(
        population,
        [design.session_count],
        [None],
        [design.slope],
        2,
        study_count,
        design.test,
        replace(PLAN, seed=seed),
    )
    return table["power"].item()


def run_classifier_test(study: SimulatedStudy, seed: int) -> bool:
    """Return whether the study's nested AUC exceeds that of each of its own permutations."""
    series = replace(study.exchanges.series, values=np.nan_to_num(study.exchanges.series.values))
    is_kept = series.lengths >= compute_minimum_exchanges(PLAN.max_lag)
    matrix = build_granger_matrix(compute_granger_arrays(series, PLAN.max_lag, "answered")[0][is_kept], PLAN)
    arguments = (
        matrix,
        build_sample(study.sessions["label"][is_kept] == "1"),
        cross_validation.make_permuted_models(PLAN),
    )
    observed = cross_validation.find_best_auc(
        cross_validation.run_repeats(*arguments, replace(PLAN, seed=seed))
    )[1]
    null_scores = cross_validation.compute_null_scores(*arguments, seed, range(CLASSIFIER_PERMUTATIONS))
    return bool(observed > cross_validation.compute_null_best_auc(null_scores).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    for name, design in DESIGNS.items():
        if options.only not in name:
            continue
        rejections = []
        for index in range(options.studies):
            study = design.simulate(make_rng(options.seed, name, index), design.session_count, design.slope)
            is_coupling = design.test == "coupling"
            rejections.append(
                analyze_study(study, index)["p <= .05"] if is_coupling else run_classifier_test(study, index)
            )
        print(f"{name}: whole studies {np.mean(rejections):.3f}")
        for size in PILOT_SIZES:
            pilot = design.simulate(make_rng(options.seed, f"pilot {name}"), size, 0)
            power = predict_power(design, pilot, options.studies, options.seed + size)
            print(f"  pilot of {size}: {power:.3f}", flush=True)


if __name__ == "__main__":
    with joblib.parallel_config(n_jobs=1):
        main()
