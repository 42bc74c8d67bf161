"""Random streams, label permutations and bootstrap samples, which respect groups of sessions."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .plan import MIN_CLASS_SIZE

CONDITIONAL_SHUFFLE_STEPS = 50


def make_rng(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    """Make an independent stream for each `purpose`, so that no result depends on the order of jobs."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), index])


@dataclass(frozen=True)
class Sample:
    """The sessions of one task: True for the positive class, and groups numbered from 0."""

    labels: np.ndarray
    groups: np.ndarray

    def count_sessions_by_group(self) -> np.ndarray:
        """Count sessions as [group, class]; the negative class is 0."""
        cell_count = 2 * (self.groups.max(initial=-1) + 1)
        return np.bincount(2 * self.groups + self.labels, minlength=cell_count).reshape(-1, 2)

    def count_groups_by_class(self) -> np.ndarray:
        """Count the groups with a negative session, and those with a positive one."""
        return (self.count_sessions_by_group() > 0).sum(axis=0)

    def has_enough_groups(self) -> bool:
        """Check whether every fold can have a session of each class."""
        return bool(self.count_groups_by_class().min() >= MIN_CLASS_SIZE)


def build_sample(labels: ArrayLike, groups: ArrayLike | None = None) -> Sample:
    """Build a sample from labels of 1 and 0, and any values that name groups (default: one a session)."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise ValueError(f"`labels` must be one-dimensional; got the shape {values.shape}.")
    if invalid := [value for value in pd.unique(values).tolist() if pd.isna(value) or value not in (0, 1)]:
        raise ValueError(f"`labels` must be 1 (positive) or 0 (negative); got {invalid[0]!r}.")
    codes = np.arange(len(values)) if groups is None else pd.factorize(np.asarray(groups))[0]
    if len(codes) != len(values) or (codes < 0).any():
        raise ValueError(
            f"`groups` must have a value for each of the {len(values)} labels; "
            f"got {len(codes)} values, {(codes < 0).sum()} of them missing."
        )
    return Sample(values.astype(bool), codes)


def draw_permuted_labels(sample: Sample, count: int, rng: np.random.Generator) -> np.ndarray:
    """Permute labels within groups with both classes, and among the others, as [permutation, session]."""
    counts = sample.count_sessions_by_group()
    is_pure = counts.min(axis=1) == 0
    pure_labels = counts[is_pure, 1] > 0
    group_labels, sort_keys = (
        np.zeros((count, len(counts)), dtype=bool),
        np.empty((count, len(sample.labels))),
    )
    for index in range(count):
        group_labels[index, is_pure] = rng.permutation(pure_labels)
        rng.random(out=sort_keys[index])
    order = np.lexsort(np.broadcast_arrays(sort_keys, sample.groups))
    within_group = np.empty(order.shape, dtype=bool)
    within_group[:, np.argsort(sample.groups, kind="stable")] = sample.labels[order]
    return np.where(is_pure[sample.groups], group_labels[:, sample.groups], within_group)


def shuffle_labels(sample: Sample, rng: np.random.Generator) -> Sample:
    """Draw a sample with one permutation of the labels."""
    return replace(sample, labels=draw_permuted_labels(sample, 1, rng)[0])


def shuffle_conditionally(sample: Sample, log_odds: np.ndarray, rng: np.random.Generator) -> Sample:
    """Draw one of the permutations of `shuffle_labels`, in proportion to its likelihood under `log_odds`.

    This is the conditional permutation test's sampler: a Markov chain that pairs units at random,
    and swaps each pair's labels with the probability of the swapped assignment. A unit is a group
    with one class, or a session of a group with both.
    """
    is_pure = (sample.count_sessions_by_group().min(axis=1) == 0)[sample.groups]
    unit_ids = np.where(is_pure, sample.groups, -1 - np.arange(len(is_pure)))
    _, first_sessions, units = np.unique(unit_ids, return_index=True, return_inverse=True)
    labels, blocks = sample.labels[first_sessions], np.where(is_pure, -1, sample.groups)[first_sessions]
    unit_log_odds = np.bincount(units, log_odds) / np.bincount(units)
    for step in range(CONDITIONAL_SHUFFLE_STEPS):
        # The alternating offset pairs units within every block, wherever that block starts.
        order = np.lexsort((rng.random(len(blocks)), blocks))[step % 2 :]
        left, right = order[:-1:2], order[1::2]
        log_ratio = (1.0 * labels[left] - labels[right]) * (unit_log_odds[right] - unit_log_odds[left])
        swaps = (blocks[left] == blocks[right]) & (rng.logistic(size=len(left)) < log_ratio)
        labels[left[swaps]], labels[right[swaps]] = labels[right[swaps]], labels[left[swaps]]
    return replace(sample, labels=labels[units])


def draw_bootstrap_counts(
    sample: Sample, draws: int, rng: np.random.Generator, share: float = 1
) -> np.ndarray:
    """Draw each session's bootstrap count, as [draw, session].

    Whole groups are drawn with replacement, separately among the positive, negative and mixed ones.
    From n groups a draw takes `share` x (n - 1), which makes the bootstrap variance of a mean the
    unbiased variance divided by `share`. Counts are scaled to keep each kind's total.
    """
    kind = (sample.count_sessions_by_group() > 0) @ [1, 2]
    # A kind with one group could not vary, so then all groups are drawn together.
    strata = kind if (np.bincount(kind) != 1).all() else np.zeros_like(kind)
    counts = np.zeros((draws, len(kind)))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        size = max(int(share * (len(members) - 1)), 1)
        member_counts = rng.multinomial(size, np.full(len(members), 1 / len(members)), draws)
        counts[:, members] = member_counts * len(members) / size
    return np.ascontiguousarray(counts[:, sample.groups])


def compute_percentile_interval(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute the central 95% interval along the first axis, ignoring missing draws."""
    ordered = np.sort(draws, axis=0)
    last = np.maximum((~np.isnan(draws)).sum(axis=0, keepdims=True) - 1, 0)
    tail = np.floor(0.025 * last).astype(np.intp)
    return np.take_along_axis(ordered, tail, 0)[0], np.take_along_axis(ordered, last - tail, 0)[0]


def compute_permutation_p(observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """Compute (1 + null values that reach `observed`) / (1 + null values), along the first axis."""
    reached = ~(null < np.asarray(observed) - 1e-12)
    return np.where(np.isnan(observed), np.nan, (1 + reached.sum(axis=0)) / (1 + len(null)))
