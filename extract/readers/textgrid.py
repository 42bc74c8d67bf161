"""Read Praat TextGrids, in the long or the short text form, through praatio."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from praatio.utilities.textgrid_io import parseTextgridStr

from ..files import make_input_error, read_text, translate_parser_errors
from ..problems import ProblemKind
from .context import FileContext
from .tiers import Interval, Tier, convert_tiers
from .utterance import Utterance

_STRING = r'"[^"]*(?:""[^"]*)*"'
_VALUE = re.compile(rf"{_STRING}|<exists>|(?<![^\s=])[-+.\d][-+.\deE]*(?!\S)")
_TIER_SIZE = re.compile(rf'^"(?:Interval|Text)Tier"\n{_STRING}\n.*\n.*\n(\d+)$', re.MULTILINE)


def read_textgrid(context: FileContext) -> list[Utterance]:
    """Read the speech on a TextGrid's tiers."""
    return convert_tiers(_parse_tiers(context.read_text(), context.path), context)


def read_tiers(path: Path) -> list[Tier]:
    """Read every tier with its labelled intervals, at the times written."""
    return _parse_tiers(read_text(path), path)


def _parse_tiers(text: str, path: Path) -> list[Tier]:
    if '"TextGrid"' not in text[:200]:
        remedy = "In Praat, choose Save > Save as text file."
        raise make_input_error(
            path, ProblemKind.UNREADABLE_FILE, "This is not a TextGrid in text form.", remedy
        )
    # praatio's long-form parser drops minus signs and refuses exponents, and its tier objects refuse
    # duplicate names and empty or overlapping intervals. Its short-form parser does none of that.
    values = _VALUE.findall(text)
    short_form = "\n".join(["ooTextFile short", "TextGrid", "", *values[2:], ""])
    lines = islice(_iterate_string_lines(text), 2, None)
    tiers = []
    with translate_parser_errors(path, "a TextGrid"):
        parsed = parseTextgridStr(short_form, includeEmptyIntervals=True)["tiers"]
        sizes = [int(size) for size in _TIER_SIZE.findall(short_form)]
        if len(parsed) != int(values[5]) or sizes != [len(tier["entries"]) for tier in parsed]:
            raise ValueError("it holds more or fewer intervals than it declares")
        for tier in parsed:
            # The two strings above a tier's labels are its class and name.
            label_lines = list(islice(lines, 2, 2 + len(tier["entries"])))
            has_points = tier["class"] != "IntervalTier"
            intervals = [
                Interval(float(entry[0]), math.nan if has_points else float(entry[1]), entry[-1], line)
                for entry, line in zip(tier["entries"], label_lines, strict=True)
                if entry[-1]
            ]
            tiers.append(Tier(tier["name"], intervals, has_points))
    return tiers


def _iterate_string_lines(text: str) -> Iterator[int]:
    """Yield the line number of each quoted string in `text`."""
    line, offset = 1, 0
    for string in re.finditer(_STRING, text):
        line += text.count("\n", offset, string.start())
        offset = string.start()
        yield line
