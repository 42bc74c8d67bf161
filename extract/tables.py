"""Read CSV, TSV and Excel sheets, with every cell as its displayed text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from .files import TABLE_LIMIT_MB, make_input_error, read_text, translate_parser_errors
from .problems import ProblemKind
from .words import normalize_name
from .workbook import MAX_COLUMNS, read_workbook

Row = tuple[int, list[str]]  # its line in the file, and its cells
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_SEPARATORS = ",\t;|"
_HEADER_SEARCH_ROWS = 50  # rows
_UNSUPPORTED_SUFFIXES = frozenset(
    """.xls .xlsb .ods .numbers .sav .zsav .por .dta .sas7bdat .xpt .rds .rda .rdata .jasp .omv .mat
    .parquet .feather .pkl .json .xml .mdb .accdb .db .sqlite .doc .docx .pdf .zip .gz""".split()  # noqa: SIM905
)
_CONVERSIONS = {
    suffix: (f"{suffix} files are not read.", "Save it as .xlsx or .csv.") for suffix in _UNSUPPORTED_SUFFIXES
}
_CONVERSIONS |= dict.fromkeys(
    [".dic", ".dicx"],
    (
        "LIWC dictionaries are not read.",
        "Save it as .csv, with a column `word` and a column of 0 and 1 for each category.",
    ),
)


def read_table(path: Path | str, expect: Iterable[str] = ()) -> pd.DataFrame:
    """Read a table of strings with normalized column names, indexed by line number.

    The header is the row (and in a workbook, the sheet) with the most names in `expect`, so titles above
    it are skipped. `attrs["headers"]` maps each column to its spelling in the file. The caller checks
    that its columns exist, and applies `mask_missing` to those that may have missing values.
    """
    expect = list(expect)
    keys = set(map(normalize_column_name, expect))
    return max(
        read_sheets(path, expect).values(), key=lambda sheet: _count_header_matches(sheet.columns, keys)
    )


def read_sheets(path: Path | str, expect: Iterable[str] = ()) -> dict[str, pd.DataFrame]:
    """Read every visible, non-empty sheet as `read_table` does. A text file has one, named ''."""
    path, expected = Path(path), {normalize_name(name) for name in expect}
    if conversion := _CONVERSIONS.get(path.suffix.lower()):
        raise make_input_error(path, ProblemKind.UNSUPPORTED_FORMAT, *conversion)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        sheets = {name: sheet.rows for name, sheet in read_workbook(path).items()}
    else:
        sheets = {"": split_text_rows(path, read_text(path, TABLE_LIMIT_MB), expected)}
    tables = {name: build_table(path, rows, expected) for name, rows in sheets.items() if rows}
    if not tables:
        raise make_input_error(
            path, ProblemKind.UNREADABLE_FILE, "The file is empty.", "Fill it in, or remove it."
        )
    return tables


@lru_cache(maxsize=4096)
def normalize_column_name(name: str) -> str:
    """Remove case, spaces and punctuation, so that `Start_Time` equals `start time`."""
    return re.sub(r"[\W_]+", "", normalize_name(name))


def split_first_rows(text: str) -> dict[str, list[Row]]:
    """Split the first lines of `text` with each candidate separator."""
    lines = [line[:10_000] for line in islice(io.StringIO(text[:500_000]), 2 * _HEADER_SEARCH_ROWS)]
    return {separator: list(_parse_rows(lines, separator)) for separator in _SEPARATORS}


def _count_header_matches(cells: Iterable[str], keys: set[str]) -> int:
    return len({normalize_column_name(cell[:100]) for cell in cells} & keys - {""})


def _find_header(rows: list[Row], expected: set[str]) -> tuple[tuple[int, int], int]:
    """Return the best header row's score and index. If no name matches, it is the first full row."""
    first_rows = [cells for _, cells in rows[:_HEADER_SEARCH_ROWS]]
    widths = [sum(map(bool, cells)) for cells in first_rows]
    modal_width = Counter(widths).most_common(1)[0][0] if first_rows else 0
    # A value that recurs down its column is data, and `Session:` is a field above the table.
    frequencies = Counter(cell for cells in set(map(tuple, first_rows)) for cell in enumerate(cells))
    keys, ranks = set(map(normalize_column_name, expected)), []
    for cells, width in zip(first_rows, widths, strict=True):
        names = [cell for column, cell in enumerate(cells) if frequencies[column, cell] == 1 or not ranks]
        is_field = cells[0].endswith(":") and width < modal_width
        ranks.append((0 if is_field else _count_header_matches(names, keys), min(width, modal_width)))
    best = max(ranks, default=(0, 0))
    return best, ranks.index(best) if ranks else 0


