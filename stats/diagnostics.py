"""Checks of the assumptions of the Granger F-test."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from .feature_sets import ROLES
from .granger_causality import STATUS_OK, compute_granger_arrays
from .plan import ALPHA, Plan
from .series import SessionSeries, fill_gaps

COLUMNS = ["check", "role", "signal", "tested", "flagged", "share"]
LJUNG_BOX_LAGS = 4


def tabulate_diagnostics(series: SessionSeries, plan: Plan) -> pd.DataFrame:
    """Count the series and regressions that are flagged at the 5% level.

    - `non_stationary`: the Dickey-Fuller test, with a constant, fails to reject a unit root. It has
      little power on a short series, so a flag there is weak evidence.
    - `autocorrelated_residuals`: Ljung-Box over four lags, on each lag-1 regression's residuals.
    - `non_normal_residuals`: Jarque-Bera, on the same residuals.

    The last two should flag about 5% by chance. They bear on a single test's p-value. The
    classifiers use F only as a description of a session, and permutation tests assume neither.
    """
    from statsmodels.tsa.adfvalues import mackinnoncrit

    is_tested = compute_granger_arrays(series, 1, plan.pairing)[2][..., 0] == STATUS_OK
    unit_root, autocorrelated, non_normal = [], [], []
    for values, is_testable in zip(fill_gaps(series).split_sessions(), is_tested, strict=True):
        unit_root.append(compute_dickey_fuller_statistic(values) - mackinnoncrit(nobs=values.shape[2] - 1)[1])
        residuals = np.where(is_testable[..., None], compute_lag_one_residuals(values, plan), np.nan)
        autocorrelated.append(ALPHA - compute_ljung_box_p(residuals))
        non_normal.append(ALPHA - compute_jarque_bera_p(residuals))

    # Each is above 0 where flagged and missing where not tested, with the signal on its last axis.
    excess = {("non_stationary", role): np.array(unit_root)[:, index] for index, role in enumerate(ROLES)}
    excess["autocorrelated_residuals", "child"] = np.concatenate(autocorrelated)
    excess["non_normal_residuals", "child"] = np.concatenate(non_normal)
    rows = [
        (*key, signal, (~np.isnan(values[:, index])).sum(), (values[:, index] > 0).sum())
        for key, values in excess.items()
        for index, signal in enumerate(series.signals)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS[:-1])
    return table.assign(share=table["flagged"] / table["tested"])


def _center_values(values: np.ndarray) -> np.ndarray:
    shifted = values - values[..., :1]  # Leaves a constant series at exactly 0.
    return shifted - shifted.mean(axis=-1, keepdims=True)


def _fit_slope(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    return (x * y).sum(axis=-1, keepdims=True) / (x * x).sum(axis=-1, keepdims=True)


@np.errstate(all="ignore")
def compute_dickey_fuller_statistic(series: np.ndarray) -> np.ndarray:
    """Compute the t statistic of b in y[t] - y[t-1] = a + b y[t-1], along the last axis."""
    difference, level = _center_values(np.diff(series)), _center_values(series[..., :-1])
    slope = _fit_slope(difference, level)
    variance = ((difference - slope * level) ** 2).sum(axis=-1) / (level.shape[-1] - 2)
    return slope[..., 0] / np.sqrt(variance / (level**2).sum(axis=-1))


@np.errstate(all="ignore")
def compute_lag_one_residuals(series: np.ndarray, plan: Plan) -> np.ndarray:
    """Compute one session's lag-1 residuals, as [adult signal, child signal, exchange]."""
    response, own_lag = _center_values(series[1, None, :, 1:]), _center_values(series[1, None, :, :-1])
    adult = _center_values(series[0, :, None, 1:] if plan.pairing == "answered" else series[0, :, None, :-1])
    response, adult = (values - _fit_slope(values, own_lag) * own_lag for values in (response, adult))
    return response - _fit_slope(response, adult) * adult


@np.errstate(all="ignore")
def compute_ljung_box_p(residuals: np.ndarray) -> np.ndarray:
    """Compute the Ljung-Box p-value, with one degree of freedom spent on the fitted own lag."""
    n = residuals.shape[-1]
    lags = range(1, LJUNG_BOX_LAGS + 1)
    total = sum((residuals[..., lag:] * residuals[..., :-lag]).sum(axis=-1) ** 2 / (n - lag) for lag in lags)
    return chdtrc(LJUNG_BOX_LAGS - 1, n * (n + 2) * total / (residuals**2).sum(axis=-1) ** 2)


@np.errstate(all="ignore")
def compute_jarque_bera_p(residuals: np.ndarray) -> np.ndarray:
    """Compute the Jarque-Bera p-value along the last axis."""
    squares = residuals**2
    variance = squares.mean(axis=-1)
    skewness = (squares * residuals).mean(axis=-1) / variance**1.5
    kurtosis = (squares * squares).mean(axis=-1) / variance**2
    return chdtrc(2, residuals.shape[-1] / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4))
