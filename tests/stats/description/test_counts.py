import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from turnlens.stats.description.participants import describe_participants
from turnlens.stats.description.question_types import compare_question_codes, count_question_types


def count_categories(values):
    table = describe_participants(pd.DataFrame({"x": values}), pd.Series(["a"] * len(values)))
    return table.dropna(subset="category").set_index("category")["session_count"]


def test_means_by_class_are_suppressed_under_five_sessions():
    variables = pd.DataFrame({"age": [4, 5, 6, 7, 8, 9, 9]})
    table = describe_participants(variables, pd.Series(list("aaaaabb"))).dropna(subset="variable")
    assert table.iloc[0][["mean", "sd"]].tolist() == pytest.approx([6, 2.5**0.5])
    assert table.iloc[1][["mean", "sd", "session_count"]].isna().all()


def test_categories_that_may_be_names_are_recoded():
    assert count_categories(["Ann"] * 5 + ["Bo"] * 6).to_dict() == {"level 1": 6, "level 2": 5}
    assert count_categories(["Girl"] * 5 + ["Boy"] * 6).to_dict() == {"Boy": 6, "Girl": 5}


@given(st.lists(st.integers(1, 12), min_size=1, max_size=5))
def test_no_small_count_is_shown_or_follows_from_the_total(sizes):
    counts = count_categories([f"name{index}" for index, size in enumerate(sizes) for _ in range(size)])
    assert counts.dropna().ge(5).all()
    assert counts.notna().all() == (min(sizes) >= 5)
    if counts.isna().any() and counts.notna().any():
        assert counts.isna().sum() >= 2 and sum(sizes) - counts.sum() >= 5


def test_question_types_by_phase_hide_rare_phases_and_cells():
    rows = [
        (s, phase, kind) for s in range(6) for phase, kind in [("a", "wh"), ("a", "wh"), ("b", "invitation")]
    ]
    rows += [(0, "with Ann", "wh"), (1, "a", "invitation")]
    questions = pd.DataFrame(rows, columns=["session", "phase", "question_type"]).assign(level="x")
    table = count_question_types(questions).fillna({"phase": "all", "turn_count": -1})
    assert table.set_index(["phase", "question_type"])["turn_count"].to_dict() == {
        ("all", "invitation"): 7,
        ("all", "wh"): 13,
        ("a", "invitation"): -1,
        ("a", "wh"): 12,
        ("b", "invitation"): 6,
        ("b", "wh"): 0,
        ("other phases", "invitation"): -1,
        ("other phases", "wh"): -1,
    }
    assert table["share"].iloc[0] == 7 / 20


def test_kappa_agrees_with_scikit_learn_without_suggestive_or_uncoded_turns():
    lab, automatic = list("aabbcab"), list("abbbaad")
    tables = compare_question_codes(pd.Series([*lab, "suggestive", None]), pd.Series([*automatic, "a", "a"]))
    assert tables["question_agreement"]["kappa"].item() == pytest.approx(cohen_kappa_score(lab, automatic))
    assert tables["question_confusion"]["turn_count"].sum() == 8
