import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from turnlens.extract.problems import InputError
from turnlens.extract.tables import read_table

ROWS = [["007", "NA"], ["008", "null, it’s Zoë"]]


def read_content(tmp_path, content, expect=("session",)):
    path = tmp_path / "sheet.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, expect)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("expect", [["session"], []])
@pytest.mark.parametrize(
    "text",
    [
        'session,label\n007,NA\n008,"null, it’s Zoë"',
        "sep=;\r\nSession ; LABEL\r\n007;NA\r\n;\r\n008;null, it’s Zoë\r\n",
        "Toy study, spring\n\nsession\tlabel\t\n007\tNA\t\nsession\tlabel\t\n008\tnull, it’s Zoë\t",
        ',Conditions,\r,session,label\r,007,NA\r,008, "null, it’s Zoë" \r',
    ],
)
def test_files_as_people_save_them(tmp_path, text, expect, encoding):
    result = read_content(tmp_path, text.encode(encoding), expect)
    assert result.columns.tolist() == ["session", "label"] and result.to_numpy().tolist() == ROWS


def test_the_index_is_the_line_in_the_file(tmp_path):
    assert read_content(tmp_path, 'Title\nsession,note\n1,"two\nlines"\n\n2,x').index.tolist() == [3, 6]


def test_a_quotation_mark_is_kept_as_text(tmp_path):
    assert read_content(tmp_path, 'session\ttext\n1\t"Stop, he said\n2\tno')["text"].tolist() == [
        '"Stop, he said',
        "no",
    ]
    assert read_content(tmp_path, 'session,text\n1,"He said ""go"" , then left"')["text"].tolist() == [
        'He said "go" , then left'
    ]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('session,text\n1,"never closed\n2,b', 2),
        ("session,text\n1,a\n2,well, no", 3),
        ("session,Session\n1,2", 1),
    ],
)
def test_an_ambiguous_table_is_refused_at_its_line(tmp_path, text, line):
    with pytest.raises(InputError) as error:
        read_content(tmp_path, text)
    assert error.value.problems[0].line == line


def test_workbook_cells_read_as_they_show(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    sheet.append(["Conditions"])
    sheet.append(["Session", "a", "b", "c", "d"])
    sheet.append([7, True, 2.0, datetime.timedelta(hours=25, seconds=1.5), datetime.datetime(2024, 5, 3)])
    sheet["A3"].number_format = "000"
    book.save(tmp_path / "sheet.xlsx")
    assert read_table(tmp_path / "sheet.xlsx", ["session"]).loc[3].tolist() == [
        "007",
        "TRUE",
        "2",
        "25:00:01.500",
        "2024-05-03",
    ]


cells = st.text('a0é ,;\t"\n|').map(lambda text: f"x{text}".strip())


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    # In a tab-separated file, such a cell is read as two rows with stray quotation marks.
    assume(separator != "\t" or not any("\n" in cell and "\t" in cell for row in rows for cell in row))
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([("session", "text"), *rows])
    assert read_content(tmp_path_factory.getbasetemp(), stream.getvalue()).to_numpy().tolist() == [
        list(row) for row in rows
    ]
