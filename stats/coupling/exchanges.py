"""The input of the within-session regressions: signals on a standard scale, with phases and covariates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata, zscore

from ...runtime.options import check_columns
from ..series import SessionSeries, build_session_series, find_empty_turns

MAX_TURN_COVARIATE_LEVELS = 30
_WINSORIZING_SCORE = 3.0


@dataclass(frozen=True)
class Exchanges:
    """Whole exchanges of every session. The last axis of each array is that of `series.values`."""

    series: SessionSeries
    numbers: np.ndarray  # consecutive exchanges of a session differ by 1
    phase_codes: np.ndarray  # indices into `phase_names`
    phase_names: pd.Index
    covariates: np.ndarray  # [column, exchange]

    @property
    def session_codes(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.series.sessions)), np.diff(self.series.bounds))

    def replace_values(self, values: np.ndarray) -> Exchanges:
        """Return a copy with other signal values."""
        return replace(self, series=replace(self.series, values=values))

    def take_rows(self, rows: np.ndarray, sessions: pd.Index, lengths: np.ndarray) -> Exchanges:
        """Return the exchanges at the indices `rows`, divided into `sessions` of these `lengths`."""
        values, bounds = self.series.values[:, :, rows], np.concatenate([[0], np.cumsum(lengths)])
        series = replace(self.series, sessions=sessions, values=values, bounds=bounds)
        return Exchanges(
            series, self.numbers[rows], self.phase_codes[rows], self.phase_names, self.covariates[:, rows]
        )

    def select_sessions(self, sessions: pd.Index) -> Exchanges:
        """Return these sessions in this order. One that is absent has no exchange."""
        indices = self.series.sessions.get_indexer(sessions)
        starts, lengths = self.series.bounds[indices], np.append(self.series.lengths, 0)[indices]
        rows = np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        return self.take_rows(rows, sessions, lengths)

    def select_phases(self, phases: list[str]) -> Exchanges:
        """Return the exchanges of these phases. Every session stays, possibly with no exchange."""
        rows = np.flatnonzero(self.phase_names.isin(phases)[self.phase_codes])
        lengths = np.bincount(self.session_codes[rows], minlength=len(self.series.sessions))
        return self.take_rows(rows, self.series.sessions, lengths)


def build_exchanges(signals: pd.DataFrame, turn_covariates: pd.DataFrame | None = None) -> Exchanges:
    """Convert the long signals table to arrays, in which a turn with no rated word is missing."""
    check_columns("signals", signals, ["session", "exchange", "role", "signal", "value"])
    series = build_session_series(signals.assign(value=signals["value"].mask(find_empty_turns(signals))))

    turns = signals.drop_duplicates(["session", "exchange", "role"])
    turn_indices = build_session_series(turns.assign(signal="index", value=np.arange(len(turns)))).values
    answers = turns.iloc[turn_indices[1].ravel().astype(int)]
    phases = answers["phase"] if "phase" in answers else pd.Series(np.nan, answers.index)
    phase_codes, phase_names = pd.factorize(phases, use_na_sentinel=False)
    numbers = pd.factorize(answers["exchange"], sort=True)[0]
    covariates = _encode_turn_covariates(turn_covariates, answers[["session", "exchange"]])
    return Exchanges(series, numbers, phase_codes, pd.Index(phase_names), covariates)


def _encode_turn_covariates(turn_covariates: pd.DataFrame | None, keys: pd.DataFrame) -> np.ndarray:
    """Standardize numeric columns and expand the others to indicators. A missing category is a level."""
    if turn_covariates is None:
        return np.empty((0, len(keys)))
    check_columns("turn_covariates", turn_covariates, ["session", "exchange"])
    table = turn_covariates.dropna(subset="exchange")
    if table.duplicated(["session", "exchange"]).any():
        raise ValueError("`turn_covariates` has two rows for one session and exchange.")
    table = keys.merge(table, how="left", on=["session", "exchange"], indicator="_matched")
    if len(table) and not (table.pop("_matched") == "both").any():
        raise ValueError("No session and exchange of `turn_covariates` occurs in `signals`.")

    columns = [np.empty((0, len(keys)))]
    for name, column in table.drop(columns=["session", "exchange"]).items():
        if pd.api.types.is_numeric_dtype(column):
            values = column.astype(float).where(np.isfinite)
            scores = ((values - values.mean()) / values.std()).fillna(0).to_numpy()
            columns += [scores[None], values.isna().to_numpy()[None]]
            continue
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        if len(levels) > MAX_TURN_COVARIATE_LEVELS:
            raise ValueError(
                f"The turn covariate {name!r} has {len(levels)} categories; "
                f"the limit is {MAX_TURN_COVARIATE_LEVELS}. Merge categories, or give it as numbers."
            )
        columns.append(np.arange(1, len(levels))[:, None] == codes)
    return np.concatenate(columns, dtype=float)


def compute_normal_scores(values: np.ndarray) -> np.ndarray:
    """Convert each [role, signal] series to normal scores of unit variance, with ties kept tied.

    A series that is constant throughout becomes missing.
    """
    scores = np.full(values.shape, np.nan)
    for index in np.ndindex(values.shape[:2]):
        is_present = ~np.isnan(values[index])
        # Turn means that are equal in exact arithmetic can differ in their last bits.
        mantissas, exponents = np.frexp(values[index][is_present])
        ranks = rankdata(np.ldexp(mantissas.round(13), exponents))
        if len(ranks) and np.ptp(ranks):
            scores[index][is_present] = zscore(ndtri((ranks - 0.5) / len(ranks)))
    return scores


def standardize_linearly(values: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the z-scores of `values`, and their means and standard deviations as [role, signal].

    Values whose normal `scores` are extreme are winsorized first, unless that leaves a series constant.
    """
    standardized = np.full(values.shape, np.nan)
    means, deviations = np.full((2, *values.shape[:2]), np.nan)
    for index in np.ndindex(values.shape[:2]):
        is_central, series = np.abs(scores[index]) <= _WINSORIZING_SCORE, values[index]
        if is_central.any():
            if np.ptp(scores[index][is_central]):
                series = np.clip(series, series[is_central].min(), series[is_central].max())
            means[index], deviations[index] = np.nanmean(series), np.nanstd(series)
            standardized[index] = (series - means[index]) / deviations[index]
    return standardized, means, deviations
