from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.extract.signals import compute_coverage, compute_signals
from turnlens.extract.turns import build_turns

VALENCE = {"dog": 0.8, "broke": -0.4, "okay": 0.9, "um": 0.9, "all": 0.1, "right": 0.3, "sandcastle": 0.5}
RATINGS = pd.DataFrame(
    [
        (word, "valence", value, "predicted" if word == "sandcastle" else "exact")
        for word, value in VALENCE.items()
    ],
    columns=["word", "signal", "value", "source"],
)


def make_turns(*turn_texts):
    """Build turns by the adult and the child alternately, each a text or a (text, start, end)."""
    rows = [(turn, np.nan, np.nan) if isinstance(turn, str) else turn for turn in turn_texts]
    table = pd.DataFrame(rows, columns=["text", "start", "end"])
    role = np.resize(["adult", "child"], len(table))
    return build_turns(table.assign(session="s", speaker=role, role=role, phase="", file="s.csv", line=1))


def get_values(table, signal, name="value"):
    return table.loc[table["signal"] == signal, name].tolist()


def test_signals_worked_by_hand():
    turns = make_turns(
        ("Okay, um, the DOG broke?", 0, 2), ("dog dog sandcastle", 1.5, 4.5), ("okay", 5, 5.5), ("", 7, 8)
    )
    table = compute_signals(turns, RATINGS)
    assert get_values(table, "valence") == pytest.approx([0.2, 0.7, 0, 0])
    assert get_values(table, "valence", "value_rated") == pytest.approx([0.2, 0.8, 0, 0])
    assert get_values(table, "valence", "rated_words") == [2, 3, 0, 0]
    assert get_values(table, "speaking_rate") == [2.5, 1, 2, 0]
    assert get_values(table, "latency") == pytest.approx([np.nan, -0.5, 0.5, 1.5], nan_ok=True)
    assert get_values(table, "latency", "exchange") == [1, 1, 2, 2]


def test_coverage_worked_by_hand():
    table = compute_coverage(make_turns("okay the dog broke", "um a sandcastle"), RATINGS)
    assert table.to_numpy().tolist() == [["adult", "valence", 3, 2, 0, 1], ["child", "valence", 2, 0, 1, 1]]


def test_a_study_s_backchannels_replace_the_default_and_may_be_phrases():
    table = compute_signals(make_turns("All right, okay", "um right"), RATINGS, backchannels=["all right"])
    assert get_values(table, "valence") == pytest.approx([0.9, 0.3])


def test_a_backchannel_is_the_same_without_its_hyphen():
    table = compute_signals(make_turns("all-right dog", "all right dog"), RATINGS, backchannels=["all-right"])
    assert get_values(table, "valence") == [0.8, 0.8]


def test_untimed_talk_has_no_timing_signals_unless_asked_and_then_an_error():
    assert set(compute_signals(make_turns("dog", "broke"), RATINGS)["signal"]) == {"valence"}
    with pytest.raises(ValueError, match="got 'latency'"):
        compute_signals(make_turns("dog", "broke"), RATINGS, ["latency"])


def test_word_count_is_computed_only_on_request():
    turns = make_turns("um the dog", "dog")
    assert get_values(compute_signals(turns, RATINGS, ["word_count"]), "word_count") == [3, 1]
    assert "word_count" not in set(compute_signals(turns, RATINGS)["signal"])


def test_a_fragment_is_not_rated():
    assert get_values(compute_signals(make_turns("broke- dog"), RATINGS), "valence") == [0.8]


def test_a_lab_s_other_norms_serve_where_it_has_none_of_the_six():
    custom_ratings = RATINGS.assign(signal="spookiness")
    assert set(compute_signals(make_turns("dog"), custom_ratings)["signal"]) == {"spookiness"}
    assert set(compute_signals(make_turns("dog"), pd.concat([custom_ratings, RATINGS]))["signal"]) == {
        "valence"
    }


@given(st.lists(st.lists(st.sampled_from([*VALENCE, "the"]), max_size=6), min_size=1, max_size=6))
def test_a_norm_is_the_plain_mean_of_the_rated_words(turn_texts):
    rated = [[VALENCE[word] for word in words if word not in ("okay", "um", "the")] for words in turn_texts]
    table = compute_signals(make_turns(*map(" ".join, turn_texts)), RATINGS)
    assert get_values(table, "valence") == pytest.approx([fmean(values or [0]) for values in rated])
