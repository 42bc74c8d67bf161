"""One-way ANOVA between two classes, with effect sizes, for many features at once."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc, gammaln

from ..runtime.options import check_columns, check_integer
from .plan import ALPHA, ANOVA_PERMUTATIONS, BOOTSTRAP_DRAWS, Plan
from .resampling import (
    build_sample,
    compute_percentile_interval,
    compute_permutation_p,
    draw_bootstrap_counts,
    draw_permuted_labels,
    make_rng,
)


class Moments:
    """A [session, feature] matrix with gaps, prepared so that any weighting is a matrix product."""

    def __init__(self, values: np.ndarray) -> None:
        is_known = ~np.isnan(values)
        # Shifting by one of its own values keeps a column's digits, and a constant column at exactly 0.
        self.origin = values[is_known.argmax(axis=0), np.arange(values.shape[1])]
        shifted = np.where(is_known, values - self.origin, 0)
        self._powers = np.hstack([is_known, shifted, shifted**2])

    def compare_classes(self, labels: np.ndarray, weights: np.ndarray) -> ClassComparison:
        """Compare the classes under each row of `weights` (and of `labels`, if it has rows)."""
        sums = np.vstack([weights * ~labels, weights * labels]) @ self._powers
        count, total, squares = sums.reshape(2, len(weights), 3, -1).transpose(2, 0, 1, 3)
        with np.errstate(all="ignore"):
            mean = total / count
            within = np.maximum((squares - total * mean).sum(axis=0), 0)
            between = (mean[1] - mean[0]) ** 2 * count[0] * count[1] / count.sum(axis=0)
        is_untestable = (between + within <= 1e-12 * squares.sum(axis=0)) | (count.sum(axis=0) < 3)
        return ClassComparison(count, mean + self.origin, np.where(is_untestable, np.nan, between), within)


class ClassComparison(NamedTuple):
    """Counts and means as [class, weighting, feature], and sums of squares as [weighting, feature]."""

    count: np.ndarray  # pyright: ignore[reportIncompatibleMethodOverride]
    mean: np.ndarray
    between: np.ndarray
    within: np.ndarray

    @property
    def df2(self) -> np.ndarray:
        return np.maximum(self.count.sum(axis=0) - 2, 0)

    @property
    def f(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self.between / self.within * self.df2

    @property
    def p(self) -> np.ndarray:
        return fdtrc(1, self.df2, self.f)

    @property
    @np.errstate(all="ignore")
    def contrast_weight(self) -> np.ndarray:
        """Get the factor from the squared difference in means to the sum of squares between classes."""
        return self.count.prod(axis=0) / self.count.sum(axis=0)

    @property
    @np.errstate(all="ignore")
    def g_scale(self) -> np.ndarray:
        """Get the factor from the difference in means to Hedges' g: J(df) / pooled SD."""
        df = self.df2
        correction = np.exp(gammaln(df / 2) - gammaln((df - 1) / 2)) / np.sqrt(df / 2)
        return np.where(np.isnan(self.between), np.nan, correction / np.sqrt(self.within / df))

    @property
    @np.errstate(all="ignore")
    def hedges_g(self) -> np.ndarray:
        return (self.mean[1] - self.mean[0]) * self.g_scale


