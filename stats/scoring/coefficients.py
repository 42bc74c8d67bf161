"""The L-SVM's mean cross-fold weights, by pair of signals."""

import numpy as np
import pandas as pd

from ..classifiers.models import LINEAR_SVM
from ..plan import FOLD_COUNT, PRIMARY_FEATURES, Plan
from ..resampling import Sample, build_sample, compute_percentile_interval, draw_bootstrap_counts, make_rng
from .cross_validation import cross_validate
from .feature_selection import FeatureMatrix
from .protocols import CrossValidationRun
from .task_features import TaskFeatures, tabulate_features

COLUMNS = ["adult_signal", "child_signal", "weight", "ci_low", "ci_high", "share"]


def tabulate_coefficients(
    task: TaskFeatures, runs: list[CrossValidationRun], protocol: str, plan: Plan
) -> pd.DataFrame:
    """Tabulate each single-lag pair's weight per standard deviation, as a mean over folds and repeats.

    A fold that did not choose the pair counts as 0, and `share` is the share of folds that did. A
    positive weight points to the positive class. Weights are shrunk towards 0 by C, so the 95%
    interval is for this procedure's mean weight over samples, and not for a true effect.
    """
    matrix = task.matrices[PRIMARY_FEATURES]
    weight, low, high = estimate_weight_interval(matrix, task.sample, runs, protocol, plan)
    selected_pairs = np.concatenate(
        [selection.columns // matrix.lag_count for run in runs for selection in run.selections]
    )
    table = tabulate_features(task.features[PRIMARY_FEATURES][:: matrix.lag_count])
    table = table.assign(weight=weight, ci_low=low, ci_high=high)
    table = table.assign(share=np.bincount(selected_pairs, minlength=len(table)) / (FOLD_COUNT * len(runs)))
    return table.loc[table["share"] > 0, COLUMNS].sort_values("weight", ascending=False, kind="stable")


def estimate_weight_interval(
    matrix: FeatureMatrix, sample: Sample, runs: list[CrossValidationRun], protocol: str, plan: Plan
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Estimate every pair's mean weight, and the bounds of its interval.

    Each resample is screened, tuned and fitted afresh. Its repeated sessions let more features
    pass, which shifts the weights, so the interval spans the percentiles both as they fall and
    when centred on the estimate. It is missing if most resamples are too small for five folds.
    """
    weight, draws = _compute_mean_weights(matrix, runs), []
    counts = draw_bootstrap_counts(sample, plan.weight_draws, make_rng(plan.seed, "coefficients"))
    for index, count in enumerate(np.rint(counts).astype(int)):
        rows = np.repeat(np.arange(len(count)), count)
        resample = build_sample(sample.labels[rows], sample.groups[rows])
        if resample.has_enough_groups():
            resampled_matrix = FeatureMatrix(matrix.values[rows], matrix.lag_count)
            run = cross_validate(resampled_matrix, resample, protocol, index, [LINEAR_SVM], plan.seed)[
                LINEAR_SVM.name
            ]
            draws.append(_compute_mean_weights(resampled_matrix, [run]))
    if len(draws) <= plan.weight_draws / 2:
        return weight, weight * np.nan, weight * np.nan
    low, high = compute_percentile_interval(np.array(draws))
    shift = weight - np.median(draws, axis=0)
    return weight, low + np.minimum(shift, 0), high + np.maximum(shift, 0)


def _compute_mean_weights(matrix: FeatureMatrix, runs: list[CrossValidationRun]) -> np.ndarray:
    total = np.zeros(matrix.values.shape[1] // matrix.lag_count)
    for (labels, folds, *_), selections, *_ in runs:
        for fold, selection in enumerate(selections):
            split = matrix.split_rows(labels, folds != fold, selection.columns)
            total[selection.columns // matrix.lag_count] += LINEAR_SVM.fit_weights(
                split, selection.setting_index
            )
    return total / (FOLD_COUNT * len(runs))
