"""Feature selection by ANOVA, and imputation, both from the training set alone."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from ..classifiers.models import Split
from ..one_way_anova import Moments
from ..plan import P_MAX_GRID

_THRESHOLDS = np.array(P_MAX_GRID)


class Ranking(NamedTuple):
    """Columns from the smallest p upward, and how many of them pass each P_max."""

    columns: np.ndarray
    sizes: np.ndarray


class FeatureMatrix:
    """A [session, feature] matrix. Of each run of `lag_count` columns, only the best may be chosen.

    Single-lag features have `lag_count` equal to the number of lags; other sets have 1.
    """

    def __init__(self, values: np.ndarray, lag_count: int = 1) -> None:
        self.values = np.ascontiguousarray(values, dtype=float)
        self.lag_count = lag_count
        self._has_gaps = bool(np.isnan(self.values).any())

    @cached_property
    def _moments(self) -> Moments:
        return Moments(self.values)

    def rank_columns(self, labels: np.ndarray, training: np.ndarray) -> list[Ranking]:
        """Rank the columns once for each row of `training`, a [ranking, session] mask.

        A feature passes if p < P_max. If none does, the best one is kept, so that there is a model.
        """
        p = self._compute_candidate_p(labels, training)
        columns = np.arange(0, self.values.shape[1], self.lag_count) + p.argmin(axis=2)
        p = p.min(axis=2)
        columns = np.take_along_axis(columns, p.argsort(axis=1, kind="stable"), axis=1)
        sizes = np.maximum((p[:, None, :] < _THRESHOLDS[:, None]).sum(axis=2), 1)
        return [Ranking(ranked[: size[-1]], size) for ranked, size in zip(columns, sizes, strict=True)]

    def _compute_candidate_p(self, labels: np.ndarray, training: np.ndarray) -> np.ndarray:
        """Compute p as [ranking, pair, lag]. It is 2 where it is missing or cannot be its pair's smallest."""
        comparison = self._moments.compare_classes(labels, training)
        f, df = (
            values.reshape(len(training), -1, self.lag_count) for values in (comparison.f, comparison.df2)
        )
        # p is costly, and grows as F or the degrees of freedom fall.
        best = np.where(np.isnan(f), -1, f).argmax(axis=2, keepdims=True)
        is_candidate = (f == np.take_along_axis(f, best, 2)) | (df > np.take_along_axis(df, best, 2))
        p = np.full(f.shape, 2.0)
        p[is_candidate] = fdtrc(1, df[is_candidate], f[is_candidate])
        return np.where(np.isnan(p), 2, p)

    def split_rows(self, labels: np.ndarray, training: np.ndarray, columns: np.ndarray) -> Split:
        """Split the sessions by the mask `training`. Missing values take the training set's median."""
        values = self.values.take(columns, axis=1)
        train, test = values[training], values[~training]
        if self._has_gaps:
            incomplete = np.flatnonzero(np.isnan(values).any(axis=0))
            ordered = np.sort(train[:, incomplete], axis=0)
            known_counts, indices = (~np.isnan(ordered)).sum(axis=0), np.arange(len(incomplete))
            median = np.zeros(len(columns))
            median[incomplete] = (
                ordered[(known_counts - 1) // 2, indices] + ordered[known_counts // 2, indices]
            ) / 2
            median[np.isnan(median)] = 0
            train, test = (np.where(np.isnan(part), median, part) for part in (train, test))
        return Split(train, labels[training], test, columns)
