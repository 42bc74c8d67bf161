import json

import numpy as np
import pytest
from turnlens.extract.readers.word_times import read_json_words


def make_word(text, start, speaker):
    return {"word": text, "start": start, "end": start + 0.5, "speaker": speaker}


def test_a_segment_splits_where_the_speaker_changes_and_digits_stay(read_utterances):
    words = [
        make_word("Were", 0, "S0"),
        make_word("you", 1, "S0"),
        {"word": "7?"},
        make_word("No,", 4, "S1"),
        {"word": "6."},
    ]
    segment = {"start": 0, "end": 6, "text": "Were you 7? No, 6.", "speaker": "S0", "words": words}
    rows = read_utterances("07.json", json.dumps({"segments": [segment]}))
    assert rows[["speaker", "text"]].to_numpy().tolist() == [["S0", "Were you 7?"], ["S1", "No, 6."]]
    np.testing.assert_equal(rows[["start", "end"]].to_numpy(), [[0, np.nan], [4, 6]])


def test_a_segment_with_no_speaker_is_not_given_to_its_neighbour(read_utterances):
    segments = [{"start": 0, "end": 1, "text": "Hi", "speaker": "S0"}, {"start": 2, "end": 3, "text": "7"}]
    assert read_utterances("07.json", json.dumps(segments))["speaker"].tolist() == ["S0", "(unnamed)"]


def test_gentle_output_is_sent_to_word_times(read_error):
    gentle = {"transcript": "hi", "words": [{"word": "hi", "case": "not-found-in-audio"}]}
    assert "word_times" in read_error("07.json", json.dumps(gentle)).remedy


@pytest.mark.parametrize(
    "convert",
    [
        lambda turns: {
            "title": "7",
            **{
                str(n): {"Speaker": s, "timestamp": f"0:0{a}", "end": b, "text": t}
                for n, (s, a, b, t) in reversed(list(enumerate(turns, 9)))
            },
        },
        lambda turns: {
            "results": {
                "utterances": [
                    {"speaker": s, "start": 1000 * a, "end": 1000 * b, "transcript": t}
                    for s, a, b, t in turns
                ]
            }
        },
        lambda turns: {"chunks": [{"timestamp": [a, b], "text": f"{s}: {t}"} for s, a, b, t in turns]},
        lambda turns: [
            {"speaker": {"name": s}, "start_time": str(a), "duration": b - a, "content": t}
            for s, a, b, t in turns
        ],
        lambda turns: {
            "monologues": [
                {"speaker": s, "elements": [{"value": t, "ts": a, "end_ts": b}]} for s, a, b, t in turns
            ]
        },
        lambda turns: {
            "words": [
                {"speaker_id": s, "start": a + n / 3, "end": a + (n + 1) / 3, "text": word}
                for s, a, _, t in turns
                for n, word in enumerate(t.split())
            ]
        },
    ],
)
def test_other_json_layouts(read_utterances, convert):
    turns = [["Q", 1, 2, "Did it fall?"], ["A", 3, 4, "Yes it did."]]
    rows = read_utterances("07.json", json.dumps(convert(turns)), ["Q", "A"])
    assert rows[["speaker", "start", "end", "text"]].to_numpy().tolist() == turns


def test_json_without_speech_is_named_as_such(read_error):
    assert "no list of segments" in read_error("07.json", '{"sample_rate": 16000}').message


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (
            {
                "tiers": {
                    "Q - words": {"entries": [[0, 1, "hi"], [1, 2, "sil"]]},
                    "Q - phones": {"entries": [[0, 1, "h"]]},
                }
            },
            [("hi", 0, 1, "Q")],
        ),
        ({"tiers": [{"name": "words", "entries": [[0, 1, "hi"]]}]}, [("hi", 0, 1, "")]),
        ({"segments": [{"speaker": "S0", "words": [{"word": " 7"}]}]}, [("7", np.nan, np.nan, "S0")]),
        ({"words": [{"word": "hi", "case": "success"}]}, None),
    ],
)
def test_word_times_in_json(tmp_path, document, expected):
    (tmp_path / "07.json").write_text(json.dumps(document))
    np.testing.assert_equal(read_json_words(tmp_path / "07.json"), expected)
