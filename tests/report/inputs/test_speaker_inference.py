import pandas as pd
import pytest
from turnlens.report.scaffold.speaker_inference import infer_speakers


def infer_from_labels(*sessions, question="What then?"):
    """Infer roles from sessions in which the first speaker says `question`, and the others answer."""
    rows = [
        (f"s{number}", speaker, "It fell." if index else question, "")
        for number, speakers in enumerate(sessions)
        for _ in range(6)
        for index, speaker in enumerate(speakers)
    ]
    return infer_speakers(pd.DataFrame(rows, columns=["session", "speaker", "text", "described_as"]))


@pytest.mark.parametrize(
    "pair", [("Q", "A"), ("INT", "CHI"), ("Forensic interviewer", "Child 2"), ("I", "C")]
)
def test_labels_that_state_the_role_need_no_confirming(pair):
    result = infer_from_labels(pair[::-1])
    assert (result.roles["adult"], result.roles["child"]) == ([pair[0]], [pair[1]])
    assert not result.inferred and not result.unclear


@pytest.mark.parametrize("pair", [("A", "C"), ("Interviewer", "Zelda"), ("Yves", "Zelda"), ("I", "R")])
def test_a_role_that_is_inferred_is_flagged(pair):
    result = infer_from_labels(pair)
    assert (result.roles["adult"], result.roles["child"]) == ([pair[0]], [pair[1]])
    assert result.inferred


def test_no_role_is_guessed_without_evidence():
    result = infer_from_labels(("Yves", "Zelda"), question="Hello.")
    assert result.unclear == ["Yves", "Zelda"] and not any(result.roles.values())
    assert result.may_name_people


def test_a_third_speaker_is_ignored_only_when_the_label_says_who_it_is():
    result = infer_from_labels(("Q", "A", "Child's mother"), ("Q", "A", "Yves"), ("Q", "Child", "Chlid"))
    assert result.roles == {"adult": ["Q"], "child": ["A", "Child", "Chlid"], "ignore": ["Child's mother"]}
    assert result.unclear == ["Yves"]


def test_numbered_speakers_take_their_role_by_session():
    result = infer_from_labels(("SPEAKER_00", "SPEAKER_01"), ("SPEAKER_01", "SPEAKER_00"))
    assert result.roles["adult"] == ["s0/SPEAKER_00", "s1/SPEAKER_01"]
