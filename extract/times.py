"""Parse times as people write them: in table cells, and as stamps within a line of text."""

import math
import re
from pathlib import Path

import pandas as pd

from .cells import mask_missing
from .files import make_input_error
from .problems import Problem, ProblemKind
from .words import normalize_name

CLOCK_PATTERN = r"\d{1,3}:\d{1,2}(?::\d{1,2})?(?:[.,]\d{1,9})?"
# A clock time may have a date before it, and video frames, f4's tenths or AM/PM after it.
_CLOCK = re.compile(
    rf"(?:\d{{1,4}}[-/]\d\d?[-/]\d{{2,4}},?[ Tt])?({CLOCK_PATTERN})"
    rf"(?::\d\d|-(\d)(?![\d:]))?(?: ?([apAP])\.?[mM]\b\.?)?"
)
_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1}
_UNIT = r"(?:h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])"
_SPELLED = rf"(?:(?:, ?| )?\d{{1,3}}(?:\.\d{{1,3}})? ?{_UNIT}){{1,3}}"
_DOTTED = r"\d{1,2}\.\d\d\.\d\d"
_DECIMAL = r"\d{1,5}\.\d{1,6}s?"
_RANGE = r" ?(?:-{1,2}>|→|[-–—]|to) ?"
_TIME = re.compile(rf"{_CLOCK.pattern}|{_DOTTED}|(?=\d){_SPELLED}|{_DECIMAL}")
TIME_PATTERN = rf"(?>{_CLOCK.pattern}|(?=\d){_SPELLED})"
STAMP = re.compile(
    rf"(?>[\[(<{{#] ?{TIME_PATTERN}(?:{_RANGE}{TIME_PATTERN})? ?[\])>}}#]"
    rf"|[\[(](?:{_DOTTED}(?:{_RANGE}{_DOTTED})?|{_DECIMAL}{_RANGE}{_DECIMAL})[\])]|\[{_DECIMAL}\]"
    rf"|{_DECIMAL}(?:{_RANGE}|\s+){_DECIMAL}|{TIME_PATTERN}(?:{_RANGE}{TIME_PATTERN})?)"
)
STAMP_SEQUENCE = re.compile(rf"(?:{STAMP.pattern}[\s|,:–—-]*+){{1,3}}")
_UNAMBIGUOUS_STAMP = re.compile(rf"^\W.*\d:\d|\d:\d\d?:\d|{_DOTTED}|-->|^{_DECIMAL}\s+{_DECIMAL}")
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)(?:s|secs?|seconds?)?")
_TIME_CODE = re.compile(r"(\d\d)[:;](\d\d)[:;](\d\d)[:;](\d\d)")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+")
_PLACEHOLDERS = {"", "none", "missing", "-", "--", "–", "—", "?"}


def parse_time(text: str, unpadded_milliseconds: bool = False) -> float | None:
    """Parse a clock time or a spelled duration as seconds, or return None.

    With `unpadded_milliseconds`, the digits after the point count milliseconds.

    >>> parse_time("1:02.5"), parse_time("1 minute 2 seconds"), parse_time("0:1:2.90", True)
    (62.5, 62.0, 62.09)
    """
    if clock := _CLOCK.fullmatch(text):
        digits, tenths, meridiem = clock.groups()
        whole, _, fraction = digits.replace(",", ".").partition(".")
        parts = whole.split(":") + (["0"] if meridiem and whole.count(":") == 1 else [])
        seconds = sum(int(part) * 60**power for power, part in enumerate(reversed(parts)))
        if meridiem:
            seconds = seconds % 43200 + (43200 if meridiem in "pP" else 0)
        return float(f"{seconds}.{fraction.zfill(3) if unpadded_milliseconds else fraction or tenths or 0}")
    if re.fullmatch(_DOTTED, text):
        return parse_time(text.replace(".", ":"))
    if re.fullmatch(_SPELLED, text):
        return sum(float(count) * _UNIT_SECONDS[unit] for count, unit in re.findall(r"([\d.]+) ?(\w)", text))
    return float(text.removesuffix("s")) if re.fullmatch(_DECIMAL, text) else None


def parse_stamps(text: str, unpadded_milliseconds: bool = False) -> tuple[float, float]:
    """Parse the first time in `text` as a start, and a later second one as an end (or NaN)."""
    times = [parse_time(time[0], unpadded_milliseconds) or 0.0 for time in _TIME.finditer(text)]
    start, end = [*times, math.nan, math.nan][:2]
    return start, end if end > start else math.nan


