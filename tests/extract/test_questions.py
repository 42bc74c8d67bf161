"""The examples are invented and model-labelled. Only the Switchboard test uses human coders' labels."""

import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from turnlens.extract.questions import QuestionType, classify_questions

EXAMPLES = {
    "invitation": [
        "Tell me everything that happened.",
        "Tell me more.",
        "You said the toy fell. Tell me more about that.",
        "you said the toy fell tell me more about that",
        "Can you tell me what happened?",
        "I want you to tell me all about your birthday, okay?",
        "What happened next?",
        "Okay, and then what happened?",
        "And then what?",
        "What happened after he left?",
        "When he came back, what happened?",
        "What was the first thing that happened?",
        "Tell me why you came to talk to me.",
        "Go ahead and tell me the story.",
    ],
    "wh": [
        "Where were you?",
        "What colour was the car?",
        "Who broke it?",
        "What happened to his arm?",
        "How many times did he do that?",
        "Tell me his name.",
        "Tell me where you were.",
        "When he left, what did you do?",
        "What kind of, um, game did you play?",
        "Which one?",
        "Did he leave? Where did he go?",
        "Where was it? I wasn't there.",
        "What did Mr. Lee say?",
    ],
    "option_posing": [
        "Did he touch it?",
        "Was it red or blue?",
        "He broke it, didn't he?",
        "It wasn't you, was it?",
        "You went to the park, right?",
        "Do you know where he went?",
        "Tell me if he touched it.",
        "Anything else?",
        "Where did he go? Was it upstairs?",
        "When he left, did you cry?",
        "So you stayed at home?",
    ],
    "non_question": [
        "",
        "Mhm.",
        "Okay?",
        "[nods]",
        "I wasn't there, so I don't know what happened.",
        "You're doing a great job.",
        "Do it again.",
        "Have a seat.",
        "Don't guess.",
        "That is the room where we talk, which is next door.",
        'She said "where is it?" and left.',
    ],
}
CASES = [(text, expected) for expected, texts in EXAMPLES.items() for text in texts]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_type_does_not_depend_on_case_or_question_marks(text, expected):
    assert classify_questions([text, text.upper(), text.replace("?", ".")]) == [expected] * 3


def test_question_mark_makes_a_statement_a_question():
    actual = classify_questions(["He left.", "He left?", "He went where?", None])
    assert actual == ["non_question", "option_posing", "wh", "non_question"]


def test_single_string_is_refused():
    with pytest.raises(ValueError, match="`texts` must be a list"):
        classify_questions("Who?")


@given(st.text(max_size=80), st.sampled_from([case for case in CASES if case[1] != "non_question"]))
def test_last_question_decides(prefix, case):
    assert classify_questions([prefix])[0] in set(QuestionType)
    assert classify_questions([f"Did it fall? Why? {case[0]}"]) == [case[1]]


def test_agreement_with_switchboard_coders(shared):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "questions.py"))
    utterances = benchmark["sample_utterances"](shared / "corpora/swda/utterances.csv", is_development=True)
    assert cohen_kappa_score(utterances["expected"], classify_questions(utterances["text"])) > 0.8
