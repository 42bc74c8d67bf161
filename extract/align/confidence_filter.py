"""Rejection of segments whose position the audio does not support."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..speakers import ROLES
from .graph import Sentence
from .segmentation import Decoder, Segment, Segments

_SHORT_SENTENCE_PHONES = 12  # up to this length, the acoustics hardly constrain a sentence's position
_MIN_SCORE_RATIO = 0.5  # of a segment's score to its role's median, and of an alternative's to the segment's
_MIN_EVIDENCE_FRAMES = 40  # a shorter segment matches by chance, so it must score as if it had this length
_UNMATCHED_BASE_FRAMES, _MAX_PHONE_FRAMES = 60, 12  # the limit on a burst assigned to an unmatched sentence
_MAX_NEIGHBOR_GAP_FRAMES = 100


def drop_low_confidence_segments(segments: Segments, sentences: list[Sentence], decoder: Decoder) -> Segments:
    """Drop segments that score poorly, or that match nearly as well at another position."""
    segments = {index: segment for index, segment in segments.items() if segment.score > 0}
    median_scores = [_compute_median_frame_score(segments, sentences, role) for role in range(len(ROLES))]
    segments = _assign_unmatched_audio(segments, sentences, decoder)
    checked_windows: dict[int, tuple[int, int]] = {}
    # Dropping a segment widens its neighbors' windows, so they are checked again.
    while windows := dict(_get_search_windows(segments, decoder).items() - checked_windows.items()):
        checked_windows |= windows
        confidence_filter = _ConfidenceFilter(segments, sentences, decoder, median_scores)
        segments = {
            index: segment
            for index, segment in segments.items()
            if not (index in windows and confidence_filter.should_drop(index, windows[index]))
        }
    return _assign_unmatched_audio(segments, sentences, decoder)


def _compute_median_frame_score(segments: Segments, sentences: list[Sentence], role_index: int) -> float:
    """Compute a role's median score per frame. It is infinite if the role has no segment."""
    frame_scores = [
        segment.score / np.diff(segment.word_frames).sum()
        for index, segment in segments.items()
        if sentences[index].role_index == role_index
    ]
    return float(np.median(frame_scores or [np.inf]))


def _get_search_windows(segments: Segments, decoder: Decoder) -> dict[int, tuple[int, int]]:
    """Get each segment's frame range from the previous segment's end to the next segment's start."""
    ends = [0, *(segment.end for segment in segments.values())]
    starts = [*(segment.start for segment in segments.values()), len(decoder.is_silent)]
    return dict(zip(segments, zip(ends, starts[1:], strict=False), strict=False))


def _assign_unmatched_audio(segments: Segments, sentences: list[Sentence], decoder: Decoder) -> Segments:
    """Assign to a short unmatched sentence the only burst of speech between its two aligned neighbors."""
    result = dict(segments)
    for previous, following in pairwise(segments):
        if (
            following - previous != 2
            or (sentence := sentences[previous + 1]).phone_count > _SHORT_SENTENCE_PHONES
        ):
            continue
        burst = decoder.find_single_burst(segments[previous].end, segments[following].start)
        state_offsets = np.cumsum([0, *map(len, sentence.senones)])
        max_frames = _UNMATCHED_BASE_FRAMES + _MAX_PHONE_FRAMES * sentence.phone_count
        if burst and state_offsets[-1] <= burst[1] - burst[0] <= max_frames:
            bounds = burst[0] + state_offsets * (burst[1] - burst[0]) // state_offsets[-1]
            result[previous + 1] = Segment(np.column_stack([bounds[:-1], bounds[1:]]), 0)
    return dict(sorted(result.items()))


@dataclass(frozen=True)
class _ConfidenceFilter:
    segments: Segments
    sentences: list[Sentence]
    decoder: Decoder
    median_scores: list[float]  # per frame, by role

    def should_drop(self, index: int, window: tuple[int, int]) -> bool:
        """Test a segment. One with no unexplained speech in its `window` always passes."""
        sentence, segment = self.sentences[index], self.segments[index]
        outer_gaps = (window[0], segment.start), (segment.end, window[1])
        speech_gaps = [gap for gap in outer_gaps if self.decoder.has_unexplained_speech(*gap)]
        inner_gaps = zip(segment.word_frames[:-1, 1], segment.word_frames[1:, 0], strict=True)
        if not speech_gaps and not any(self.decoder.has_unexplained_speech(*gap) for gap in inner_gaps):
            return False
        audible_count = np.sum(~self.decoder.is_silent[segment.start : segment.end])
        min_frame_score = _MIN_SCORE_RATIO * self.median_scores[sentence.role_index]
        if self._has_adjacent_sentence(index, window):
            return segment.score < min_frame_score * audible_count
        is_isolated = not {index - 1, index + 1} & self.segments.keys()
        if is_isolated and sentence.phone_count <= _SHORT_SENTENCE_PHONES:
            return True
        if segment.score < min_frame_score * max(audible_count, _MIN_EVIDENCE_FRAMES):
            return True
        alternatives = (self.decoder.locate_sentence(sentence, *gap) for gap in speech_gaps)
        return any(other and other.score > _MIN_SCORE_RATIO * segment.score for other in alternatives)

    def _has_adjacent_sentence(self, index: int, window: tuple[int, int]) -> bool:
        """Test whether an aligned sentence of the same turn directly precedes or follows the segment."""
        segment = self.segments[index]
        gaps = {index - 1: (window[0], segment.start), index + 1: (segment.end, window[1])}
        return any(
            neighbor in self.segments
            and self.sentences[neighbor].turn_index == self.sentences[index].turn_index
            and end - start < _MAX_NEIGHBOR_GAP_FRAMES
            and not self.decoder.has_unexplained_speech(start, end)
            for neighbor, (start, end) in gaps.items()
        )
