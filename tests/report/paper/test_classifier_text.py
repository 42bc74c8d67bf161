"""The sentences about the classifiers, for each verdict and setting."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

HEADLINES = {
    "clear": "The two classes differ in how the child follows the interviewer",
    "confounded": "may be the reason",
    "null": "No difference was found",
    "uncertain": "Too uncertain to say",
    "untested": "Not tested",
}


@pytest.fixture
def echo(results):
    """Keep the task `echo`, with the classifiers' test as its primary test."""
    tables = results.tables | {"primary": results.tables["primary"].assign(test="classifier")}
    return dataclasses.replace(results, tasks={"echo": results.tasks["echo"]}, tables=tables)


def replace_test(results, verdict, p, interval, flagged=None, **columns):
    """Replace the test's result. `flagged` is the (kind, variable) that differs by class."""
    tables = dict(results.tables)
    tables["primary"] = tables["primary"].assign(verdict=verdict, p=p)
    tables["classifier_test"] = tables["classifier_test"].assign(
        verdict=verdict, p=p, auc=np.mean(interval), ci_low=interval[0], ci_high=interval[1], **columns
    )
    tables["confounds"] = pd.DataFrame([flagged] if flagged else [], columns=["kind", "variable"]).assign(
        task="echo", test="classifier", flagged=True, explains=verdict == "confounded"
    )
    return tables


@pytest.mark.parametrize(
    ("verdict", "p", "interval", "options", "expected"),
    [
        ("clear", 0.001, (0.7, 0.9), {}, "80% of the time, where guessing gets 50% (AUC = .80, 95% CI [.70,"),
        ("clear", 0.05, (0.48, 0.8), {}, "the interval reaches down to guessing"),
        ("clear", 0.01, (0.54, 0.62), {}, "The difference is small"),
        (
            "clear",
            0.01,
            (0.7, 0.9),
            {"flagged": ("length", "exchanges"), "p_adjusted": 0.02},
            "the result held",
        ),
        (
            "confounded",
            0.01,
            (0.7, 0.9),
            {"flagged": ("length", "exchanges"), "p_adjusted": 0.3},
            "but length may",
        ),
        (
            "confounded",
            0.01,
            (0.7, 0.9),
            {"flagged": ("empty_turns", "child_empty_share")},
            "empty turns may",
        ),
        ("confounded", 0.01, (0.7, 0.9), {"flagged": ("exclusion", "excluded")}, "left out as too short may"),
        (
            "confounded",
            0.01,
            (0.7, 0.9),
            {"flagged": ("omitted_covariate", "age")},
            "but age may be the reason",
        ),
        ("null", 0.4, (0.4, 0.64), {}, "rules out an AUC above .64"),
        ("null", 0.99, (0.2, 0.44), {}, "rules out an AUC above .50"),
        ("uncertain", 0.051, (0.52, 0.82), {}, "rules out only an AUC above .82"),
        ("uncertain", 0.2, (0.3, 1.0), {}, "rules out no AUC"),
        ("untested", np.nan, (0.7, 0.9), {"cause": "no_permutations"}, "No permutation test was run"),
        ("untested", 0.1, (0.7, 0.9), {"cause": "too_few_permutations"}, "no test can reach *p* = .05"),
    ],
)
def test_the_wording_follows_the_verdict(echo, render_text, verdict, p, interval, options, expected):
    tables = replace_test(echo, verdict, p, interval, **options)
    text = " ".join(render_text(echo, "summary", "abstract", "classifier", tables=tables))
    assert [name for name, headline in HEADLINES.items() if headline in text] == [verdict]
    assert expected in text
    assert ("apart better than" in text) == (verdict in ("clear", "confounded"))


def test_the_summary_counts_short_sessions_and_groups(echo, render_text):
    samples = echo.tables["samples"]
    [text] = render_text(
        echo, "summary", tables=echo.tables | {"samples": samples.assign(group=samples.index // 2)}
    )
    assert "This leaves out 1 with too few exchanges to test." in text
    assert "30 interviews, in 15 related sets" in text
    assert "The answer rests on one test." in text


def test_the_method_describes_only_what_ran(results, render_text):
    [text] = render_text(results, "method")
    for expected in (
        "8 tests for 4 pairs",
        "labels 39 times",
        "authors’ own file",
        "39 draws",
        "it is secondary",
    ):
        assert expected in text
    for absent in ("forest", "ridge regression", "Warriner", "aligning", "one fold", "log(", "clustered"):
        assert absent not in text

    plan = dataclasses.replace(results.plan, pairing="previous", log_f=True, empty_turns="missing")
    settings = results.settings | {"norms": "default", "group": "family", "covariates": ["age"]}
    [text] = render_text(results, "method", plan=plan, settings=settings)
    for expected in (
        "exchange before",
        "log(1 + *F*)",
        "was treated as missing.",
        "@warriner2013 for valence and arousal.",
        "same *family* stayed in one fold",
        "clustered by *family*",
        "It adjusted for age",
    ):
        assert expected in text
    assert "whissell" not in text


def test_a_pair_differs_only_by_its_corrected_p(echo, render_text):
    tables = dict(echo.tables)
    tables["anova"] = tables["anova"].assign(q=0.001, p_family=0.2)
    tables["coefficients"] = tables["coefficients"].assign(ci_low=np.nan, ci_high=np.nan)
    [text] = render_text(echo, "signals", tables=tables)
    assert "none differed between the classes" in text
    assert "corrected *p* = .200" in text
    assert "too small for intervals" in text
    assert "stronger following" not in text


def test_the_claim_about_static_features_ignores_empty_turns(echo, render_text):
    scores = echo.tables["scores"]
    estimates = scores["features"].map({"static": 0.11, "static-nonempty": 0.77}).fillna(scores["estimate"])
    [text] = render_text(echo, "scores", tables=echo.tables | {"scores": scores.assign(estimate=estimates)})
    assert "had a nested AUC of .77" in text
    assert "had a nested AUC of .11" not in text
