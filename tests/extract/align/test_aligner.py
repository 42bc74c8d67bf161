"""The aligner on espeak-ng's voices, whose edges are known because each line is spoken on its own."""

import shutil
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.signal import resample_poly

pytest.importorskip("pocketsphinx")

from turnlens.extract.align import aligner
from turnlens.extract.align.aligner import align_recording
from turnlens.extract.align.audio import SAMPLE_RATE, read_audio
from turnlens.extract.align.features import compute_audio_features
from turnlens.extract.align.pronunciation import get_pronunciation
from turnlens.extract.align.types import TranscriptLine
from turnlens.extract.align.word_matching import compute_line_times

DIALOGUE = [
    TranscriptLine("adult", "Tell me everything that happened when the lady came in."),
    TranscriptLine("child", "She gave me 25 stickers and a yellow balloon."),
    TranscriptLine("adult", "Who else was in the room with you?"),
    TranscriptLine("child", "Zorblina was sitting under the table."),
    TranscriptLine("adult", "What did you play with after that? Take your time."),
    TranscriptLine("child", "The little dog that does somersaults."),
    TranscriptLine("adult", "Did anything happen to the dog?"),
    TranscriptLine("child", "His leg fell off when I picked him up."),
]
UNTRANSCRIBED_LINE = TranscriptLine("adult", "Somebody is knocking, so I will just go and close the window.")


@cache
def synthesize_line(line):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    voice = {"adult": "en-us", "child": "en-us+f3"}[line.role]
    signal = subprocess.check_output(["espeak-ng", "--stdout", "-s", "150", "-v", voice, line.text])
    clip = resample_poly(np.frombuffer(signal[44:], np.int16).astype(float), 320, 441)
    loud_indices = np.flatnonzero(np.abs(clip) > 0.02 * np.abs(clip).max())
    return clip[loud_indices[0] : loud_indices[-1]]


