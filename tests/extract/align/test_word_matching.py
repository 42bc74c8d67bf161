import json
import re
from itertools import combinations
from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from turnlens.extract.align.anchors import build_anchored_lines
from turnlens.extract.align.external_formats import read_word_times
from turnlens.extract.align.types import TimedWord, TranscriptLine
from turnlens.extract.align.word_matching import (
    compute_line_times,
    count_aligned_turns,
    find_unambiguous_matches,
)
from turnlens.extract.problems import InputError
from turnlens.extract.readers import read_transcripts


def make_timed_words(text):
    """Make words of which the nth lasts from n to n + 0.5 s."""
    return [TimedWord(word, index, index + 0.5) for index, word in enumerate(text.split())]


def make_lines(*texts):
    return [TranscriptLine(("adult", "child")[index % 2], text) for index, text in enumerate(texts)]


@given(st.text("abc", max_size=6), st.text("abc", max_size=6))
@example("aba", "aab")
def test_unambiguous_matches_are_in_every_longest_common_subsequence(left, right):
    for size in range(min(len(left), len(right)), -1, -1):
        longest = [
            set(zip(i, j, strict=True))
            for i in combinations(range(len(left)), size)
            for j in combinations(range(len(right)), size)
            if [left[index] for index in i] == [right[index] for index in j]
        ]
        if longest:
            break
    assert set(find_unambiguous_matches(left, right)) == set.intersection(*longest)


def test_labels_split_words_and_unknown_words():
    lines = make_lines("Is it Sam's?", "Uh-huh.", "Whose?", "Zorblina did it")
    edges = compute_line_times(make_timed_words("q is it sam 's a uh huh whose <unk> did it"), lines).edges
    assert edges.tolist() == [[1, 4.5], [6, 7.5], [8, 8.5], [9, 11.5]]


def test_missing_first_or_last_word_gives_no_edge():
    lines = make_lines("tell me about it", "well he was broken", "and what happened after that")
    edges = compute_line_times(make_timed_words("tell me about it he was broken and that"), lines).edges
    np.testing.assert_equal(edges, [[0, 3.5], [nan, 6.5], [nan, nan]])


def test_words_of_another_interview_give_no_times():
    assert np.isnan(
        compute_line_times(
            make_timed_words("so we went to the park and fed the ducks"), make_lines("what then", "the park")
        ).edges
    ).all()


def test_turns_are_counted_by_their_outer_edges():
    lines = [
        TranscriptLine("adult", "so"),
        TranscriptLine("adult", "go on"),
        TranscriptLine("child", ""),
        TranscriptLine("adult", "and"),
        TranscriptLine("child", "no"),
    ]
    edges = np.array([[0, nan], [nan, 2], [nan, nan], [3, nan], [5, 6]])
    assert count_aligned_turns(edges, lines).T.to_dict("list") == {"adult": [2, 1], "child": [1, 1]}


@pytest.mark.parametrize("name", ["forced-alignment-using-gentle__aligned.json", "peppa__0.json"])
def test_gentle_samples_agree_with_their_own_character_offsets(shared, name):
    path = shared / "formats" / "gentle" / name
    data = json.loads(path.read_text())
    sentences = list(re.finditer(r"[^.?]*\w[^.?]*", data["transcript"]))
    expected = []
    for sentence in sentences:
        words = [word for word in data["words"] if sentence.start() <= word["startOffset"] < sentence.end()]
        has_enough_words = np.mean([word["case"] == "success" for word in words]) >= 2 / 3
        expected.append(
            [words[0].get("start", nan), words[-1].get("end", nan)] if has_enough_words else [nan, nan]
        )
    edges = compute_line_times(
        read_word_times(path, {}), make_lines(*(sentence[0] for sentence in sentences))
    ).edges
    np.testing.assert_equal(edges, expected)


