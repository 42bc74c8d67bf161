"""Cross-validation on the real labels and on permuted ones, and the classifier test's statistic."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...runtime.kernels import compile_kernel
from ..classifiers.models import RANDOM_FOREST, Classifier, make_models
from ..plan import FOLD_COUNT, Plan
from ..resampling import Sample, make_rng, shuffle_conditionally, shuffle_labels
from .feature_selection import FeatureMatrix
from .metrics import AUC_INDEX, compute_fold_means, compute_mean_scores, count_confusion
from .protocols import PROTOCOL_RUNNERS, CrossValidationRun


def make_permuted_models(plan: Plan) -> list[Classifier]:
    """Make the plan's models that get permutation tests."""
    return [model for model in make_models(plan.models, plan.seed) if model.name in plan.permuted_model_names]


def make_tested_models(plan: Plan) -> list[Classifier]:
    """Make the models that compete in the classifier test: the permuted ones, or all if there is none."""
    return make_permuted_models(plan) or make_models(plan.models, plan.seed)


def draw_folds(sample: Sample, rng: np.random.Generator) -> np.ndarray:
    """Draw each session's fold. Groups stay whole, and each class is stratified as evenly as they allow."""
    counts = sample.count_sessions_by_group()
    # Groups with both classes go first, which puts both classes in every fold; then large before small.
    order = np.lexsort((rng.random(len(counts)), -counts.sum(axis=1), -(counts > 0).sum(axis=1)))
    return _assign_groups_to_folds(counts, order, counts.sum(axis=0) ** -2.0)[sample.groups]


@compile_kernel()
def _assign_groups_to_folds(counts: np.ndarray, order: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Assign each group in `order` to the fold with the least of its classes, or else to the smallest."""
    totals = np.zeros((FOLD_COUNT, 2))
    group_folds = np.empty(len(counts), np.intp)
    for group in order:
        best = (np.inf, np.inf, 0)
        for fold in range(FOLD_COUNT):
            cost = (
                totals[fold, 0] * counts[group, 0] * weight[0]
                + totals[fold, 1] * counts[group, 1] * weight[1]
            )
            candidate = (cost, totals[fold, 0] + totals[fold, 1], fold)
            if candidate < best:
                best = candidate
        group_folds[group] = best[2]
        for label in range(2):
            totals[best[2], label] += counts[group, label]
    return group_folds


def cross_validate(
    matrix: FeatureMatrix, sample: Sample, protocol: str, repeat: int, models: list[Classifier], seed: int
) -> dict[str, CrossValidationRun]:
    """Run each model once. A `repeat` has the same folds for every model, protocol and feature set."""
    folds = draw_folds(sample, make_rng(seed, "folds", repeat))
    runs = PROTOCOL_RUNNERS[protocol](matrix, sample.labels, folds, models)
    return {model.name: run for model, run in zip(models, runs, strict=True)}


def run_repeats(
    matrix: FeatureMatrix, sample: Sample, models: list[Classifier], plan: Plan, protocol: str = "nested"
) -> dict[str, list[CrossValidationRun]]:
    """Run each model on every repeat of the plan. The `published` protocol has one repeat."""
    runs: dict[str, list[CrossValidationRun]] = {model.name: [] for model in models}
    for repeat in range(plan.repeats if protocol == "nested" else 1):
        active = [
            model for model in models if model.name != RANDOM_FOREST.name or repeat < plan.forest_repeats
        ]
        if active:
            for name, run in cross_validate(matrix, sample, protocol, repeat, active, plan.seed).items():
                runs[name].append(run)
    return runs


def compute_null_scores(
    matrix: FeatureMatrix,
    sample: Sample,
    models: list[Classifier],
    seed: int,
    permutations: Iterable[int],
    protocols: Sequence[str] = ("nested",),
    log_odds: np.ndarray | None = None,
) -> np.ndarray:
    """Score permuted labels, as [permutation, protocol, model, metric].

    Each permutation draws new folds, and redoes selection, tuning and scoring. It runs the nested
    protocol once, where the real labels get the mean of several repeats. A single run varies more
    than such a mean, so the p-values are conservative. With `log_odds`, the permutations are conditional.
    """
    counts = []
    for permutation in permutations:
        rng = make_rng(seed, "permutation", permutation)
        permuted = (
            shuffle_labels(sample, rng) if log_odds is None else shuffle_conditionally(sample, log_odds, rng)
        )
        folds = draw_folds(permuted, rng)
        for protocol in protocols:
            runs = PROTOCOL_RUNNERS[protocol](matrix, permuted.labels, folds, models)
            counts += [count_confusion(run.predictions)[0] for run in runs]
    scores = compute_fold_means(np.array(counts))
    return scores.reshape(-1, len(protocols), len(models), scores.shape[-1])


def find_best_auc(runs: Mapping[str, list[CrossValidationRun]]) -> tuple[str, float]:
    """Find the model with the highest mean nested AUC, which is the classifier test's statistic."""
    aucs = {
        name: compute_mean_scores([run.predictions for run in repeats])[AUC_INDEX]
        for name, repeats in runs.items()
    }
    best = max(aucs, key=aucs.__getitem__)
    return best, float(aucs[best])


def compute_null_best_auc(scores: np.ndarray) -> np.ndarray:
    """Compute that statistic for each permutation, from nested scores as [permutation, ..., metric].

    Taking the maximum here too corrects for the choice of model.
    """
    return scores[..., AUC_INDEX].max(axis=tuple(range(1, scores.ndim - 1)))
