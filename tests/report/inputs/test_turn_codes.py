import numpy as np
import pandas as pd
import pytest
from turnlens.extract.problems import InputError, ProblemKind
from turnlens.report.inputs import extract_study
from turnlens.report.study import load_study

TRANSCRIPT = """\
session,speaker,text,Question code,details,tick
s1,Q,Okay.,9,,
s1,Q,Tell me what happened.,1,,x
s1,A,It fell.,,1,
s1,A,It broke in two.,,"2,5",
s1,Q,Was it red?,2,,
s1,A,Yes.,,NA,
s1,Q,Where?,7,,
s1,A,There.,,0,
"""
QUESTION_CODES = "question_codes: {column: question code, invitation: 1, option_posing: [2, 3]}\n"


@pytest.fixture
def extract_with_settings(tmp_path):
    def extract_tables(settings):
        (tmp_path / "talk.csv").write_text(TRANSCRIPT)
        (tmp_path / "norms.csv").write_text("word,valence\nit,-0.5\n")
        base = "transcripts: talk.csv\nnorms: norms.csv\nspeakers: {adult: Q, child: A}\n"
        (tmp_path / "study.yml").write_text(base + settings)
        return extract_study(load_study(tmp_path))

    return extract_tables


def get_values(extraction, role):
    rows = extraction.signals[extraction.signals["role"] == role]
    return {
        name: values.fillna(-1).tolist()
        for name, values in rows.groupby("signal")["value"]
        if name != "valence"
    }


def test_numbers_are_signals_and_categories_are_indicators(extract_with_settings):
    extraction = extract_with_settings(
        "turn_columns: [question code, details, tick]\ncategorical: question code"
    )
    assert get_values(extraction, "adult") == {
        "question_code_1": [1, 0, 0],
        "question_code_2": [0, 1, 0],
        "question_code_7": [0, 0, 1],
        "details": [-1, -1, -1],
        "tick_x": [1, 0, 0],
    }
    child = get_values(extraction, "child")
    assert (child["details"], child["tick_x"]) == ([1.75, -1, 0], [-1, -1, -1])
    assert {"question code", "details", "tick"} <= set(extraction.turns.columns)


def test_question_codes_replace_the_automatic_types(extract_with_settings):
    extraction = extract_with_settings(
        QUESTION_CODES + "turn_columns: details\nturn_covariates: [question_type, details]"
    )
    adult = extraction.turns.query("role == 'adult'")
    assert adult["automatic_question_type"].tolist() == ["invitation", "option_posing", "wh"]
    expected = {"question_type": ["invitation", "option_posing", None], "details": [1.75, np.nan, 0]}
    pd.testing.assert_frame_equal(extraction.turn_covariates[list(expected)], pd.DataFrame(expected))
    assert not get_values(extraction, "adult")
    [warning] = [problem for problem in extraction.problems if problem.kind == ProblemKind.UNMAPPED_CODE]
    assert warning.message.endswith("`7`.")


def test_one_indicator_can_be_selected(extract_with_settings):
    extraction = extract_with_settings("signals: [question_type_wh, word_count]")
    assert get_values(extraction, "adult") == {"question_type_wh": [0, 0, 1], "word_count": [5, 3, 1]}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("turn_columns: detials", "detials"),
        ("signals: details", "must be listed under `turn_columns`"),
        ("question_codes: {column: tick, wh: DIR}", "gives no type to 3 of 3"),
    ],
)
def test_a_column_that_cannot_be_used_is_an_error(extract_with_settings, settings, expected):
    with pytest.raises(InputError, match=expected):
        extract_with_settings(settings)
