"""The second stage, from tables of slopes."""

from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from turnlens.stats import pool_couplings
from turnlens.stats.coupling import Hypothesis
from turnlens.stats.coupling.design import build_design
from turnlens.stats.coupling.inference import Family
from turnlens.stats.coupling.regression import Groups, MetaRegression

REFERENCE = Path(__file__).parent / "coupling_reference"
KEYS = {"direction": "adult_to_child", "adult_signal": "a", "child_signal": "a", "lag": 1}


@pytest.fixture
def sessions():
    return pd.read_csv(REFERENCE / "slopes.csv")


def make_couplings(sessions, shift=0.0, standard_error=0.1, seed=0):
    """Draw slopes for 4 pairs, 2 lags and 2 directions. `shift` is added from a to a at lag 1."""
    levels = [["adult_to_child", "child_to_adult"], ["a", "b"], ["a", "b"], [1, 2], sessions["session"]]
    table = pd.MultiIndex.from_product(levels, names=[*KEYS, "session"]).to_frame(index=False)
    slopes = np.random.default_rng(seed).normal(0, standard_error, len(table))
    slopes[: len(sessions)] += shift
    return table.assign(slope=slopes, standard_error=standard_error)


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        ("mean", [None]),
        ("binary", ["label"]),
        ("covariates", ["label", ["age", "interviewer"]]),
        ("groups", ["label", ["age", "interviewer"], "family"]),
        ("classes", ["diagnosis", ["age"]]),
        ("numeric", ["age"]),
    ],
)
def test_effects_match_metafor_and_estimatr(sessions, model, arguments):
    expected = pd.read_csv(REFERENCE / "metafor.csv").query("model == @model").drop(columns="model")
    effects = pool_couplings(sessions.assign(**KEYS), sessions, *arguments).effects
    actual = effects.loc[effects["term"].isin(expected["term"]), expected.columns]
    pd.testing.assert_frame_equal(actual.reset_index(drop=True), expected.reset_index(drop=True), rtol=1e-9)


@pytest.mark.parametrize("group", [None, "family"])
def test_a_bootstrap_draw_equals_a_refit_of_the_flipped_null_residuals(sessions, group):
    design = build_design(sessions, "label", ["age"], group)
    model, groups = design.models[-1], Groups(design.groups)
    slopes, variances = sessions["slope"].to_numpy(), sessions["standard_error"].to_numpy() ** 2
    regression = MetaRegression(slopes[None, None], variances[None, None], model, groups)
    signs = np.random.default_rng(0).choice([-1, 1], (groups.count, 1))
    actual = regression.fit_term(design.effect_terms[0]).resample_statistics(signs).item()

    null_fit = np.polyfit(sessions["age"], slopes, 1, w=(variances + regression.between_variance) ** -0.5)
    fitted = np.polyval(null_fit, sessions["age"])
    regression._slopes = (fitted + signs[design.groups, 0] * (slopes - fitted))[None, None]
    refit = regression.fit_term(design.effect_terms[0])
    t, df = (refit.estimate / refit.standard_error).item(), refit.df.item()
    assert actual == pytest.approx(np.sign(t) * np.sqrt((df - 0.5) * np.log(1 + t**2 / df)))


def test_a_family_weights_its_parts_as_worked_by_hand():
    family = Family()
    family.add_statistics(np.array([[3.0, 1, 2, 0, 0], [0, 1, 2.5, 0, 0.5]]), np.array([0.01, 0.9]), lag=1)
    family.add_statistics(np.array([[0.0, 1, 2, 3, 4]]), np.array([0.9]), lag=2)
    # Ranks of draw 0: 1, 2 and 5, so .4/1 + .4/2 + .2/5 = .64. Draw 2 has .4/2 + .4/1 + .2/3 = .67.
    assert family.compute_p() == pytest.approx(2 / 5)
    assert family.adjust_p(np.array([3.0, 2.5]), lag=1) == pytest.approx([0.2 / 0.8, 0.4 / 0.8])
    assert family.adjust_p(np.array([4.0]), lag=2) == pytest.approx([1])


