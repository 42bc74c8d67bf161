"""The two protocols for selecting features, tuning and scoring: as published, and nested."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..classifiers.models import Classifier, Fits, Split
from ..plan import FOLD_COUNT, P_MAX_GRID
from .feature_selection import FeatureMatrix, Ranking
from .metrics import Predictions, compute_f1

_FOLD_PAIRS = np.array(list(combinations(range(FOLD_COUNT), 2)))
_FOLD_INDICES = np.arange(FOLD_COUNT)[:, None]


class FoldSelection(NamedTuple):
    """What one fold's model used: indices into P_MAX_GRID and the model's settings, and the columns."""

    threshold_index: int
    setting_index: int
    columns: np.ndarray


class CrossValidationRun(NamedTuple):
    """One model's cross-validation. Under `published`, `grid` is the mean F1 by [P_max, setting]."""

    predictions: Predictions
    selections: list[FoldSelection]
    grid: np.ndarray | None = None
    sizes: np.ndarray | None = None


def run_published_protocol(
    matrix: FeatureMatrix, labels: np.ndarray, folds: np.ndarray, models: list[Classifier]
) -> list[CrossValidationRun]:
    """Screen on all sessions, then report the settings with the best mean F1, on those same folds.

    Every model is shown at the P_max of the best one. Ties go to the lower P_max, then the earlier
    setting. The scores are optimistic, because the held-out sessions shaped both choices.
    """
    ranking = matrix.rank_columns(labels, np.ones((1, len(labels)), dtype=bool))[0]
    shapes = [(len(P_MAX_GRID), len(model.settings), len(labels)) for model in models]
    fits = [(np.empty(shape), np.empty(shape, dtype=bool)) for shape in shapes]
    for held_out in folds == _FOLD_INDICES:
        split = matrix.split_rows(labels, ~held_out, ranking.columns)
        for (score, predicted), fold_fits in zip(
            fits, _fit_threshold_grid(models, split, ranking), strict=True
        ):
            score[:, :, held_out], predicted[:, :, held_out] = fold_fits

    grids = [_compute_fold_f1(predicted, labels, folds).mean(axis=-1) for _, predicted in fits]
    threshold = _find_first_maximum(np.max([grid.max(axis=1) for grid in grids], axis=0))
    runs = []
    for (score, predicted), grid in zip(fits, grids, strict=True):
        best = threshold, _find_first_maximum(grid[threshold])
        selection = FoldSelection(*best, ranking.columns[: ranking.sizes[threshold]])
        predictions = Predictions(labels, folds, score[best].copy(), predicted[best].copy())
        runs.append(CrossValidationRun(predictions, [selection] * FOLD_COUNT, grid, ranking.sizes))
    return runs


def run_nested_protocol(
    matrix: FeatureMatrix, labels: np.ndarray, folds: np.ndarray, models: list[Classifier]
) -> list[CrossValidationRun]:
    """Score each fold with a model for which only the other four were imputed, screened and tuned.

    The tuning is itself a cross-validation over those four folds, with imputation and screening
    redone each time. Tuning for fold i holds out i and j and scores j; tuning for fold j holds out
    the same two and scores i. So ten searches serve all twenty inner folds.
    """
    in_fold = folds == _FOLD_INDICES
    inner_training = ~in_fold[_FOLD_PAIRS].any(axis=1)
    rankings = matrix.rank_columns(labels, np.vstack([~in_fold, inner_training]))

    shapes = [(FOLD_COUNT, len(P_MAX_GRID), len(model.settings), len(labels)) for model in models]
    tuning = [np.zeros(shape, dtype=bool) for shape in shapes]
    for pair, training, ranking in zip(_FOLD_PAIRS, inner_training, rankings[FOLD_COUNT:], strict=True):
        held_out = np.flatnonzero(~training)
        # A held-out session's prediction serves the other fold of the pair, never its own.
        outer_folds = pair.sum() - folds[held_out]
        split = matrix.split_rows(labels, training, ranking.columns)
        for inner, (_, predicted) in zip(tuning, _fit_threshold_grid(models, split, ranking), strict=True):
            inner[outer_folds, :, :, held_out] = predicted.transpose(2, 0, 1)

    runs = []
    for model, inner in zip(models, tuning, strict=True):
        predictions = Predictions(labels, folds, np.empty(len(labels)), np.empty(len(labels), dtype=bool))
        selections = []
        for fold, f1 in enumerate(_compute_fold_f1(inner, labels, folds).sum(axis=-1)):
            threshold, setting = divmod(_find_first_maximum(f1), len(model.settings))
            columns, sizes = rankings[fold]
            selections.append(FoldSelection(threshold, setting, columns[: sizes[threshold]]))
            split = matrix.split_rows(labels, ~in_fold[fold], selections[-1].columns)
            score, predicted = model.fit_grid(split, sizes[threshold : threshold + 1], setting)
            predictions.score[in_fold[fold]], predictions.predicted[in_fold[fold]] = (
                score[0, 0],
                predicted[0, 0],
            )
        runs.append(CrossValidationRun(predictions, selections))
    return runs


PROTOCOL_RUNNERS = {"published": run_published_protocol, "nested": run_nested_protocol}


def tune_model(
    matrix: FeatureMatrix, labels: np.ndarray, folds: np.ndarray, model: Classifier
) -> FoldSelection:
    """Select the P_max, setting and columns of a model that is to be fitted on all sessions.

    As within the nested protocol, imputation and feature selection are redone for each fold.
    """
    training_masks = folds != _FOLD_INDICES
    *rankings, (columns, sizes) = matrix.rank_columns(
        labels, np.vstack([training_masks, np.ones_like(labels)])
    )
    predicted = np.empty((len(P_MAX_GRID), len(model.settings), len(labels)), dtype=bool)
    for training, ranking in zip(training_masks, rankings, strict=True):
        split = matrix.split_rows(labels, training, ranking.columns)
        predicted[:, :, ~training] = _fit_threshold_grid([model], split, ranking)[0][1]
    best_index = _find_first_maximum(_compute_fold_f1(predicted, labels, folds).mean(axis=-1))
    threshold, setting = divmod(best_index, len(model.settings))
    return FoldSelection(threshold, setting, columns[: sizes[threshold]])


def _fit_threshold_grid(models: list[Classifier], split: Split, ranking: Ranking) -> list[Fits]:
    """Fit each model at every P_max. Thresholds that pass the same features are fitted once."""
    sizes = np.array(sorted(set(ranking.sizes.tolist())))
    indices = sizes.searchsorted(ranking.sizes)
    return [
        (score[indices], predicted[indices])
        for score, predicted in (model.fit_grid(split, sizes) for model in models)
    ]


def _compute_fold_f1(predicted: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Compute F1 as [..., fold] from predictions as [..., session]."""
    in_fold = (folds == _FOLD_INDICES).T.astype(np.float32)
    positive = in_fold * labels[:, None]
    counts = (predicted.reshape(-1, len(labels)) @ np.hstack([positive, in_fold])).astype(float)
    f1 = compute_f1(counts[:, :FOLD_COUNT], counts[:, FOLD_COUNT:], positive.sum(axis=0))
    return f1.reshape(*predicted.shape[:-1], FOLD_COUNT)


def _find_first_maximum(values: np.ndarray) -> int:
    """Find the flat index of the first maximum, treating rounding error as a tie."""
    return int((values >= values.max() - 1e-10).argmax())