def synthesize_recording(*parts):
    """Synthesize lines 0.6 s apart, where a number adds seconds to the gap. Return samples and edges."""
    clips, cursor = [], 0
    for part in parts:
        if isinstance(part, TranscriptLine):
            clips.append((cursor := cursor + round(0.6 * SAMPLE_RATE), synthesize_line(part)))
        cursor += (
            len(synthesize_line(part)) if isinstance(part, TranscriptLine) else round(part * SAMPLE_RATE)
        )
    signal = np.random.default_rng(0).normal(0, 10, cursor + SAMPLE_RATE // 2)
    for offset, clip in clips:
        signal[offset : offset + len(clip)] += clip / 2
    return signal.astype(np.int16), np.array(
        [(offset, offset + len(clip)) for offset, clip in clips]
    ) / SAMPLE_RATE


def align_lines(samples, lines):
    return compute_line_times(align_recording(samples, lines).words, lines).edges


def test_lines_with_digits_and_unknown_names_are_aligned():
    samples, expected_edges = synthesize_recording(*DIALOGUE)
    np.testing.assert_allclose(align_lines(samples, DIALOGUE), expected_edges, atol=0.08)


def test_long_silence_and_untranscribed_speech_do_not_shift_edges():
    samples, expected_edges = synthesize_recording(
        UNTRANSCRIBED_LINE, *DIALOGUE[:3], 30, *DIALOGUE[3:6], UNTRANSCRIBED_LINE, *DIALOGUE[6:]
    )
    np.testing.assert_allclose(
        align_lines(samples, DIALOGUE), np.delete(expected_edges, [0, 7], axis=0), atol=0.08
    )


def test_untranscribed_copy_of_a_later_line_does_not_shift_edges():
    samples, expected_edges = synthesize_recording(DIALOGUE[0], *DIALOGUE[6:], *DIALOGUE[1:])
    np.testing.assert_allclose(
        align_lines(samples, DIALOGUE), np.delete(expected_edges, [1, 2], axis=0), atol=0.08
    )


def test_nonverbal_and_unrecorded_turns_get_no_time():
    samples, expected_edges = synthesize_recording(*DIALOGUE[:3], *DIALOGUE[4:5], *DIALOGUE[6:])
    lines = [*DIALOGUE[:3], TranscriptLine("child", ""), *DIALOGUE[4:]]
    expected = np.insert(expected_edges, [3, 4], np.nan, axis=0)
    np.testing.assert_allclose(align_lines(samples, lines), expected, atol=0.08)


def test_search_resumes_after_a_long_part_that_was_not_recorded():
    unrecorded_lines = [
        TranscriptLine(role, "We walked along the beach looking for shells.")
        for role in ["adult", "child"] * 2
    ]
    samples, expected_edges = synthesize_recording(*DIALOGUE)
    expected = np.insert(expected_edges, [4] * len(unrecorded_lines), np.nan, axis=0)
    np.testing.assert_allclose(
        align_lines(samples, [*DIALOGUE[:4], *unrecorded_lines, *DIALOGUE[4:]]), expected, atol=0.08
    )


def test_wrong_recording_and_silence_give_no_words():
    assert (
        align_recording(
            synthesize_recording(
                UNTRANSCRIBED_LINE, UNTRANSCRIBED_LINE, UNTRANSCRIBED_LINE, UNTRANSCRIBED_LINE
            )[0],
            DIALOGUE,
        ).words
        == []
    )
    assert align_recording(np.zeros(5 * SAMPLE_RATE, np.int16), DIALOGUE).words == []


@pytest.mark.parametrize("occurrence", [0, 1])
def test_anchors_select_one_of_two_occurrences(occurrence):
    samples, expected_edges = synthesize_recording(*DIALOGUE[:4], *DIALOGUE[:4])
    expected_edges = expected_edges[4 * occurrence :][:4]
    lines = [
        TranscriptLine(line.role, line.text, expected_edges[0, 0] - 1, expected_edges[-1, 1])
        for line in DIALOGUE[:4]
    ]
    np.testing.assert_allclose(align_lines(samples, lines), expected_edges, atol=0.08)


def test_anchors_from_another_clock_are_ignored_and_reported():
    samples, expected_edges = synthesize_recording(*DIALOGUE)
    lines = [TranscriptLine(line.role, line.text, 36_000, 36_100) for line in DIALOGUE]
    alignment = align_recording(samples, lines)
    assert alignment.anchors_ignored
    np.testing.assert_allclose(compute_line_times(alignment.words, lines).edges, expected_edges, atol=0.08)


def test_repeated_short_answer_gets_no_time():
    short_answer = TranscriptLine("child", "Yes I did.")
    lines = [*DIALOGUE[:3], short_answer, *DIALOGUE[4:]]
    assert not np.isnan(align_lines(synthesize_recording(*lines)[0], lines)[3]).any()
    assert np.isnan(
        align_lines(
            synthesize_recording(*DIALOGUE[:3], short_answer, 2, short_answer, *DIALOGUE[4:])[0], lines
        )[3]
    ).all()


@pytest.mark.parametrize("muting", ["a blanked name", "a noise gate"])
def test_muted_stretches_do_not_turn_noise_into_speech(muting):
    samples, expected_edges = synthesize_recording(*[part for line in DIALOGUE for part in (line, 0.3)])
    noisy = samples + np.random.default_rng(1).normal(0, 100, len(samples))
    seconds = np.arange(len(samples))[:, None] / SAMPLE_RATE
    if muting == "a noise gate":
        noisy *= ((seconds > expected_edges[:, 0] - 0.05) & (seconds < expected_edges[:, 1] + 0.3)).any(
            axis=1
        )
    else:
        noisy *= (np.abs(seconds - expected_edges[[0, 4]].mean(axis=1)) > 0.2).all(axis=1)
    assert (
        not compute_audio_features(noisy.astype(np.int16))
        .is_audible[np.round(100 * expected_edges[:, 1] + 25).astype(int)]
        .any()
    )
    np.testing.assert_allclose(align_lines(noisy.astype(np.int16), DIALOGUE), expected_edges, atol=0.15)


def test_noise_raised_by_automatic_gain_is_not_speech():
    samples, expected_edges = synthesize_recording(*[part for line in DIALOGUE for part in (line, 1)])
    seconds = np.arange(len(samples))[:, None] / SAMPLE_RATE
    pause_seconds = (
        (seconds - expected_edges[:-1, 1])
        * ((seconds > expected_edges[:-1, 1]) & (seconds < expected_edges[1:, 0]))
    ).sum(axis=1)
    noise = np.random.default_rng(1).normal(0, 50, len(samples)) * 10 ** (
        8 * pause_seconds / 20
    )  # 8 dB a second
    noisy = (samples + noise).astype(np.int16)
    assert (
        not compute_audio_features(noisy)
        .is_audible[np.round(100 * expected_edges[1:, 0] - 20).astype(int)]
        .any()
    )
    np.testing.assert_allclose(align_lines(noisy, DIALOGUE), expected_edges, atol=0.15)


def test_repeated_long_question_gets_no_time():
    actual_edges = align_lines(synthesize_recording(*DIALOGUE[:3], 2, *DIALOGUE[2:])[0], DIALOGUE)
    assert np.isnan(actual_edges[:, 0]).tolist() == [False, False, True, False, False, False, False, False]


def test_unmatched_answer_with_two_candidate_bursts_gets_no_time():
    samples, _ = synthesize_recording(
        *DIALOGUE[:3], TranscriptLine("child", "Nah."), TranscriptLine("child", "Shoo."), *DIALOGUE[4:]
    )
    assert np.isnan(
        align_lines(samples, [*DIALOGUE[:3], TranscriptLine("child", "Mhm."), *DIALOGUE[4:]])[3]
    ).all()


def test_overlap_gives_a_negative_latency():
    samples, expected_edges = synthesize_recording(*DIALOGUE[:3], -0.9, *DIALOGUE[3:6], -0.9, *DIALOGUE[6:])
    actual_edges = align_lines(samples, DIALOGUE)
    latency, expected_latency = (edges[1:, 0] - edges[:-1, 1] for edges in (actual_edges, expected_edges))
    assert (latency < 0).tolist() == (expected_latency < 0).tolist()
    np.testing.assert_allclose(latency, expected_latency, atol=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_word_times_are_monotonic_per_role_under_random_edits(seed):
    rng, parts = np.random.default_rng(seed), []
    lines = [TranscriptLine(line.role, "Okay.") if rng.random() < 0.3 else line for line in DIALOGUE * 2]
    for line in lines:
        parts += [[line], [line], [line], [UNTRANSCRIBED_LINE, line], []][rng.integers(5)]
        parts += [rng.uniform(-1, 0)] if parts and isinstance(parts[-1], TranscriptLine) else []
    alignment = align_recording(synthesize_recording(*parts, 1)[0], lines)
    for role in ("adult", "child"):
        times = np.array([(word.start, word.end) for word in alignment.words if word.role == role])
        assert (times[:, 1] > times[:, 0]).all()
        assert (np.diff([0, *times.ravel(), alignment.duration]) >= 0).all()


def test_unmatched_answer_gets_the_only_burst_between_its_neighbors():
    samples, expected_edges = synthesize_recording(
        *DIALOGUE[:3], TranscriptLine("child", "Nah."), *DIALOGUE[4:]
    )
    lines = [*DIALOGUE[:3], TranscriptLine("child", "Mhm."), *DIALOGUE[4:]]
    np.testing.assert_allclose(align_lines(samples, lines), expected_edges, atol=0.08)


def test_real_calls_utterances_start_within_100_ms(shared):
    audio_directory = shared / "formats" / "audio"
    rows = [row.split(maxsplit=5) for row in next(audio_directory.glob("*.stm")).read_text().splitlines()]
    lines = [TranscriptLine("adult" if row[2] == rows[0][2] else "child", row[5]) for row in rows]
    actual_edges = align_lines(read_audio(next(audio_directory.glob("*.wav"))), lines)
    assert np.median(np.abs(actual_edges[:, 0] - [float(row[3]) for row in rows])) <= 0.1


@pytest.mark.parametrize(
    ("written", "expected_words"),
    [
        ("25", "twenty five"),
        ("3rd", "third"),
        ("1999", "nineteen ninety nine"),
        ("1,000", "one thousand"),
        ("3:30", "three thirty"),
        ("911", "nine one one"),
        ("007", "zero zero seven"),
        ("Café", "cafe"),
        ("dog-bed", "dog bed"),
        ("sandcastle", "sand castle"),
        ("wheatfields", "wheat fields"),
        ("uhhuh", "uh-huh"),
        ("mmhmm", "mhm"),
    ],
)
def test_pronunciation_matches_the_spelled_out_form(written, expected_words):
    assert get_pronunciation(written) == [
        phone for word in expected_words.split() for phone in get_pronunciation(word)
    ]


@pytest.mark.parametrize(
    ("written", "phones"),
    [
        ("runned", "R AH N D"),
        ("comed", "K AH M D"),
        ("breaked", "B R EY K T"),
        ("eated", "IY T IH D"),
        ("mouses", "M AW S IH Z"),
        ("giraffe's", "JH ER AE F S"),
        ("bunny's", "B AH N IY Z"),
    ],
)
def test_regular_endings_on_any_word(written, phones):
    assert get_pronunciation(written) == phones.split()


def test_unknown_words_get_phones():
    assert get_pronunciation("shmoffee") == ["SH", "M", "OW", "F", "IY"]
    assert get_pronunciation("猫") == ["+SPN+"]


@pytest.mark.parametrize("resumes", [False, True])
def test_recording_cut_in_the_middle_of_a_long_sentence_loses_only_that_sentence(resumes):
    recorded_text = (
        "We went down to the river and threw some stones and then we walked all the way home again"
    )
    truncated_line = TranscriptLine(
        "child", f"{recorded_text} and grandma made pancakes with strawberry jam for everybody in the house."
    )
    samples, expected_edges = synthesize_recording(
        *DIALOGUE[:5], TranscriptLine("child", recorded_text), *DIALOGUE[6 : 6 + 2 * resumes]
    )
    expected = np.full((len(DIALOGUE), 2), np.nan)
    expected[: len(expected_edges)], expected[5] = expected_edges, np.nan
    np.testing.assert_allclose(
        align_lines(samples, [*DIALOGUE[:5], truncated_line, *DIALOGUE[6:]]), expected, atol=0.08
    )


@pytest.fixture
def real_interview(shared):
    """Ten read sentences of a 7-year-old, each after an adult's, with the clips' own edges."""
    corpus = shared / "corpora" / "speechocean"
    table = pd.read_csv(corpus / "clips.csv", dtype=str)
    speakers = [table[table["speaker"] == speaker][:10].reset_index() for speaker in ("1033", "1197")]
    rows = pd.concat(speakers).sort_index(kind="stable")
    clips = [read_audio(corpus / "clips" / f"{name}.flac") for name in rows["clip"]]
    lines = list(map(TranscriptLine, ["adult", "child"] * 10, rows["text"], strict=True))
    bounds = np.cumsum([0, *map(len, clips)]) / SAMPLE_RATE
    return np.concatenate(clips), lines, np.column_stack([bounds[:-1], bounds[1:]])


def test_real_childs_sentences_are_aligned_within_their_clips(real_interview):
    samples, lines, clip_edges = real_interview
    alignment = align_recording(samples, lines)
    edges = compute_line_times(alignment.words, lines).edges
    assert alignment.fit["child"] < 0  # reported without the mismatch bonus
    assert ((edges[:, 0] > clip_edges[:, 0]) & (edges[:, 1] < clip_edges[:, 1]))[1::2].sum() >= 9


def test_wrong_answers_get_no_mismatch_bonus(real_interview, monkeypatch):
    samples, lines, _ = real_interview
    lines[1::2] = lines[-1::-2]
    decode_segments, bonuses = aligner._decode_segments, []

    def record_bonus(graph, sentences, decoder, audio):
        bonuses.append(decoder.speakers[1].speech_bonus)
        return decode_segments(graph, sentences, decoder, audio)

    monkeypatch.setattr(aligner, "_decode_segments", record_bonus)
    assert align_recording(samples, lines).fit["child"] < -1
    assert set(bonuses) == {0}
