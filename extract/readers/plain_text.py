"""Read a .txt file, which may hold a typed interview, a delimited table, captions or CHAT."""

import re

from ..problems import ProblemKind
from ..tables import split_first_rows
from ..workbook import Sheet
from .captions import parse_captions
from .chat import parse_chat
from .columns import TableLayout, classify_table_layout, find_columns
from .context import FileContext
from .lines import Line
from .segmentation import check_text_size, read_lines
from .table import has_extra_columns, parse_delimited_text, parse_sheet, read_embedded_rows
from .utterance import Utterance


def read_plain_text(context: FileContext) -> list[Utterance]:
    """Read a text file with the reader that its content calls for."""
    text = context.read_text()
    if re.match(r"\s*(?:WEBVTT|1\n[\d:,]+ --> )", text):
        return parse_captions(text, context)
    if re.match(r"\s*@(?:UTF8|Begin)\b", text):
        return parse_chat(text, context)
    if re.match(r"\s*\$ ?\w+, ?\w+", text):  # SALT's line of speakers.
        message, remedy = (
            "This is a SALT transcript, which is not read.",
            "Convert it to CHAT with CLAN's SALT2CHAT.",
        )
        raise context.make_error(ProblemKind.UNSUPPORTED_FORMAT, message, remedy)
    for separator, rows in split_first_rows(text).items():
        for _, cells in rows[:20]:
            layout = classify_table_layout(find_columns(cells, context.columns))
            if layout is TableLayout.UTTERANCES or (
                layout and separator == "\t" and cells is rows[0][1] and _is_grid(rows)
            ):
                return parse_delimited_text(text, context)
    check_text_size(len(text), text.count("\n"), context)
    texts = dict(enumerate(text.split("\n"), 1))
    # An export without a header, such as ELAN's, has more fields than a label and its speech.
    rows = [
        (number, [cell.strip() for cell in line.split("\t")])
        for number, line in texts.items()
        if "\t" in line
    ]
    if rows and _is_grid(rows) and has_extra_columns(rows, context):
        parsed = parse_sheet(Sheet(rows), context, is_embedded=True)
        if parsed is not None:
            table_lines = {number for number, _ in rows}
            lines = [Line(number, line) for number, line in texts.items() if number not in table_lines]
            return read_embedded_rows(parsed, lines, context)
    return read_lines((Line(number, line) for number, line in texts.items()), context)


def _is_grid(rows: list[tuple[int, list[str]]]) -> bool:
    """Return whether nearly every line from the first of `rows` to the last has as many cells as the last."""
    width = len(rows[-1][1])
    return (
        sum(len(cells) == width for _, cells in rows) >= 0.8 * len(rows)
        and len(rows) > (rows[-1][0] - rows[0][0]) / 2.2
    )
