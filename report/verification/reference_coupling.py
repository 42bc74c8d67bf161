"""The coupling model as the report states it, on pandas and statsmodels, without `turnlens.stats`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm
from statsmodels.regression.linear_model import OLS

BACKFITTING_ITERATIONS = 5
MIN_DF_WITH_OPTIONAL_TERMS = 3

type Row = dict[Any, Any]


def score_exchanges(signals: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Return the normal scores as [(session, exchange), (role, signal)], and each exchange's phase."""
    signals = signals.dropna(subset="exchange")
    signals = signals.assign(value=signals["value"].mask(signals["rated_words"].isin([0])))
    values = signals.pivot(index=["session", "exchange"], columns=["role", "signal"], values="value")
    answers = signals[signals["role"] == "child"].drop_duplicates(["session", "exchange"])
    phases = answers.set_index(["session", "exchange"])["phase"].astype(object).fillna("")
    # Values that differ only by rounding error are tied.
    mantissas, exponents = np.frexp(values.to_numpy(float))
    ranks = pd.DataFrame(np.ldexp(mantissas.round(13), exponents), values.index, values.columns).rank()
    scores = pd.DataFrame(norm.ppf((ranks - 0.5) / ranks.count()), values.index, values.columns)
    return (scores - scores.mean()) / scores.std(ddof=0), phases.reindex(values.index)


def encode_turn_covariates(turn_covariates: pd.DataFrame | None, exchanges: pd.Index) -> pd.DataFrame:
    """Return regressors by exchange. A missing number takes the mean, with an indicator of its own."""
    if turn_covariates is None:
        return pd.DataFrame(index=exchanges)
    table = turn_covariates.dropna(subset="exchange").set_index(["session", "exchange"]).reindex(exchanges)
    numbers = table.select_dtypes(["number", "bool"]).astype(float)
    categories = table.drop(columns=numbers.columns)
    parts = [((numbers - numbers.mean()) / numbers.std()).fillna(0), numbers.isna()]
    parts += [pd.get_dummies(column, dummy_na=True) for _, column in categories.items()]
    return pd.concat(parts, axis=1).astype(float)


def fit_slope(
    row: Row,
    scores: pd.DataFrame,
    phases: pd.Series,
    covariates: pd.DataFrame,
    task_phases: Sequence[str] | None,
) -> float:
    """Fit the slope that `row` of `couplings` describes, by ordinary least squares."""
    if task_phases:
        scores, phases = scores[phases.isin(task_phases)], phases[phases.isin(task_phases)]
    adult, child = (
        _center_series(scores[role, row[f"{role}_signal"]], phases).loc[row["session"]]
        for role in ("adult", "child")
    )
    # A question responds to the answer of the previous exchange.
    x, y, offset = (adult, child, 0) if row["direction"] == "adult_to_child" else (child, adult, 1)
    exchanges, lag = y.index, row["lag"]

    def shift_rows[T: (pd.Series, pd.DataFrame)](values: T, distance: int) -> T:
        return values.reindex(exchanges - distance).set_axis(exchanges)

    history = [shift_rows(y, distance) for distance in range(1, lag + 1)]
    history += [shift_rows(x, offset + distance) for distance in range(lag - 1)]
    turn_terms = covariates.loc[row["session"]]
    trend = (exchanges.to_numpy(float) - np.mean(exchanges.to_numpy(float))) / len(exchanges)
    required = [np.ones(len(y)), trend, *(term.fillna(0) for term in history)]
    required.append(shift_rows(turn_terms, offset).fillna(turn_terms))
    optional = [pd.get_dummies(phases.loc[row["session"]]), history[0].isna()]
    predictor = shift_rows(x, offset + lag - 1)
    is_complete = (predictor.notna() & y.notna()).to_numpy()
    controls = np.column_stack(required + optional).astype(float)[is_complete]
    if len(controls) - np.linalg.matrix_rank(controls) - 1 < MIN_DF_WITH_OPTIONAL_TERMS:
        controls = np.column_stack(required).astype(float)[is_complete]
    # Indicators can be redundant, so the controls are replaced by a basis of their span.
    basis = np.linalg.svd(controls, full_matrices=False)[0][:, : np.linalg.matrix_rank(controls)]
    return OLS(y.to_numpy()[is_complete], np.column_stack([predictor[is_complete], basis])).fit().params[0]


def fit_effect(
    row: Row, slopes: pd.DataFrame, design: pd.DataFrame, covariates: pd.DataFrame
) -> tuple[float, float]:
    """Return the estimate and the between-session SD of `row` of `coupling_effects`.

    `slopes` holds the row's pair and lag. `design` (from `coupling_samples`) and `covariates` are by session.
    """
    slopes = slopes.assign(variance=slopes["standard_error"] ** 2)
    is_phase_contrast = slopes["phase"].notna().any()
    if is_phase_contrast:
        wide = (
            slopes.pivot(index="session", columns="phase", values=["slope", "variance"])
            .dropna()
            .astype(float)
        )
        is_mean = row["term_kind"] == "mean"
        weights = pd.Series(0.5 if is_mean else -1.0, wide["slope"].columns)
        weights = weights if is_mean else weights.mask(weights.index == row["level"], 1.0)
        response, variance = wide["slope"] @ weights, wide["variance"] @ weights**2
    else:
        response, variance = (slopes.set_index("session")[name] for name in ("slope", "variance"))

    design, covariates = design.loc[response.index], covariates.reindex(response.index)
    covariates = pd.concat(
        [covariates[[]], *(_encode_covariate(column) for _, column in covariates.items())], axis=1
    )
    intercept = pd.Series(1.0, response.index)
    # The first regressor's coefficient is the effect.
    if row["term_kind"] == "mean":
        regressors = [intercept]
    elif is_phase_contrast:
        regressors = [intercept, covariates]
    elif row["term_kind"] == "predictor":
        regressors = [design["predictor"] - design["predictor"].mean(), intercept, covariates]
    else:
        classes = pd.get_dummies(design["level"].astype(str)).drop(columns=row["reference_level"])
        regressors = [classes.pop(row["level"]), classes, intercept, covariates]
    matrix = np.column_stack(regressors).astype(float)

    def fit_weighted(variances: pd.Series) -> Any:
        roots = variances.to_numpy(float) ** -0.5
        return OLS(response.to_numpy(float) * roots, matrix * roots[:, None]).fit()

    fixed = fit_weighted(variance)
    leverage = np.einsum("ij,ji->i", fixed.model.exog, fixed.model.pinv_wexog)
    between_variance = max(fixed.ssr - fixed.df_resid, 0) / ((1 - leverage) / variance).sum()
    return fit_weighted(variance + between_variance).params[0], np.sqrt(between_variance)


def _encode_covariate(column: pd.Series) -> pd.DataFrame:
    """Return centred regressors, so that an intercept is the value at the mean covariates."""
    is_numeric = pd.api.types.is_numeric_dtype(column)
    table = column.to_frame() / (column.std() or 1) if is_numeric else pd.get_dummies(column, drop_first=True)
    return table.astype(float) - table.astype(float).mean()


def _center_series(scores: pd.Series, phases: pd.Series) -> pd.Series:
    """Subtract the session means and, where a session varies, the study-wide phase means."""
    centered = scores - scores.groupby("session").transform("mean")
    varying = centered[(centered**2).groupby("session").transform("mean") > 1e-20].dropna()
    for _ in range(BACKFITTING_ITERATIONS):
        varying = varying - varying.groupby(phases).transform("mean")
        varying = varying - varying.groupby("session").transform("mean")
    return varying.reindex(centered.index).fillna(centered)
