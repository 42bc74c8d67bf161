"""Read transcripts that are tables, with one session or many: CSV, TSV, Excel and the tables of Word."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

import pandas as pd

from ..files import TABLE_LIMIT_MB
from ..problems import InputError, ProblemKind
from ..speakers import ROLES, normalize_speaker
from ..tables import WORKBOOK_SUFFIXES, Row, build_table, normalize_column_name, split_text_rows
from ..times import split_time_range
from ..words import normalize_name
from ..workbook import MAX_COLUMNS, UNCALCULATED_FORMULA, Sheet, read_workbook
from .accounting import Category
from .columns import (
    TIME_FIELDS,
    TableLayout,
    classify_table_layout,
    find_columns,
    infer_unnamed_columns,
    list_expected_columns,
    score_session_column,
    select_columns,
)
from .context import FileContext
from .lines import Line, has_dialogue_words
from .segmentation import check_text_size, read_lines
from .speaker_prefixes import LabelLayout, infer_label_layout
from .table_rows import convert_rows
from .utterance import Utterance, forward_fill

_HEADER_SEARCH_ROWS = 50
_EXCEL_ERROR = re.compile(r"#(?:NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|CALC!)")


def read_transcript_table(context: FileContext) -> list[Utterance]:
    """Read a CSV, TSV or Excel file. Several sheets of speech are a session each."""
    if context.path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _parse_sheets(read_workbook(context.path), context)
    return parse_delimited_text(context.read_text(TABLE_LIMIT_MB), context)


def parse_delimited_text(text: str, context: FileContext) -> list[Utterance]:
    """Parse the text of a CSV or TSV file."""
    expected = set(map(normalize_name, list_expected_columns(context.columns)))
    return _parse_sheets({"": Sheet(split_text_rows(context.path, text, expected))}, context)


def _parse_sheets(sheets: dict[str, Sheet], context: FileContext) -> list[Utterance]:
    sheets = {title: sheet for title, sheet in sheets.items() if sheet.rows}
    if not sheets:
        raise context.make_error(
            ProblemKind.UNREADABLE_FILE, "The file is empty.", "Fill it in, or remove it."
        )
    parsed = {}
    for title, sheet in sheets.items():
        if (utterances := _parse_worksheet(sheet, context)) is not None:
            parsed[title] = utterances
        else:
            context.record_field(1, f"sheet '{title}'", [cell for _, cells in sheet.rows for cell in cells])
    if not parsed:
        raise _make_missing_column_error(sheets.values(), context)
    if len(parsed) == 1:
        return parsed.popitem()[1]
    return [row._replace(session=row.session or title) for title, rows in parsed.items() for row in rows]


def _parse_worksheet(sheet: Sheet, context: FileContext) -> list[Utterance] | None:
    """Parse `sheet` without its hidden rows. A row merged across the table is a heading or a note."""
    special_lines = sheet.hidden_lines | sheet.spanning_lines
    utterances = parse_sheet(
        replace(sheet, rows=[r for r in sheet.rows if r[0] not in special_lines]), context
    )
    if utterances is None:
        lines = [
            Line(line, "\t".join(filter(None, cells)))
            for line, cells in sheet.rows
            if line not in sheet.hidden_lines
        ]
        # A typed interview that was pasted into a sheet, a line to each row.
        sizes = map(LabelLayout(frozenset(context.roles)).get_label_size, (line.text for line in lines))
        if sum(map(bool, sizes)) < max(2, len(lines) / 4):
            return None
        check_text_size(sum(len(line.text) for line in lines), len(lines), context)
        utterances = read_lines(lines, context)
    elif spanning := [row for row in sheet.rows if row[0] in sheet.spanning_lines - sheet.hidden_lines]:
        lines = [Line(line, "".join(cells), starts_paragraph=True) for line, cells in spanning]
        utterances = read_embedded_rows(utterances, lines, context)
    for line, text in sheet.struck_text:
        context.record(line, Category.STRUCK, text)
    for line, cells in sheet.rows:
        if line in sheet.hidden_lines:
            context.record(line, Category.HIDDEN, " ".join(cells))
            remedy = "Unhide the row if it is part of the interview, and delete it if not."
            context.warn(
                line, "This row is hidden in Excel, so it was left out.", remedy, ProblemKind.UNUSED_INPUT
            )
    return utterances


def read_embedded_rows(
    rows: Sequence[Utterance], lines: Sequence[Line], context: FileContext
) -> list[Utterance]:
    """Read parsed table `rows` together with the typed `lines` among them, such as headings and notes."""
    return read_lines(
        sorted([*lines, *map(Line.from_utterance, rows)], key=lambda line: line.number), context
    )


def _make_missing_column_error(sheets: Iterable[Sheet], context: FileContext) -> InputError:
    tables = [
        build_table(context.path, sheet.rows, list_expected_columns(context.columns)) for sheet in sheets
    ]
    table = max(tables, key=lambda table: len(find_columns(table.columns, context.columns)))
    fields = find_columns(table.columns, context.columns)
    missing = [field for field in ("speaker", "text") if field not in fields] or ["text"]
    listed = ", ".join(name[:30] for name in table.columns[:12])
    message = f"No column gives the {' or the '.join(missing)}. The columns are: {listed}."
    remedy = f"Name it in study.yml, as in `columns: {{{missing[0]}: ...}}`, or give the table a header row."
    return context.make_error(ProblemKind.MISSING_COLUMN, message, remedy)


def is_header_row(cells: Sequence[str], context: FileContext) -> bool:
    """Return whether `cells` name the speech, or a column for each of several speakers."""
    fields = find_columns(cells, context.columns)
    if classify_table_layout(fields) or ("text" in fields and len(fields) > 1):
        return True
    return len({normalize_name(cell) for cell in cells if context.is_declared(cell)}) > 1


def has_extra_columns(rows: Sequence[Row], context: FileContext) -> bool:
    """Return whether `rows`, which have no header, hold more than numbers, a declared label and speech."""
    table = _build_unnamed_table(rows[:200])
    fields = infer_unnamed_columns(table, context)
    if not fields:
        return False
    others = table.drop(columns=[fields["speaker"], fields["text"]])
    before_label = table.columns[: table.columns.tolist().index(fields["speaker"])]
    precedes_label, is_label_last = others.columns.isin(before_label), fields["text"] in before_label
    return (
        is_label_last
        or "end" in fields
        or any(
            cells.str.contains(r"[^\W\d]" if is_before else r"\w").any()
            for (_, cells), is_before in zip(others.items(), precedes_label, strict=True)
        )
    )


def parse_sheet(sheet: Sheet, context: FileContext, is_embedded: bool = False) -> list[Utterance] | None:
    """Parse the rows of one table, or return None, recording nothing, if they are not a transcript.

    In a table that `is_embedded` in a document, unknown headers are no error: the cells decide.
    """
    rows = sheet.rows
    has_header = any(is_header_row(cells, context) for _, cells in rows[:_HEADER_SEARCH_ROWS])
    table, fields = (
        _build_named_table(rows, context) if has_header else _infer_table(rows, context, is_embedded)
    )
    speech_columns = _list_speech_columns(table, fields, context)
    if table.empty and classify_table_layout(fields):
        return []
    if not speech_columns:
        return None
    unused = table.drop(columns=list(fields.values()))
    if not has_header and any(len(set(cells)) > 3 or not is_embedded for _, cells in unused.items()):
        message = (
            f"No header names the speaker and the text. '{fields['speaker']}' was read as the speaker and "
            f"'{fields['text']}' as the text, and the other columns were set aside."
        )
        context.warn(int(table.index[0]), message, "Add a header row, such as: speaker, text, notes.")
    codes = _find_code_columns(table, context)
    _record_cells(rows, table, fields, speech_columns, context)
    for name in dict.fromkeys([*speech_columns, *fields.values(), *filter(None, codes)]):
        cells = _clear_invalid_cells(table[name], context)
        if name not in (fields.get("speaker"), fields.get("session")):  # An empty one would be filled down.
            table[name] = cells
    for name in speech_columns:
        for line in table.index.intersection(list(sheet.merged_values)):
            if table.at[line, name] in sheet.merged_values[line]:
                table.at[line, name] = ""  # A cell merged downwards was said once.
    if "session" not in fields:
        _check_session_column(table, fields, context)
    if (
        "start" in fields
        and "end" not in fields
        and any(split_time_range(cell)[1] for cell in table[fields["start"]].head(20))
    ):
        table[fields["start"]], table[":end"] = zip(
            *map(split_time_range, table[fields["start"]]), strict=True
        )
        fields["end"] = ":end"
    if "text" not in fields:
        table, fields = _stack_speaker_columns(table, fields, speech_columns)
    elif "speaker" not in fields:
        table, fields = _split_labels(table, fields, context)
    return convert_rows(table, fields, codes, context)


def _build_named_table(rows: list[Row], context: FileContext) -> tuple[pd.DataFrame, dict[str, str]]:
    header = next(cells for _, cells in rows if is_header_row(cells, context))
    declared = [cell for cell in header if context.is_declared(cell)]
    table = build_table(context.path, rows, [*list_expected_columns(context.columns), *declared])
    fields = select_columns(table, context)
    if len(declared) > 1 and "speaker" not in fields:
        fields.pop("text", None)
    if (
        "text" in fields
        and "speaker" not in fields
        and (speaker := infer_unnamed_columns(table, context).get("speaker"))
    ):
        fields["speaker"] = speaker
    if classify_table_layout(fields) is TableLayout.PAIRS:
        fields.pop("text", None)
    else:
        fields = {field: name for field, name in fields.items() if field not in ROLES}
    return table, fields


def _infer_table(
    rows: list[Row], context: FileContext, is_embedded: bool
) -> tuple[pd.DataFrame, dict[str, str]]:
    first = next((index for index, (_, cells) in enumerate(rows) if any(map(context.is_declared, cells))), 0)
    table = _build_unnamed_table(rows[first:])
    header = rows[first - 1][1] if first else []
    if sum(map(bool, header)) >= max(len(table.columns), 2) and not any(map(has_dialogue_words, header)):
        if not is_embedded:
            return table, {}  # The headers are unusual, and one may be a session's: the study must name them.
        if len(set(map(normalize_name, header))) == len(table.columns):
            table.columns = list(map(normalize_name, header))
    elif first and any(map(has_dialogue_words, header)) and len(header) > 1:
        table = _build_unnamed_table(
            rows[first - 1 :]
        )  # An undeclared speaker's turn, which must be reported.
    return table, infer_unnamed_columns(table, context)


def _build_unnamed_table(rows: Sequence[Row]) -> pd.DataFrame:
    width = min(max((len(cells) for _, cells in rows), default=0), MAX_COLUMNS)
    cells = [cells[:width] + [""] * (width - len(cells)) for _, cells in rows]
    table = pd.DataFrame(cells, index=[line for line, _ in rows], dtype=str)
    return table.loc[:, (table != "").any()].rename(columns=lambda index: f"column {int(index) + 1}")


def _list_speech_columns(table: pd.DataFrame, fields: dict[str, str], context: FileContext) -> list[str]:
    """List the columns that hold speech: the text, one for each speaker, or none."""
    if "text" in fields:
        if "speaker" in fields:
            return [fields["text"]]
        layout = LabelLayout(frozenset(context.roles))
        is_labelled = table[fields["text"]].head(200).map(layout.get_label_size).astype(bool).mean() > 0.25
        return [fields["text"]] if is_labelled else []
    names = [name for name in table.columns if context.is_declared(name) and name not in fields.values()]
    names += [fields[role] for role in ROLES if role in fields]
    names = [name for name in table.columns if name in names]
    if len(names) < 2 or any(table[name].head(200).map(context.is_declared).mean() > 0.5 for name in names):
        return []
    # A cover table or a sheet of conditions may also be headed Interviewer and Child, but it holds names.
    adult_names = [name for name in names if context.roles.get(normalize_speaker(name)) == "adult"]
    texts = [
        text
        for name in adult_names or [fields.get("adult", names[0])]
        for text in table[name].head(200)
        if text
    ]
    return names if sum(map(has_dialogue_words, texts)) >= max(len(texts) / 5, 1) else []


def _find_code_columns(table: pd.DataFrame, context: FileContext) -> list[str]:
    """Return the header of each of the study's turn columns, or '' where the table lacks it."""
    context.field_names += table.columns.tolist()
    headers = {normalize_column_name(name): name for name in reversed(table.columns)}
    codes = [headers.get(normalize_column_name(name), "") for name in context.turn_columns]
    context.matched_turn_columns.update(compress(context.turn_columns, codes))
    context.has_table = True
    return codes


