"""The first stage: a slope for each session, direction, pair of signals and lag."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...runtime.options import check_choice
from .design import Direction, check_phase_contrast, list_names
from .exchanges import Exchanges, build_exchanges, compute_normal_scores, standardize_linearly
from .kernel import fit_session

LAG_COUNT = 3
SLOPE_KEYS = ["direction", "adult_signal", "child_signal", "lag"]
_BACKFITTING_ITERATIONS = 5
_MIN_RESIDUAL_VARIANCE = 1e-10


class SlopeArrays(NamedTuple):
    """Each array is [adult signal, child signal, lag - 1, session], and NaN where there is no slope."""

    slopes: np.ndarray
    variances: np.ndarray
    exchange_counts: np.ndarray


def estimate_session_slopes(
    signals: pd.DataFrame,
    *,
    phases: Sequence[str] | None = None,
    phase_contrast: Sequence[str] | None = None,
    turn_covariates: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Estimate how each signal of one speaker follows each signal of the other, in every session.

    Signals are converted to normal scores over the whole table. Within a session, the response is
    regressed on the other speaker's value, an intercept, a linear trend, the phase, the response's own
    previous value and `turn_covariates`. No label is used.

    Parameters
    ----------
    signals : DataFrame
        Columns session, exchange, role, signal and value; optionally phase, and rated_words, whose 0
        marks an empty turn.
    phases : sequence of str, optional
        The phases to fit. The default is all exchanges.
    phase_contrast : pair of str, optional
        Two phases to fit separately, in place of `phases`.
    turn_covariates : DataFrame, optional
        Columns session and exchange, and a numeric or categorical column for each covariate.

    Returns
    -------
    DataFrame
        A row for each slope that can be estimated: session, phase, direction, adult_signal,
        child_signal, lag, slope, standard_error, exchange_count, and raw_slope and
        raw_standard_error, which are from the same regression in the signals' own units.

    Examples
    --------
    >>> from turnlens.stats.coupling.simulation import simulate_coupled_signals
    >>> signals, _ = simulate_coupled_signals(session_count=30, signal_count=2)
    >>> len(estimate_session_slopes(signals))  # 30 sessions, 2 directions, 4 pairs, 3 lags
    720
    """
    exchanges = build_exchanges(signals, turn_covariates)
    scores = compute_normal_scores(exchanges.series.values)
    z_scores, _, deviations = standardize_linearly(exchanges.series.values, scores)
    parts, raw_parts = (
        split_phases(exchanges.replace_values(values), phases, phase_contrast)
        for values in (scores, z_scores)
    )
    tables = [
        _tabulate_slopes(parts[phase], raw_parts[phase], direction, deviations, phase)
        for phase, direction in product(parts, Direction)
    ]
    return pd.concat(tables, ignore_index=True)


def split_phases(
    exchanges: Exchanges, phases: Sequence[str] | None, phase_contrast: Sequence[str] | None
) -> dict[str | None, Exchanges]:
    """Return the exchanges to fit: each contrasted phase under its name, or else one part under None."""
    if phases is not None and phase_contrast is not None:
        raise ValueError("Give `phases` or `phase_contrast`, not both.")
    known_phases = list(exchanges.phase_names.dropna())
    if phase_contrast is not None:
        for phase in check_phase_contrast(phase_contrast):
            check_choice("phase_contrast", phase, known_phases)
        return {phase: exchanges.select_phases([phase]) for phase in phase_contrast}
    if phases is None:
        return {None: exchanges}
    requested = list_names("phases", phases)
    if not set(requested) & set(known_phases):
        raise ValueError(f"`phases` is {requested}, but the phases of `signals` are {known_phases}.")
    return {None: exchanges.select_phases(requested)}


