"""Multi-pass forced alignment of one recording.

The first pass assigns frames to roles. The features are then adapted to each role's speaker, and the second
pass aligns the words. If a speaker still fits the model poorly, a third pass compensates for that.
Low-confidence sentences are dropped, and the edges of the rest are refined.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ..speakers import ROLES
from .acoustic_model import load_acoustic_model
from .confidence_filter import drop_low_confidence_segments
from .edge_refinement import refine_edges
from .features import FRAMES_PER_SECOND, AudioFeatures, compute_audio_features
from .graph import DecodingGraph, Sentence, build_graph, split_sentences
from .overlaps import resolve_overlaps
from .segmentation import Decoder, Segments, extract_segments
from .speaker_adaptation import adapt_to_speaker, estimate_generic_speaker, score_warp_factors
from .types import Alignment, TimedWord, TranscriptLine
from .viterbi import ViterbiPath

# Interviews share a protocol, so another interview's recording still matches part of a transcript.
_MIN_MATCHED_FRACTION = 1 / 3
_UNANCHORED_MARGIN = 0.05  # the gain in matched fraction above which anchors are ignored
# Below either, a poor fit may be due to the transcript or to noise instead of the voice.
_MIN_ROLE_MATCHED_FRACTION, _MIN_BONUS_SNR_DB = 1 / 2, 15

# Nats per frame.
_FIRST_PASS_BONUS = 1.0  # offsets the mismatch of unadapted features
_MIN_GOOD_FIT, _MISMATCH_BONUS_SLOPE, _MAX_MISMATCH_BONUS = 0.5, 2.0, 2.0


def align_recording(samples: np.ndarray, lines: Sequence[TranscriptLine]) -> Alignment:
    """Align the words of `lines` with 16 kHz `samples`, omitting words that cannot be aligned."""
    with threadpool_limits(1):  # fixes the order of summation, so results do not depend on the core count
        model, audio = load_acoustic_model(), compute_audio_features(samples)
        duration = len(audio.level_db) / FRAMES_PER_SECOND
        sentences = split_sentences(lines, model)
        if not sentences or audio.is_audible.sum() < FRAMES_PER_SECOND / 2:
            return Alignment([], duration, {})
        warp_scores = score_warp_factors(audio, model)
        generic_speaker = estimate_generic_speaker(audio, warp_scores)._replace(
            speech_bonus=_FIRST_PASS_BONUS
        )
        decoder = Decoder(model, [generic_speaker], audio.speech_probability)
        graph, path, anchors_ignored = _decode_first_pass(sentences, decoder)
        if anchors_ignored:
            sentences = _remove_anchors(sentences)
        speakers = [
            adapt_to_speaker(audio, warp_scores, model, frames, graph.senones[path.states[frames]])
            for frames in _get_frames_by_role(graph, path)
        ]
        decoder = replace(decoder, speakers=speakers)
        path, segments = _decode_segments(graph, sentences, decoder, audio)
        # The fit and this test precede the mismatch bonus, with which any transcript would match.
        if _compute_matched_fraction(segments, sentences) < _MIN_MATCHED_FRACTION:
            return Alignment([], duration, {})
        fit = {}
        for index, frames in enumerate(_get_frames_by_role(graph, path)):
            if len(frames):
                fit[ROLES[index]] = round(float(path.fit[frames].mean()), 3)
                matched_fraction = _compute_matched_fraction(segments, sentences, index)
                bonus = _compute_mismatch_bonus(
                    fit[ROLES[index]], matched_fraction, float(np.median(audio.snr_db[frames]))
                )
                speakers[index] = speakers[index]._replace(speech_bonus=bonus)
        if any(speaker.speech_bonus for speaker in speakers):
            _, segments = _decode_segments(graph, sentences, replace(decoder, speakers=speakers), audio)
    return Alignment(list(_iter_timed_words(segments, sentences, audio)), duration, fit, anchors_ignored)


def _decode_segments(
    graph: DecodingGraph, sentences: list[Sentence], decoder: Decoder, audio: AudioFeatures
) -> tuple[ViterbiPath, Segments]:
    path = decoder.decode_graph(graph)
    segments = drop_low_confidence_segments(extract_segments(graph, path), sentences, decoder)
    return path, resolve_overlaps(segments, sentences, decoder, audio.level_db)


def _compute_mismatch_bonus(fit: float, matched_fraction: float, snr_db: float) -> float:
    """Compute the speech bonus for a role whose speaker fits the model poorly, as young children do.

    Such a speaker's words score little better than the filler for untranscribed speech. The filler then
    takes parts of them, which shifts their edges and makes the confidence filter drop them.
    """
    if matched_fraction < _MIN_ROLE_MATCHED_FRACTION or snr_db < _MIN_BONUS_SNR_DB:
        return 0.0
    return float(np.clip(_MISMATCH_BONUS_SLOPE * (_MIN_GOOD_FIT - fit), 0, _MAX_MISMATCH_BONUS))


def _decode_first_pass(
    sentences: list[Sentence], decoder: Decoder
) -> tuple[DecodingGraph, ViterbiPath, bool]:
    """Decode with the anchors, or without them if that matches more, as when their origin is wrong."""
    graph = build_graph(sentences)
    path = decoder.decode_graph(graph)
    threshold = _compute_matched_fraction(extract_segments(graph, path), sentences) + _UNANCHORED_MARGIN
    if threshold < 1 and (unanchored := _remove_anchors(sentences)) != sentences:
        unanchored_graph = build_graph(unanchored)
        unanchored_path = decoder.decode_graph(unanchored_graph)
        if (
            _compute_matched_fraction(extract_segments(unanchored_graph, unanchored_path), sentences)
            > threshold
        ):
            return unanchored_graph, unanchored_path, True
    return graph, path, False


def _remove_anchors(sentences: list[Sentence]) -> list[Sentence]:
    return [sentence._replace(start_window=(0, np.inf)) for sentence in sentences]


def _compute_matched_fraction(
    segments: Segments, sentences: list[Sentence], role_index: int | None = None
) -> float:
    """Compute the fraction of the phones, of one role or of all roles, in positively scored segments."""
    phone_counts = [each.phone_count if role_index in (None, each.role_index) else 0 for each in sentences]
    return sum(phone_counts[index] for index in segments if segments[index].score > 0) / sum(phone_counts)


def _get_frames_by_role(graph: DecodingGraph, path: ViterbiPath) -> list[np.ndarray]:
    role_indices = np.where(graph.senones >= 0, graph.role_indices, -1)[path.states]
    return [np.flatnonzero(role_indices == index) for index in range(len(ROLES))]


def _iter_timed_words(
    segments: Segments, sentences: list[Sentence], audio: AudioFeatures
) -> Iterator[TimedWord]:
    starts = [*(segment.start for segment in segments.values()), len(audio.level_db)]
    starts = np.minimum.accumulate(starts[::-1])[::-1]  # overlap resolution may have reordered the starts
    previous_end = 0
    for (index, segment), next_start in zip(segments.items(), starts[1:], strict=True):
        earliest, latest = min(previous_end, segment.start), max(next_start, segment.end)
        word_frames = refine_edges(segment.word_frames, earliest, latest, audio)
        previous_end = max(previous_end, word_frames[-1, 1])
        sentence = sentences[index]
        for text, times in zip(sentence.words, (word_frames / FRAMES_PER_SECOND).tolist(), strict=True):
            yield TimedWord(text, times[0], times[1], ROLES[sentence.role_index], sentence.line_index)
