"""Input and output types of the aligner."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple


@dataclass(frozen=True)
class TranscriptLine:
    """One utterance, with the bounds in seconds on its start time."""

    role: str
    text: str
    earliest_start: float = 0.0
    latest_start: float = inf


class TimedWord(NamedTuple):
    """A word or phrase with times in seconds. `role` and `line_index` are None if the source lacks them."""

    text: str
    start: float
    end: float
    role: str | None = None
    line_index: int | None = None


class Alignment(NamedTuple):
    """The aligner's output. `fit` is each role's mean log likelihood ratio per frame against a phone loop."""

    words: list[TimedWord]
    duration: float
    fit: dict[str, float]
    anchors_ignored: bool = False
