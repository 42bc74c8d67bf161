"""Resolution of speaker changes without a pause. A single Viterbi path cannot represent overlap."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .graph import Sentence
from .segmentation import MIN_PAUSE_FRAMES, Decoder, Segment, Segments

_MAX_OVERLAP_FRAMES = 80  # on each side
_MAX_CROSSTALK_FRAMES = 40  # simultaneous speech matches neither speaker, so it is decoded as a gap
_MAX_LENGTHENING_FRAMES = 40  # beyond a word's expected duration
_PAUSE_THRESHOLD_DB = 20  # below the quieter sentence's peak


def resolve_overlaps(
    segments: Segments, sentences: list[Sentence], decoder: Decoder, level_db: np.ndarray
) -> Segments:
    """Decode each speaker separately at such a change, and give the masked words their expected length."""
    result, frames_per_state = dict(segments), _compute_frames_per_state(segments, sentences)
    # With a speech bonus, a speaker's words would extend over the other's audio.
    role_decoders = [replace(decoder, speakers=[each._replace(speech_bonus=0)]) for each in decoder.speakers]
    for (left_index, left), (right_index, right) in pairwise(segments.items()):
        left_sentence, right_sentence = sentences[left_index], sentences[right_index]
        left_role, right_role = left_sentence.role_index, right_sentence.role_index
        if left_role == right_role or _has_pause_between(left, right, decoder, level_db):
            continue
        last_word_length = round(frames_per_state[left_role] * len(left_sentence.senones[-1]))
        first_word_length = round(frames_per_state[right_role] * len(right_sentence.senones[0]))
        latest = _limit_extension(left.end, left.word_frames[-1, 0] + last_word_length)
        earliest = -_limit_extension(-right.start, first_word_length - right.word_frames[0, 1])
        # Neither segment passes the other's midpoint, which preserves the transcript's turn order.
        latest = min(latest, (right.start + right.end) // 2)
        earliest = max(earliest, (left.start + left.end) // 2)
        left = result[left_index]
        left = role_decoders[left_role].locate_sentence(left_sentence, left.start, latest) or left
        right = role_decoders[right_role].locate_sentence(right_sentence, earliest, right.end) or right
        left_end = min(left.word_frames[-1, 0] + last_word_length, latest)
        right_start = max(right.word_frames[0, 1] - first_word_length, earliest)
        result[left_index] = _extend_segment(left, left.start, left_end)
        result[right_index] = _extend_segment(right, right_start, right.end)
    return result


def _limit_extension(decoded_edge: int, expected_edge: int) -> int:
    """Bound an edge's outward move, because a word decoded alone absorbs the other speaker's audio."""
    return int(
        np.clip(expected_edge + _MAX_LENGTHENING_FRAMES, decoded_edge, decoded_edge + _MAX_OVERLAP_FRAMES)
    )


def _has_pause_between(left: Segment, right: Segment, decoder: Decoder, level_db: np.ndarray) -> bool:
    gap = slice(left.end, right.start)
    peak_db = min(level_db[segment.start : segment.end].max() for segment in (left, right))
    is_pause = decoder.is_silent[gap] | (level_db[gap] < peak_db - _PAUSE_THRESHOLD_DB)
    return len(is_pause) > _MAX_CROSSTALK_FRAMES or int(is_pause.sum()) >= MIN_PAUSE_FRAMES


def _compute_frames_per_state(segments: Segments, sentences: list[Sentence]) -> dict[int, float]:
    """Compute each role's median, over words, of the frames per state."""
    ratios: dict[int, list[float]] = {}
    for index, segment in segments.items():
        state_counts = [len(word) for word in sentences[index].senones]
        ratios.setdefault(sentences[index].role_index, []).extend(
            np.diff(segment.word_frames).ravel() / state_counts
        )
    return {role_index: float(np.median(values)) for role_index, values in ratios.items()}


def _extend_segment(segment: Segment, start: int, end: int) -> Segment:
    word_frames = segment.word_frames.copy()
    word_frames[0, 0], word_frames[-1, 1] = min(segment.start, start), max(segment.end, end)
    return segment._replace(word_frames=word_frames)