def _parse_rows(lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if dialect:
            raise csv.Error(line) from error


def split_text_rows(path: Path, text: str, expected: set[str]) -> list[Row]:
    """Split delimited text into rows, with the separator that gives the best header."""
    rows_by_separator = split_first_rows(text)
    separator = max(
        rows_by_separator, key=lambda separator: _find_header(rows_by_separator[separator], expected)[0]
    )
    # Spaces after a closing quote are harmless; a quote never closed would swallow the rows below it.
    text = re.sub(rf'(?<=[^\s"{separator}]") +(?=[{separator}\n])', "", text)
    line = None
    try:
        rows = list(_parse_rows(_iterate_lines(text), separator, strict=True))
        # A cell with a newline and a tab is two rows' quotation marks, paired by accident.
        if separator != "\t" or not any("\n" in cell and "\t" in cell for _, cells in rows for cell in cells):
            return rows
    except csv.Error as error:
        line = error.args[0]
    if separator == "\t":  # programs that write tabs seldom quote, so a quotation mark is just text
        with translate_parser_errors(path, "a table"):
            return list(_parse_rows(_iterate_lines(text), separator, quoting=csv.QUOTE_NONE))
    message = "A cell opens with a quotation mark that does not close where the cell ends."
    raise make_input_error(
        path,
        ProblemKind.UNREADABLE_FILE,
        message,
        "Remove the mark, or save the file from a spreadsheet.",
        line,
    )


def _iterate_lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def build_table(path: Path, rows: list[Row], expect: Iterable[str]) -> pd.DataFrame:
    """Build a table from the rows below the header."""
    expected = {normalize_name(name) for name in expect}
    header_index = _find_header(rows, expected)[1]
    header_line, header = rows[header_index]
    body = [row for row in rows[header_index + 1 :] if row[1] != header]  # pasted tables repeat their header
    width = max([len(header), *(len(cells) for _, cells in body)])
    if width > MAX_COLUMNS:
        raise make_input_error(
            path, ProblemKind.LIMIT_EXCEEDED, f"The table has over {MAX_COLUMNS} columns.", "Remove some."
        )
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        _check_row_widths(path, body, len(header))
        width = len(header)
    header = header + [""] * (width - len(header))
    names = _make_column_names(path, header_line, header, expected)
    table = pd.DataFrame(
        [cells[:width] + [""] * (width - len(cells)) for _, cells in body],
        index=pd.Index([line for line, _ in body], name="line", dtype=int),
        columns=names,
        dtype=str,
    )
    table.attrs["headers"] = dict(zip(names, header, strict=True))
    return table.drop(
        columns=[name for name in names if name.startswith("unnamed ") and table[name].eq("").all()]
    )


def _check_row_widths(path: Path, body: list[Row], width: int) -> None:
    for line, cells in body:
        if any(cells[width:]):
            message = f"This row has {len(cells)} cells, and the header has {width}."
            remedy = "Name every column, and put quotation marks around a cell that holds the separator."
            raise make_input_error(path, ProblemKind.UNREADABLE_FILE, message, remedy, line)


def _make_column_names(path: Path, line: int, header: list[str], expected: set[str]) -> list[str]:
    spelling = {normalize_column_name(name): name for name in sorted(expected)}
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = normalize_name(cell) or f"unnamed {number}"
        name = name if name in expected else spelling.get(normalize_column_name(name), name)
        if name in names and name in expected:
            raise make_input_error(
                path, ProblemKind.UNREADABLE_FILE, f"Two columns are named '{cell}'.", "Rename one.", line
            )
        names.append(f"{name} {number}" if name in names else name)
    return names
