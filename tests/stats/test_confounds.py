from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from turnlens.stats import Plan, assess_classifier_tests, evaluate, make_example_tables, measure
from turnlens.stats.confounds import compute_exclusion_bias

PLAN = Plan(max_lag=1, models=("gnb",), permutations=39, secondary_permutations=0, repeats=1)


def run_tests(signals, turns, labels, plan=PLAN):
    tables = measure(signals, turns, labels, {}, plan)
    return tables | evaluate(tables, plan)


def run_assessment(tables, plan=PLAN, **options):
    """Return the row of `classifier_test`, and `confounds` indexed by variable."""
    result = assess_classifier_tests(tables, plan, **options)
    return result["classifier_test"].iloc[0], result["confounds"].set_index("variable")


def add_excluded_sessions(tables, positive_count):
    summaries = tables["session_summaries"]
    excluded = summaries.iloc[[0] * positive_count].assign(analyzed=False, exchanges=3)
    names = [f"short{number}" for number in range(positive_count)]
    return tables | {"session_summaries": pd.concat([summaries, excluded.assign(session=names, group=names)])}


@pytest.fixture(scope="module")
def coupled_tables():
    """The first 15 of 30 sessions are positive, and coupled."""
    return run_tests(*make_example_tables())


def test_an_effect_in_balanced_classes_is_clear(coupled_tables):
    test, confounds = run_assessment(coupled_tables)
    assert test["verdict"] == "clear" and np.isnan(test["p_adjusted"])
    assert not confounds["flagged"].any()


@pytest.mark.parametrize("option", ["covariates", "omitted_covariates"])
@pytest.mark.parametrize("values", [30 - np.arange(30), np.repeat(["a", "b", "c"], [15, 8, 7])])
def test_a_covariate_that_separates_the_classes_confounds(coupled_tables, option, values):
    covariates = coupled_tables["samples"][["session"]].assign(x=values, noise=np.arange(30) % 3)
    test, confounds = run_assessment(coupled_tables, **{option: {"example": covariates[::-1]}})
    assert test["verdict"] == "confounded" and test["p_adjusted"] > 0.05
    assert confounds.query("explains").index.tolist() == ["x"]


def test_a_covariate_that_differs_but_cannot_explain_the_score_leaves_it_clear(coupled_tables):
    age = np.r_[np.arange(15) + 5.5, np.arange(15)]
    covariates = {"example": coupled_tables["samples"][["session"]].assign(age=age)}
    test, confounds = run_assessment(coupled_tables, covariates=covariates)
    assert (test["verdict"], test["p_adjusted"]) == ("clear", 1 / 40)
    assert confounds.loc["age", ["flagged", "explains"]].tolist() == [True, False]


def test_empty_answers_in_one_class_confound():
    """Every session is coupled alike, but the positive class leaves 60% of its answers empty."""
    signals, turns, labels = make_example_tables()
    values = signals["value"].to_numpy().reshape(30, 25, 2, 2).copy()
    values[15:, :, 1, 0] += values[15:, :, 0, 0]
    values += 5
    values[:15, :, 1][np.random.default_rng(0).random((15, 25)) < 0.6] = 0
    signals = signals.assign(value=values.ravel(), rated_words=(values.ravel() != 0) * 1)
    test, confounds = run_assessment(run_tests(signals, turns, labels))
    assert test["p"] <= 0.05 and test["verdict"] == "confounded"
    assert confounds.query("explains").index.tolist() == ["child_empty_share"]


@pytest.mark.parametrize(("excluded_count", "verdict"), [(6, "clear"), (60, "confounded")])
def test_exclusion_confounds_only_if_it_is_large_enough_to_explain_the_score(
    coupled_tables, excluded_count, verdict
):
    test, confounds = run_assessment(add_excluded_sessions(coupled_tables, excluded_count))
    assert test["verdict"] == verdict and confounds.loc["excluded", "flagged"]


def test_length_is_checked_before_short_sessions_are_excluded(coupled_tables):
    assert run_assessment(add_excluded_sessions(coupled_tables, 20))[1].loc["exchanges", "flagged"]


def test_exclusion_bias_by_hand():
    """One class keeps all and the other 40%, so 60% of the first class has no counterpart."""
    summaries = pd.DataFrame({"label": np.repeat([0, 1], 5), "analyzed": np.arange(10) < 7})
    assert compute_exclusion_bias(summaries) == pytest.approx(0.3)


def test_constant_answers_are_untested_with_the_cause():
    signals, turns, labels = make_example_tables()
    signals.loc[signals["role"] == "child", "value"] = 0.5
    test, _ = run_assessment(run_tests(signals, turns, labels))
    assert test[["verdict", "cause", "reason"]].tolist() == ["untested", "no_granger_test", "constant series"]
    assert test[["auc", "ci_high", "p"]].isna().all()


@pytest.mark.parametrize(
    ("changes", "verdict", "cause"),
    [
        ({"permutations": 0, "p": np.nan}, "untested", "no_permutations"),
        ({"permutations": 18, "p": 1 / 19}, "untested", "too_few_permutations"),
        ({"permutations": 19, "p": 0.05}, "clear", None),
        ({"p": 0.06, "ci_high": 0.79}, "null", None),
        ({"p": 0.06, "ci_high": 0.8}, "uncertain", None),
    ],
)
def test_verdict_thresholds(coupled_tables, changes, verdict, cause):
    tables = coupled_tables | {"classifier_test": coupled_tables["classifier_test"].assign(**changes)}
    test, _ = run_assessment(tables, replace(PLAN, useful_auc=0.8))
    assert (test["verdict"], test["cause"]) == (verdict, cause)
