"""The classifier test's score when one analysis setting at a time is changed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .feature_extraction import build_planned_series
from .granger_causality import compute_granger_arrays, swap_roles
from .plan import Plan, compute_minimum_exchanges
from .resampling import Sample, build_sample
from .scoring.cross_validation import make_tested_models, run_repeats
from .scoring.intervals import draw_session_weights, estimate_scores
from .scoring.metrics import AUC_INDEX
from .scoring.task_features import build_granger_matrix
from .series import SessionSeries

COLUMNS = ["model", "metric", "estimate", "ci_low", "ci_high", "sessions"]
ALTERNATIVE_MAX_LAGS = (1, 3, 5, 7)


class Variant(NamedTuple):
    series: SessionSeries
    plan: Plan


def build_variants(
    signals: pd.DataFrame, series: SessionSeries, plan: Plan
) -> dict[tuple[str, str], Variant]:
    """Build the planned analysis and its single-change variants, keyed by (choice, value)."""
    pairing = "previous" if plan.pairing == "answered" else "answered"
    empty_turns_plan = replace(plan, empty_turns="missing" if plan.empty_turns == "zero" else "zero")
    variants = {("as_planned", ""): Variant(series, plan)}
    for lag in ALTERNATIVE_MAX_LAGS:
        if lag != plan.max_lag:
            variants["max_lag", str(lag)] = Variant(series, replace(plan, max_lag=lag))
    variants["pairing", pairing] = Variant(series, replace(plan, pairing=pairing))
    variants["empty_turns", empty_turns_plan.empty_turns] = Variant(
        build_planned_series(signals, series.sessions, empty_turns_plan), empty_turns_plan
    )
    variants["log_f", "no" if plan.log_f else "yes"] = Variant(series, replace(plan, log_f=not plan.log_f))
    if "value_rated" in signals and not signals["value_rated"].equals(signals["value"]):
        rated = build_planned_series(signals.assign(value=signals["value_rated"]), series.sessions, plan)
        variants["rated_words_only", "yes"] = Variant(rated, plan)
    swapped, swapped_pairing = swap_roles(series)
    variants["direction", "child_to_adult"] = Variant(swapped, replace(plan, pairing=swapped_pairing))
    return variants


def score_variant(variant: Variant, sample: Sample) -> pd.DataFrame:
    """Score the classifier test's models on a variant, by nested single-lag AUC.

    The sessions are the planned ones, less any that a longer lag makes too short. If that leaves
    too few for five folds, there are no rows.
    """
    series, plan = variant
    is_long_enough = series.lengths >= compute_minimum_exchanges(plan.max_lag)
    sample = build_sample(sample.labels[is_long_enough], sample.groups[is_long_enough])
    if not is_long_enough.any() or not sample.has_enough_groups():
        return pd.DataFrame(columns=COLUMNS)
    matrix = build_granger_matrix(
        compute_granger_arrays(series, plan.max_lag, plan.pairing)[0][is_long_enough], plan
    )
    models = make_tested_models(plan)
    weights = draw_session_weights(sample, plan.seed)
    rows = []
    for model, runs in run_repeats(matrix, sample, models, plan).items():
        estimate = estimate_scores([run.predictions for run in runs], weights)
        rows.append(
            (
                model,
                "auc",
                *np.array([estimate.value, *estimate.compute_interval()])[:, AUC_INDEX],
                is_long_enough.sum(),
            )
        )
    return pd.DataFrame(rows, columns=COLUMNS)
