import numpy as np
import pytest


def format_vtt(*texts):
    return "WEBVTT\n" + "".join(f"\n00:0{n}.000 --> 00:0{n}.500\n{text}\n" for n, text in enumerate(texts))


def test_zoom_names_and_a_caption_without_one(read_utterances):
    rows = read_utterances(
        "07.vtt",
        format_vtt("Dana (she/her): Hi.", "Dana (she/her): Well?", "he said: no", "iPad 2: At 3:30."),
    )
    assert rows["speaker"].tolist() == ["Dana (she/her)", "Dana (she/her)", "(unnamed)", "iPad 2"]
    assert rows["text"].tolist() == ["Hi.", "Well?", "he said: no", "At 3:30."]
    assert rows["line"].tolist() == [3, 6, 9, 12]


def test_a_name_given_only_on_change_carries_on(read_utterances):
    rows = read_utterances("07.vtt", format_vtt("Q: Tell me", "more.", "A: It", "fell."))
    assert rows["speaker"].tolist() == list("QQAA")


def test_two_speakers_in_one_caption_have_no_invented_edge(read_utterances):
    for text in ("- Q: Did it?\n- A: Yes.", "<v Q>Did it?</v>\n<v.loud A>Y<b>es</b>.</v>"):
        rows = read_utterances("07.vtt", format_vtt(text))
        assert rows["text"].tolist() == ["Did it?", "Yes."]
        np.testing.assert_equal(rows[["start", "end"]].to_numpy(), [[0, np.nan], [np.nan, 0.5]])


def test_srt_with_an_empty_caption(read_utterances):
    text = "\n1\n00:00:01,000 --> 00:00:02,000\n[SPEAKER_00]: Hi.\n\n2\n00:00:02,000 --> 00:00:03,000\n\n"
    text += "3\n01:00:03,250 --> 01:00:04,000\n<i>[SPEAKER_01]: Hello.</i>"
    rows = read_utterances("07.srt", text)
    assert rows[["speaker", "start", "line"]].to_numpy().tolist() == [
        ["SPEAKER_00", 1, 3],
        ["SPEAKER_01", 3603.25, 10],
    ]


def test_empty_lines_do_not_matter(read_utterances):
    text = format_vtt("Q: Did it?", "A: Yes.", "Q: Oh.")
    for variant in (
        text.replace("500\n", "500\n\n"),
        text.replace("\n\n", "\n"),
        text + "\nNOTE by\nLee: checked",
    ):
        rows = read_utterances("07.vtt", variant)
        assert rows[["text", "start"]].to_numpy().tolist() == [["Did it?", 0], ["Yes.", 1], ["Oh.", 2]]


def test_unreadable_times_cost_only_their_own_caption(read_file):
    corpus = read_file("07.vtt", format_vtt("Q: a", "A: b", "Q: c").replace("00:01.000", "00:0l.000"))
    np.testing.assert_equal(corpus.utterances["start"].tolist(), [0, np.nan, 2])
    assert [(problem.line, problem.severity) for problem in corpus.problems] == [(6, "warning")]


@pytest.mark.parametrize(
    "texts",
    [
        [
            "Q: <u>Did</u> it fall?",
            "Q: Did <u>it</u> fall?",
            "Q: Did it fall?",
            "A: <u>It</u> did.",
            "A: It <u>did.</u>",
        ],
        ["Q: Did", "Q: Did it", "Q: Did it fall?", "A: It", "A: It did."],
        ["Q: Did", "Q: Did\nit", "it\nfall?", "fall?\nA: It", "A: It\ndid."],
    ],
)
def test_text_that_captions_repeat_is_read_once(read_utterances, texts):
    cues = [f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{text}\n" for n, text in enumerate(texts)]
    speakers = read_utterances("07.srt", "\n".join(cues)).groupby("speaker")
    assert speakers.agg({"text": " ".join, "start": "min", "end": "max"}).to_numpy().tolist() == [
        ["It did.", 3, 5],
        ["Did it fall?", 0, 3],
    ]


def test_a_word_that_was_said_twice_is_kept(read_utterances):
    assert (
        read_utterances("07.vtt", format_vtt("Q: Well?", "A: No.", "A: No.", "A: No."))["text"].tolist()[1:]
        == ["No."] * 3
    )


def test_unpadded_milliseconds(read_utterances):
    rows = read_utterances("07.vtt", "WEBVTT\n\n0:0:0.0 --> 0:0:2.90\nQ: a\n\n0:0:2.490 --> 0:1:4.5\nA: b")
    assert rows[["start", "end"]].to_numpy().tolist() == [[0, 2.09], [2.49, 64.005]]


@pytest.mark.parametrize("form", ["{}: {}", "[{}] {}", "({}) {}", "{} - {}", "{}\n{}", "<v {}>{}"])
def test_a_declared_label_in_any_style(read_utterances, form):
    turns = [["Pat Lee", "Did it?"], ["My iPhone", "Yes."]] * 2
    rows = read_utterances(
        "07.vtt", format_vtt(*(form.format(*turn) for turn in turns)), ["Pat Lee", "my iphone"]
    )
    assert rows[["speaker", "text"]].to_numpy().tolist() == turns


def test_webex_names_the_speaker_in_the_cue_id(read_utterances):
    cues = ['1 "Q" (71)\n00:01.000 --> 00:02.000\nWho?', '2 "A" (72)\n00:03.000 --> 00:04.000\nMe.']
    rows = read_utterances("07.vtt", "\n\n".join(["WEBVTT", *cues]))
    assert rows[["speaker", "text", "start"]].to_numpy().tolist() == [["Q", "Who?", 1], ["A", "Me.", 3]]
