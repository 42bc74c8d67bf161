import numpy as np
import pandas as pd
import pytest
from turnlens.stats.description.productivity import describe_productivity


@pytest.fixture
def answers():
    """The data of productivity_reference.R."""
    index = np.arange(300)
    session = index**2 % 23
    types = np.array(["closed", "open", "wh"])[(index // 2 + index // 7) % 3]
    columns = {
        "words": index * 7 % 11 + session % 4 + 5 * (types == "open"),
        "dont_know": (index * 13 + session) % 10 < 1 + 2 * (types == "wh"),
    }
    return pd.DataFrame(columns).assign(
        session=session, cluster=session, type=types, age=4 + session % 5, yes_no=False
    )


@pytest.mark.parametrize(
    ("level", "column", "expected"),
    [  # R 4.5.3 with sandwich 3.1.3: estimate, interval and p
        ("open", "rate_ratio", [1.81482381, 1.574940122, 2.09124487, 1.59742217e-06]),
        ("wh", "rate_ratio", [1.00203139, 0.851223475, 1.17955735, 0.978644319]),
        ("open", "odds_ratio", [0.727339814, 0.287110955, 1.84257408, 0.4667781572]),
        ("wh", "odds_ratio", [2.723845179, 1.006601238, 7.37067697, 0.0487447724]),
        ("wh", "words_per_answer", [6.05813953, 5.35211905, 6.85729415]),
        ("wh", "dont_know_rate", [0.255813953, 0.165673518, 0.373068424]),
    ],
)
def test_models_agree_with_r(answers, level, column, expected):
    table = describe_productivity(answers, "type", "closed", ["age"]).set_index("level")
    assert table.loc[level].filter(like=column).tolist() == pytest.approx(expected, rel=1e-5)


def test_level_of_four_sessions_has_no_row_and_cannot_be_the_reference(answers):
    answers = answers.loc[(answers["type"] != "closed") | (answers["session"] < 4)]
    table = describe_productivity(answers, "type", "closed")
    assert table["level"].tolist() == ["open", "wh"]
    assert set(table["reference_level"]) == {"open"}


def test_outcome_that_never_occurs_has_a_rate_but_no_ratio(answers):
    table = describe_productivity(answers.assign(dont_know=False), "type", "closed")
    assert table["dont_know_rate"].tolist() == [0, 0, 0]
    assert table.filter(regex="odds_ratio|dont_know_rate_ci").isna().all(axis=None)


def test_unclassified_answers_have_no_rate(answers):
    table = describe_productivity(answers.assign(dont_know=np.nan, yes_no=np.nan), "type", "closed")
    assert table.filter(regex="dont_know|yes_no|odds").isna().all(axis=None)
    assert table["words_per_answer"].notna().all()


def test_covariate_that_determines_the_factor_gives_no_ratio(answers):
    table = describe_productivity(answers.assign(copy=answers["type"]), "type", "closed", ["copy"])
    assert table["rate_ratio"].isna().all()


def test_repeating_a_childs_answers_does_not_narrow_the_intervals(answers):
    once, twice = (describe_productivity(pd.concat([answers] * n), "type", "closed") for n in (1, 2))
    pd.testing.assert_frame_equal(once.drop(columns="answer_count"), twice.drop(columns="answer_count"))