def fit_slopes(exchanges: Exchanges, direction: Direction) -> SlopeArrays:
    """Fit every session in one direction. The values of `exchanges` must be on the standard scale."""
    is_forward = direction is Direction.ADULT_TO_CHILD
    adult, child = center_values(exchanges)
    predictors, responses = (adult, child) if is_forward else (child, adult)
    # A question responds to the answer of the exchange before, and takes that exchange's covariates.
    offset = 0 if is_forward else 1
    fits = np.full((len(exchanges.series.sessions), len(adult), len(adult), LAG_COUNT, 5), np.nan)
    for session, (start, stop) in enumerate(pairwise(exchanges.series.bounds)):
        if start == stop:
            continue
        numbers, phase_codes = exchanges.numbers[start:stop], exchanges.phase_codes[start:stop]
        lagged_numbers = numbers - np.arange(LAG_COUNT + 1)[:, None]
        rows = np.searchsorted(numbers, lagged_numbers)
        padding = np.where(numbers[rows] == lagged_numbers, 0.0, np.nan)
        rows += start
        trend = (numbers - numbers.mean()) / len(numbers)
        lags = slice(offset, offset + LAG_COUNT)
        fit_session(
            predictors.take(rows[lags], axis=1) + padding[lags],
            responses.take(rows, axis=1) + padding,
            np.vstack([np.ones(len(numbers)), trend, exchanges.covariates.take(rows[offset], axis=1)]),
            (np.unique(phase_codes)[1:, None] == phase_codes).astype(float),
            fits[session],
        )

    axes = (4, 1, 2, 3, 0) if is_forward else (4, 2, 1, 3, 0)
    slopes, predictor_squares, residual_squares, df, counts = fits.transpose(axes)
    # A short session cannot estimate its own residual variance, so all sessions share one.
    pooled_variance = np.nansum(residual_squares, axis=-1) / np.maximum(np.nansum(df, axis=-1), 1)
    variances = np.maximum(pooled_variance, _MIN_RESIDUAL_VARIANCE)[..., None] / predictor_squares
    return SlopeArrays(slopes, variances, counts)


def center_values(exchanges: Exchanges) -> np.ndarray:
    """Subtract session means and study-wide phase means.

    A session that is too short for its own phase terms is thus still adjusted for what the phases
    have in common over the study. A series that is constant within a session stays constant.
    """
    centered, sessions = exchanges.series.values.copy(), exchanges.session_codes
    for index in np.ndindex(centered.shape[:2]):
        rows = np.flatnonzero(~np.isnan(centered[index]))
        centered[index][rows] -= _compute_group_means(centered[index][rows], sessions[rows])
        rows = rows[_compute_group_means(centered[index][rows] ** 2, sessions[rows]) > 1e-20]
        values, session_codes, phase_codes = (
            centered[index][rows],
            sessions[rows],
            exchanges.phase_codes[rows],
        )
        for _ in range(_BACKFITTING_ITERATIONS if len(exchanges.phase_names) > 1 else 0):
            values -= _compute_group_means(values, phase_codes)
            values -= _compute_group_means(values, session_codes)
        centered[index][rows] = values
    return centered


def _compute_group_means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return, for each value, the mean of the values with its code."""
    return (np.bincount(codes, values) / np.maximum(np.bincount(codes), 1))[codes]


def _tabulate_slopes(
    exchanges: Exchanges,
    raw_exchanges: Exchanges,
    direction: Direction,
    deviations: np.ndarray,
    phase: str | None,
) -> pd.DataFrame:
    arrays, raw_arrays = fit_slopes(exchanges, direction), fit_slopes(raw_exchanges, direction)
    indices = adult, child, lag, session = np.nonzero(~np.isnan(arrays.slopes))
    ratios = (deviations[1, child] / deviations[0, adult]) ** (
        1 if direction is Direction.ADULT_TO_CHILD else -1
    )
    return pd.DataFrame(
        {
            "session": exchanges.series.sessions.take(session),
            "phase": pd.Index([phase], dtype="str" if phase is None else None).repeat(len(session)),
            "direction": pd.Index([direction.value]).repeat(len(session)),
            "adult_signal": exchanges.series.signals.take(adult),
            "child_signal": exchanges.series.signals.take(child),
            "lag": lag + 1,
            "slope": arrays.slopes[indices],
            "standard_error": np.sqrt(arrays.variances[indices]),
            "exchange_count": arrays.exchange_counts[indices].astype(int),
            "raw_slope": ratios * raw_arrays.slopes[indices],
            "raw_standard_error": ratios * np.sqrt(raw_arrays.variances[indices]),
        }
    )
