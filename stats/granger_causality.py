"""Granger tests from each adult signal to each child signal."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..runtime.kernels import compile_kernel
from .plan import MAX_GAP_SHARE, Pairing, Plan, compute_minimum_exchanges
from .series import SessionSeries, build_session_series, fill_gaps

STATUS_OK, STATUS_TOO_SHORT, STATUS_GAPS, STATUS_CONSTANT, STATUS_COLLINEAR, STATUS_PERFECT_FIT = range(6)
STATUS_REASONS = pd.Index(
    [
        None,
        "too few exchanges",
        f"over {MAX_GAP_SHARE:.0%} of a series is missing",
        "constant series",
        "collinear series",
        "perfect fit",
    ]
)
# A column that keeps less than this share of its sum of squares after projection is collinear.
COLLINEARITY_TOLERANCE = 1e-20


def granger(
    signals: pd.DataFrame, max_lag: int = Plan.max_lag, pairing: Pairing = Plan.pairing
) -> pd.DataFrame:
    """Test whether each adult signal x helps to predict each child signal y, at lags 1 to `max_lag`.

    At lag L, y[t] is regressed on a constant and y[t-1] ... y[t-L], then also on L values of x:

        F = ((SSR_own - SSR_both) / L) / (SSR_both / (n - 3L - 1))
        partial_r2 = 1 - SSR_both / SSR_own

    for n exchanges (Granger, 1969). This is statsmodels' `ssr_ftest`. With `pairing="answered"` the
    values of x are x[t] ... x[t-L+1], so lag 1 is the question being answered. With `"previous"`
    they are x[t-1] ... x[t-L].

    Parameters
    ----------
    signals : DataFrame
        Has the columns session, exchange, role, signal and value. Missing values take the speaker's
        median, up to 20% of a series.
    max_lag : int
        The longest lag.
    pairing : {"answered", "previous"}
        Which question is lag 1.

    Returns
    -------
    DataFrame
        A row for each session, adult_signal, child_signal and lag, with f, df1, df2, p and
        partial_r2. A test that cannot be made has missing values and a `reason`.

    Examples
    --------
    >>> from turnlens.stats import make_example_tables
    >>> tests = granger(make_example_tables()[0], max_lag=1)
    >>> tests.query("session == 's0' and p < 0.01")[["adult_signal", "child_signal", "df2"]]
      adult_signal child_signal  df2
    0      valence      valence   21
    """
    plan = Plan(max_lag=max_lag, pairing=pairing)
    return tabulate_granger_tests(build_session_series(signals), plan.max_lag, plan.pairing)


def tabulate_granger_tests(series: SessionSeries, max_lag: int, pairing: Pairing) -> pd.DataFrame:
    """Run the Granger tests, and tabulate them with a row for each."""
    f, partial_r2, status = compute_granger_arrays(series, max_lag, pairing)
    session, adult, child, lag = np.indices(f.shape).reshape(4, -1)
    lag = lag + 1
    df2 = np.maximum(series.lengths[session] - 3 * lag - 1, 0)
    return pd.DataFrame(
        {
            "session": series.sessions.take(session),
            "adult_signal": series.signals.take(adult),
            "child_signal": series.signals.take(child),
            "lag": lag,
            "f": f.ravel(),
            "df1": lag,
            "df2": df2,
            "p": fdtrc(lag, df2, f.ravel()),
            "partial_r2": partial_r2.ravel(),
            "reason": STATUS_REASONS.take(status.ravel()),
        }
    )


def swap_roles(series: SessionSeries) -> tuple[SessionSeries, Pairing]:
    """Swap the roles to test child to adult, where question t responds to answer t - 1."""
    return replace(series, values=series.values[::-1].copy()), "previous"


def compute_granger_arrays(
    series: SessionSeries, max_lag: int, pairing: Pairing
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute F, partial R² and status, each as [session, adult signal, child signal, lag - 1]."""
    shape = (len(series.sessions), len(series.signals), len(series.signals), max_lag)
    f, partial_r2 = np.full(shape, np.nan), np.full(shape, np.nan)
    status = np.full(shape, STATUS_TOO_SHORT)
    adult_offset = 0 if pairing == "answered" else 1
    for index, values in enumerate(fill_gaps(series).split_sessions()):
        if values.shape[2] >= compute_minimum_exchanges(max_lag):
            _run_session_tests(values.copy(), adult_offset, f[index], partial_r2[index], status[index])
    return f, partial_r2, status


