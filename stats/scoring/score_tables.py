"""Cross-validation runs as tidy tables: the scores, and the folds and predictions behind them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..classifiers.models import Classifier, make_models
from ..feature_sets import FEATURE_SETS, Feature
from ..plan import ALPHA, FOLD_COUNT, P_MAX_GRID, PRIMARY_FEATURES, Plan
from ..resampling import compute_percentile_interval, compute_permutation_p
from ..tables import Tables, stack_tables
from .cross_validation import compute_null_best_auc, find_best_auc, make_tested_models
from .intervals import ScoreEstimate, draw_session_weights, estimate_scores
from .metrics import AUC_INDEX, METRIC_SIGNS, METRICS, compute_metrics, compute_nanmean, count_confusion
from .protocols import CrossValidationRun
from .task_features import TaskFeatures


class ResultKey(NamedTuple):
    """The key columns of a table of scores."""

    features: str
    model: str
    protocol: str


def build_score_tables(
    task: TaskFeatures,
    runs: Mapping[ResultKey, list[CrossValidationRun]],
    null: Mapping[ResultKey, np.ndarray],
    plan: Plan,
) -> Tables:
    """Build a task's score tables. `null` holds the scores of permuted labels as [permutation, metric]."""
    models = {model.name: model for model in make_models(plan.models, plan.seed)}
    weights = draw_session_weights(task.sample, plan.seed)
    estimates = {
        key: estimate_scores([run.predictions for run in repeats], weights) for key, repeats in runs.items()
    }
    null_scores = {key: null.get(key, np.empty((0, len(METRICS)))) for key in runs}
    tabulators = {
        "scores": lambda key: _tabulate_scores(
            estimates[key], null_scores[key], runs[key], models[key.model]
        ),
        "folds": lambda key: _tabulate_folds(runs[key], models[key.model]),
        "predictions": lambda key: _tabulate_predictions(runs[key], task.sessions),
        "permutations": lambda key: _insert_permutation_numbers(
            pd.DataFrame(null_scores[key], columns=list(METRICS))
        ),
    }
    tables = {
        name: stack_tables({key: tabulate(key) for key in runs}, list(ResultKey._fields))
        for name, tabulate in tabulators.items()
    }
    grids = {
        key[:2]: _tabulate_search(runs[key][0], models[key.model])
        for key in runs
        if key.protocol == "published"
    }
    shares = {
        key[:2]: _tabulate_selection(runs[key], task.features[key.features])
        for key in runs
        if key.protocol == "nested"
    }
    return {
        **tables,
        "search": stack_tables(grids, ["features", "model"]),
        "selection": stack_tables(shares, ["features", "model"]),
        "comparisons": _tabulate_comparisons(
            estimates, list(models), [name for name in task.matrices if FEATURE_SETS[name].is_baseline]
        ),
        **_tabulate_classifier_test(task, runs, estimates, null_scores, plan),
    }


def _insert_permutation_numbers(table: pd.DataFrame) -> pd.DataFrame:
    table.insert(0, "permutation", np.arange(1, len(table) + 1))
    return table


def _tabulate_scores(
    estimate: ScoreEstimate, null: np.ndarray, runs: list[CrossValidationRun], model: Classifier
) -> pd.DataFrame:
    table = pd.DataFrame({"metric": METRICS, "estimate": estimate.value})
    table["ci_low"], table["ci_high"] = estimate.compute_interval()
    table[["null_mean", "null_low", "null_high", "p_perm"]] = np.nan
    if len(null):
        table["null_mean"] = compute_nanmean(null, axis=0)
        table["null_low"], table["null_high"] = compute_percentile_interval(null)
        table["p_perm"] = compute_permutation_p(METRIC_SIGNS * estimate.value, METRIC_SIGNS * null)
    table = table.assign(permutations=len(null), repeats=len(runs), p_max=np.nan, setting="")
    if runs[0].grid is None:
        return table
    selection = runs[0].selections[0]
    return table.assign(
        p_max=P_MAX_GRID[selection.threshold_index], setting=str(model.settings[selection.setting_index])
    )


