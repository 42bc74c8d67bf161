"""Read Word documents as they would print with tracked changes accepted."""

import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ..files import TRANSCRIPT_LIMIT_MB, check_file_size, translate_parser_errors
from ..problems import ProblemKind
from ..workbook import MAX_COLUMNS, Sheet
from .accounting import Category
from .columns import find_columns
from .context import FileContext
from .lines import Line, has_dialogue_words, is_field_name
from .segmentation import check_text_size
from .speaker_prefixes import is_role_name
from .table import has_extra_columns, is_header_row, parse_sheet, read_embedded_rows
from .utterance import Utterance

_MAX_XML_TAGS = 2_000_000
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {
    f"{_W}tab": "\t",
    f"{_W}ptab": "\t",
    f"{_W}br": "\n",
    f"{_W}cr": "\n",
    f"{_W}noBreakHyphen": "-",
}
_EXCLUDED_ELEMENTS = {
    f"{_W}del": Category.STRUCK,
    f"{_W}moveFrom": Category.STRUCK,
    f"{_W}txbxContent": Category.ANNOTATION,
}
_EXCLUDED_FORMATS = {"vanish": Category.HIDDEN, "strike": Category.STRUCK, "dstrike": Category.STRUCK}
_SKIPPED_ELEMENTS = {
    f"{_W}pPr",
    f"{_W}rPr",
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_OTHER_PARTS = {"header": Category.BOILERPLATE, "footer": Category.BOILERPLATE}
_OTHER_PARTS |= dict.fromkeys(["comments", "footnotes", "endnotes"], Category.ANNOTATION)


def read_word(context: FileContext) -> list[Utterance]:
    """Read a .docx file. A line number counts paragraphs and table rows, as Word has no fixed lines."""
    import docx

    check_file_size(context.path, TRANSCRIPT_LIMIT_MB)
    with translate_parser_errors(context.path, "a Word document"):
        _check_xml_size(context)
        document = _Document(docx.Document(str(context.path)), context)
        document.read_blocks(document.source.element.body)
        document.record_other_parts()
    lines, rows = document.lines, []
    for sheet in _join_split_tables(document.tables, context):
        has_header = any(is_header_row(cells, context) for _, cells in sheet.rows[:10])
        is_structured = has_header or (
            has_extra_columns(sheet.rows, context) and not _is_cover_table(sheet, context)
        )
        if is_structured and (utterances := parse_sheet(sheet, context, is_embedded=True)):
            rows += utterances
        elif _is_cover_table(sheet, context):
            category = Category.FOOTER if sheet.rows[0][0] > document.line_number / 2 + 2 else Category.HEADER
            lines += [Line(line, " ".join(cells), category=category) for line, cells in sheet.rows]
        else:
            for line, cells in sheet.rows:
                copies = sheet.merged_values.get(line, ())
                lines += _split_paragraph(
                    line, "\t".join(cell for cell in cells if cell and cell not in copies)
                )
    return read_embedded_rows(rows, lines, context)


def _check_xml_size(context: FileContext) -> None:
    """Apply the limits to the raw XML, since parsing takes 30 times its size in memory."""
    with zipfile.ZipFile(context.path) as archive:
        xml = b"".join(archive.read(name) for name in archive.namelist() if name.endswith((".xml", ".rels")))
    check_text_size(0, xml.count(b":p>") // 2 + xml.count(b":p/>"), context)
    if (tag_count := xml.count(b"<")) > _MAX_XML_TAGS:
        message = f"The document has {tag_count:,} XML tags, and the limit is {_MAX_XML_TAGS:,}."
        raise context.make_error(ProblemKind.LIMIT_EXCEEDED, message, "Save it as plain text (.txt).")
    check_text_size(
        sum(len(match[1]) for match in re.finditer(rb":t(?: [^<>]*+)?>([^<]++)", xml)), 0, context
    )


class _Document:
    """The visible text of a document, as lines and tables. Other text is recorded in the context."""

    def __init__(self, source: Any, context: FileContext) -> None:
        self.source, self.context = source, context
        self.lines: list[Line] = []
        self.tables: list[Sheet] = []
        self.line_number = 0
        self.styles = {style.get(f"{_W}styleId"): style for style in source.styles.element.iter(f"{_W}style")}
        self.list_counts: Counter[tuple[str, str]] = Counter()

    def read_blocks(self, parent: Any) -> None:
        """Read the paragraphs and tables in `parent`."""
        for child in parent:
            if child.tag == f"{_W}p":
                self.line_number += 1
                is_heading = self._get_property(child, "pPr", "outlineLvl") not in (None, "9")
                self.lines += _split_paragraph(self.line_number, self._read_paragraph(child), is_heading)
            elif child.tag == f"{_W}tbl":
                self._read_table(child)
            elif child.tag in _EXCLUDED_ELEMENTS:
                self._read_text(child, parent)
            elif child.tag not in _SKIPPED_ELEMENTS:
                self.read_blocks(child)

    def record_other_parts(self) -> None:
        """Record page headers and footers, comments and notes, which lie outside the body."""
        from docx.oxml.parser import parse_xml

        for relation in self.source.part.rels.values():
            if not relation.is_external and (
                category := _OTHER_PARTS.get(relation.reltype.rpartition("/")[2])
            ):
                text = " ".join(map(_join_text, parse_xml(relation.target_part.blob).iter(f"{_W}p")))
                self.context.record(self.line_number, category, text)

    def _read_table(self, table: Any) -> None:
        sheet = Sheet()
        previous: list[str] = []
        for row in _iterate_children(table, "tr"):
            elements = list(_iterate_children(row, "tc"))
            if len(elements) == 1:  # A heading across the table, or a frame around the text.
                self.read_blocks(elements[0])
                continue
            self.line_number += 1
            cells = [""] * _get_span(row, "trPr", "gridBefore", 0)
            copies = set()
            for cell in elements:
                text = "\n".join(map(self._read_paragraph, _iterate_children(cell, "p"))).strip()
                merge = cell.find(f"{_W}tcPr/{_W}vMerge")
                if merge is not None and merge.get(f"{_W}val") != "restart" and not text:
                    copies.add(text := "".join(previous[len(cells) : len(cells) + 1]))
                cells += [text, *[""] * (_get_span(cell, "tcPr", "gridSpan", 1) - 1)]
            previous = cells
            if set(cells) - copies - {""}:
                sheet.rows.append((self.line_number, cells))
                sheet.merged_values |= {self.line_number: copies} if copies else {}
        if sheet.rows:
            self.tables.append(sheet)

    def _read_paragraph(self, paragraph: Any) -> str:
        text = unicodedata.normalize("NFC", self._read_text(paragraph, paragraph))
        return self._get_list_label(paragraph) + text if text.strip() else text

    def _read_text(self, element: Any, paragraph: Any) -> str:
        if element.tag == f"{_W}t":
            return element.text or ""
        if element.tag in _CHARACTERS:
            return "\n\f" if element.get(f"{_W}type") == "page" else _CHARACTERS[element.tag]
        category = self._get_excluded_format(element, paragraph) if element.tag == f"{_W}r" else None
        if category := category or _EXCLUDED_ELEMENTS.get(element.tag):
            self.context.record(self.line_number, category, _join_text(element))
            return ""
        return "".join(
            self._read_text(child, paragraph) for child in element if child.tag not in _SKIPPED_ELEMENTS
        )

    def _get_excluded_format(self, run: Any, paragraph: Any) -> Category | None:
        for name, category in _EXCLUDED_FORMATS.items():
            value = self._get_property(run, "rPr", name)
            if value is None:
                value = self._get_style_property(paragraph.find(f"{_W}pPr/{_W}pStyle"), f"{_W}rPr/{_W}{name}")
            if value not in (None, "0", "false", "off"):
                return category
        return None

    def _get_property(self, element: Any, group: str, *names: str) -> str | None:
        """Return a run's (`rPr`) or paragraph's (`pPr`) property, set directly or by its style."""
        properties = element.find(f"{_W}{group}")
        if properties is None:
            return None
        path = "/".join(f"{_W}{name}" for name in names)
        if (direct := properties.find(path)) is not None:
            return direct.get(f"{_W}val", "")
        return self._get_style_property(properties.find(f"{_W}{group[0]}Style"), f"{_W}{group}/{path}")

    def _get_style_property(self, reference: Any, path: str) -> str | None:
        for _ in range(10):  # Bounds a cycle of base styles.
            if reference is None or (style := self.styles.get(reference.get(f"{_W}val"))) is None:
                break
            if (value := style.find(path)) is not None:
                return value.get(f"{_W}val", "")
            reference = style.find(f"{_W}basedOn")
        return None

    @cached_property
    def list_templates(self) -> dict[tuple[str, str], str]:
        """Return the label template, such as `Q%1.`, of each automatic list by its id and level."""
        relations = [
            relation for relation in self.source.part.rels.values() if relation.reltype.endswith("/numbering")
        ]
        templates = {}
        for numbering in (relation.target_part.element for relation in relations):
            definitions = {
                item.get(f"{_W}abstractNumId"): item for item in numbering.iterfind(f"{_W}abstractNum")
            }
            for instance in numbering.iterfind(f"{_W}num"):
                definition = definitions.get(instance.find(f"{_W}abstractNumId").get(f"{_W}val"), instance)
                for text in [*definition.iter(f"{_W}lvlText"), *instance.iter(f"{_W}lvlText")]:
                    templates[instance.get(f"{_W}numId"), text.getparent().get(f"{_W}ilvl")] = text.get(
                        f"{_W}val", ""
                    )
        return templates

    def _get_list_label(self, paragraph: Any) -> str:
        """Return the label that automatic numbering prints before `paragraph`, if it has a word."""
        if (list_id := self._get_property(paragraph, "pPr", "numPr", "numId")) is None:
            return ""
        key = list_id, self._get_property(paragraph, "pPr", "numPr", "ilvl") or "0"
        template = self.list_templates.get(key, "")
        if not re.search(r"[A-Z]|[a-z]{2}", template):  # A number, or a bullet such as `o`.
            return ""
        self.list_counts[key] += 1
        return re.sub(r"%\d", str(self.list_counts[key]), template) + "\t"


def _iterate_children(parent: Any, name: str) -> Iterator[Any]:
    """Yield the nearest descendants named `name`, which content controls or a nested table may wrap."""
    for child in parent:
        if child.tag == f"{_W}{name}":
            yield child
        else:
            yield from _iterate_children(child, name)


def _get_span(element: Any, group: str, name: str, default: int) -> int:
    span = element.find(f"{_W}{group}/{_W}{name}")
    return default if span is None else min(int(span.get(f"{_W}val", default)), MAX_COLUMNS // 20)


def _join_text(element: Any) -> str:
    return "".join(text.text or "" for text in element.iter(f"{_W}t", f"{_W}delText"))


def _split_paragraph(number: int, text: str, is_heading: bool = False) -> list[Line]:
    return [
        Line(number, part, starts_paragraph=index == 0, is_styled_heading=is_heading)
        for index, part in enumerate(text.split("\n"))
    ]


def _join_split_tables(tables: list[Sheet], context: FileContext) -> list[Sheet]:
    """Append each table without a header to the previous table of speech of its width, which it continues."""
    joined: list[Sheet] = []
    last_by_width: dict[int, Sheet] = {}
    for sheet in tables:
        first_cells = sheet.rows[0][1]
        previous = last_by_width.get(len(first_cells))
        if previous is None or _is_cover_table(sheet, context) or is_header_row(first_cells, context):
            joined.append(sheet)
            if _has_speech(sheet, context) or "text" in find_columns(first_cells, context.columns):
                last_by_width[len(first_cells)] = sheet
        else:
            previous.rows += sheet.rows
            previous.merged_values |= sheet.merged_values
    return joined


def _is_cover_table(sheet: Sheet, context: FileContext) -> bool:
    """Return whether a table holds fields, such as `Child | Interviewer | Date`, and no speech."""
    names = [*sheet.rows[0][1], *(cells[0] for _, cells in sheet.rows)]
    return any(map(is_field_name, names)) and not _has_speech(sheet, context)


def _has_speech(sheet: Sheet, context: FileContext) -> bool:
    """Return whether a table has a question, a label that recurs, or a sentence beside a label."""
    labels: Counter[str] = Counter()
    for _, cells in sheet.rows:
        row_labels = {cell for cell in cells if context.is_declared(cell) or is_role_name(cell[:100])}
        has_sentence = any(cell.endswith((".", "!")) and has_dialogue_words(cell) for cell in cells[:3])
        if "?" in "".join(cells) or (len(row_labels) == 1 and has_sentence):
            return True
        labels.update(row_labels)
    return max(labels.values(), default=0) > 2
