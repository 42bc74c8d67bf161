"""Decoding of a recording into one segment for each aligned sentence."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .acoustic_model import AcousticModel
from .features import FRAMES_PER_SECOND
from .graph import DecodingGraph, Sentence, build_graph
from .speaker_adaptation import SpeakerFeatures
from .viterbi import ViterbiPath, find_best_path

type Segments = dict[int, Segment]  # by sentence index, in ascending order

MIN_PAUSE_FRAMES = 8  # a shorter silence may be a stop closure within a word
_WORD_MARGIN_FRAMES, _MIN_WORD_FRAMES = 25, 12


class Segment(NamedTuple):
    word_frames: np.ndarray  # word x (start frame, exclusive end frame)
    score: float  # the log likelihood ratio of the sentence to a gap over the same frames

    @property
    def start(self) -> int:
        return self.word_frames[0, 0]

    @property
    def end(self) -> int:
        return self.word_frames[-1, 1]


@dataclass(frozen=True)
class Decoder:
    """The acoustic model and one recording's features."""

    model: AcousticModel
    speakers: list[SpeakerFeatures]
    speech_probability: np.ndarray

    @cached_property
    def is_silent(self) -> np.ndarray:
        return self.speech_probability == 0

    def decode_graph(self, graph: DecodingGraph) -> ViterbiPath:
        return find_best_path(graph, self.model, self.speakers, self.speech_probability)

    def has_unexplained_speech(self, start: int, end: int) -> bool:
        """Test whether a gap contains speech beyond the margins of the adjacent words."""
        is_silent = self.is_silent[start + _WORD_MARGIN_FRAMES : max(end - _WORD_MARGIN_FRAMES, 0)]
        return int(np.sum(~is_silent)) >= _MIN_WORD_FRAMES

    def find_single_burst(self, start: int, end: int) -> tuple[int, int] | None:
        """Find the frame range of a gap's speech, if it is exactly one burst with a pause on each side."""
        active = np.array([start - 1, *(start + np.flatnonzero(~self.is_silent[start:end])), end])
        breaks = np.flatnonzero(np.diff(active) > MIN_PAUSE_FRAMES) + 1
        runs = [(run[0], run[-1] + 1) for run in np.split(active, breaks)]
        bursts = [run for run in runs[1:-1] if run[1] - run[0] >= _MIN_WORD_FRAMES]
        margin = max(runs[0][1] - start, end - runs[-1][0])
        return bursts[0] if len(bursts) == 1 and margin <= _WORD_MARGIN_FRAMES else None

    def locate_sentence(self, sentence: Sentence, start: int, end: int) -> Segment | None:
        """Find the best segment for `sentence` between frames `start` and `end`."""
        earliest, latest = (bound - start / FRAMES_PER_SECOND for bound in sentence.start_window)
        graph = build_graph([sentence._replace(start_window=(earliest, latest))])
        speakers = [speaker._replace(frames=speaker.frames[start:end]) for speaker in self.speakers]
        excerpt = replace(self, speakers=speakers, speech_probability=self.speech_probability[start:end])
        segment = extract_segments(graph, excerpt.decode_graph(graph)).get(0)
        return segment and segment._replace(word_frames=segment.word_frames + start)


def extract_segments(graph: DecodingGraph, path: ViterbiPath) -> Segments:
    """Extract the segments of the sentences that `path` traverses completely."""
    word_indices = graph.word_indices[path.states]
    boundaries = np.flatnonzero(np.diff(word_indices, prepend=-1, append=-1))
    spans = {word_indices[start]: (start, end) for start, end in pairwise(boundaries)}
    segments = {}
    for index, (gap_state, next_gap_state) in enumerate(pairwise(graph.gap_states)):
        first_word, last_word = graph.word_indices[gap_state + 1], graph.word_indices[next_gap_state - 1]
        if last_word in spans:
            word_frames = np.array([spans[word] for word in range(first_word, last_word + 1)])
            segments[index] = Segment(word_frames, path.scores[word_frames[0, 0] : word_frames[-1, 1]].sum())
    return segments
