"""A simulated interview as a Praat TextGrid: a tier of words for each speaker, and a tier of phases."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from textgrid import Interval, IntervalTier, TextGrid

from .interview import SPEAKERS, Interview
from .phrases import PHASES

_BACKCHANNEL_MIN_WORD_COUNT = 14  # An answer this long gets a backchannel at its midpoint.


def write_textgrid(interview: Interview, path: Path) -> None:
    """Write `interview` to `path`."""
    texts, starts, ends = interview.text.tolist(), interview.start.tolist(), interview.end.tolist()
    total_duration = round(ends[-1] + 1, 3)
    adult, child, phases = (
        IntervalTier(name, 0, total_duration) for name in (*SPEAKERS["adult"], *SPEAKERS["child"], "phase")
    )
    # Appended in order: the library's own `add` searches the tier for each word.
    for turn, (text, start, end) in enumerate(zip(texts, starts, ends, strict=True)):
        words = list(_make_word_intervals(text, start, end))
        (child if turn % 2 else adult).intervals.extend(words)
        if turn % 2 and len(words) >= _BACKCHANNEL_MIN_WORD_COUNT:
            midpoint = round((start + end) / 2, 3)
            adult.intervals.append(Interval(midpoint, round(midpoint + 0.3, 3), "mm-hm"))

    phase_boundary = starts[interview.phase.tolist().index(PHASES[1])]
    phases.add(0, phase_boundary, PHASES[0])
    phases.add(phase_boundary, total_duration, PHASES[1])
    grid = TextGrid(maxTime=total_duration)
    grid.extend([adult, child, phases])
    grid.write(str(path))


def _make_word_intervals(text: str, start: float, end: float) -> Iterator[Interval]:
    """Divide a turn among its words by length. An annotation such as `[shakes head]` is one interval."""
    words = [text] if text.startswith("[") else text.split()
    offsets = list(accumulate((len(word) + 2 for word in words), initial=0))
    boundaries = [round(start + (end - start) * offset / offsets[-1], 3) for offset in offsets]
    return map(Interval, boundaries, boundaries[1:], words, strict=False)
