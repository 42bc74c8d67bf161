"""Viterbi beam search through the decoding graph, over the whole recording.

Scores are log likelihood ratios against an unconstrained phone loop. Correct words score near or above 0 and
incorrect words far below, so a gap state, which scores slightly below 0, absorbs untranscribed speech.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.kernels import compile_kernel
from .acoustic_model import GAUSSIAN_COUNT, STATES_PER_PHONE, STREAM_COUNT, AcousticModel
from .graph import BETWEEN_SENTENCES, BETWEEN_WORDS, DecodingGraph
from .speaker_adaptation import SpeakerFeatures

# Nats per frame.
_FILLER_COST, _FILLER_COST_IN_TURN, _FILLER_COST_IN_SENTENCE = 2.0, 2.3, 2.5  # for untranscribed speech
_PAUSE_COST_IN_TURN, _PAUSE_COST_IN_SENTENCE = 0.05, 0.08  # for the first `_LONG_PAUSE_FRAMES`
_MIN_FRAME_SCORE = -10.0  # limits the effect of a cough or crosstalk on a word

# Nats.
_PHONE_INSERTION_COST = 4.0
_TRUNCATION_COST = 300.0  # for a recording that stops within a sentence
_RESYNC_COST, _BEAM_AHEAD, _SENTENCE_BEAM = 400.0, 500.0, 150.0
_BEAM_BEHIND = 30_000.0  # minutes of speech: untranscribed speech may match a later line for that long
_LOG_ZERO = -1e30

_LONG_PAUSE_FRAMES = 500
_BLOCK_FRAMES = 50  # one block's densities fit in the CPU cache


class _SearchState(NamedTuple):
    """The best path into each state, stored as a shared tree of backpointers."""

    scores: np.ndarray  # by state
    heads: np.ndarray  # by state: its path's last row in `backpointers`
    last_active: np.ndarray  # by sentence: its highest active state
    backpointers: np.ndarray  # row x (state entered, frame, previous row)
    row_count: np.ndarray  # one element: the rows of `backpointers` in use


class ViterbiPath(NamedTuple):
    """The best path. Each field is indexed by frame, and the scores are 0 in a gap."""

    states: np.ndarray
    fit: np.ndarray  # log likelihood ratio against the phone loop
    scores: np.ndarray  # log likelihood ratio against a gap


def find_best_path(
    graph: DecodingGraph,
    model: AcousticModel,
    speakers: list[SpeakerFeatures],
    speech_probability: np.ndarray,
) -> ViterbiPath:
    """Decode with one speaker for all roles, or one per role."""
    state_count, frame_count = len(graph.senones), len(speech_probability)
    search = _SearchState(
        scores=np.full(state_count, _LOG_ZERO),
        heads=np.zeros(state_count, np.int32),
        last_active=graph.gap_states.copy(),
        backpointers=np.zeros((1 << 18, 3), np.int32),
        row_count=np.ones(1, int),
    )
    search.scores[0] = 0
    loop_scores = np.zeros((len(speakers), len(model.phone_ids), STATES_PER_PHONE))
    log_jacobians = np.array([[speaker.log_jacobian] for speaker in speakers])
    speech_bonuses = np.array([[speaker.speech_bonus] for speaker in speakers])
    reference, gap_scores = np.empty((len(speakers), frame_count)), np.empty(frame_count)
    for offset in range(0, frame_count, _BLOCK_FRAMES):
        block = slice(offset, offset + _BLOCK_FRAMES)
        densities, log_scales = zip(
            *(model.compute_densities(each.frames[block]) for each in speakers), strict=True
        )
        log_scales = np.array(log_scales) + log_jacobians
        monophones = (
            np.array([model.score_monophones(each) for each in densities]) + log_scales[..., None, None]
        )
        loop_increments = _score_phone_loop(monophones, loop_scores)
        silence = monophones[:, :, model.phone_ids["SIL"]].max(axis=(0, 2)) - loop_increments
        # In noise the model confuses speech with silence, so the signal level overrides it at both extremes.
        probability = speech_probability[block]
        silence = np.where(probability > 0, np.minimum(silence, -_FILLER_COST * probability), 0)
        reference[:, block] = loop_increments - speech_bonuses * probability
        gap_scores[block] = np.maximum(silence, -_FILLER_COST)
        log_scales -= reference[:, block]
        position = 0
        while position < len(silence):
            search = _reserve_backpointers(search)
            position = _advance_frames(
                graph,
                search,
                offset,
                position,
                densities,
                log_scales,
                silence,
                model.weights,
                model.senone_phones,
            )
    states = _backtrack_states(graph, search, frame_count)
    senones, fit = graph.senones[states], np.zeros(frame_count)
    for index, speaker in enumerate(speakers):
        is_speaker = (senones >= 0) & (np.minimum(graph.role_indices[states], len(speakers) - 1) == index)
        likelihoods = (
            model.score_frames(speaker.frames[is_speaker], senones[is_speaker]) + speaker.log_jacobian
        )
        fit[is_speaker] = np.maximum(likelihoods - reference[index, is_speaker], _MIN_FRAME_SCORE)
    return ViterbiPath(states, fit, np.where(senones >= 0, fit - gap_scores, 0))


@compile_kernel()
def _score_phone_loop(monophones: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Compute the best phone sequence's score increment at each frame. `scores` persists between calls."""
    increments = np.empty(monophones.shape[1])
    for frame in range(len(increments)):
        entry_score = scores[:, :, -1].max() - _PHONE_INSERTION_COST
        for speaker, phone in np.ndindex(scores.shape[:2]):
            for state in range(STATES_PER_PHONE - 1, -1, -1):
                incoming = scores[speaker, phone, state - 1] if state else entry_score
                best = max(scores[speaker, phone, state], incoming)
                scores[speaker, phone, state] = best + monophones[speaker, frame, phone, state]
        increments[frame] = scores.max()
        scores -= increments[frame]
    return increments