def _record_cells(
    rows: Sequence[Row],
    table: pd.DataFrame,
    fields: dict[str, str],
    speech_columns: Sequence[str],
    context: FileContext,
) -> None:
    """Record every cell but the speech."""
    header = list(table.attrs.get("headers", {}).values())
    body_lines, first_line = set(table.index), int(table.index[0])
    for line, cells in rows:
        if line not in body_lines:
            is_header = cells == header[: len(cells)]
            context.record(line, Category.MARKUP if is_header else Category.HEADER, " ".join(cells))
    categories = {
        name: Category.TIME if field in TIME_FIELDS else Category.LABEL for field, name in fields.items()
    }
    for name in table.columns.difference(list(speech_columns), sort=False):
        if name in categories:
            context.record(first_line, categories[name], "".join(table[name]))
        else:
            context.record_field(first_line, name, table[name].tolist())


def _clear_invalid_cells(cells: pd.Series, context: FileContext) -> pd.Series:
    """Empty the cells that hold an Excel error, and refuse a formula that was never calculated."""
    for line, cell in cells[cells.str.startswith("#")].items():
        if cell == UNCALCULATED_FORMULA:
            message = (
                f"A cell in the column '{cells.name}' is a formula whose value is not stored in the file."
            )
            remedy = "Open the file in Excel and save it, or replace the formula by its text."
            raise context.make_error(ProblemKind.INVALID_VALUE, message, remedy, int(str(line)))
        if _EXCEL_ERROR.fullmatch(cell):
            message = (
                f"A cell in the column '{cells.name}' holds the Excel error {cell}, so its text is lost."
            )
            remedy = "Type its text again. Excel takes a leading - or = for a formula unless ' precedes it."
            context.warn(int(str(line)), message, remedy, ProblemKind.INVALID_VALUE)
    return cells.mask(cells.str.fullmatch(_EXCEL_ERROR), "")


