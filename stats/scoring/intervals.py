"""95% intervals for cross-validated scores.

Resampling held-out predictions treats sessions as independent, but each session also trained the
models that scored the others. With no effect, that doubles the variance: session i's influence on the
score of j is matched by j's on i. So each draw takes half as many sessions (or groups), which
doubles the bootstrap's variance too. With a strong effect the intervals are wider than they need be.
docs/evidence.md has the measured coverage of this and of the ordinary bootstrap.
"""

from typing import NamedTuple

import numpy as np

from ..plan import BOOTSTRAP_DRAWS
from ..resampling import Sample, compute_percentile_interval, draw_bootstrap_counts, make_rng
from .metrics import Predictions, compute_mean_scores, compute_metrics, compute_nanmean, count_confusion


class ScoreEstimate(NamedTuple):
    """Each metric's value, and its bootstrap draws as [draw, metric]."""

    value: np.ndarray
    draws: np.ndarray

    def compute_interval(self, minimum: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """Compute the percentile interval, extended to include the value and clipped to [`minimum`, 1]."""
        low, high = compute_percentile_interval(self.draws)
        return np.clip(low, minimum, self.value), np.clip(high, self.value, 1)

    def subtract_paired(self, other: ScoreEstimate) -> ScoreEstimate:
        """Subtract an estimate that was drawn with the same weights."""
        return ScoreEstimate(self.value - other.value, self.draws - other.draws)


def draw_session_weights(sample: Sample, seed: int, share: float = 0.5) -> np.ndarray:
    """Draw bootstrap weights as [draw, session], from `share` of the sample."""
    return draw_bootstrap_counts(sample, BOOTSTRAP_DRAWS, make_rng(seed, "scores"), share)


def estimate_scores(runs: list[Predictions], weights: np.ndarray) -> ScoreEstimate:
    """Estimate the mean over folds and repeats. A session keeps its weight in every repeat."""

    def compute_pooled_metrics(weights: np.ndarray | None) -> np.ndarray:
        # A draw can empty a fold of one class, so folds are pooled, and only the shift is used.
        return compute_nanmean(
            np.array([compute_metrics(count_confusion(run, weights).sum(axis=1)) for run in runs]), axis=0
        )

    value = compute_mean_scores(runs)
    return ScoreEstimate(value, value + compute_pooled_metrics(weights) - compute_pooled_metrics(None))