@compile_kernel(fastmath=True)
def _score_senone(densities: np.ndarray, frame: int, phone: int, weights: np.ndarray, senone: int) -> float:
    product = 1.0
    for stream in range(STREAM_COUNT):
        total = np.float32(0)
        for gaussian in range(GAUSSIAN_COUNT):
            total += densities[stream, frame, phone, gaussian] * weights[senone, stream, gaussian]
        product *= total
    return np.log(product)


@compile_kernel()
def _score_gap(gap_kind: int, silence: float, elapsed_frames: int) -> float:
    is_short = elapsed_frames < _LONG_PAUSE_FRAMES
    if gap_kind == BETWEEN_WORDS:
        return max(silence, -_FILLER_COST_IN_SENTENCE) - _PAUSE_COST_IN_SENTENCE * is_short
    if gap_kind == BETWEEN_SENTENCES and is_short:
        return max(silence, -_FILLER_COST_IN_TURN) - _PAUSE_COST_IN_TURN
    return max(silence, -_FILLER_COST)


@compile_kernel()
def _advance_frames(
    graph: DecodingGraph,
    search: _SearchState,
    block_offset: int,
    first_position: int,
    densities: tuple[np.ndarray, ...],
    log_scales: np.ndarray,
    silence: np.ndarray,
    weights: np.ndarray,
    senone_phones: np.ndarray,
) -> int:
    """Extend the paths to the block's end, or until `backpointers` may overflow. Return the next position."""
    scores, heads, last_active, backpointers, row_count = search
    senones, gaps, windows = graph.senones, graph.gap_states, graph.start_windows
    role_indices = graph.role_indices
    senone_scores = np.empty((len(densities), len(weights)))
    for position in range(first_position, len(silence)):
        if row_count[0] + 2 * len(scores) > len(backpointers):
            return position
        frame = block_offset + position
        senone_scores[:] = _LOG_ZERO
        best_sentence = _apply_skip_transitions(graph, search)
        best_gap_score = scores[gaps[best_sentence]]
        # States are updated in descending order, so each reads its predecessor's score at the previous frame.
        for sentence in range(len(gaps) - 1, -1, -1):
            gap = gaps[sentence]
            if (
                last_active[sentence] == gap
                and scores[gap] == _LOG_ZERO
                and scores[max(gap - 1, 0)] == _LOG_ZERO
            ):
                continue
            gap_threshold = best_gap_score - (_BEAM_AHEAD if sentence > best_sentence else _BEAM_BEHIND)
            last_state, word_threshold = gap, gap_threshold
            if sentence + 1 < len(gaps):
                last_state = min(last_active[sentence] + 2, gaps[sentence + 1] - 1)
                word_threshold = max(
                    gap_threshold, max(scores[gap], scores[gaps[sentence + 1]]) - _SENTENCE_BEAM
                )
            last_active[sentence] = gap
            for state in range(last_state, gap - 1, -1):
                score, source = scores[state], state
                incoming = scores[state - 1] if state else _LOG_ZERO
                if state == gap + 1 and not windows[sentence, 0] <= frame <= windows[sentence, 1]:
                    incoming = _LOG_ZERO
                if incoming > score:
                    score, source = incoming, state - 1
                if state > gap and senones[state - 1] == BETWEEN_WORDS and scores[state - 2] > score:
                    score, source = scores[state - 2], state - 2
                if score < (gap_threshold if state == gap else word_threshold):
                    scores[state] = _LOG_ZERO
                    continue
                if source != state:
                    heads[state] = _append_backpointer(backpointers, row_count, state, frame, heads[source])
                senone = senones[state]
                if senone < 0:
                    score += _score_gap(senone, silence[position], frame - backpointers[heads[state], 1])
                else:
                    speaker = min(role_indices[state], len(densities) - 1)
                    if senone_scores[speaker, senone] == _LOG_ZERO:
                        phone = int(senone_phones[senone])
                        mixture = _score_senone(densities[speaker], position, phone, weights, senone)
                        senone_scores[speaker, senone] = max(
                            mixture + log_scales[speaker, position], _MIN_FRAME_SCORE
                        )
                    score += senone_scores[speaker, senone]
                scores[state] = score
                if senone == BETWEEN_WORDS and score - _TRUNCATION_COST > scores[gaps[sentence + 1]]:
                    next_gap = gaps[sentence + 1]
                    scores[next_gap] = score - _TRUNCATION_COST
                    heads[next_gap] = _append_backpointer(
                        backpointers, row_count, next_gap, frame, heads[state]
                    )
                last_active[sentence] = max(last_active[sentence], state)
    return len(silence)