@compile_kernel()
def _run_session_tests(
    series: np.ndarray, adult_offset: int, f: np.ndarray, partial_r2: np.ndarray, status: np.ndarray
) -> None:
    """Test one session by Gram-Schmidt, reusing each child signal's restricted model for every adult one."""
    signals, length = series.shape[1:]
    for lag in range(1, f.shape[2] + 1):
        rows = length - lag
        columns = np.empty((2, signals, lag + 1, rows))
        sums_of_squares = np.empty((2, signals, lag + 1))
        series_status = np.full((2, signals), STATUS_OK)
        for role in range(2):
            for signal in range(signals):
                # The child's columns are y[t] and its lags; the adult's are the lags alone.
                for column in range(lag + role):
                    start = lag - column - (0 if role else adult_offset)
                    window = series[role, signal, start : start + rows]
                    sums_of_squares[role, signal, column] = _center_window(
                        window, columns[role, signal, column]
                    )
                    if np.isnan(sums_of_squares[role, signal, column]):
                        series_status[role, signal] = STATUS_GAPS
                    elif sums_of_squares[role, signal, column] == 0:
                        series_status[role, signal] = STATUS_CONSTANT

        basis = np.empty((2 * lag, rows))
        residual = np.empty((2, rows))
        for child in range(signals):
            own_lags = columns[1, child, 1:]
            child_status = series_status[1, child] or _extend_basis(
                basis, 0, lag, own_lags, sums_of_squares[1, child, 1:]
            )
            restricted_ssr = _remove_projection(columns[1, child, 0], basis, 0, lag, residual[0])
            for adult in range(signals):
                test_status = child_status or series_status[0, adult]
                test_status = test_status or _extend_basis(
                    basis, lag, lag, columns[0, adult], sums_of_squares[0, adult]
                )
                if test_status == STATUS_OK:
                    full_ssr = _remove_projection(residual[0], basis, lag, 2 * lag, residual[1])
                    if full_ssr <= 1e-16 * sums_of_squares[1, child, 0]:
                        test_status = STATUS_PERFECT_FIT
                    else:
                        gain = max(restricted_ssr - full_ssr, 0.0)
                        f[adult, child, lag - 1] = gain / lag / (full_ssr / (rows - 2 * lag - 1))
                        partial_r2[adult, child, lag - 1] = gain / restricted_ssr
                status[adult, child, lag - 1] = test_status


@compile_kernel()
def _center_window(window: np.ndarray, out: np.ndarray) -> float:
    """Subtract the mean and return the sum of squares, which is 0 for a constant window."""
    mean = window.sum() / len(window)
    squares = 0.0
    for row in range(len(window)):
        out[row] = window[row] - mean
        squares += out[row] ** 2
    return 0.0 if squares <= 1e-26 * mean**2 * len(window) else squares


@compile_kernel(fastmath={"reassoc", "contract"})
def _remove_projection(
    column: np.ndarray, basis: np.ndarray, first: int, last: int, out: np.ndarray
) -> float:
    """Remove the orthonormal rows `basis[first:last]` from `column`; return the sum of squares left."""
    for row in range(len(out)):
        out[row] = column[row]
    for index in range(first, last):
        weight = 0.0
        for row in range(len(out)):
            weight += out[row] * basis[index, row]
        for row in range(len(out)):
            out[row] -= weight * basis[index, row]
    squares = 0.0
    for row in range(len(out)):
        squares += out[row] ** 2
    return squares


@compile_kernel()
def _extend_basis(
    basis: np.ndarray, size: int, count: int, columns: np.ndarray, sums_of_squares: np.ndarray
) -> int:
    """Add `count` columns to the first `size` rows of an orthonormal basis."""
    for index in range(count):
        vector = basis[size + index]
        squares = _remove_projection(columns[index], basis, 0, size + index, vector)
        if squares <= COLLINEARITY_TOLERANCE * sums_of_squares[index]:
            return STATUS_COLLINEAR
        scale = 1 / np.sqrt(squares)
        for row in range(len(vector)):
            vector[row] *= scale
    return STATUS_OK
