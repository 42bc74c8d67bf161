from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectFpr
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from turnlens.stats import (
    Plan,
    evaluate,
    make_example_tables,
    measure,
    validate_classifiers,
    validate_couplings,
)
from turnlens.stats.external_validation import _compute_auc_interval

PLAN = Plan(max_lag=1, models=("gnb",), permutations=19, secondary_permutations=0, repeats=1)


class Spy(BaseEstimator):
    """Records the values and labels of every fit."""

    fits = []

    def fit(self, values, labels):
        Spy.fits.append(np.c_[values, labels])
        return self

    def predict(self, values):
        return values[:, 0] > 1


@pytest.fixture(scope="module")
def cohorts():
    first, second = (measure(*make_example_tables(seed), {}, PLAN) for seed in (1, 2))
    second["granger"].loc[::7, "f"] = np.nan
    return first | evaluate(first, PLAN), second


def test_scores_equal_scikit_learn_fitted_on_the_first_cohort(cohorts):
    scores = validate_classifiers(*cohorts, PLAN).query("is_headline").set_index("metric")
    (train, test), labels = (
        (tables["granger"]["f"].to_numpy().reshape(30, 4) for tables in cohorts),
        np.arange(30) < 15,
    )
    test = np.where(np.isnan(test), np.median(train, axis=0), test)
    selector = SelectFpr(alpha=scores["p_max"].iloc[0]).fit(train, labels)
    model = GaussianNB().fit(selector.transform(train), labels)
    log_odds = model.predict_joint_log_proba(selector.transform(test)) @ [-1, 1]
    assert scores.loc["auc", "estimate"] == pytest.approx(roc_auc_score(labels, log_odds))
    assert scores.loc["f1", "estimate"] == pytest.approx(f1_score(labels, log_odds > 0))
    assert scores.loc["auc", "first_estimate"] == cohorts[0]["classifier_test"]["auc"].item()
    assert 0.5 < scores.loc["auc", "ci_low"] < scores.loc["auc", "estimate"]


def test_p_is_the_mann_whitney_one_and_a_perfect_auc_keeps_an_interval(cohorts):
    scores = validate_classifiers(*cohorts, replace(PLAN, permutations=999)).query("metric == 'auc'")
    # With no ties, the AUC of 15 against 15 sessions has a null SD of sqrt(31 / (12 x 225)).
    row = scores.query("features == 'static'").iloc[0]
    assert row["p_perm"] == pytest.approx(norm.sf(row["estimate"], 0.5, np.sqrt(31 / 2700)), abs=0.05)
    # At .865 the variance is .865 x .135 x (1 + 14 x .583) / 225 = .00475, so 1.96 SD are .135.
    assert _compute_auc_interval(1, 15, 15) == pytest.approx((0.865, 1), abs=0.005)


def test_nothing_of_the_second_cohort_reaches_training_or_tuning(cohorts):
    first, second = cohorts
    corrupted = {
        "samples": second["samples"].assign(label=1 - second["samples"]["label"]),
        "granger": second["granger"].assign(f=1000 - second["granger"]["f"]),
        "features": second["features"].assign(value=1000 - second["features"]["value"]),
    }
    fits, choices = [], []
    for tables in (second, corrupted):
        Spy.fits = []
        scores = validate_classifiers(first, tables, replace(PLAN, models=(Spy(), "lsvm")))
        fits.append(Spy.fits)
        choices.append(scores[["p_max", "setting", "n_features"]])
    assert {len(fit) for fit in fits[0]} == {24, 30}
    np.testing.assert_equal(*fits)
    pd.testing.assert_frame_equal(*choices)


def test_a_second_cohort_with_too_small_a_class_gets_no_scores(cohorts):
    second = cohorts[1] | {"samples": cohorts[1]["samples"].iloc[11:]}
    assert validate_classifiers(cohorts[0], second, PLAN).empty


def make_effects(estimates, p, p_family=1.0):
    table = pd.DataFrame({"adult_signal": list("abcdef")[: len(p)], "estimate": estimates, "p": p})
    keys = {"child_signal": "y", "lag": 1, "term_kind": "predictor", "level": None, "reference_level": None}
    return table.assign(**keys, ci_low=-1.0, ci_high=1.0, p_family=p_family, in_family=True)


def test_hypotheses_come_from_the_first_cohort_and_get_holms_one_sided_p():
    """Pair a is significant in the second cohort alone, and f has no estimate there."""
    first = make_effects([1, 1, -1, 1, -1, 1], [0.001] * 6, [0.051, 0.05, 0.01, 0.01, 0.01, 0.01])
    second = make_effects([1, 1, -1, -1, -1], [1e-9, 0.02, 0.024, 0.002, 0.2])
    table = validate_couplings(first, second).set_index("adult_signal")
    assert table["expected"].tolist() == ["positive", "negative", "positive", "negative", "positive"]
    assert table["p_family"].tolist() == pytest.approx([0.05, 0.05, 1, 0.3, np.nan], nan_ok=True)
    assert table["outcome"].to_dict() == dict(
        zip("bcdef", ["supported", "supported", "contradicted", "unsupported", "untested"], strict=True)
    )
    assert validate_couplings(first.assign(p_family=0.5), second).empty
