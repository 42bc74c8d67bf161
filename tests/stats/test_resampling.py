import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from turnlens.stats.resampling import (
    build_sample,
    compute_permutation_p,
    draw_bootstrap_counts,
    shuffle_conditionally,
    shuffle_labels,
)
from turnlens.stats.scoring.cross_validation import draw_folds

# Each group's numbers of negative and positive sessions.
GROUPS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)).filter(any), min_size=8, max_size=25)


def make_grouped_sample(groups):
    labels = np.concatenate([np.repeat([0, 1], counts) for counts in groups])
    return build_sample(labels, np.repeat(np.arange(len(groups)), np.sum(groups, axis=1)))


@given(st.integers(5, 60), st.integers(5, 60), st.integers(0, 99))
def test_folds_are_stratified(positives, negatives, seed):
    sample = build_sample(np.repeat([1, 0], [positives, negatives]))
    counts = pd.crosstab(draw_folds(sample, np.random.default_rng(seed)), sample.labels).to_numpy()
    assert len(counts) == 5
    assert np.ptp(counts, axis=0).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 1


@given(GROUPS, st.integers(0, 99))
def test_groups_stay_whole_and_every_fold_has_both_classes(groups, seed):
    sample = make_grouped_sample(groups)
    assume(sample.has_enough_groups())
    folds = draw_folds(sample, np.random.default_rng(seed))
    assert (pd.Series(folds).groupby(sample.groups).nunique() == 1).all()
    assert (pd.crosstab(folds, sample.labels).to_numpy() > 0).sum() == 10


@given(GROUPS, st.integers(0, 99))
def test_shuffles_keep_mixed_groups_counts_and_pure_groups_pure(groups, seed):
    sample = make_grouped_sample(groups)
    shuffled = shuffle_labels(sample, np.random.default_rng(seed))
    before, after = sample.count_sessions_by_group(), shuffled.count_sessions_by_group()
    mixed = before.min(axis=1) > 0
    assert (before[mixed] == after[mixed]).all()
    assert (after[~mixed].min(axis=1) == 0).all()
    assert (shuffled.count_groups_by_class() == sample.count_groups_by_class()).all()


@pytest.mark.parametrize("groups", [None, [0, 1, 2, 3] * 2, [0, 0, 1, 1, 2, 2, 3, 3]])
def test_every_session_is_as_likely_to_get_either_label(groups):
    sample, rng = build_sample([1] * 4 + [0] * 4, groups), np.random.default_rng(0)
    shares = np.mean([shuffle_labels(sample, rng).labels for _ in range(1000)], axis=0)
    assert shares == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("share", [1, 0.5])
def test_bootstrap_variance_of_a_mean_is_the_textbook_one_over_the_share(share):
    rng = np.random.default_rng(0)
    values = rng.normal(size=21)
    counts = draw_bootstrap_counts(build_sample(np.ones(42), np.arange(21).repeat(2)), 20_000, rng, share)
    assert (counts[:, ::2] == counts[:, 1::2]).all()
    assert (counts @ values.repeat(2) / 42).var() == pytest.approx(values.var(ddof=1) / 21 / share, rel=0.04)


def test_p_counts_the_observed_value_and_ties():
    assert compute_permutation_p(0.7, np.array([0.5, 0.7, 0.9, 0.1])) == 3 / 5
    assert compute_permutation_p(1.0, np.zeros(999)) == 0.001
    assert np.isnan(compute_permutation_p(np.nan, np.zeros(9)))


@pytest.mark.parametrize(
    ("groups", "labels", "shares"),
    [
        # One positive among four sessions, with odds of 1, 2, 3 and 4; then within two pairs.
        (None, (1, 0, 0, 0), [0.1, 0.2, 0.3, 0.4]),
        ([0, 0, 1, 1], (1, 0, 1, 0), [1 / 3, 2 / 3, 3 / 7, 4 / 7]),
    ],
)
def test_conditional_shuffles_follow_the_odds(groups, labels, shares):
    rng = np.random.default_rng(0)
    sample, log_odds = build_sample(labels, groups), np.log([1, 2, 3, 4])
    draws = [shuffle_conditionally(sample, log_odds, rng).labels for _ in range(400)]
    assert np.mean(draws, axis=0) == pytest.approx(shares, abs=0.07)
