"""The sentences about the coupling model, for each kind of task and each verdict."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from turnlens.report.document.figure import render_figures
from turnlens.report.paper.context import build_report_context
from turnlens.report.results.departures import PreregistrationComparison

HEADLINES = {
    "clear": "**The two classes differ in how the child follows the interviewer.**",
    "confounded": "but age may be the reason.**",
    "null": "**No difference was found",
    "uncertain": "**Too uncertain to say.**",
    "untested": "**Not tested.**",
}
VALENCE = (
    "adult_signal == 'valence' and child_signal == 'valence' and lag == 1 and direction == 'adult_to_child'"
)


@pytest.fixture(scope="module")
def designs(analyze_settings):
    """Analyse one task of each kind that has no classifier. `score` is 10 higher in echoing sessions."""
    hypotheses = [
        {"adult": "valence", "child": "valence", "expected": "positive"},
        {"adult": "arousal", "child": "arousal", "expected": "negative"},
    ]
    tasks = {
        "number": {"predictor": "score", "hypotheses": hypotheses},
        "three": {"predictor": "kind"},
        "change": {"phase_contrast": ["rapport", "recall"]},
    }
    return analyze_settings(
        tasks=tasks, covariates=["coin"], turn_columns=["form"], turn_covariates=["form"], permutations=199
    )


def select_task(results, name):
    """Keep one task, without its classifiers."""
    tables = {key: table for key, table in results.tables.items() if key != "classifier_test"}
    return dataclasses.replace(results, tasks={name: results.tasks[name]}, tables=tables)


def replace_test(results, verdict, p, effects_are_significant=True, **columns):
    """Keep the task `echo`, and replace the result of its coupling test."""
    tables = dict(results.tables)
    tables["coupling_test"] = tables["coupling_test"].assign(verdict=verdict, p=p, **columns)
    tables["primary"] = tables["primary"].assign(verdict=verdict, p=p)
    if not effects_are_significant:
        effects = tables["coupling_effects"]
        tables["coupling_effects"] = effects.assign(
            p_family=effects["p_family"].mask(effects["in_family"], 0.5)
        )
    if verdict == "confounded":
        omitted = {"task": "echo", "test": "coupling", "kind": "omitted_covariate", "variable": "age"}
        tables["confounds"] = pd.DataFrame([omitted | {"flagged": True, "explains": True}])
    return select_task(dataclasses.replace(results, tables=tables), "echo")


def replace_slopes(results, positive, negative):
    """Replace the valence slopes of `echo`, each as (estimate, margin, p_family), and make others null."""
    effects = results.tables["coupling_effects"].assign(p=0.5, p_family=0.9)
    difference = (positive[0] - negative[0], 0.1, 0.002)
    for term, (estimate, margin, p) in {
        "True": positive,
        "False": negative,
        "difference": difference,
    }.items():
        rows = effects.eval(VALENCE) & (effects["term"] == term)
        columns = ["estimate", "ci_low", "ci_high", "p", "p_family"]
        effects.loc[rows, columns] = [estimate, estimate - margin, estimate + margin, p / 4, p]
    effects = effects.assign(
        **{f"raw_{name}": 2 * effects[name] for name in ("estimate", "ci_low", "ci_high")}
    )
    return select_task(
        dataclasses.replace(results, tables=results.tables | {"coupling_effects": effects}), "echo"
    )


@pytest.mark.parametrize(
    ("verdict", "p", "columns", "expected"),
    [
        ("clear", 0.002, {}, "Chance alone would rarely give such a result (*p* = .002)."),
        ("confounded", 0.002, {}, "The classes also differ in age, which the analysis did not adjust for"),
        ("null", 0.4, {"slope_bound": 0.084}, "rule out a difference in slope above 0.084"),
        ("uncertain", 0.4, {"slope_bound": 0.31}, "A difference in slope as large as 0.31 remains possible"),
        ("uncertain", 0.4, {"slope_bound": 0.05}, "Some comparisons had too few data"),
        ("untested", np.nan, {"cause": "no_slopes"}, "No slope could be estimated"),
        ("untested", np.nan, {"cause": "too_few_sessions"}, "Too few interviews gave a slope"),
        ("untested", np.nan, {"cause": "too_few_groups"}, "too few related sets"),
        ("untested", np.nan, {"cause": "too_few_resamples"}, "no test can reach *p* = .05"),
    ],
)
def test_the_wording_follows_the_verdict(results, render_text, verdict, p, columns, expected):
    is_finding = verdict in ("clear", "confounded")
    results = replace_test(results, verdict, p, is_finding, **columns)
    summary, abstract, section = render_text(results, "summary", "abstract", "coupling")
    assert [name for name, headline in HEADLINES.items() if headline in summary] == [verdict]
    assert expected in summary
    assert "never a verdict on one child" in summary
    for text in (summary, abstract, section):
        assert ("children in the *echoing* class used words rated higher" in text) == is_finding
        assert (" age" in text) == (verdict == "confounded")
    assert ("differed between the classes" in abstract) == is_finding


@pytest.mark.parametrize(
    ("positive", "negative", "expected"),
    [
        (
            (0.4, 0.1, 0.001),
            (0.01, 0.05, 1),
            [
                "*echoing* class used words rated higher in valence too (slope = 0.40);",
                "*plain* class showed little or no change in valence",
                "higher in the *echoing* class than in the *plain* class, by 0.39, 95% CI [0.29, 0.49]",
                "0.78 rating points of the child’s valence for each extra rating point",
            ],
        ),
        (
            (-0.4, 0.1, 0.001),
            (0.05, 0.2, 1),
            [
                "*echoing* class used words rated lower in valence (slope = −0.40",
                "*plain* class showed no clear change in valence",
                "higher in the *plain* class than in the *echoing* class, by 0.45, 95% CI [0.35, 0.55]",
                "that is 0.90 rating points of the child’s valence",
                "of the interviewer’s, 95% CI [0.70, 1.10].",
            ],
        ),
        (
            (0.06, 0.02, 0.001),
            (-0.2, 0.15, 0.3),
            ["higher in valence too, though only slightly", "*plain* class possibly used words rated lower"],
        ),
    ],
)
def test_each_class_gets_the_direction_that_its_interval_supports(
    results, render_text, positive, negative, expected
):
    [text] = render_text(replace_slopes(results, positive, negative), "verdict")
    assert [phrase for phrase in expected if phrase not in text] == []


def test_only_the_default_norms_get_a_plain_reading(results, render_text):
    results = replace_slopes(results, (0.4, 0.1, 0.001), (-0.3, 0.1, 0.001))
    [text] = render_text(results, "verdict", settings=results.settings | {"norms": "default"})
    assert "After the interviewer used more positive words:" in text
    assert "*plain* class used less positive words" in text


def test_a_finding_without_a_significant_pair_says_so(results, render_text):
    summary, section = render_text(replace_test(results, "clear", 0.03, False), "verdict", "coupling")
    assert "No single pair of signals stands out" in summary
    assert "does not say where the effect lies" in section


def test_the_planted_coupling_is_found_and_a_coin_is_not(results):
    context = build_report_context(results)
    echo, coin = context["tasks"]
    assert context["quotable"]["echo.result"].startswith("AUC = ")
    strongest = echo.coupling.strongest.effect
    assert (echo.verdict, strongest.adult_signal, strongest.lag) == ("clear", strongest.child_signal, 1)
    assert strongest.estimate > 0
    assert coin.verdict == "uncertain"
    assert echo.coupling.class_sizes == {"echoing": 15, "plain": 15, "withheld": 1}


def test_inline_results_quote_the_coupling_tables(results):
    inline = build_report_context(replace_slopes(results, (0.4, 0.1, 0.001), (0.01, 0.05, 1)))["quotable"]
    expected = {
        "verdict": "clear",
        "n": "31",
        "strongest": "valence → valence",
        "estimate": "0.39",
        "ci": "[0.29, 0.49]",
        "p_family": "*p* = .002",
        "effects.adult_to_child.valence.valence.1.positive.estimate": "0.40",
        "effects.adult_to_child.valence.valence.1.negative.ci": "[−0.04, 0.06]",
    }
    assert {name: inline[f"echo.coupling.{name}"] for name in expected} == expected


def test_tasks_without_classifiers_get_a_whole_report(designs, render_report):
    text = render_report(designs)
    for expected in (
        "**How the child follows the interviewer varies with score.**",
        "The higher the *score*, the more the child’s",
        "Of 2 hypotheses, 1 was supported. For 1, the effect had the opposite sign.",
        "**The classes differ in how the child follows the interviewer.**",
        "compares the *recall* phase with the *rapport* phase",
        "Without the adjustment for form,",
        "Without the adjustment for coin,",
    ):
        assert expected in text
    assert "nested" not in text.partition("# Glossary")[0]


def test_the_hypotheses_table_gives_each_outcome(designs):
    [task] = build_report_context(select_task(designs, "number"))["tasks"]
    rows = [[cell.text for cell in row] for row in task.shown["hypotheses"].panels[0].rows]
    assert [(row[0], row[1], row[-1]) for row in rows] == [
        ("Valence → valence", "Positive", "Supported"),
        ("Arousal → arousal", "Negative", "Opposite sign"),
    ]


def test_a_study_without_tasks_is_described(analyze_settings, render_report):
    text = render_report(analyze_settings(tasks={}))
    assert "This study compares no classes." in text
    assert "**The child’s speech does follow the interviewer’s.**" in text
    assert "children on average used words rated higher" in text


def test_every_kind_of_coupling_figure_can_be_drawn(designs):
    _, three, change = build_report_context(designs)["tasks"]
    figures = {
        "slopes": three.figures["slopes"],
        "map": three.figures["coupling_map"],
        "all": change.figures["answer"],
    }
    rendered = render_figures(figures, "", {}, with_png=False)
    assert all(b"<svg" in figure.files[".svg"] for figure in rendered.values())


def test_a_task_that_departs_from_the_preregistration_is_exploratory(results, render_text):
    comparison = PreregistrationComparison([], ["echo"], [], [])
    texts = render_text(
        select_task(results, "echo"), "summary", "abstract", "coupling", "method", preregistration=comparison
    )
    assert all("exploratory" in text.lower().partition("everything else")[0] for text in texts)
    assert "exploratory" not in render_text(select_task(results, "echo"), "verdict")[0].lower()
