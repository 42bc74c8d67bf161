import numpy as np
import pandas as pd
import pingouin
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from turnlens.stats import anova


def test_equals_r_effectsize():
    """The values come from reference.R, with R 4.5.3 and effectsize 1.0.3."""
    t = np.arange(1, 41)
    row = anova(pd.DataFrame({"x": np.exp(np.sin(t**2)) + 0.8 * (t <= 13)}), t <= 13).iloc[0]
    expected = [6.541745055822, 0.01464977669554, 0.1468677315544, 0.1216849518838, 0.8462491458336]
    assert row[["f", "p", "eta2", "omega2", "hedges_g"]].tolist() == pytest.approx(expected, rel=1e-9)


def test_equals_pingouin_with_unequal_groups_and_gaps():
    rng = np.random.default_rng(0)
    labels = np.arange(102) < 36
    features = pd.DataFrame(rng.exponential(size=(102, 6)) + 1e6 + np.outer(labels, np.arange(6) / 8))
    features = features.mask(rng.random(features.shape) < 0.1)
    table = anova(features, labels)
    for column, row in table.iterrows():
        data = pd.DataFrame({"x": features[column], "label": labels}).dropna()
        expected = pingouin.anova(data, "x", "label", effsize="n2").iloc[0]
        assert row[["f", "df2", "p", "eta2"]].tolist() == pytest.approx(expected.iloc[[3, 2, 4, 5]].tolist())
        g = pingouin.compute_effsize(data.x[data.label], data.x[~data.label], eftype="hedges")
        assert row["hedges_g"] == pytest.approx(g, rel=1e-4)  # pingouin approximates the correction.
    assert table["q"].tolist() == pytest.approx(pingouin.multicomp(table["p"].to_numpy(), method="fdr_bh")[1])


def test_untestable_features_keep_their_row_and_do_not_count_towards_q():
    features = pd.DataFrame({"x": [1, 2, 3, 2, 4, 6], "flat": 0.1, "gone": [np.nan] * 3 + [1, 2, 3]})
    table = anova(features, [0, 0, 0, 1, 1, 1])
    assert table["f"][0] == pytest.approx(2.4)
    assert table["q"][0] == table["p"][0]
    assert table["reason"].tolist()[1:] == ["constant feature", "too few sessions with a value"]
    assert table.loc[1:, ["f", "p", "q", "eta2", "omega2", "hedges_g"]].isna().all(axis=None)


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_eta2_interval_reaches_zero_exactly_when_g_interval_includes_zero(seed):
    labels = np.arange(40) < 15
    values = np.random.default_rng(seed).normal(size=(40, 4)) + np.outer(labels, [-2, 0, 0.5, 2])
    table = anova(pd.DataFrame(values), labels)
    includes_zero = (table["hedges_g_ci_low"] < 0) & (table["hedges_g_ci_high"] > 0)
    assert ((table["eta2_ci_low"] == 0) == includes_zero).all()
    for size in ("eta2", "omega2", "hedges_g"):
        assert table[size].between(table[f"{size}_ci_low"], table[f"{size}_ci_high"]).all()


def test_copies_within_a_group_do_not_narrow_the_interval():
    values, labels = np.random.default_rng(0).normal(size=40), np.arange(40) < 20
    copied = pd.DataFrame(values.repeat(4)), labels.repeat(4)
    tables = anova(pd.DataFrame(values), labels), anova(*copied, groups=np.arange(40).repeat(4))
    single, grouped = ((table["hedges_g_ci_high"] - table["hedges_g_ci_low"]).item() for table in tables)
    assert grouped == pytest.approx(single, rel=0.06)


def test_permutation_p_values_by_hand():
    """Of the 20 ways to split six sessions, 2 separate x as well as this, and 2 more separate y."""
    features = pd.DataFrame({"x": [1, 2, 3, 7, 8, 9], "y": [1, 7, 2, 8, 3, 9], "flat": 0})
    table = anova(features, [0, 0, 0, 1, 1, 1])
    assert table.loc[0, ["p_perm", "p_family"]].tolist() == pytest.approx([2 / 20, 4 / 20], abs=0.025)
    assert table.loc[2, ["p_perm", "p_family"]].isna().all()


def test_within_group_permutation_detects_a_paired_difference():
    groups, labels = np.arange(20).repeat(2), np.tile([0, 1], 20)
    row = anova(pd.DataFrame({"x": 10 * groups + labels}), labels, groups).iloc[0]
    assert row["p"] > 0.9 and row["p_perm"] < 0.01


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.booleans())
def test_g_interval_excludes_zero_exactly_when_the_permutation_test_rejects(seed, is_grouped):
    """Small skewed classes, with tied and missing values, where a bootstrap alone disagrees."""
    rng, labels = np.random.default_rng(seed), np.arange(36) < 8
    values = np.c_[rng.f(1, 8, (36, 40)), rng.poisson(1, (36, 20))] + np.outer(
        labels, rng.normal(size=60).round()
    )
    features = pd.DataFrame(values).mask(rng.random(values.shape) < 0.05)
    table = anova(features, labels, np.arange(36) % 18 if is_grouped else None).dropna(
        subset="hedges_g_ci_low"
    )
    excludes_zero = (table["hedges_g_ci_low"] > 0) | (table["hedges_g_ci_high"] < 0)
    assert len(table) > 50 and excludes_zero.any()
    assert (excludes_zero == (table["p_perm"] <= 0.05)).all()


def test_g_interval_ends_where_scipys_exact_permutation_test_starts_to_reject():
    negative, positive = np.array([0.1, 0.3, 0.4, 0.9, 1.2, 2.9, 4.0]), np.array([2.2, 3.1, 3.9, 5.3, 6.0])
    row = anova(pd.DataFrame({"x": np.r_[negative, positive]}), np.arange(12) >= 7).iloc[0]
    shift = row["hedges_g_ci_low"] / row["hedges_g"] * (positive.mean() - negative.mean())
    test = scipy.stats.permutation_test(
        (positive - shift, negative), lambda x, y: abs(x.mean() - y.mean()), alternative="greater"
    )
    assert test.pvalue == pytest.approx(0.05, abs=0.012)


def test_eta2_bounds_are_the_transformed_bounds_of_g():
    """For two classes of 20, eta² = d² / (d² + 3.8), and g = .9801 d."""
    labels = np.arange(40) < 20
    row = anova(pd.DataFrame({"x": np.random.default_rng(0).normal(size=40) + 2 * labels}), labels).iloc[0]
    d = row[["hedges_g_ci_low", "hedges_g_ci_high"]].to_numpy(float) / 0.9801
    assert row[["eta2_ci_low", "eta2_ci_high"]].tolist() == pytest.approx(d**2 / (d**2 + 3.8), rel=1e-4)
