"""The long table of signals, laid out as one series for each session, role and signal."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ..runtime.options import check_choice, check_columns
from .feature_sets import ROLES, LengthFeature
from .plan import MAX_GAP_SHARE


@dataclass(frozen=True)
class SessionSeries:
    """The complete exchanges of all sessions, concatenated.

    `values[role, signal, bounds[i]:bounds[i + 1]]` is a series of session `i`; the adult is role 0.
    """

    sessions: pd.Index
    signals: pd.Index
    values: np.ndarray
    bounds: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    def split_sessions(self) -> list[np.ndarray]:
        """Split `values` into a view for each session."""
        return [self.values[:, :, start:stop] for start, stop in pairwise(self.bounds)]

    def sum_by_session(self, values: np.ndarray) -> np.ndarray:
        """Sum an array shaped like `values` within sessions, to [session, role, signal]."""
        session_indices = np.repeat(np.arange(len(self.sessions)), self.lengths)
        sums = [[np.bincount(session_indices, row, len(self.sessions)) for row in role] for role in values]
        return np.reshape(sums, (2, len(self.signals), len(self.sessions))).transpose(2, 0, 1)

    def select_sessions(self, sessions: pd.Index) -> SessionSeries:
        """Select `sessions`, in that order. An unknown session has no exchanges."""
        series = [*self.split_sessions(), self.values[:, :, :0]]
        selected = join_sessions(
            [series[index] for index in self.sessions.get_indexer(sessions)], self.signals
        )
        return replace(selected, sessions=sessions)


def join_sessions(series: list[np.ndarray], signals: pd.Index) -> SessionSeries:
    """Concatenate one [role, signal, exchange] array for each session, numbering them in order."""
    bounds = np.cumsum([0] + [session.shape[2] for session in series])
    values = np.concatenate([np.empty((2, len(signals), 0)), *series], axis=2)
    return SessionSeries(pd.RangeIndex(len(series)), signals, values, bounds)


def build_session_series(signals: pd.DataFrame) -> SessionSeries:
    """Build the series of the exchanges that have both an adult and a child turn."""
    check_columns("signals", signals, ("session", "exchange", "role", "signal", "value"))
    session, sessions = pd.factorize(signals["session"], use_na_sentinel=False)
    signal, names = pd.factorize(signals["signal"], use_na_sentinel=False)
    role_code, roles = pd.factorize(signals["role"], use_na_sentinel=False)
    for name in roles:
        check_choice("role", name, ROLES)
    role = np.array([ROLES.index(name) for name in roles], dtype=np.intp)[role_code]

    exchange, exchange_numbers = pd.factorize(signals["exchange"], sort=True)
    has_exchange = exchange >= 0
    row, keys = pd.factorize((session * len(exchange_numbers) + exchange)[has_exchange], sort=True)
    cell = role[has_exchange], signal[has_exchange], row
    is_present = np.zeros((2, len(names), len(keys)), dtype=bool)
    is_present[cell] = True
    if is_present.sum() < len(row):
        raise ValueError("`signals` has two rows for one session, exchange, role and signal.")
    values = np.full(is_present.shape, np.nan)
    values[cell] = signals["value"].to_numpy(dtype=float, na_value=np.nan)[has_exchange]
    values[np.isinf(values)] = np.nan

    is_complete = is_present.any(axis=1).all(axis=0)
    session_indices = np.asarray(keys)[is_complete] // max(len(exchange_numbers), 1)
    bounds = np.searchsorted(session_indices, np.arange(len(sessions) + 1))
    return SessionSeries(
        pd.Index(sessions), pd.Index(names), np.ascontiguousarray(values[:, :, is_complete]), bounds
    )


def count_fillable_gaps(series: SessionSeries) -> np.ndarray:
    """Count the values that `fill_gaps` imputes, as [session, role, signal]."""
    missing = series.sum_by_session(np.isnan(series.values))
    return missing * (missing <= MAX_GAP_SHARE * series.lengths[:, None, None] + 1e-9)


def fill_gaps(series: SessionSeries) -> SessionSeries:
    """Impute the speaker's median in that session, unless over `MAX_GAP_SHARE` of the series is missing."""
    filled = replace(series, values=series.values.copy())
    sessions = filled.split_sessions()
    for session, role, signal in np.argwhere(count_fillable_gaps(series)):
        values = sessions[session][role, signal]
        gaps = np.isnan(values)
        values[gaps] = np.median(values[~gaps])
    return filled


def compute_session_lengths(turns: pd.DataFrame) -> pd.DataFrame:
    """Count each session's complete `exchanges`, and the `adult_words` and `child_words` in them."""
    check_columns("turns", turns, ("session", "exchange", "role", "words"))
    words = build_session_series(turns.assign(signal="words", value=turns["words"]))
    counts = np.c_[words.lengths, words.sum_by_session(np.nan_to_num(words.values)).reshape(-1, 2)]
    columns = [LengthFeature(role).id for role in (None, *ROLES)]
    return pd.DataFrame(counts.astype(int), words.sessions.rename("session"), columns)


def find_empty_turns(signals: pd.DataFrame) -> pd.Series:
    """Mark the rows of turns that have no rated word."""
    rated = signals["rated_words"] if "rated_words" in signals else pd.Series(1, signals.index)
    return rated.eq(0).fillna(False).astype(bool)
