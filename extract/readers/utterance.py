"""The row that every reader returns."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple


class Utterance(NamedTuple):
    speaker: str
    text: str  # A reader leaves the annotations in; `FileContext.extract_speech` removes them.
    line: int
    start: float = math.nan
    end: float = math.nan
    phase: str = ""
    session: str = ""  # Empty if the file's name gives it.
    described_as: str = ""  # The file's description of the speaker, such as CHAT's Target_Child.
    last_word: float = math.nan  # The duration of the last word, where words are timed.
    codes: tuple[str, ...] = ()  # A value for each of the study's turn columns, or none at all.


def forward_fill(values: Sequence[str]) -> list[str]:
    """Fill empty `values` from above if values are written only where they change, and else keep them."""
    written = [value for value in values if value]
    repeat_count = sum(previous == current for previous, current in pairwise(written))
    if repeat_count > (len(values) - len(written)) // 20:
        return list(values)
    last = ""
    return [last := value or last for value in values]
