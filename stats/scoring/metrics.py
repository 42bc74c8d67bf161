"""Scores from held-out predictions."""

from typing import NamedTuple

import numpy as np

from ...runtime.kernels import compile_kernel
from ..plan import FOLD_COUNT, LOWER_IS_BETTER

METRICS = (
    "f1",
    "accuracy",
    "precision",
    "false_omission_rate",
    "positive_accuracy",
    "negative_accuracy",
    "balanced_accuracy",
    "auc",
)
AUC_INDEX = METRICS.index("auc")
# +1 where a higher value is better, -1 for the error rate.
METRIC_SIGNS = np.array([-1 if name in LOWER_IS_BETTER else 1 for name in METRICS])


class Predictions(NamedTuple):
    """One cross-validation, with an element a session. A higher `score` means more likely positive."""

    labels: np.ndarray
    folds: np.ndarray
    score: np.ndarray
    predicted: np.ndarray


def compute_f1(true_positive: np.ndarray, predicted_positive: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Compute F1 from counts."""
    return 2 * true_positive / (predicted_positive + positive)


def compute_metrics(counts: np.ndarray) -> np.ndarray:
    """Compute `METRICS` from the last axis of `counts`: TN, FP, FN, TP, concordant pairs and all pairs.

    As in scikit-learn, precision is 0 when nothing is predicted positive. The false omission rate,
    FN / (FN + TN), is missing when nothing is predicted negative, since 0 would read as perfect.
    """
    tn, fp, fn, tp, concordant, pairs = np.moveaxis(counts, -1, 0)
    with np.errstate(all="ignore"):
        sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
        columns = [
            compute_f1(tp, tp + fp, tp + fn),
            (tp + tn) / (tp + tn + fp + fn),
            np.where(tp > 0, tp / (tp + fp), 0),
            fn / (fn + tn),
            sensitivity,
            specificity,
            (sensitivity + specificity) / 2,
            concordant / pairs,
        ]
    return np.stack(columns, axis=-1)


def count_confusion(run: Predictions, weights: np.ndarray | None = None) -> np.ndarray:
    """Count what `compute_metrics` needs, as [weighting, fold, 6], with sessions weighted by `weights`."""
    weights = np.ones((1, len(run.labels))) if weights is None else weights
    return _count_confusion(*run, np.argsort(run.score), weights)


def compute_nanmean(values: np.ndarray, axis: int) -> np.ndarray:
    """Compute the mean of the non-missing values. Unlike `np.nanmean`, do not warn if there is none."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)


def compute_fold_means(counts: np.ndarray) -> np.ndarray:
    """Reduce counts as [..., fold, 6] to [..., metric]. Every score is a mean over folds, as in the paper."""
    return compute_nanmean(compute_metrics(counts), axis=-2)


def compute_mean_scores(runs: list[Predictions]) -> np.ndarray:
    """Average `METRICS` over every fold of every run."""
    return compute_fold_means(np.concatenate([count_confusion(run)[0] for run in runs]))


@compile_kernel()
def _count_confusion(
    labels: np.ndarray,
    folds: np.ndarray,
    score: np.ndarray,
    predicted: np.ndarray,
    ascending: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Count outcomes, and the pairs of a positive and a negative session in one fold. A tie counts half."""
    counts = np.zeros((len(weights), FOLD_COUNT, 6))
    for draw in range(len(weights)):
        previous_score, tied = np.full(FOLD_COUNT, np.nan), np.zeros((FOLD_COUNT, 2))
        for session in ascending:
            fold, label, weight = folds[session], int(labels[session]), weights[draw, session]
            fold_counts = counts[draw, fold]
            if score[session] != previous_score[fold]:
                previous_score[fold], tied[fold, 0], tied[fold, 1] = score[session], 0, 0
            if label:
                fold_counts[4] += weight * (fold_counts[0] + fold_counts[1] - tied[fold, 0] / 2)
            else:
                fold_counts[4] += weight * tied[fold, 1] / 2
            tied[fold, label] += weight
            fold_counts[2 * label + int(predicted[session])] += weight
            fold_counts[5] = (fold_counts[0] + fold_counts[1]) * (fold_counts[2] + fold_counts[3])
    return counts
