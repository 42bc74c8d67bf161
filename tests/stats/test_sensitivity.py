import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.diagnostic import acorr_ljungbox
from statsmodels.stats.stattools import jarque_bera
from statsmodels.tsa.stattools import adfuller
from turnlens.stats import Plan, check_rivals, evaluate
from turnlens.stats import diagnostics as diagnostics
from turnlens.stats.coordination import compare_pseudo_dyads
from turnlens.stats.resampling import build_sample
from turnlens.stats.sensitivity import make_empty_sensitivity_tables
from turnlens.stats.series import build_session_series


def run_pseudo_dyad_test(long_table, values, groups=None):
    table = compare_pseudo_dyads(
        build_session_series(long_table(*values)), build_sample(np.ones(len(values)), groups), Plan()
    )
    return table.set_index(["direction", "adult_signal", "child_signal"])


def test_pseudo_dyads_tell_following_from_a_shared_script_and_name_the_direction(long_table):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(41, 2, 3, 30))
    values[:, :, 0] += 2 * rng.normal(size=30)  # Both speakers' a follows the script.
    values[:, 1, 1] += values[:, 0, 1]  # The child's b follows the question.
    values[:, 0, 2, 1:] += values[:, 1, 1, :-1]  # The adult's c follows the child's last b.
    table = run_pseudo_dyad_test(long_table, values)
    assert table.loc[("adult_to_child", "a", "a"), "pseudo"] > 0.5
    assert table.loc[("adult_to_child", "a", "a"), "q"] > 0.05
    strongest = table.groupby("direction")["difference"].idxmax().tolist()
    assert strongest == [("adult_to_child", "b", "b"), ("child_to_adult", "c", "b")]
    assert (table.loc[strongest, "q"] < 0.01).all() and (table["sessions"] == 40).all()


def test_a_script_that_a_group_shares_is_not_coordination(long_table):
    rng, groups = np.random.default_rng(0), np.arange(40) % 10
    values = rng.normal(size=(40, 2, 1, 30)) + 2 * rng.normal(size=(10, 1, 1, 30))[groups]
    row = run_pseudo_dyad_test(long_table, values, groups).loc["adult_to_child", "a", "a"]
    assert row["pseudo"] > 0.5 and abs(row["difference"]) < 0.03


def test_diagnostics_equal_statsmodels():
    series = np.random.default_rng(0).exponential(size=(2, 2, 50))
    x, y = series[0, 1], series[1, 0]
    errors = diagnostics.compute_lag_one_residuals(series, Plan())[1, 0]
    assert errors == pytest.approx(sm.OLS(y[1:], sm.add_constant(np.c_[y[:-1], x[1:]])).fit().resid)
    assert diagnostics.compute_dickey_fuller_statistic(x) == pytest.approx(
        adfuller(x, maxlag=0, autolag=None, result_object=False)[0]
    )
    assert diagnostics.compute_ljung_box_p(errors) == pytest.approx(
        acorr_ljungbox(errors, [4], model_df=1).iloc[0, 1]
    )
    assert diagnostics.compute_jarque_bera_p(errors) == pytest.approx(jarque_bera(errors)[1])


def test_a_random_walk_is_flagged_and_a_constant_is_not_tested(long_table):
    values = np.random.default_rng(0).normal(size=(30, 2, 3, 60))
    values[:, :, 1], values[:, :, 2] = values[:, :, 1].cumsum(axis=-1), 0.1
    table = diagnostics.tabulate_diagnostics(build_session_series(long_table(*values)), Plan())
    shares = table.query("check == 'non_stationary' and role == 'child'").set_index("signal")["share"]
    assert shares["a"] == 0 and shares["b"] > 0.8
    assert (table.query("signal == 'c'")["tested"] == 0).all()


def test_robustness_starts_from_the_headline_and_loses_the_effect_when_turns_are_mispaired(
    small_study, small_plan
):
    signals, tables = small_study
    results = check_rivals(signals, tables["samples"], {}, small_plan)
    assert {n: list(t) for n, t in results.items()} == {
        n: list(t) for n, t in make_empty_sensitivity_tables().items()
    }
    best = results["robustness"].groupby("choice")["estimate"].max()
    assert best["as_planned"] == evaluate(tables, small_plan)["classifier_test"]["auc"].item()
    assert best["log_f"] > 0.9 and best["pairing"] < 0.75 and best["direction"] < 0.75


def test_pseudo_dyad_test_is_two_sided(long_table):
    """Each child follows the adult of the matched session, and not their own."""
    values = np.random.default_rng(0).normal(size=(20, 2, 1, 30))
    values[:, 1] += values[np.arange(20) ^ 1, 0]
    row = run_pseudo_dyad_test(long_table, values).loc["adult_to_child", "a", "a"]
    assert row["difference"] < -0.3 and row["p"] < 0.01


def test_residual_checks_flag_only_the_violated_assumption(long_table):
    """The child's a is Gaussian white noise, b is skewed, and c repeats every second exchange."""
    values = np.random.default_rng(0).normal(size=(20, 2, 3, 100))
    values[:, 1, 1] = np.exp(values[:, 1, 1])
    values[:, 1, 2, 2:] += values[:, 1, 2, :-2].copy()
    table = diagnostics.tabulate_diagnostics(build_session_series(long_table(*values)), Plan())
    shares = table.query("role == 'child'").pivot(index="check", columns="signal", values="share").round()
    assert shares.loc["non_normal_residuals"].tolist() == [0, 1, 0]
    assert shares.loc["autocorrelated_residuals"].tolist() == [0, 0, 1]
