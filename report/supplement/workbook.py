"""An archive's tables as one Excel workbook, in which no text is a formula or a link."""

import datetime
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..results.schema import build_data_dictionary, load_schema

# A longer sheet is not read by eye, and is slower to write than the report is to render.
MAX_SHEET_ROWS = 10_000


def build_workbook(tables: Mapping[str, pd.DataFrame], notice: str) -> bytes:
    """Build a workbook of the contents, headed by `notice`, the data dictionary, and a sheet a table."""
    import xlsxwriter

    sheets = {name: table for name, table in tables.items() if len(table) <= MAX_SHEET_ROWS}
    contents = pd.DataFrame(
        [
            (name, len(table), "this workbook" if name in sheets else f"tables/{name}.csv")
            for name, table in tables.items()
        ],
        columns=["table", "rows", "where"],
    ).assign(a_row_is=[load_schema()[name].row for name in tables])
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        workbook.set_properties({"created": datetime.datetime(1980, 1, 1)})  # Keeps the bytes reproducible.
        bold = workbook.add_format({"bold": True})
        for name, table in {
            "contents": contents,
            "dictionary": build_data_dictionary(tables),
            **sheets,
        }.items():
            sheet = workbook.add_worksheet(name)
            has_notice = notice and name == "contents"
            if has_notice:
                sheet.write_string(0, 0, notice, bold)
            _write_table(sheet, table, 2 if has_notice else 0, bold)
    return buffer.getvalue()


def _write_table(sheet: Any, table: pd.DataFrame, header_row: int, header_format: Any) -> None:
    for column, (header, values) in enumerate(table.items()):
        sheet.write_string(header_row, column, str(header), header_format)
        cells = values.dropna().replace([np.inf, -np.inf], ["inf", "-inf"])
        texts = [value for value in cells.unique() if isinstance(value, str)]
        sheet.set_column(column, column, min(max(map(len, [str(header), *texts, "0.000"])) + 4, 100))
        for row, value in zip(np.flatnonzero(values.notna()).tolist(), cells.tolist(), strict=True):
            # The generic `write` would turn some text into formulas and links.
            write_cell = sheet.write_string if isinstance(value, str) else sheet.write_number
            write_cell(header_row + 1 + row, column, value)
    sheet.freeze_panes(header_row + 1, 0)
    sheet.autofilter(header_row, 0, header_row + len(table), len(table.columns) - 1)