def _check_session_column(table: pd.DataFrame, fields: dict[str, str], context: FileContext) -> None:
    """Warn if a table that is read as one session has a column that looks like the id of several."""
    for name in table.columns.difference(list(fields.values()), sort=False):
        if score := score_session_column(table[name]):
            message = f"The table was read as one interview, but its column '{name}' has {score + 1:.0f} ids."
            context.warn(
                int(table.index[0]), message, f"If they are sessions, set `columns: {{session: {name}}}`."
            )
            return


def _stack_speaker_columns(
    table: pd.DataFrame, fields: dict[str, str], speech_columns: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Turn a column for each speaker into a row for each utterance. The headers name the speakers."""
    has_shared_rows = ((table[list(speech_columns)] != "").sum(axis=1) > 1).any()
    dropped = (*ROLES, *(TIME_FIELDS if has_shared_rows else ()))  # A shared row's times could be either's.
    fields = {field: name for field, name in fields.items() if field not in dropped}
    filled = {
        fields[field]: forward_fill(table[fields[field]].tolist())
        for field in ("session", "phase")
        if field in fields
    }
    parts = [table.assign(**filled, **{":speaker": name, ":text": table[name]}) for name in speech_columns]
    rows = pd.concat(parts).sort_index(kind="stable")
    return rows[rows[":text"] != ""], fields | {"speaker": ":speaker", "text": ":text"}


def _split_labels(
    table: pd.DataFrame, fields: dict[str, str], context: FileContext
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Move the label that opens each text to a column of its own."""
    texts = table[fields["text"]].tolist()
    layout = infer_label_layout(texts[:2000], context.roles)
    speakers, speech = zip(*map(layout.split_label, texts), strict=True)
    for line, text, rest in zip(table.index, texts, speech, strict=True):
        context.record(line, Category.LABEL, text[: len(text) - len(rest)])
    return table.assign(**{":speaker": speakers, ":text": speech}), fields | {
        "speaker": ":speaker",
        "text": ":text",
    }
