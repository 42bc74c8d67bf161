"""Read JSON from speech recognizers: WhisperX's, and any list of segments with a speaker and a text."""

import json
import math
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ..files import translate_parser_errors
from ..problems import ProblemKind
from ..speakers import UNNAMED_SPEAKER
from ..times import parse_time
from .accounting import Category
from .columns import find_columns, is_millisecond_column
from .context import FileContext
from .speaker_prefixes import infer_label_layout
from .tiers import SILENCE, are_single_words, join_words
from .utterance import Utterance

type _Record = dict[str, Any]
_KEY_ALIASES = {"value": "text", "ts": "start", "end_ts": "end", "elements": "words", "name": "speaker"}
_MAX_DEPTH = 4


class _Segment(NamedTuple):
    row: Utterance  # Its speaker is '' if the record names none.
    words: list[Utterance]
    has_text: bool


def read_whisper(context: FileContext) -> list[Utterance]:
    """Read a .json file. A line number counts segments, since JSON is often written on one line."""
    text = context.read_text()
    with translate_parser_errors(context.path, "a JSON file"):
        is_json_lines = re.fullmatch(r"(?:\s*+\{.*\} *+(?:\n|$)){2,}+\s*", text) is not None
        document = (
            list(map(json.loads, filter(str.strip, text.split("\n")))) if is_json_lines else json.loads(text)
        )
        candidates = [
            [_parse_segment(record, number, context) for number, record in enumerate(records, 1)]
            for records in _find_record_lists(document, context, _MAX_DEPTH)
        ]
    if not candidates:
        message = "This JSON has no list of segments, each with a text."
        remedy = "Export it as WhisperX's JSON, captions or a table, or name its keys under `columns`."
        raise context.make_error(ProblemKind.UNSUPPORTED_FORMAT, message, remedy)
    # Recognizers list the same speech as words and as segments. The shorter list with speakers is the latter.
    segments = max(
        candidates, key=lambda items: (any(w.speaker for i in items for w in (i.row, *i.words)), -len(items))
    )
    rows = [row for segment in segments for row in _split_segment(segment)]
    if not any(row.speaker for row in rows):
        if isinstance(document, dict) and "words" in document and "segments" not in document:
            message = (
                "The file holds no two-party talk: it has word times, such as Gentle's, but no speakers."
            )
            remedy = "Put it in the directory that `word_times` names, and its transcript in this one."
            raise context.make_error(ProblemKind.NO_DIALOGUE, message, remedy)
        layout = infer_label_layout([row.text for row in rows], context.roles)
        if layout.styles:
            rows = [Utterance(*layout.split_label(row.text), *row[2:]) for row in rows]
    context.record(1, Category.LABEL, "".join(row.speaker for row in rows))
    rows = _convert_milliseconds([row._replace(speaker=row.speaker or UNNAMED_SPEAKER) for row in rows])
    runs = [list(run) for _, run in groupby(rows, key=lambda row: row.speaker)]
    if 2 * len(runs) < len(rows) and are_single_words([row.text for row in rows]):
        return [row for run in runs for row in join_words([w for w in run if not SILENCE.fullmatch(w.text)])]
    return rows


def _find_keys(record: _Record, context: FileContext) -> dict[str, str]:
    """Find the key of each field in a segment or word."""
    keys = find_columns(
        [key for key, value in record.items() if not isinstance(value, list)], context.columns
    )
    keys |= find_columns([key for key, value in record.items() if _is_time_pair(value)], {})
    for key, field in (_KEY_ALIASES | {"words": "words"}).items():
        if key in record and isinstance(record[key], list) == (field == "words"):
            keys.setdefault(field, key)
    return keys


def _is_time_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], int | float)


def _find_record_lists(node: Any, context: FileContext, depth: int) -> Iterator[list[_Record]]:
    """Yield each list (or numbered mapping) of records that have a text or words."""
    children = node if isinstance(node, list) else []
    if isinstance(node, dict):  # The keys of an object have no order, unless they are numbers.
        children = [node[key] for key in sorted(node, key=lambda key: key.zfill(20) if key.isdigit() else "")]
    records = [child for child in children if isinstance(child, dict)]
    is_sequence = isinstance(node, list) or len(records) > 1
    if (
        is_sequence
        and records
        and all({"text", "words"} & _find_keys(r, context).keys() for r in records[:1] + records[-1:])
    ):
        yield records
    elif depth:
        for child in children[:1000]:
            yield from _find_record_lists(child, context, depth - 1)


