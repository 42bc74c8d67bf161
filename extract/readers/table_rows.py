"""Convert the rows of a transcript table, whose columns are known, to utterances."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, groupby

import pandas as pd

from ..annotations import strip_annotations
from ..cells import mask_missing
from ..problems import InputError, ProblemKind, merge_repeated_problems
from ..speakers import UNNAMED_SPEAKER
from ..times import parse_time_column
from .accounting import Category
from .columns import (
    is_millisecond_column,
)
from .context import FileContext
from .line_labels import split_inline_labels
from .lines import Line, is_field_line, is_field_name
from .pages import DOCUMENT_TERMS
from .speaker_prefixes import LabelLayout, build_name_pattern
from .tiers import are_single_words, join_words
from .utterance import Utterance, forward_fill

# What software writes for an empty cell. Not every missing-value code: a child may say "None" or "999".
_MISSING_TEXTS = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "-99", "-999"})


def convert_rows(
    table: pd.DataFrame, fields: dict[str, str], code_columns: Sequence[str], context: FileContext
) -> list[Utterance]:
    """Convert `table`, given the column of each of its `fields` and of each turn column (or '')."""

    def get_cells(name: str | None) -> list[str]:
        return table[name].tolist() if name else [""] * len(table)

    texts, lines = get_cells(fields["text"]), table.index.tolist()
    speakers = [
        "" if (name in _MISSING_TEXTS or not name.strip("-:")) and not context.is_declared(name) else name
        for name in get_cells(fields["speaker"])
    ]
    # With no speaker and no words, a row is a note, a total, or a heading for the rows below it.
    is_kept = []
    for index, (speaker, text) in enumerate(zip(speakers, texts, strict=True)):
        is_note = (
            not text
            and (is_field_line(speaker) or is_field_name(speaker))
            and not context.is_declared(speaker)
        )
        if is_note or (not speaker and index == len(texts) - 1 and DOCUMENT_TERMS.search(text)):
            context.record(lines[index], Category.ANNOTATION if is_note else Category.FOOTER, speaker + text)
            speaker = texts[index] = ""
        elif text in _MISSING_TEXTS or not (speaker or strip_annotations(text)):
            context.record(lines[index], Category.ANNOTATION, text)
            texts[index] = ""
        is_kept.append(bool(speaker or texts[index]))
    sessions = forward_fill(get_cells(fields.get("session")))
    phases = (
        _fill_by_session(sessions, mask_missing(table[fields["phase"]]).tolist())
        if "phase" in fields
        else get_cells(None)
    )
    speakers = _fill_by_session(compress(sessions, is_kept), compress(speakers, is_kept))
    start, end = (_parse_times(table.loc[is_kept], fields.get(field), context) for field in ("start", "end"))
    if "end" not in fields:
        end = (start + _parse_times(table.loc[is_kept], fields.get("duration"), context)).round(6)

    codes = list(zip(*map(get_cells, code_columns), strict=True)) or [()] * len(table)
    rows = [
        Utterance(
            speaker or UNNAMED_SPEAKER,
            texts[i],
            lines[i],
            start_time,
            end_time,
            phases[i],
            sessions[i],
            codes=codes[i],
        )
        for i, speaker, start_time, end_time in zip(
            compress(range(len(table)), is_kept), speakers, start.tolist(), end.tolist(), strict=True
        )
    ]
    if "session" in fields and (orphans := [row.line for row in rows if not row.session]):
        errors = [
            context.make_error(ProblemKind.INVALID_VALUE, "This row names no session.", "Fill it in.", line)
            for line in orphans
        ]
        raise InputError(merge_repeated_problems(error.problems[0] for error in errors))
    rows = [part for row in rows for part in _split_cell(row, context)]
    is_timed = start.notna().mean() > 0.9
    has_long_runs = 2 * len(list(groupby(speakers))) < len(speakers)
    if (
        is_timed
        and end.notna().mean() > 0.9
        and has_long_runs
        and are_single_words(list(map(strip_annotations, texts)))
    ):
        return _join_word_rows(rows)
    return _interleave_speakers(rows) if is_timed and end.isna().all() else rows


def _split_cell(row: Utterance, context: FileContext) -> list[Utterance]:
    """Split an utterance at each declared label within its cell. The times of the changes are unknown."""
    if not context.roles or (":" not in row.text and "\n" not in row.text):
        return [row]
    layout = LabelLayout(frozenset(context.roles))
    if context.path.suffix.lower() in (".csv", ".txt") and (
        match := re.search(rf"\n(?:[^,;\s]*[,;]){{0,5}}{build_name_pattern(layout.names)}[,;]\S", row.text)
    ):
        message = f"A quotation mark opens here and closes on a later row, below '{match[0].strip()}'."
        raise context.make_error(
            ProblemKind.UNREADABLE_FILE, message, "Remove the mark, or double it.", row.line
        )
    lines = [Line(row.line, text.strip()) for text in row.text.split("\n")]
    parts = [row._replace(text="")]
    for line in split_inline_labels(lines, layout, context):
        if size := layout.get_label_size(line.text):
            context.record(row.line, Category.LABEL, line.text[:size])
            if parts[-1].text:
                parts[-1:] = parts[-1]._replace(end=math.nan), row._replace(text="", start=math.nan)
            parts[-1] = parts[-1]._replace(speaker=layout.split_label(line.text)[0])
        parts[-1] = parts[-1]._replace(text=f"{parts[-1].text} {line.text[size:]}".strip())
    return parts


def _parse_times(table: pd.DataFrame, name: str | None, context: FileContext) -> pd.Series:
    """Parse a column of times. An invalid cell costs only its own row's timing, unless most are invalid."""
    if name is None:
        return pd.Series(float("nan"), index=table.index)
    seconds, errors = parse_time_column(table[name], context.path)
    if len(errors) > max(seconds.count(), 1):
        raise InputError(merge_repeated_problems(errors))
    context.problems += [
        replace(e, message=f"{e.message} Its turn is untimed.", severity="warning") for e in errors
    ]
    return seconds / (1000 if is_millisecond_column(name) else 1)


def _fill_by_session(sessions: Iterable[str], cells: Iterable[str]) -> list[str]:
    by_session = groupby(zip(sessions, cells, strict=True), key=lambda pair: pair[0])
    return [cell for _, pairs in by_session for cell in forward_fill([cell for _, cell in pairs])]


def _get_sort_times(rows: Sequence[Utterance]) -> dict[int, float]:
    """Return each row's start by `id`. An untimed row takes that of the row above it."""
    starts = pd.Series([row.start for row in rows]).ffill().fillna(0).tolist()
    return dict(zip(map(id, rows), starts, strict=True))


def _join_word_rows(words: list[Utterance]) -> list[Utterance]:
    """Read a table with a word on each row as a tier of words is read."""
    times = _get_sort_times(words)
    words = sorted(words, key=lambda word: (word.session, word.speaker, word.phase, times[id(word)]))
    runs = groupby(words, key=lambda word: (word.session, word.speaker, word.phase, word.codes))
    return sorted((row for _, run in runs for row in join_words(list(run))), key=lambda row: row.line)


def _interleave_speakers(rows: list[Utterance]) -> list[Utterance]:
    """Sort by start each session that lists one speaker's rows and then the other's. Keep other orders."""
    times, ordered = _get_sort_times(rows), []
    for _, group in groupby(rows, key=lambda row: row.session):
        session = list(group)
        runs = [speaker for speaker, _ in groupby(row.speaker for row in session)]
        ordered += sorted(session, key=lambda row: times[id(row)]) if len(runs) == len(set(runs)) else session
    return ordered
