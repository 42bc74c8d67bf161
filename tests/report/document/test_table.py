import io

import pandas as pd
import pytest
from turnlens.report.document.formatting import format_decimal
from turnlens.report.document.table import Column, Table
from turnlens.report.storage.csv_writer import encode_csv


def test_print_rows_cuts_across_panels_and_keeps_the_download_whole():
    frame = pd.DataFrame({"panel": list("aabbcc"), "x": [1.0, None, 3, 4, 5, 6]})
    table = Table.from_frame("t", frame, {"x": Column("F", format_decimal)}, group_by="panel", print_rows=3)
    assert [[row[0].text for row in panel.rows] for panel in table.printed] == [["1.00", "—"], ["3.00"]]
    assert table.cut
    assert table.n_rows == len(table.data) == 6


def test_only_statistical_symbols_are_italic():
    assert [text for text, italic in Column("F(1, 9), F1, p-hat, g [95% CI]").runs if italic] == ["F", "g"]


def test_long_text_wraps_and_leaves_numbers_their_room():
    frame = pd.DataFrame({"text": ["word " * 200], "x": [-1234567.891]})
    text, number = Table.from_frame("t", frame, {"text": "Text", "x": Column("x", format_decimal)}).widths
    assert text + number == pytest.approx(1)
    assert 0.13 < number < 0.25


def test_a_download_cannot_run_as_a_formula_and_keeps_its_numbers():
    frame = pd.DataFrame({"=a": ["=1+1", "@b", "-c", "é"], "x": [-0.123456789, 0, 1, 2]})
    downloaded = pd.read_csv(io.BytesIO(encode_csv(frame)))
    assert downloaded["'=a"].tolist() == ["'=1+1", "'@b", "'-c", "é"]
    assert downloaded["x"].tolist() == frame["x"].tolist()
