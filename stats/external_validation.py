"""Apply what was fitted and chosen on a first cohort, once, to a second cohort."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..runtime.options import check_columns
from .classifiers.models import Classifier, make_models
from .feature_sets import GRANGER_KEYS
from .jobs import run_jobs
from .plan import ALPHA, MIN_CLASS_SIZE, P_MAX_GRID, Plan, check_plan
from .resampling import Sample, compute_permutation_p, draw_permuted_labels, make_rng
from .scoring.cross_validation import draw_folds
from .scoring.feature_selection import FeatureMatrix
from .scoring.intervals import draw_session_weights, estimate_scores
from .scoring.metrics import (
    AUC_INDEX,
    METRIC_SIGNS,
    METRICS,
    Predictions,
    compute_fold_means,
    count_confusion,
)
from .scoring.protocols import tune_model
from .scoring.task_features import build_task_features, check_feature_tables
from .tables import Tables, filter_by_task, stack_tables

_ESTIMATE_COLUMNS = ["estimate", "ci_low", "ci_high"]
_FIRST_COLUMNS = {column: f"first_{column}" for column in _ESTIMATE_COLUMNS}
_SCORE_KEYS = ["task", "features", "model", "metric"]
_EFFECT_KEYS = [*GRANGER_KEYS, "term_kind", "level", "reference_level"]
SCORE_COLUMNS = [
    *(*_SCORE_KEYS, *_ESTIMATE_COLUMNS, "p_perm", *_FIRST_COLUMNS.values()),
    *("is_headline", "n_positive", "n_negative", "p_max", "setting", "n_features"),
]


def validate_classifiers(first: Tables, second: Tables, plan: Plan) -> pd.DataFrame:
    """Fit each classifier on a first cohort, and score it on a second.

    P_max and the model's setting are tuned by five-fold cross-validation of the first cohort. Feature
    selection, imputation, scaling and the fit then use all of that cohort and nothing of the second.

    Parameters
    ----------
    first : dict of DataFrame
        The first cohort's results of `measure` and of `evaluate`, together.
    second : dict of DataFrame
        The second cohort's results of `measure`, with the same tasks and signals.
    plan : Plan
        The settings of both.

    Returns
    -------
    DataFrame
        A row for each task, feature set, model and metric, with the second cohort's `estimate`, its
        bootstrap interval and `p_perm`, and the first cohort's nested score as `first_estimate`.
        `is_headline` marks the model that won the first cohort's classifier test. A task has no rows
        if the second cohort has under five sessions or groups in a class.

    Examples
    --------
    >>> from turnlens.stats import Plan, evaluate, make_example_tables, measure
    >>> plan = Plan(max_lag=1, models=("gnb",), permutations=19, repeats=1)
    >>> first, second = (measure(*make_example_tables(seed), {}, plan) for seed in (1, 2))
    >>> scores = validate_classifiers(first | evaluate(first, plan), second, plan)
    >>> scores.query("is_headline and metric == 'auc'")["p_perm"].item()
    0.05
    """
    check_plan(plan)
    check_feature_tables("first", first)
    for name in ("scores", "classifier_test"):
        check_columns(f"first[{name!r}]", first.get(name), ["task", "features", "model"])
    check_columns("second['samples']", second.get("samples"), ["task", "label", "group"])
    jobs = {}
    for task in first["classifier_test"].dropna(subset="auc")["task"]:
        group_counts = filter_by_task(second["samples"], task).groupby("label")["group"].nunique()
        if (group_counts >= MIN_CLASS_SIZE).sum() < 2:
            continue
        signals, second_signals = (
            filter_by_task(tables["granger"], task)["adult_signal"].unique().tolist()
            for tables in (first, second)
        )
        if set(signals) != set(second_signals):
            raise ValueError(f"`second` must have the signals of `first`, {signals}; got {second_signals}.")
        train, test = (build_task_features(tables, task, plan, signals) for tables in (first, second))
        for name, matrix in train.matrices.items():
            if name in test.matrices and not np.isnan(test.matrices[name].values).all():
                cohorts = matrix, train.sample, test.matrices[name].values, test.sample
                for model in make_models(plan.models, plan.seed):
                    jobs[task, name, model.name] = partial(_score_model, model, *cohorts, plan)
    if not jobs:
        return pd.DataFrame(columns=SCORE_COLUMNS)
    table = stack_tables(run_jobs("External validation", jobs), _SCORE_KEYS[:3])
    nested = first["scores"].query("protocol == 'nested'").rename(columns=_FIRST_COLUMNS)
    table = table.merge(nested[[*_SCORE_KEYS, *_FIRST_COLUMNS.values()]], "left", _SCORE_KEYS)
    winners = pd.MultiIndex.from_frame(first["classifier_test"][_SCORE_KEYS[:3]])
    table["is_headline"] = pd.MultiIndex.from_frame(table[_SCORE_KEYS[:3]]).isin(winners)
    return table.sort_values("is_headline", ascending=False, kind="stable", ignore_index=True)[SCORE_COLUMNS]


def _score_model(
    model: Classifier,
    matrix: FeatureMatrix,
    sample: Sample,
    test_values: np.ndarray,
    test_sample: Sample,
    plan: Plan,
) -> pd.DataFrame:
    selection = tune_model(matrix, sample.labels, draw_folds(sample, make_rng(plan.seed, "folds")), model)
    is_training = np.arange(len(sample.labels) + len(test_values)) < len(sample.labels)
    labels = np.r_[sample.labels, np.zeros(len(test_values), dtype=bool)]
    split = FeatureMatrix(np.vstack([matrix.values, test_values])).split_rows(
        labels, is_training, selection.columns
    )
    score, predicted = model.fit_grid(split, np.array([len(selection.columns)]), selection.setting_index)
    predictions = Predictions(
        test_sample.labels,
        np.zeros(len(test_values), dtype=np.intp),
        score[0, 0].astype(float),
        predicted[0, 0],
    )

    # The model is fixed, so the sessions are independent and an ordinary, full-size bootstrap applies.
    estimate = estimate_scores([predictions], draw_session_weights(test_sample, plan.seed, share=1))
    table = pd.DataFrame({"metric": METRICS, "estimate": estimate.value, "p_perm": np.nan})
    low, high = estimate.compute_interval()
    # A bootstrap of few sessions is too narrow near an AUC of 1, where it has no spread at all.
    auc_low, auc_high = _compute_auc_interval(
        estimate.value[AUC_INDEX], *np.bincount(test_sample.labels).tolist()
    )
    low[AUC_INDEX], high[AUC_INDEX] = min(low[AUC_INDEX], auc_low), max(high[AUC_INDEX], auc_high)
    table = table.assign(ci_low=low, ci_high=high)
    if plan.permutations:
        permutations = draw_permuted_labels(test_sample, plan.permutations, make_rng(plan.seed, "external"))
        counts = [count_confusion(predictions._replace(labels=labels))[0, :1] for labels in permutations]
        table["p_perm"] = compute_permutation_p(
            METRIC_SIGNS * estimate.value, METRIC_SIGNS * compute_fold_means(np.array(counts))
        )
    return table.assign(
        n_positive=test_sample.labels.sum(),
        n_negative=(~test_sample.labels).sum(),
        p_max=P_MAX_GRID[selection.threshold_index],
        setting=str(model.settings[selection.setting_index]),
        n_features=len(selection.columns),
    )


def _compute_auc_interval(auc: float, negative_count: int, positive_count: int) -> tuple[float, float]:
    """Compute the 95% score interval of an AUC, from Hanley and McNeil's variance at the mean class size."""
    candidates = np.linspace(0, 1, 10_001)
    covariance = (1 - candidates) / (2 - candidates) + candidates / (1 + candidates)
    inflation = 1 + ((negative_count + positive_count) / 2 - 1) * covariance
    variance = candidates * (1 - candidates) * inflation / (negative_count * positive_count)
    accepted = candidates[(candidates - auc) ** 2 <= ndtri(ALPHA / 2) ** 2 * variance]
    return accepted[0], accepted[-1]