def test_null_p_values_are_uniform_under_unequal_variances():
    sessions = pd.DataFrame({"session": range(40), "label": np.arange(40) < 10})
    p_values = []
    for seed in range(60):
        couplings = make_couplings(sessions, seed=seed).query("direction == 'adult_to_child' and lag == 1")
        couplings["slope"] *= np.where(couplings["session"] < 10, 4, 1)
        p_values.append(pool_couplings(couplings, sessions, "label", resample_count=99, seed=seed).p)
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.11)
    assert np.mean(np.less_equal(p_values, 0.05)) < 0.14


def test_results_ignore_row_order_names_and_a_csv_round_trip(sessions):
    couplings = make_couplings(sessions, 0.05 * sessions["label"])
    expected = pool_couplings(couplings, sessions, "label", ["interviewer"], "family")
    codes = dict(zip(sessions["session"], sessions["session"].str[::-1], strict=True))
    couplings = pd.read_csv(StringIO(couplings.sample(frac=1, random_state=1).to_csv()))
    sessions = sessions.assign(family=-sessions["family"], interviewer=sessions["interviewer"].str[::-1])
    renamed = [table.assign(session=table["session"].map(codes)) for table in (couplings, sessions[::-1])]
    actual = pool_couplings(*renamed, "label", ["interviewer"], "family")
    assert actual.p == pytest.approx(expected.p)
    keys = list(expected.effects.columns[:8])
    pd.testing.assert_frame_equal(
        *(r.effects.sort_values(keys, ignore_index=True) for r in (actual, expected))
    )
    assert not expected.effects.isin(["first", "second", "third"]).any(axis=None)


@pytest.mark.parametrize("predictor", ["label", "diagnosis", "age", None])
def test_p_values_intervals_and_the_task_agree(sessions, predictor):
    result = pool_couplings(make_couplings(sessions, 0.08 * sessions["label"]), sessions, predictor)
    effects = result.effects
    assert ((effects["p"] <= 0.05) == (effects["ci_low"] * effects["ci_high"] >= 0)).all()
    assert (effects["p_family"] >= effects["p"]).all()
    family = effects.loc[effects["in_family"]]
    assert len(family) == 8 * (3 if predictor == "diagnosis" else 1)
    assert set(family["direction"]) == {"adult_to_child"}
    assert family["p_family"].min() >= result.p >= family["p"].min()


def test_three_classes_name_the_differences_of_the_class_that_differs(sessions):
    result = pool_couplings(
        make_couplings(sessions, 0.4 * (sessions["diagnosis"] == "b")), sessions, "diagnosis"
    )
    rows = result.effects.query("in_family and p_family <= 0.05")
    assert rows[["level", "reference_level"]].to_numpy().tolist() == [["b", "a"], ["c", "b"]]
    assert rows["estimate"].to_numpy() == pytest.approx([0.4, -0.4], abs=0.1)


def test_a_named_covariate_removes_a_confounded_difference(sessions):
    sessions["age"] += 3 * sessions["label"]
    couplings = make_couplings(sessions, 0.1 * sessions["age"])
    assert pool_couplings(couplings, sessions, "label").verdict == "clear"
    assert pool_couplings(couplings, sessions, "label", omitted_covariates=["age"]).verdict == "confounded"
    assert pool_couplings(couplings, sessions, "label", ["age"]).p > 0.05


def test_copies_of_a_session_in_one_group_add_no_evidence(sessions):
    couplings = make_couplings(sessions, 0.05 * sessions["label"])
    copies = [
        pd.concat([table.assign(child=table["session"], session=table["session"] + c) for c in "xyz"])
        for table in (couplings, sessions)
    ]
    expected = pool_couplings(couplings, sessions, "label")
    actual = pool_couplings(*copies, "label", group="child")
    assert actual.effects["standard_error"].to_numpy() == pytest.approx(expected.effects["standard_error"])
    assert actual.p == pytest.approx(expected.p)


