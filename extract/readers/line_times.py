"""Find the time stamps of a typed transcript that stand outside its labels.

A time that could have been spoken, such as `3:30`, is a stamp only in a position where most turns have one.
"""

import math
import re
from collections.abc import Sequence

from ..times import STAMP, STAMP_SEQUENCE, is_unambiguous_stamp, parse_stamps
from .accounting import Category
from .context import FileContext
from .lines import Line

type _Turn = list[Line]  # A labelled line and the lines below it.
_LEADING_STAMP = re.compile(rf"{STAMP.pattern}[\s|,:–—-]*+")
_TRAILING_STAMP = re.compile(rf"(?<!\S){STAMP.pattern}$")
_MAX_LINE_DELAY_SECONDS = 60  # From a turn's start to a stamp that opens one of its further lines.


def assign_times(lines: Sequence[Line], context: FileContext) -> None:
    """Move the stamps from the text of `lines` to the start or end of their turns."""
    blocks: list[list[Line]] = [[]]  # The first holds the lines above the first label.
    for line in lines:
        if line.speaker:
            blocks.append([])
        if not line.category and not line.utterance:
            blocks[-1].append(line)
    preamble, turns = blocks[0], [turn for turn in blocks[1:] if turn]
    _assign_stamp_lines(preamble, turns, context)
    _assign_leading_stamps(turns, context)
    _assign_trailing_stamps(turns, context)


def _is_usual(stamps: Sequence[re.Match[str] | None], turns: Sequence[_Turn]) -> bool:
    return sum(map(bool, stamps)) > max(len(turns) / 2, 1)


def _consume_stamp(line: Line, stamp: re.Match[str], context: FileContext) -> tuple[float, float]:
    line.parts.append((Category.TIME, stamp[0]))
    line.text = f"{line.text[: stamp.start()]} {line.text[stamp.end() :]}".strip()
    line.category = None if line.text or line.speaker else Category.TIME
    return parse_stamps(stamp[0], context.has_unpadded_milliseconds)


def _assign_stamp_lines(preamble: list[Line], turns: list[_Turn], context: FileContext) -> None:
    """Read a stamp on its own line as the start of the turn below, unless stamps follow every turn."""
    blocks = [preamble, *turns]
    stamps = [
        STAMP_SEQUENCE.fullmatch(block[-1].text) if block and not block[-1].speaker else None
        for block in blocks
    ]
    is_usual = _is_usual(stamps, turns)
    are_ends = is_usual and stamps[-1] is not None and stamps[0] is None
    for block, stamp, following in zip(blocks, stamps, [*turns, None], strict=True):
        if stamp is None:
            continue
        is_only_speech = len(block) == 2 and block[0].is_empty_label
        is_lone_clock = ":" in stamp[0] and block[-1].follows_break(block[-2] if block[1:] else None)
        if is_unambiguous_stamp(stamp[0]) or ((is_usual or is_lone_clock) and not is_only_speech):
            start, end = _consume_stamp(block.pop(), stamp, context)
            if are_ends:
                block[-1].end = start
            elif following and math.isnan(following[0].start):
                following[0].start, following[0].end = start, end


def _assign_leading_stamps(turns: list[_Turn], context: FileContext) -> None:
    """Read the stamps that open a turn's speech, and those that open its further lines."""
    first_lines = [turn[1] if turn[0].is_empty_label and turn[1:] else turn[0] for turn in turns]
    stamps = [_match_leading_stamps(line.text) for line in first_lines]
    is_usual = _is_usual(stamps, turns)
    for (label, *further_lines), first_line, stamp in zip(turns, first_lines, stamps, strict=True):
        is_label_time = stamp and (math.isnan(label.start) or parse_stamps(stamp[0])[0] == label.start)
        if stamp and ((is_usual and is_label_time) or is_unambiguous_stamp(stamp[0])):
            start, end = _consume_stamp(first_line, stamp, context)
            if math.isnan(label.start):
                label.start, label.end = start, end
        for line in further_lines:
            if stamp := _match_leading_stamps(line.text):
                delay = parse_stamps(stamp[0])[0] - label.start
                is_in_sequence = (
                    ":" in stamp[0] and stamp.end() < len(line.text) and 0 < delay <= _MAX_LINE_DELAY_SECONDS
                )
                if is_in_sequence or is_unambiguous_stamp(stamp[0]):
                    line.start, line.end = _consume_stamp(line, stamp, context)


def _match_leading_stamps(text: str) -> re.Match[str] | None:
    """Match the stamps that open `text`, but not a time that follows them as speech: `[0:05] 3:30`."""
    first, sequence = _LEADING_STAMP.match(text), STAMP_SEQUENCE.match(text)
    if first is None or sequence is None:
        return None
    rest = text[first.end() : sequence.end()]
    is_duplicate = parse_stamps(rest)[0] == parse_stamps(first[0])[0]  # Teams: `0 minutes 2 seconds0:02`.
    return sequence if is_duplicate or is_unambiguous_stamp(rest) else first


def _assign_trailing_stamps(turns: list[_Turn], context: FileContext) -> None:
    """Read a stamp after the speech as the turn's end, or a range as its start and end."""
    last_lines = [next((line for line in reversed(turn) if line.text), turn[0]) for turn in turns]
    matches = (_TRAILING_STAMP.search(line.text, max(len(line.text) - 60, 0)) for line in last_lines)
    stamps = [
        stamp if stamp and (stamp.start() or is_unambiguous_stamp(stamp[0])) else None for stamp in matches
    ]
    if not _is_usual(stamps, turns):
        return
    for turn, line, stamp in zip(turns, last_lines, stamps, strict=True):
        if stamp:
            first, second = _consume_stamp(line, stamp, context)
            turn[0].start, line.end = (turn[0].start, first) if math.isnan(second) else (first, second)
