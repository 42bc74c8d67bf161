import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.stattools import grangercausalitytests
from turnlens.stats import granger

T = np.arange(1, 41)
X = np.sin(T**2)
Y = np.cos(T**3 / 7) + 0.5 * X


def test_equals_r_lmtest(long_table):
    """The values come from reference.R, with R 4.5.3 and lmtest 0.9-40."""
    signals = long_table([[X], [Y]])
    f = [5.224897558875, 2.89617217803, 2.014701205601, 1.639844204777, 2.209502497233]
    p = [0.02825691308336, 0.06936982098429, 0.1330372567036, 0.1931363881061, 0.0865945176843]
    previous = [0.5129565373425, 0.3548414909437, 0.3775317572394, 1.100839005647, 1.158782768188]
    assert granger(signals)["f"].tolist() == pytest.approx(f, rel=1e-9)
    assert granger(signals)["p"].tolist() == pytest.approx(p, rel=1e-9)
    assert granger(signals, pairing="previous")["f"].tolist() == pytest.approx(previous, rel=1e-9)


def test_equals_statsmodels_for_every_pair_and_lag(long_table):
    rng = np.random.default_rng(0)
    sessions = [rng.normal(size=(2, 3, n)).cumsum(axis=2) * [[1], [0.01], [50]] + 3 for n in (21, 70)]
    table = granger(long_table(*sessions))
    assert len(table) == 2 * 3 * 3 * 5
    for (session, adult, child), rows in table.groupby(["session", "adult_signal", "child_signal"]):
        values = sessions[int(session[1:])]
        x, y = values[0, "abc".index(adult)], values[1, "abc".index(child)]
        fits = grangercausalitytests(np.c_[y, np.r_[x[1:], 0]], 5)
        expected = [[*tests["ssr_ftest"], 1 - both.ssr / own.ssr] for tests, (own, both, _) in fits.values()]
        np.testing.assert_allclose(
            rows[["f", "p", "df2", "df1", "partial_r2"]], expected, rtol=1e-8, atol=1e-10
        )


@pytest.mark.parametrize(
    ("adult", "child", "pairing", "reason"),
    [
        (np.full(40, 0.1), Y, "answered", "constant series"),
        (X, np.zeros(40), "answered", "constant series"),
        (X, 2 * X + 1, "answered", "perfect fit"),
        (X, T * 1.0, "answered", "perfect fit"),
        (X, X, "previous", "collinear series"),
        (np.where(T <= 9, np.nan, X), Y, "answered", "over 20% of a series is missing"),
        (X[:8], Y[:8], "answered", "too few exchanges"),
    ],
)
def test_a_test_that_cannot_be_made_is_missing_with_its_reason(long_table, adult, child, pairing, reason):
    row = granger(long_table([[adult], [child]]), 1, pairing).iloc[0]
    assert row["reason"] == reason
    assert row[["f", "p", "partial_r2"]].isna().all()


def test_gaps_up_to_a_fifth_take_the_speakers_median(long_table):
    imputed = granger(long_table([[np.where(T <= 8, np.nan, X)], [Y]]))
    pd.testing.assert_frame_equal(
        imputed, granger(long_table([[np.where(T <= 8, np.median(X[8:]), X)], [Y]]))
    )
    assert imputed["reason"].isna().all()


def test_only_complete_exchanges_count(long_table):
    whole = long_table([[X], [Y]])
    extra = whole.iloc[[0, 0, 45]].assign(exchange=pd.array([41, None, None], "Int64"))
    pd.testing.assert_frame_equal(granger(pd.concat([whole, extra])), granger(whole))


@given(st.integers(0, 10_000), st.floats(1e-3, 1e3), st.floats(-100, 100))
def test_row_order_and_units_do_not_matter(long_table, seed, scale, shift):
    signals = long_table(np.random.default_rng(seed).normal(size=(2, 1, 25)))
    changed = signals.assign(value=signals["value"] * scale + shift).sample(frac=1, random_state=seed)
    np.testing.assert_allclose(granger(changed)["f"], granger(signals)["f"], rtol=1e-6, atol=1e-8)


def test_no_rows_give_no_tests(long_table):
    assert granger(long_table([[X], [Y]]).iloc[:0]).shape == (0, 10)


def test_invalid_tables_are_rejected(long_table):
    signals = long_table([[X], [Y]])
    with pytest.raises(ValueError, match="two rows"):
        granger(pd.concat([signals, signals.iloc[:1]]))
    with pytest.raises(ValueError, match="`role` must be one of 'adult', 'child'; got 'Q'"):
        granger(signals.replace({"role": {"adult": "Q"}}))
    with pytest.raises(ValueError, match="it lacks exchange"):
        granger(signals.drop(columns="exchange"))
