import numpy as np
import pandas as pd
import pytest
from turnlens.extract.duplicates import find_duplicate_transcripts, find_shared_transcripts

VOCABULARY = [f"w{index}" for index in range(300)]
SCRIPT = [f"now did the lady in room {index} touch toy {index} or not" for index in range(40)]


def make_free_speech(rng, exchange_count=20):
    return [" ".join(rng.choice(VOCABULARY, rng.integers(1, 12))) for _ in range(2 * exchange_count)]


def make_scripted(rng, probabilities):
    answers = rng.choice(["no", "yes", "i don't know about that"], len(SCRIPT), p=probabilities)
    return [text for pair in zip(SCRIPT, answers, strict=True) for text in pair]


def make_turns(sessions):
    rows = [
        (f"s{number}", ("adult", "child")[index % 2], text)
        for number, texts in enumerate(sessions)
        for index, text in enumerate(texts)
    ]
    return pd.DataFrame(rows, columns=["session", "role", "text"])


def replace_words(texts, rng):
    return [" ".join("xx" if rng.random() < 0.1 else word for word in text.split()) for text in texts]


@pytest.mark.parametrize(
    "edit",
    [lambda texts, _: [text.upper() + "." for text in texts], lambda texts, _: texts[6:-6], replace_words],
)
def test_an_edited_copy_is_found(edit):
    rng = np.random.default_rng(1)
    sessions = [make_free_speech(rng) for _ in range(12)]
    assert find_duplicate_transcripts(make_turns([*sessions, edit(sessions[3], rng)])) == [("s3", "s12")]


@pytest.mark.parametrize("probabilities", [(0.4, 0.4, 0.2), (0.85, 0.1, 0.05), (0.98, 0.02, 0), (1, 0, 0)])
@pytest.mark.parametrize("session_count", [4, 12, 100])
def test_scripted_interviews_with_short_answers_are_not_copies(probabilities, session_count):
    rng = np.random.default_rng(2)
    assert not find_duplicate_transcripts(
        make_turns([make_scripted(rng, probabilities) for _ in range(session_count)])
    )


def test_a_copy_with_short_answers_is_found_by_the_unscripted_questions():
    rng = np.random.default_rng(3)
    sessions = [make_free_speech(rng) for _ in range(12)]
    for texts in sessions:
        texts[1::2] = rng.choice(["yes", "no"], 20)
    assert find_duplicate_transcripts(make_turns([*sessions, sessions[0]])) == [("s0", "s12")]


def test_two_cohorts_may_use_the_same_ids():
    rng = np.random.default_rng(4)
    first, second = ([make_free_speech(rng) for _ in range(6)] for _ in range(2))
    assert find_shared_transcripts(make_turns(first), make_turns([*second, first[2]])) == [("s2", "s6")]
