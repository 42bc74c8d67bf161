"""The TextGrid format in which a session's word times are stored and corrected.

Each role has a word tier. The first word of each transcript line is prefixed with the line's 1-based number,
as in `12: tell`. A third tier lists the lines that lack a start or an end, and is never parsed.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import textgrid

from ..files import make_input_error
from ..problems import ProblemKind
from ..readers.tiers import Tier
from ..speakers import ROLES
from ..words import has_words, normalize_name
from .types import Alignment, TimedWord, TranscriptLine
from .word_matching import compute_line_times

_NUMBERED_LABEL = re.compile(r"\s*(\d{1,6})\s*:(?!\d)(.*)", re.DOTALL)


def write_textgrid(path: Path, alignment: Alignment, lines: Sequence[TranscriptLine]) -> None:
    """Write `alignment` to `path`."""
    grid = textgrid.TextGrid(maxTime=alignment.duration)
    for role in ROLES:
        tier = textgrid.IntervalTier(f"{role} - words", 0, alignment.duration)
        role_words = (word for word in alignment.words if word.role == role)
        for line_index, words in groupby(role_words, key=lambda word: word.line_index or 0):
            for position, word in enumerate(words):
                tier.add(word.start, word.end, word.text if position else f"{line_index + 1}: {word.text}")
        grid.append(tier)
    grid.append(_build_unaligned_tier(alignment, lines))
    with path.open("w", encoding="utf-8", newline="\n") as file:
        grid.write(file)


def _build_unaligned_tier(alignment: Alignment, lines: Sequence[TranscriptLine]) -> textgrid.IntervalTier:
    """Build one interval for each run of unaligned lines, between the midpoints of the adjacent lines."""
    midpoints = [*compute_line_times(alignment.words, lines).edges.mean(axis=1), alignment.duration]
    tier = textgrid.IntervalTier("not placed", 0, alignment.duration)
    start, labels = 0.0, []
    for line_number, (line, midpoint) in enumerate(zip([*lines, None], midpoints, strict=True), 1):
        if line and np.isnan(midpoint):
            labels += [f"{line_number}: ({line.role}) {line.text}"] if has_words(line.text) else []
        elif (end := round(float(midpoint), 3)) > start:
            if labels:
                tier.add(start, end, " | ".join(labels))
            start, labels = end, []
    return tier


def parse_word_tiers(
    tiers: Sequence[Tier], path: Path, lines: Sequence[TranscriptLine] | None
) -> list[TimedWord]:
    """Parse the words in transcript order. If `lines` is None, the line numbers only set that order."""
    groups: list[list[TimedWord]] = []
    for role in ROLES:
        matches = [
            tier for tier in tiers if normalize_name(tier.name) == f"{role} - words" and not tier.points
        ]
        if len(matches) != 1:
            message = f"Expected one interval tier named '{role} - words', but there are {len(matches)}."
            remedy = (
                f"Rename the tier, or move the file out of {path.parent.name}/ to align the session again."
            )
            raise make_input_error(path, ProblemKind.UNREADABLE_FILE, message, remedy)
        groups.append([])
        line_index = -1
        for start, end, text, _ in matches[0].intervals:
            if label := _NUMBERED_LABEL.fullmatch(text):
                line_index, text = int(label[1]) - 1, label[2]
                groups.append([])
                if lines and not has_words(text) and 0 <= line_index < len(lines):
                    text = lines[line_index].text
            groups[-1].append(TimedWord(text, start, end, role, line_index if lines else None))
    ordered = sorted(filter(None, groups), key=lambda group: (group[0].line_index or 0, group[0].start))
    return [word for group in ordered for word in group]