@compile_kernel()
def _append_backpointer(
    backpointers: np.ndarray, row_count: np.ndarray, state: int, frame: int, previous_row: int
) -> int:
    row = row_count[0]
    backpointers[row, 0], backpointers[row, 1], backpointers[row, 2] = state, frame, previous_row
    row_count[0] += 1
    return row


@compile_kernel()
def _apply_skip_transitions(graph: DecodingGraph, search: _SearchState) -> int:
    """Apply the gap-to-gap transitions that skip sentences, and return the index of the best gap.

    The beam is relative to that gap, because the best state may be in a sentence that never completes.
    """
    scores, heads, gaps = search.scores, search.heads, graph.gap_states
    best_sentence = 0
    for sentence in range(1, len(gaps)):
        gap, previous_gap, best_gap = gaps[sentence], gaps[sentence - 1], gaps[best_sentence]
        skip_score = scores[previous_gap] - graph.skip_costs[sentence - 1]
        if skip_score > scores[gap]:
            scores[gap], heads[gap] = skip_score, heads[previous_gap]
        if graph.is_resync_point[sentence] and scores[best_gap] - _RESYNC_COST > scores[gap]:
            scores[gap], heads[gap] = scores[best_gap] - _RESYNC_COST, heads[best_gap]
        if scores[gap] > scores[best_gap]:
            best_sentence = sentence
        elif scores[gap] < scores[best_gap] - _BEAM_AHEAD:
            scores[gap] = _LOG_ZERO
    return best_sentence


def _reserve_backpointers(search: _SearchState) -> _SearchState:
    """Ensure capacity for one more frame, by compaction and then by doubling."""
    if search.row_count[0] + 2 * len(search.scores) <= len(search.backpointers):
        return search
    _compact_backpointers(search)
    if 2 * (search.row_count[0] + 2 * len(search.scores)) <= len(search.backpointers):
        return search
    return search._replace(backpointers=np.pad(search.backpointers, ((0, len(search.backpointers)), (0, 0))))


@compile_kernel()
def _compact_backpointers(search: _SearchState) -> None:
    """Remove the rows that no active state reaches, so that memory is linear in the length of one path."""
    scores, heads, _, backpointers, row_count = search
    is_reachable = np.zeros(row_count[0], np.bool_)
    is_reachable[heads[scores > _LOG_ZERO]] = True
    for row in range(row_count[0] - 1, -1, -1):
        if is_reachable[row]:
            is_reachable[backpointers[row, 2]] = True
    new_rows = np.cumsum(is_reachable) - 1
    for row in np.flatnonzero(is_reachable):
        backpointers[row, 2] = new_rows[backpointers[row, 2]]
        backpointers[new_rows[row]] = backpointers[row]
    heads[:] = np.where(scores > _LOG_ZERO, new_rows[heads], 0)
    row_count[0] = new_rows[-1] + 1


def _backtrack_states(graph: DecodingGraph, search: _SearchState, frame_count: int) -> np.ndarray:
    # A recording may end on a word's last frame, so each sentence's final state may still exit to its gap.
    gaps = graph.gap_states[1:]
    exits = gaps[search.scores[gaps - 1] > search.scores[gaps]]
    search.scores[exits], search.heads[exits] = search.scores[exits - 1], search.heads[exits - 1]
    # The path may end in any gap: sentences after the end of the recording are skipped at no cost.
    row = search.heads[graph.gap_states[search.scores[graph.gap_states].argmax()]]
    states, end = np.zeros(frame_count, np.int32), frame_count
    while row:
        state, frame, row = search.backpointers[row]
        states[frame:end], end = state, frame
    return states