def anova(
    features: pd.DataFrame, labels: ArrayLike, groups: ArrayLike | None = None, seed: int = Plan.seed
) -> pd.DataFrame:
    """Compare the classes (labels 1 and 0) on each column of `features`, whose rows are sessions.

        F        = SS_between / (SS_within / df),  df = n - 2
        eta2     = SS_between / SS_total
        omega2   = max(0, (F - 1) / (F + df + 1))
        hedges_g = J(df) x (mean_positive - mean_negative) / pooled SD,  J the exact correction

    These equal R's effectsize. `q` is Benjamini and Hochberg's, over the columns. A missing value
    leaves that session out of that column. The 95% interval of g spans both a bootstrap over
    sessions, or over `groups`, and the inverted permutation test, and excludes 0 exactly when
    `p_perm` is at most .05. Those of eta² and omega² are transformed from it.

    `p` and `q` assume independent sessions and normal errors. A Granger F is skewed, and sessions
    may be related, so `p_perm` comes instead from permuting the labels, respecting `groups`.
    `p_family` is the share of permutations in which any column has so small a p, which controls the
    family-wise error rate (Westfall and Young's single-step method).

    Parameters
    ----------
    features : DataFrame
        A row for each session, and a numeric column for each feature.
    labels : array-like
        Each session's class: 1 or 0.
    groups : array-like, optional
        Each session's group, where sessions are related.
    seed : int
        The seed of the permutations and the bootstrap.

    Returns
    -------
    DataFrame
        A row for each feature. One that cannot be tested has missing values and a `reason`.

    Examples
    --------
    >>> anova(pd.DataFrame({"x": [1, 2, 3, 2, 4, 6]}), [0, 0, 0, 1, 1, 1]).f.item()
    2.4
    """
    check_columns("features", features, ())
    check_integer("seed", seed, 0)
    sample = build_sample(labels, groups)
    if len(features) != len(sample.labels):
        raise ValueError(
            f"`labels` must have a value for each of the {len(features)} rows; got {len(sample.labels)}."
        )
    values = features.to_numpy(dtype=float, na_value=np.nan)
    values = np.where(np.isinf(values), np.nan, values)
    moments = Moments(values)
    all_labels = np.vstack(
        [sample.labels, draw_permuted_labels(sample, ANOVA_PERMUTATIONS, make_rng(seed, "anova shuffles"))]
    )
    permuted = moments.compare_classes(all_labels, np.ones(all_labels.shape))
    observed = moments.compare_classes(sample.labels, np.ones((1, len(features))))
    df = observed.df2[0]

    table = pd.DataFrame({"feature": features.columns})
    table["n_negative"], table["n_positive"] = observed.count[:, 0].astype(int)
    table["mean_negative"], table["mean_positive"] = observed.mean[:, 0]
    table = table.assign(f=observed.f[0], df1=1, df2=df.astype(int), p=observed.p[0])
    table["q"] = compute_q_values(observed.p[0])
    evidence = -np.log(np.maximum(permuted.p, 1e-300))
    null = np.nan_to_num(evidence[1:])
    table["p_perm"] = p_perm = compute_permutation_p(evidence[0], null)
    table["p_family"] = compute_permutation_p(evidence[0], null.max(axis=1, keepdims=True, initial=0))

    counts = draw_bootstrap_counts(sample, BOOTSTRAP_DRAWS, make_rng(seed, "anova"))
    label_moments = Moments(np.where(np.isnan(values), np.nan, sample.labels[:, None]))
    shift_bounds = _invert_permutation_test(
        permuted, label_moments.compare_classes(all_labels, np.ones(all_labels.shape))
    )
    with np.errstate(all="ignore"):
        low, high = _merge_intervals(
            compute_percentile_interval(moments.compare_classes(sample.labels, counts).hedges_g),
            shift_bounds * observed.g_scale[0],
            p_perm <= ALPHA,
        )
        # These are the sums of squares between classes at the values of g nearest to 0 and farthest from it.
        differences = np.array([np.clip(0, low, high), np.maximum(-low, high)]) / observed.g_scale[0]
        between = np.vstack([observed.between, differences**2 * observed.contrast_weight[0]])
        eta2 = between / (between + observed.within[0])
    sizes = {
        "eta2": eta2,
        "omega2": np.maximum((eta2 * (df + 1) - 1) / (df + 1 - eta2), 0),
        "hedges_g": [observed.hedges_g[0], low, high],
    }
    for name, estimates in sizes.items():
        table[name], table[f"{name}_ci_low"], table[f"{name}_ci_high"] = estimates
    has_too_few = (observed.count[:, 0].min(axis=0) == 0) | (df < 1)
    reason = pd.Series(np.where(has_too_few, "too few sessions with a value", "constant feature"))
    return table.assign(reason=reason.where(table["f"].isna()))


@np.errstate(all="ignore")
def _invert_permutation_test(features: ClassComparison, labels: ClassComparison) -> np.ndarray:
    """Find the least and the greatest difference in means that the permutation test does not reject.

    Both arguments have the real labels in row 0, and permutations after it; `labels` compares the real
    labels as if they were the features. Subtracting a shift from the positive class changes each row's
    contrast linearly, so a permutation reaches the observed statistic on one interval of shifts.
    """
    feature_contrast, label_contrast = (
        (comparison.mean[1] - comparison.mean[0]) * np.sqrt(comparison.contrast_weight)
        for comparison in (features, labels)
    )
    difference = feature_contrast[0] / label_contrast[0]
    residual = np.nan_to_num(feature_contrast[1:] - difference * label_contrast[1:])
    overlap = np.nan_to_num(label_contrast[1:] / label_contrast[0])
    ends = np.array([residual / (overlap + sign) for sign in (1, -1)]) / label_contrast[0]
    is_unbounded = np.abs(overlap) > 1 - 1e-9
    distances = np.where(is_unbounded, np.inf, [-ends.min(axis=0), ends.max(axis=0)])
    rank = round(ALPHA * (len(residual) + 1))
    return difference + np.partition(distances, -rank, axis=1)[:, -rank] * [[-1], [1]]


def _merge_intervals(bootstrap: ArrayLike, permutation: np.ndarray, is_rejected: np.ndarray) -> np.ndarray:
    """Merge two intervals as [bound, feature] into one that excludes 0 exactly where `is_rejected`.

    The result spans both, unless that would include a rejected 0. It is missing if it is unbounded.
    """
    candidates = np.array([bootstrap, permutation])
    bounds = np.array([candidates[:, 0].min(axis=0), candidates[:, 1].max(axis=0)])
    crosses_zero = bounds * permutation <= 0
    bounds = np.where(is_rejected & crosses_zero, permutation, bounds)
    # With tied values, a bound that is exactly 0 can be rounded to either side.
    bounds = np.where(is_rejected, bounds, [np.minimum(bounds[0], 0), np.maximum(bounds[1], 0)])
    return np.where(np.isfinite(bounds).all(axis=0), bounds, np.nan)


def compute_q_values(p: np.ndarray) -> np.ndarray:
    """Compute Benjamini and Hochberg's q-values. A missing p stays missing, and is not counted as a test."""
    # Imported here because scipy.stats takes longer to load than a worker's share of a quick run.
    from scipy.stats import false_discovery_control

    q = np.full(len(p), np.nan)
    is_tested = ~np.isnan(p)
    q[is_tested] = false_discovery_control(p[is_tested])
    return q