def _tabulate_folds(runs: list[CrossValidationRun], model: Classifier) -> pd.DataFrame:
    rows = [
        (repeat, fold, P_MAX_GRID[threshold], str(model.settings[setting]), len(columns))
        for repeat, run in enumerate(runs, 1)
        for fold, (threshold, setting, columns) in enumerate(run.selections, 1)
    ]
    scores = np.concatenate([compute_metrics(count_confusion(run.predictions)[0]) for run in runs])
    selections = pd.DataFrame(rows, columns=["repeat", "fold", "p_max", "setting", "n_features"])
    return selections.join(pd.DataFrame(scores, columns=list(METRICS)))


def _tabulate_predictions(runs: list[CrossValidationRun], sessions: pd.Index) -> pd.DataFrame:
    labels, folds, score, predicted = map(
        np.concatenate, zip(*(run.predictions for run in runs), strict=True)
    )
    repeat, session = np.divmod(np.arange(len(labels)), len(sessions))
    columns = {"repeat": repeat + 1, "fold": folds + 1, "session": sessions.take(session)}
    return pd.DataFrame(columns).assign(
        label=labels.astype(int), score=score, predicted=predicted.astype(int)
    )


def _tabulate_search(run: CrossValidationRun, model: Classifier) -> pd.DataFrame:
    assert run.grid is not None and run.sizes is not None
    rows = [
        (P_MAX_GRID[threshold], str(model.settings[setting]), run.sizes[threshold], f1)
        for (threshold, setting), f1 in np.ndenumerate(run.grid)
    ]
    return pd.DataFrame(rows, columns=["p_max", "setting", "n_features", "f1"])


def _tabulate_selection(runs: list[CrossValidationRun], features: Sequence[Feature]) -> pd.DataFrame:
    selected = np.concatenate([selection.columns for run in runs for selection in run.selections])
    share = np.bincount(selected, minlength=len(features)) / (FOLD_COUNT * len(runs))
    table = pd.DataFrame({"feature": [feature.id for feature in features], "share": share})
    return table.loc[share > 0].sort_values("share", ascending=False, kind="stable")


def _tabulate_comparisons(
    estimates: Mapping[ResultKey, ScoreEstimate], models: list[str], baselines: list[str]
) -> pd.DataFrame:
    """Tabulate the Granger scores less each baseline's, on the same folds and resampled sessions."""
    parts = {}
    for model in models:
        for against in baselines:
            granger_estimate, baseline_estimate = (
                estimates[ResultKey(kind, model, "nested")] for kind in (PRIMARY_FEATURES, against)
            )
            difference = granger_estimate.subtract_paired(baseline_estimate)
            table = pd.DataFrame({"metric": METRICS, "difference": difference.value})
            table["ci_low"], table["ci_high"] = difference.compute_interval(minimum=-1)
            parts[model, PRIMARY_FEATURES, against] = table
    return stack_tables(parts, ["model", "features", "against"])


def _tabulate_classifier_test(
    task: TaskFeatures,
    runs: Mapping[ResultKey, list[CrossValidationRun]],
    estimates: Mapping[ResultKey, ScoreEstimate],
    null_scores: Mapping[ResultKey, np.ndarray],
    plan: Plan,
) -> Tables:
    """Tabulate the classifier test. With no permutations there is still a best score, but no p."""
    models = make_tested_models(plan)
    keys = {model.name: ResultKey(PRIMARY_FEATURES, model.name, "nested") for model in models}
    model, auc = find_best_auc({name: runs[key] for name, key in keys.items()})
    low, high = estimates[keys[model]].compute_interval()
    null = compute_null_best_auc(np.stack([null_scores[key] for key in keys.values()], axis=1))
    row = {
        "features": PRIMARY_FEATURES,
        "models": ", ".join(keys),
        "model": model,
        "auc": auc,
        "ci_low": low[AUC_INDEX],
        "ci_high": high[AUC_INDEX],
        "null_mean": null.mean() if len(null) else np.nan,
        "null_95": np.quantile(null, 1 - ALPHA) if len(null) else np.nan,
        "p": float(compute_permutation_p(auc, null)) if len(null) else np.nan,
        "permutations": len(null),
        "alpha": ALPHA,
        "n_positive": task.sample.labels.sum(),
        "n_negative": (~task.sample.labels).sum(),
    }
    if np.isnan(task.matrices[PRIMARY_FEATURES].values).all():
        # With no feature every model ties, which would read as a precise null result.
        row |= dict.fromkeys(["auc", "ci_low", "ci_high", "p"], np.nan)
    return {
        "classifier_test": pd.DataFrame([row]),
        "primary_null": _insert_permutation_numbers(pd.DataFrame({"auc": null})),
    }
