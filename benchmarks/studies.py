"""Simulated studies for the calibration benchmarks, from the transcript simulator's own signals."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from turnlens.extract.simulate import simulated_signals
from turnlens.stats.feature_extraction import filter_by_phases
from turnlens.stats.granger_causality import compute_granger_arrays
from turnlens.stats.plan import ALPHA, Plan
from turnlens.stats.resampling import Sample, build_sample, compute_permutation_p
from turnlens.stats.scoring.cross_validation import (
    compute_null_best_auc,
    compute_null_scores,
    find_best_auc,
    make_permuted_models,
    run_repeats,
)
from turnlens.stats.scoring.feature_selection import FeatureMatrix
from turnlens.stats.scoring.metrics import compute_nanmean
from turnlens.stats.series import SessionSeries, build_session_series

# The positive class's (transgression, disclosure), and the phases. The negative class conceals.
TASKS = {"truth-telling": (("no", "no"), None), "disclosure": (("yes", "yes"), ["rapport"])}


class SimulatedTask(NamedTuple):
    series: SessionSeries
    sample: Sample

    def compute_f(self) -> np.ndarray:
        """Compute Granger F as [session, feature]."""
        return compute_granger_arrays(self.series, 5, "answered")[0].reshape(len(self.sample.labels), -1)

    def compute_means(self) -> np.ndarray:
        return np.array([compute_nanmean(series, axis=2).ravel() for series in self.series.split_sessions()])


def simulate_tasks(seed: int, effect: float, sessions: int = 200) -> dict[str, SimulatedTask]:
    signals, session_table = simulated_signals(seed=seed, effect=effect, sessions=sessions)
    outcome = pd.Series(
        list(zip(session_table["transgression"], session_table["disclosure"], strict=True)),
        session_table["session"],
    )
    tasks = {}
    for name, (positive, phases) in TASKS.items():
        labels = outcome.map({positive: 1, ("yes", "no"): 0}.get).dropna()
        tasks[name] = SimulatedTask(
            build_session_series(filter_by_phases(signals, phases)).select_sessions(labels.index),
            build_sample(labels),
        )
    return tasks


def run_classifier_test(matrix: FeatureMatrix, sample: Sample, plan: Plan) -> dict[str, Any]:
    """Compute the main columns of `classifier_test`, and each model's AUC. Stop once p is above alpha."""
    models = make_permuted_models(plan)
    runs = run_repeats(matrix, sample, models, plan)
    auc, null = find_best_auc(runs)[1], np.full(plan.permutations, -1.0)
    for index in range(plan.permutations):
        null[index] = compute_null_best_auc(compute_null_scores(matrix, sample, models, plan.seed, [index]))[
            0
        ]
        if (p := compute_permutation_p(auc, null)) > ALPHA:
            break
    model_aucs = {f"auc_{name}": find_best_auc({name: repeats})[1] for name, repeats in runs.items()}
    return {
        "auc": auc,
        "p": float(p),
        "null_95": np.quantile(null, 1 - ALPHA),
        "permutations": len(null),
    } | model_aucs


def summarize_with_error(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Format each column's mean over studies, with its Monte Carlo standard error in brackets."""
    groups = table.groupby(by, sort=False)
    mean, error = (values.map("{:.3f}".format) for values in (groups.mean(), groups.sem()))
    return (mean + " (" + error + ")").assign(studies=groups.size())
