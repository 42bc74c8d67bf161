"""The examples are invented and model-labelled."""

import pytest
from turnlens.extract.answers import classify_answers

EXAMPLES = {
    "dont_know": [
        "I don’t know.",
        "dunno",
        "Um, I, I really can't remember.",
        "I don't know his name",
        "No idea",
    ],
    "yes_no": ["Yes.", "NO", "uh huh", "Mm-hmm.", "Um, yeah, yeah.", "No, sir."],
    "other": [
        "",
        "Um.",
        "No, he left.",
        "I don't know, he just left",
        "I don't know why but he cried",
        "I know",
    ],
}


@pytest.mark.parametrize("expected", EXAMPLES)
def test_answer_types(expected):
    assert classify_answers(EXAMPLES[expected]) == [expected] * len(EXAMPLES[expected])