def split_time_range(text: str) -> tuple[str, str]:
    """Split a range such as `0:02 - 0:05` into its start and end. Any other `text` has the end ''."""
    match = re.fullmatch(rf"\W?({CLOCK_PATTERN}){_RANGE}({CLOCK_PATTERN})\W?", text)
    return (match[1], match[2]) if match else (text, "")


def is_unambiguous_stamp(stamp: str) -> bool:
    """Return whether nobody could have said `stamp`, as they could `3:30` or `5 minutes`."""
    return _UNAMBIGUOUS_STAMP.search(stamp) is not None


def has_unpadded_milliseconds(text: str) -> bool:
    """Detect the older Microsoft Teams layout, which pads no field: `0:0:2.90` is 2.090 s."""
    if "-->" not in text:
        return False
    fields = re.findall(r"(?<!\d)\d{1,2}:(\d{1,2}):(\d{1,2})\.(\d{1,3})(?!\d)", text)
    is_unpadded = any(len(minutes) == 1 or len(seconds) == 1 for minutes, seconds, _ in fields)
    return is_unpadded and any(len(fraction) == 3 for *_, fraction in fields)


def parse_time_column(cells: pd.Series, path: Path) -> tuple[pd.Series, list[Problem]]:
    """Parse a column, indexed by line, as seconds. An invalid cell is NaN, and gets an error in the list."""
    is_formula_error = cells.str.fullmatch(r"#[A-Z/0]+[!?]")  # such as #REF!, which nobody meant as "no time"
    texts = [
        (cell.lower() if cell.isascii() else normalize_name(cell)).replace("−", "-").lstrip("'")
        for cell in cells.where(is_formula_error, mask_missing(cells)).tolist()
    ]
    texts = _convert_frames(texts)
    separator = _infer_thousands_separator(texts, cells, path)
    values = [_parse_time_cell(text, separator) for text in texts]
    problems = [
        Problem(
            ProblemKind.INVALID_TIME,
            f"'{cells.iloc[index][:40]}' in the column '{cells.name}' is not a time.",
            "Write seconds (83.5) or a clock time (1:23.5 or 0:01:23.5), or leave the cell empty.",
            str(path),
            int(cells.index[index]),
        )
        for index, value in enumerate(values)
        if value is None
    ]
    return pd.Series(values, index=cells.index, dtype=float), problems


def _convert_frames(texts: list[str]) -> list[str]:
    """Rewrite video time codes as clock times, at the lowest usual frame rate that their frames allow."""
    matches = [_TIME_CODE.fullmatch(text) for text in texts]
    last_frame = max((int(match[4]) for match in matches if match), default=0)
    rate = next((rate for rate in (25, 30, 50, 60) if rate > last_frame), 100)
    return [
        f"{match[1]}:{match[2]}:{int(match[3]) + int(match[4]) / rate:.3f}" if match else text
        for text, match in zip(texts, matches, strict=True)
    ]


def _infer_thousands_separator(texts: list[str], cells: pd.Series, path: Path) -> str:
    """Infer from the whole column whether the comma or the point separates thousands."""
    numbers = [text for text in texts if ":" not in text]
    with_comma = [text for text in numbers if "," in text]
    point_count = sum("." in text and "," not in text for text in numbers)
    if not with_comma or point_count > len(with_comma):  # One mistyped comma must not rescale the column.
        return ","
    if any(text.rfind(",") > text.rfind(".") and not _THOUSANDS.fullmatch(text) for text in with_comma):
        return "."
    if any("." in text for text in numbers):
        return ","
    has_integers = any(text.isdigit() and text != "0" for text in numbers)
    if not has_integers and all(text.count(",") == 1 for text in with_comma):
        return "."  # Three decimals throughout.
    message = (
        f"'{with_comma[0]}' in the column '{cells.name}' could have a decimal comma or a thousands comma."
    )
    remedy = "Save the times with a decimal point and no thousands separator."
    line = cells.index[texts.index(with_comma[0])]
    raise make_input_error(path, ProblemKind.INVALID_TIME, message, remedy, line)


def _parse_time_cell(text: str, thousands_separator: str) -> float | None:
    if text in _PLACEHOLDERS:
        return math.nan
    digits = re.sub(rf"[\s'’]|(?<=\d)[{thousands_separator}](?=\d{{3}}(?!\d))", "", text[:40])
    if number := _NUMBER.fullmatch(digits.replace(",", ".")):
        return float(number[1])
    return parse_time(text[:80].strip("[]()#"))