def validate_couplings(first_effects: pd.DataFrame, second_effects: pd.DataFrame) -> pd.DataFrame:
    """Test the first cohort's significant couplings, as directional hypotheses, in a second cohort.

    A hypothesis is an effect in the first cohort's family with `p_family` at most .05, and its
    direction is that estimate's sign. The second cohort's one-sided p-values get Holm's correction.

    Parameters
    ----------
    first_effects, second_effects : DataFrame
        Each cohort's `compare_couplings(...).effects`, for the same predictor and covariates. The
        second is fitted without `hypotheses`.

    Returns
    -------
    DataFrame
        A row for each hypothesis, with both estimates and intervals, the one-sided `p`, `p_family` and
        an `outcome`: supported, contradicted (significant with the other sign), unsupported or untested.

    Examples
    --------
    >>> from turnlens.stats import compare_couplings, make_example_tables
    >>> cohorts = [make_example_tables(seed) for seed in (1, 2)]
    >>> first, second = (
    ...     compare_couplings(signals, labels.astype({"label": bool}), "label").effects
    ...     for signals, _, labels in cohorts
    ... )
    >>> validate_couplings(first, second).query("lag == 1")[["child_signal", "expected", "outcome"]]
      child_signal  expected    outcome
    0      valence  positive  supported
    """
    from statsmodels.stats.multitest import multipletests

    for name, effects in (("first_effects", first_effects), ("second_effects", second_effects)):
        check_columns(name, effects, [*_EFFECT_KEYS, *_ESTIMATE_COLUMNS, "p", "p_family", "in_family"])
    is_hypothesis = first_effects["in_family"] & (first_effects["p_family"] <= ALPHA)
    hypotheses = first_effects.loc[is_hypothesis, [*_EFFECT_KEYS, *_ESTIMATE_COLUMNS]].rename(
        columns=_FIRST_COLUMNS
    )
    candidates = second_effects.loc[second_effects["in_family"], [*_EFFECT_KEYS, *_ESTIMATE_COLUMNS, "p"]]
    key_types = dict.fromkeys(_EFFECT_KEYS, "str") | {"lag": int}
    table = hypotheses.astype(key_types).merge(candidates.astype(key_types), "left", _EFFECT_KEYS)
    table.insert(len(_EFFECT_KEYS), "expected", np.where(table["first_estimate"] > 0, "positive", "negative"))

    has_expected_sign = table["estimate"] * table["first_estimate"] > 0
    is_contradicted = ~has_expected_sign & (table["p"] * len(table) <= ALPHA)
    table["p"] = (table["p"] / 2).where(has_expected_sign, 1 - table["p"] / 2)
    # An untested hypothesis still counts in the family.
    corrected = multipletests(table["p"].fillna(1), method="holm")[1] if len(table) else []
    table["p_family"] = pd.Series(corrected, dtype=float).where(table["p"].notna())
    conditions = [table["p"].isna(), table["p_family"] <= ALPHA, is_contradicted]
    return table.assign(
        outcome=np.select(conditions, ["untested", "supported", "contradicted"], "unsupported")
    )