@pytest.mark.parametrize(
    "name", ["formats/textgrid/new-fave__KY25A_1.TextGrid", "corpora/maptask/transcripts/q1ec1.TextGrid"]
)
def test_two_speaker_textgrid_reproduces_its_utterance_times(shared, name):
    path = shared / name
    utterances = list(read_transcripts(path)[0].itertuples())
    roles = {
        row.speaker.casefold(): "adult" if row.speaker == utterances[0].speaker else "child"
        for row in utterances
    }
    edges = compute_line_times(
        read_word_times(path, roles),
        [TranscriptLine(roles[u.speaker.casefold()], u.text) for u in utterances],
    ).edges
    known = ~np.isnan(edges)
    assert known.mean() >= 0.8
    np.testing.assert_equal(edges[known], np.array([(u.start, u.end) for u in utterances])[known])


def test_mfa_json_interleaves_its_speakers(tmp_path):
    entries = {
        "Q": [[0, 1, "who"], [1, 2, "came"], [5, 6, "why"]],
        "A": [[1.5, 3, "mum"]],
        "Dad": [[4, 5, "hi"]],
    }
    tiers = {f"{name} - words": {"type": "interval", "entries": words} for name, words in entries.items()}
    (tmp_path / "a.json").write_text(json.dumps({"tiers": tiers}))
    assert read_word_times(tmp_path / "a.json", {"q": "adult", "a": "child", "dad": "ignore"}) == [
        TimedWord("who", 0, 1, "adult"),
        TimedWord("came", 1, 2, "adult"),
        TimedWord("mum", 1.5, 3, "child"),
        TimedWord("why", 5, 6, "adult"),
    ]


def test_untimed_whisperx_word_keeps_its_position_and_gives_no_edge(tmp_path):
    question = [{"word": "How", "start": 1, "end": 2}, {"word": "many?", "start": 2, "end": 3}]
    answer = [{"word": "25"}, {"word": "red", "start": 6, "end": 7}, {"word": "ones.", "start": 7, "end": 8}]
    (tmp_path / "a.json").write_text(json.dumps({"segments": [{"words": question}, {"words": answer}]}))
    times = compute_line_times(
        read_word_times(tmp_path / "a.json", {}), make_lines("How many?", "25 red ones.")
    )
    np.testing.assert_equal(times.edges, [[1, 3], [nan, 8]])


def test_unknown_json_layout_is_rejected(tmp_path):
    (tmp_path / "a.json").write_text('{"segments": []}')
    with pytest.raises(InputError, match="MFA, WhisperX or Gentle"):
        read_word_times(tmp_path / "a.json", {})


def get_start_windows(boundaries=None, **columns):
    rows = pd.DataFrame(columns).assign(role="adult", text="so")
    return [(line.earliest_start, line.latest_start) for line in build_anchored_lines(rows, boundaries)]


def test_stamps_bound_the_lines_around_them():
    actual = get_start_windows(start=[nan, 60, nan, 120, 120, 200], end=[nan, nan, nan, nan, nan, 201])
    assert actual == [(0, 63), (57, 123), (57, 123), (117, 203), (117, 203), (197, 203)]


def test_phase_boundaries_bound_their_lines():
    sheet = pd.DataFrame({"phase": ["Rapport", "Recall"], "start": [10, 300], "end": nan})
    actual = get_start_windows(sheet, phase=["", "rapport", "recall"], start=nan, end=nan)
    assert actual == [(0, inf), (7, 303), (297, inf)]


def test_an_answer_moved_in_the_transcript_does_not_take_its_old_time():
    roles = ["adult", "adult", "child", "child", "adult", "adult", "adult", "adult"]
    words = [
        word._replace(role=role)
        for word, role in zip(make_timed_words("was it oh yes who else and then"), roles, strict=True)
    ]
    edges = compute_line_times(words, make_lines("was it", "", "who else", "", "and then", "oh yes")).edges
    assert np.isnan(edges[5]).all() and edges[0].tolist() == [0, 1.5]
