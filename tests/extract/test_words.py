import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.extract.annotations import strip_annotations
from turnlens.extract.words import BACKCHANNELS, FILLERS, tokenize_text


def test_tokens():
    assert tokenize_text("Uh-huh, I didn’t--it cost 3.50, 'cafe\u0301'!") == [
        "uh-huh",
        "i",
        "didn't",
        "it",
        "cost",
        "3.50",
        "café",
    ]


def test_each_backchannel_and_filler_is_one_token():
    assert all(tokenize_text(word) == [word] for word in BACKCHANNELS | FILLERS)


@pytest.mark.parametrize(
    "text",
    [
        "It [nods] fell",
        "It (inaudible 3:05) fell",
        "It ((sighs (twice))) fell",
        "It {NS} xxx fell",
        "*sighs* It fell",
    ]
    + [
        "<UNSURE>It</UNSURE> fell<UNIN/>",
        "It (Q: mhm) fell",
        "It &*INV:mhm &=sighs fell",
        "<It fell> [=! sings]",
    ]
    + ["It&nbsp;fell"],
)
def test_notes_are_not_words(text):
    assert strip_annotations(text) == "It fell"


@given(
    st.lists(st.sampled_from(["toy", "I'm", "7", "xx", "Q&A"])),
    st.lists(st.sampled_from(["[a b]", "(.)", "<x/>", "XXX"])),
    st.randoms(),
)
def test_notes_anywhere_leave_the_words_alone(words, notes, random):
    mixed = list(words)
    for note in notes:
        mixed.insert(random.randint(0, len(mixed)), note)
    assert strip_annotations(" ".join(mixed)) == " ".join(words)
