import numpy as np
import pytest
from turnlens.extract.words import tokenize_complete_words, tokenize_text

HEAD = "@UTF8\n@Begin\n@Participants:\tCHI Amy Target_Child, INV Investigator\n@Media:\tother_name, audio\n"


@pytest.fixture
def read_chat_body(read_utterances):
    return lambda body: read_utterances("07.cha", f"{HEAD}{body}\n*INV:\tokay .\n@End\n".replace("•", "\x15"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("&-um <I want> [/] I want it .", "um i want i want it"),
        ("(be)cause he 0is gonna [: going to] fall [* m] . [+ bch]", "because he gonna fall"),
        ("no: ba^nana ice+cream how_about a@l dada@c +...", "no banana ice-cream how about a dada"),
        ("&+fr it &*INV:mhm &=laughs xxx (.) fell (1.5) www .", "fr it fell"),
        ("+< ⌈2 two ⌉2 [>] ↫b-b↫ball .", "two ball"),
        ("0 [=! nods] .", ""),
        ("] it < fell <", "it fell"),
        ("a long\n\tline .", "a long line"),
        ("it fell down .\n%mor:\tpron|it .\n%gra:\t1|2|X", "it fell down"),
    ],
)
def test_the_words_that_were_spoken(read_chat_body, line, words):
    assert " ".join(tokenize_text(read_chat_body(f"*CHI:\t{line}")["text"][0])) == words


@pytest.mark.parametrize(
    ("line", "start", "end"),
    [
        ("it fell . •1000_2500•", 1, 2.5),
        ("it •1000_1200• fell . •2000_2500•", 1, 2.5),
        ("it •1000_1200• fell .", 1, np.nan),
        ('it fell . •%snd:"tape"_1000_2500•', 1, 2.5),
        ("it fell .\n%wor:\tit •1000_1200• fell •2000_2500• .", 1, 2.5),
        ("xxx it fell .\n%wor:\tit •1000_1200• fell •2000_2500• .", np.nan, 2.5),
        ("it fell &+fell .\n%wor:\tit •1000_1200• fell •2000_2500• .", 1, np.nan),
        ("it fell .\n%wor:\tit fell •2000_2500• .", np.nan, 2.5),
        ("it fell .\n%wor:\tit •1000_1200• fell .", 1, np.nan),
    ],
)
def test_times(read_chat_body, line, start, end):
    np.testing.assert_equal(read_chat_body(f"*CHI:\t{line}").loc[0, ["start", "end"]].tolist(), [start, end])


def test_gems_lines_and_roles(read_chat_body):
    rows = read_chat_body(
        "@G:\tRapport\n*CHI:\ta .\n@Bg:\tRecall\n*CHI:\tb .\n@Eg:\tRecall\n*CHI:\tc .\n@G:\tEnd"
    )
    assert rows["phase"].tolist() == ["rapport", "recall", "rapport", "end"]
    assert rows["line"].tolist() == [6, 8, 10, 12]
    assert rows["described_as"].tolist() == ["Target_Child"] * 3 + ["Investigator"]


@pytest.mark.parametrize("line", ["*CHI\tno colon .", "CHI:\tno star .", "no label ."])
def test_a_broken_label_is_not_glued_to_the_turn_above(read_error, line):
    assert read_error("07.cha", f"{HEAD}*INV:\thi .\n{line}\n@End").line == 6


def test_fragments_take_time_but_are_not_rated(read_chat_body):
    text = read_chat_body("*CHI:\t&+die &kill &~bad &-um &uh the ≠di~no∆saur ∙hhh hhh fell .")["text"][0]
    assert tokenize_text(text) == ["die", "kill", "bad", "um", "uh", "the", "dinosaur", "fell"]
    assert tokenize_complete_words(text) == ["um", "uh", "the", "dinosaur", "fell"]


def test_a_tier_of_codes(read_utterances):
    text = f"{HEAD}*MS. B:\twho ?\n%xqty:\tWH\n*CHI:\tme .\n%mor:\tpro|me .\n@End"
    rows = read_utterances("07.cha", text, turn_columns=["qty", "%mor"])
    assert rows[["speaker", "code:qty", "code:%mor"]].to_numpy().tolist() == [
        ["MS. B", "WH", ""],
        ["CHI", "", "pro|me ."],
    ]


def test_a_simple_gem_replaces_the_previous_one(read_chat_body):
    rows = read_chat_body("@G:\tRapport\n*CHI:\ta .\n@G:\tRecall\n*CHI:\tb .\n@Eg:\tRecall")
    assert rows["phase"].tolist() == ["rapport", "recall", ""]
