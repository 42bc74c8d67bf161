"""Read an Excel workbook's cells as displayed, with what Excel records as hidden, merged or struck."""

import warnings
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from .files import TABLE_LIMIT_MB, check_file_size, translate_parser_errors

MAX_COLUMNS = 2000
UNCALCULATED_FORMULA = "#UNCALCULATED!"  # The text of a formula cell that has no stored value.


@dataclass
class Sheet:
    """The non-empty rows of a worksheet or Word table, each with its 1-based line number.

    A cell merged downwards has its value on every row, and `merged_values` lists the copies by line.
    `spanning_lines` are rows whose only content is one cell merged across columns.
    """

    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    merged_values: dict[int, set[str]] = field(default_factory=dict)
    spanning_lines: set[int] = field(default_factory=set)
    hidden_lines: set[int] = field(default_factory=set)  # Rows hidden by hand, not by a filter.
    struck_text: list[tuple[int, str]] = field(default_factory=list)  # Left out of `rows`.


def read_workbook(path: Path) -> dict[str, Sheet]:
    """Read every visible worksheet, by title."""
    import openpyxl

    check_file_size(path, TABLE_LIMIT_MB)
    with (
        translate_parser_errors(path, "an Excel workbook"),
        warnings.catch_warnings(action="ignore"),  # openpyxl warns of styles and extensions that it drops.
        path.open("rb") as stream,
    ):
        workbook: Any = openpyxl.load_workbook(stream, read_only=True, data_only=True, rich_text=True)
        return {
            worksheet.title: _read_worksheet(worksheet)
            for worksheet in workbook.worksheets
            if worksheet.sheet_state == "visible"
        }


def _read_worksheet(worksheet: Any) -> Sheet:
    sheet = Sheet()
    merges, overrides = _read_structure(worksheet, sheet)
    open_merges: dict[int, tuple[int, str]] = {}  # The last line and the value, by column index.
    worksheet.reset_dimensions()  # The size that a sheet declares is often wrong.
    for line, row in enumerate(worksheet.iter_rows(), 1):
        cells = [
            _read_cell(cell, overrides.get((line, column), cell.value), line, sheet)
            for column, cell in enumerate(row[:MAX_COLUMNS], 1)
        ]
        filled_count = sum(map(bool, cells))
        if not filled_count:
            continue
        open_merges = {index: merge for index, merge in open_merges.items() if merge[0] >= line}
        for index, (_, value) in open_merges.items():
            cells += [""] * (index + 1 - len(cells))
            cells[index] = value
            sheet.merged_values.setdefault(line, set()).add(value)
        for index, width, last_line in merges.get(line, ()):
            if index < len(cells) and cells[index]:
                open_merges[index] = last_line, cells[index]
                if width > 1 and filled_count == 1 and line not in sheet.merged_values:
                    sheet.spanning_lines.add(line)
        while not cells[-1]:
            cells.pop()
        sheet.rows.append((line, cells))
    return sheet


def _read_structure(
    worksheet: Any, sheet: Sheet
) -> tuple[dict[int, list[tuple[int, int, int]]], dict[tuple[int, int], Any]]:
    """Set `sheet.hidden_lines`, and return what else openpyxl's streaming mode does not expose.

    That is the merges (column index, width, last line) by line, and by coordinates the values of
    uncalculated formulas and of inline rich text.
    """
    from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
    from openpyxl.cell.rich_text import CellRichText
    from openpyxl.utils.cell import coordinate_to_tuple
    from openpyxl.worksheet.cell_range import CellRange

    merges, overrides, line = {}, {}, 0
    tags = ("{*}row", "{*}f", "{*}is", "{*}mergeCell", "{*}filterColumn")
    with worksheet._get_source() as source:
        for _, element in etree.iterparse(source, tag=tags, resolve_entities=False):
            match etree.QName(element).localname:
                case "row":
                    line = int(element.get("r", line + 1))
                    if element.get("hidden") in ("1", "true"):
                        sheet.hidden_lines.add(line)
                    element.clear()
                case "f" if (cell := element.getparent()).get("r") and cell.get("t") != "str":
                    if not cell.findtext("{*}v"):
                        overrides[coordinate_to_tuple(cell.get("r"))] = UNCALCULATED_FORMULA
                case "is" if element.find("{*}r") is not None and (address := element.getparent().get("r")):
                    overrides[coordinate_to_tuple(address)] = CellRichText.from_tree(element)
                case "mergeCell":
                    area: Any = CellRange(element.get("ref"))
                    merge = area.min_col - 1, area.size["columns"], area.max_row
                    merges.setdefault(area.min_row, []).append(merge)
                case "filterColumn":  # A filter is a view, so the rows that it hides are data.
                    sheet.hidden_lines.clear()
    return merges, overrides


def _read_cell(cell: Any, value: Any, line: int, sheet: Sheet) -> str:
    """Format `value` as `cell` displays it, and move what is struck through to `sheet.struck_text`."""
    if value is None:
        return ""
    runs = value if isinstance(value, list) else [_format_value(value, cell)]
    kept = []
    for run in runs:
        if getattr(run, "font", cell.font).strike:
            sheet.struck_text.append((line, str(run)))
        else:
            kept.append(str(run))
    return "".join(kept).replace("_x000D_\n", "\n").replace("_x000D_", "\n").strip()


def _format_value(value: Any, cell: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        number_format = cell.number_format or ""  # The format 000 displays 7 as 007.
        return str(int(value)).zfill(len(number_format) if set(number_format) == {"0"} else 0)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
