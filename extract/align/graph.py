"""The decoding graph: one left-to-right chain of states, in which gaps and sentences alternate."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..speakers import ROLES
from ..words import tokenize_text
from .acoustic_model import STATES_PER_PHONE, AcousticModel
from .features import FRAMES_PER_SECOND
from .pronunciation import get_pronunciation
from .types import TranscriptLine

# Negative senone ids mark gap states, which emit silence or untranscribed speech.
BETWEEN_TURNS, BETWEEN_SENTENCES, BETWEEN_WORDS = -1, -2, -3

_SKIP_COST, _SKIP_COST_PER_PHONE = 25.0, 6.0  # nats
_RESYNC_POINT_COUNT = 60  # constant, so that search time is linear in the recording's length


class DecodingGraph(NamedTuple):
    senones: np.ndarray  # by state
    role_indices: np.ndarray  # by state
    word_indices: np.ndarray  # by state: counted across all sentences, or -1 in a gap
    gap_states: np.ndarray  # by sentence: the state before it; then the final state
    skip_costs: np.ndarray  # by sentence
    start_windows: np.ndarray  # by sentence: the first and last frame at which it may start
    is_resync_point: np.ndarray  # by sentence: whether the search may jump to it after a long omission


class Sentence(NamedTuple):
    """The unit that is either aligned whole or skipped."""

    line_index: int
    turn_index: int
    role_index: int
    words: list[str]
    senones: list[list[int]]  # by word
    start_window: tuple[float, float]  # seconds

    @property
    def phone_count(self) -> int:
        return sum(map(len, self.senones)) // STATES_PER_PHONE


def split_sentences(lines: Sequence[TranscriptLine], model: AcousticModel) -> list[Sentence]:
    """Split `lines` at sentence-final punctuation, and look up each word's senones."""
    sentences, turn_index = [], 0
    for line_index, line in enumerate(lines):
        turn_index += line_index > 0 and lines[line_index - 1].role != line.role
        texts = re.split(r"(?<=[.?!…])\s+", line.text)
        for position, words in enumerate(filter(None, map(tokenize_text, texts))):
            window = (line.earliest_start, np.inf if position else line.latest_start)
            senones = _get_word_senones(words, model)
            sentences.append(Sentence(line_index, turn_index, ROLES.index(line.role), words, senones, window))
    return sentences


def build_graph(sentences: Sequence[Sentence]) -> DecodingGraph:
    """Concatenate the states of `sentences`, with a gap state before each word and at the end."""
    states: list[tuple[int, int, int]] = []
    gap_states, word_index = [], 0
    for index, sentence in enumerate(sentences):
        gap_states.append(len(states))
        is_same_turn = index > 0 and sentences[index - 1].turn_index == sentence.turn_index
        gap_kind = BETWEEN_SENTENCES if is_same_turn else BETWEEN_TURNS
        for word_senones in sentence.senones:
            states.append((gap_kind, sentence.role_index, -1))
            states += [(senone, sentence.role_index, word_index) for senone in word_senones]
            gap_kind, word_index = BETWEEN_WORDS, word_index + 1
    gap_states.append(len(states))
    senones, role_indices, word_indices = np.array([*states, (BETWEEN_TURNS, 0, -1)], np.int32).T.copy()
    phone_counts = np.array([sentence.phone_count for sentence in sentences], float)
    skip_costs = _SKIP_COST + _SKIP_COST_PER_PHONE * phone_counts
    windows = np.array([each.start_window for each in sentences], float).reshape(-1, 2) * FRAMES_PER_SECOND
    is_resync_point = _select_resync_points(phone_counts)
    return DecodingGraph(
        senones, role_indices, word_indices, np.array(gap_states), skip_costs, windows, is_resync_point
    )


def _get_word_senones(words: list[str], model: AcousticModel) -> list[list[int]]:
    """Get each word's senones, with cross-word triphone context."""
    pronunciations = [get_pronunciation(word) for word in words]
    sequence = ["SIL", *(phone for phones in pronunciations for phone in phones), "SIL"]
    triphones = iter(zip(sequence[1:], sequence, sequence[2:], strict=False))
    return [
        [
            senone
            for index in range(len(phones))
            for senone in model.get_senones(*next(triphones), index == 0, index == len(phones) - 1)
        ]
        for phones in pronunciations
    ]


def _select_resync_points(phone_counts: np.ndarray) -> np.ndarray:
    """Mark the longest sentence in each of `_RESYNC_POINT_COUNT` chunks, and the end of the transcript."""
    is_resync_point = np.zeros(len(phone_counts) + 1, bool)
    for chunk in np.array_split(np.arange(len(phone_counts)), _RESYNC_POINT_COUNT):
        if len(chunk):
            is_resync_point[chunk[phone_counts[chunk].argmax()]] = True
    is_resync_point[-1] = True
    return is_resync_point