def test_hypotheses_narrow_the_family_and_get_an_outcome(sessions):
    couplings = make_couplings(sessions, -0.3 * sessions["label"]).query(
        "adult_signal + child_signal != 'bb'"
    )

    def assess_hypotheses(expected):
        hypotheses = [
            {"adult": "a", "child": "a", "expected": expected},
            ("a", "b", "positive"),
            Hypothesis("b", "b", "negative"),
        ]
        return pool_couplings(couplings, sessions, "label", hypotheses=hypotheses)

    result = assess_hypotheses("negative")
    assert result.hypotheses["outcome"].tolist() == ["supported", "unsupported", "untested"]
    assert result.effects["in_family"].sum() == 2
    assert (
        result.effects.query("direction == 'adult_to_child' and term == 'difference'")["p_family"].count()
        == 2
    )
    assert assess_hypotheses("positive").hypotheses["outcome"][0] == "contradicted"


@pytest.mark.parametrize(("standard_error", "verdict"), [(0.05, "null"), (0.3, "uncertain")])
def test_a_null_verdict_needs_every_interval_inside_the_useful_slope(sessions, standard_error, verdict):
    couplings = make_couplings(sessions, standard_error=standard_error, seed=1)
    assert pool_couplings(couplings, sessions, "label").verdict == verdict
    # A numeric predictor's verdict does not depend on its unit.
    assert pool_couplings(couplings, sessions.assign(age=sessions["age"] * 365), "age").verdict == verdict


@pytest.mark.parametrize(
    ("cause", "row_count", "changes", "options"),
    [
        ("no_slopes", 0, {}, {}),
        ("too_few_sessions", 12, {}, {}),
        ("too_few_groups", 48, {"family": np.arange(48) // 10}, {"group": "family"}),
        ("too_few_resamples", 48, {}, {"resample_count": 18}),
        ("too_few_resamples", 48, {}, {"resample_count": 0}),
    ],
)
def test_too_little_data_is_untested_with_its_cause(sessions, cause, row_count, changes, options):
    result = pool_couplings(
        make_couplings(sessions[:row_count]), sessions.assign(**changes), "label", **options
    )
    assert (result.verdict, result.test["cause"][0]) == ("untested", cause)
    assert np.isnan(result.p) and result.effects["p_family"].isna().all()


def test_a_session_without_a_predictor_value_is_left_out(sessions):
    sessions["label"] = sessions["label"].astype(object).mask(sessions.index < 5)
    result = pool_couplings(make_couplings(sessions), sessions, "label")
    assert result.test["session_count"][0] == result.couplings["session"].nunique() == 43
    assert set(result.effects["term"]) == {"mean", "False", "True", "difference"}


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        (
            {"age": [np.nan] + [7, 8] * 23 + [np.inf]},
            {"covariates": ["age"]},
            "'age' is missing .* 2 of 48 .*'s01'",
        ),
        ({"age": 7}, {"covariates": ["age"]}, "covariate 'age' is constant"),
        (
            {"site": ["x", "y", "z"] * 16},
            {"covariates": ["age", "site"]},
            "'site'.* determines the predictor 'label'",
        ),
        ({"label": True}, {}, "predictor 'label' is constant"),
        ({"label": list(map(str, range(48)))}, {}, "48 classes"),
        ({"session": "s01"}, {}, "'s01' twice"),
        ({}, {"covariates": "age"}, "`covariates` must be a list"),
        ({}, {"covariates": ["height"]}, "lacks height"),
        ({}, {"resample_count": -1}, "`resample_count`"),
        ({}, {"useful_slope": "0.1"}, "`useful_slope`"),
        ({}, {"phase_contrast": ["x", "y"]}, "`predictor` to be None"),
        ({}, {"hypotheses": [("a", "a", "up")]}, "`expected` must be one of"),
        ({}, {"hypotheses": [{"adult": "a"}]}, "`hypotheses` must be a list of"),
        ({"label": ["x", "y", "z"] * 16}, {"hypotheses": [("a", "a", "positive")]}, "three or more classes"),
    ],
)
def test_an_invalid_design_names_its_cause(sessions, changes, options, message):
    with pytest.raises(ValueError, match=message):
        pool_couplings(make_couplings(sessions), sessions.assign(**changes), "label", **options)