def _parse_segment(record: _Record, number: int, context: FileContext) -> _Segment:
    keys = _find_keys(record, context)
    context.field_names += [key for key in record if key not in context.field_names[:100]][:100]
    context.matched_turn_columns.update(name for name in context.turn_columns if name in record)
    codes = tuple("" if record.get(name) is None else str(record[name]) for name in context.turn_columns)
    words = record[keys["words"]] if "words" in keys else []
    return _Segment(
        _parse_record(record, keys, number, context)._replace(codes=codes),
        [_parse_record(word, _find_keys(word, context), number, context) for word in words],
        "text" in keys,
    )


def _parse_record(record: _Record, keys: Mapping[str, str], number: int, context: FileContext) -> Utterance:
    values = {field: record[key] for field, key in keys.items() if record[key] is not None}
    speaker = values.get("speaker", "")
    if isinstance(speaker, dict):
        speaker = speaker.get("name", speaker.get("id", ""))
    if _is_time_pair(values.get("start")):
        values["start"], values["end"] = values["start"]
    start, end, duration = (
        _parse_seconds(values.get(field), number, context)
        / (1000 if is_millisecond_column(keys.get(field, "")) else 1)
        for field in ("start", "end", "duration")
    )
    end = round(start + duration, 6) if math.isnan(end) else end
    return Utterance(str(speaker).strip(), str(values.get("text", "")).strip(), number, start, end)


def _parse_seconds(value: Any, number: int, context: FileContext) -> float:
    if value is None or value == "":
        return math.nan
    try:
        return float(value)
    except TypeError, ValueError:
        if (seconds := parse_time(str(value).strip()[:80])) is not None:
            return seconds
    message = f"'{str(value)[:40]}' is not a time, so this segment is untimed."
    context.warn(
        number, message, "Write seconds (83.5) or a clock time (0:01:23.5).", ProblemKind.INVALID_TIME
    )
    return math.nan


def _split_segment(segment: _Segment) -> Iterator[Utterance]:
    """Yield the segment, split where its words change speaker."""
    row, words = segment.row, [word for word in segment.words if word.text]
    # Digits get neither a time nor a speaker; they go with the word before them.
    speaker = next((word.speaker for word in words if word.speaker), row.speaker)
    speakers = [speaker := word.speaker or speaker for word in words]
    if len(set(speakers)) <= 1:
        # The segment's own text and speaker are the ones that a person corrects.
        if text := row.text if segment.has_text else " ".join(word.text for word in words):
            timed = [word for word in words if not math.isnan(word.start)]
            if timed and math.isnan(row.start):
                row = row._replace(start=timed[0].start, end=timed[-1].end)
            last_word = words[-1].end - words[-1].start if words else math.nan
            yield row._replace(speaker=row.speaker or speaker, text=text, last_word=last_word)
        return
    for name, pairs in groupby(zip(speakers, words, strict=True), key=lambda pair: pair[0]):
        run = [word for _, word in pairs]
        first, last = run[0], run[-1]
        yield row._replace(
            speaker=name,
            text=" ".join(word.text for word in run),
            start=row.start if first is words[0] and math.isnan(first.start) else first.start,
            end=row.end if last is words[-1] and math.isnan(last.end) else last.end,
            last_word=last.end - last.start,
        )


def _convert_milliseconds(rows: Sequence[Utterance]) -> list[Utterance]:
    """Convert times to seconds if they are whole numbers that allow a word over 50 units."""
    timed = [row for row in rows if row.end > row.start and row.text]
    is_whole = all(row.start.is_integer() and row.end.is_integer() for row in timed)
    if not (
        timed and is_whole and statistics.median((r.end - r.start) / len(r.text.split()) for r in timed) > 50
    ):
        return list(rows)
    return [
        row._replace(start=row.start / 1000, end=row.end / 1000, last_word=row.last_word / 1000)
        for row in rows
    ]
