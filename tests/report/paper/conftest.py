"""A small study with known couplings, analysed once, and functions that render its text without Quarto."""

import dataclasses
import re

import joblib
import numpy as np
import pandas as pd
import pytest
import yaml
from turnlens.report.document.assets import Assets
from turnlens.report.paper.context import build_report_context
from turnlens.report.paper.tables.audit import build_audit_context
from turnlens.report.pipeline import analyze
from turnlens.report.render.pages import build_pages
from turnlens.report.results.deidentification import deidentify_analysis
from turnlens.report.study import load_study

SESSION_COUNT, EXCHANGE_COUNT = 30, 24
RATINGS = np.linspace(-1, 1, 26)
WORDS = np.array([f"gribble{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"])
SETTINGS = {
    "transcripts": "talk.csv",
    "norms": "norms.csv",
    "speakers": {"adult": ["Q"], "child": ["A"]},
    "tasks": {
        "echo": {
            "positive": {"style": "echoing"},
            "negative": {"style": "plain"},
            "positive_name": "echoing",
            "negative_name": "plain",
            "human_accuracy": 0.54,
        },
        "coin": {"positive": {"coin": "heads"}, "negative": {"coin": "tails"}},
    },
    "max_lag": 2,
    "models": ["gnb", "lsvm"],
    "repeats": 1,
    "permutations": 39,
}
CROSS_CHECK_COLUMNS = ["result", "software", "compared", "largest_difference", "tolerance", "agrees"]


def write_inputs(directory, constant_answer=None):
    """Write 31 sessions. In even ones, the answer's valence follows the question's. The last is too short.

    Exchange 3 of every session has an answer without a rated word.
    """
    rng = np.random.default_rng(1)
    turns, sessions = [], []
    for index in range(SESSION_COUNT + 1):
        session, is_echoing = f"pupil{index:02}", index % 2 == 0
        style, coin = ["plain", "echoing"][is_echoing], ["heads", "tails"][index // 2 % 2]
        sessions.append(
            (
                session,
                style,
                coin,
                "echo" if is_echoing else ["ash", "elm"][index % 3 == 0 or index == 1],
                10 * is_echoing + rng.integers(5),
            )
        )
        for exchange in range(EXCHANGE_COUNT if index < SESSION_COUNT else 8):
            question = rng.choice(WORDS, rng.integers(3, 6))
            answer = [*(question if is_echoing else rng.choice(WORDS, len(question))), rng.choice(WORDS)]
            phase = "rapport" if exchange < EXCHANGE_COUNT / 2 else "recall"
            turns.append((session, phase, "Q", " ".join(question), rng.choice(["open", "closed"])))
            turns.append(
                (session, phase, "A", "mmhmzz" if exchange == 3 else constant_answer or " ".join(answer), "")
            )
    tables = {
        "talk": pd.DataFrame(turns, columns=["session", "phase", "speaker", "text", "form"]),
        "sessions": pd.DataFrame(sessions, columns=["session", "style", "coin", "kind", "score"]),
        "norms": pd.DataFrame({"word": WORDS, "valence": RATINGS, "arousal": rng.permutation(RATINGS)}),
    }
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False)


@pytest.fixture(scope="session")
def analyze_settings(tmp_path_factory):
    """Return a function that analyses the study with some settings replaced."""

    def analyze_settings(quick=False, constant_answer=None, **changes):
        directory = tmp_path_factory.mktemp("study")
        write_inputs(directory, constant_answer)
        (directory / "study.yml").write_text(yaml.safe_dump(SETTINGS | changes, sort_keys=False))
        with joblib.parallel_config(n_jobs=1):
            return deidentify_analysis(analyze(load_study(directory), quick))

    return analyze_settings


@pytest.fixture(scope="session")
def results(analyze_settings):
    return analyze_settings()


@pytest.fixture(scope="session")
def render_text(results, tmp_path_factory):
    """Return a function that renders templates for the first task, each as one line without escapes."""
    environment = Assets(tmp_path_factory.mktemp("assets"), results).environment

    def render_text(results, *templates, **changes):
        results = dataclasses.replace(results, **changes)
        context = build_report_context(results)
        context |= {"study": results, "task": context["tasks"][0], "page": "report"}
        return [
            normalize_text(environment.get_template(f"report/{name}.md").render(context))
            for name in templates
        ]

    return render_text


@pytest.fixture
def render_report(tmp_path, monkeypatch):
    """Return a function that renders the whole report's Markdown, which also checks its cross-references."""
    monkeypatch.setattr("turnlens.report.document.assets.render_figures", lambda *_, **__: {})

    def render_report(results, cross_check_rows=()):
        audit = build_audit_context(results, pd.DataFrame(cross_check_rows, columns=CROSS_CHECK_COLUMNS))
        pages, _ = build_pages(tmp_path, results, {"report": {"audit": audit}})
        text = normalize_text(pages["report"])
        assert not re.findall(r".{0,40}(?:\bnan\b|\bNone\b(?! of)|[=<] —|\[—| [.,;] ).{0,40}", text)
        return text

    return render_report


def normalize_text(markdown):
    return " ".join(re.sub(r"\\(.)", r"\1", markdown).split())
