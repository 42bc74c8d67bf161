"""The reference document from which Pandoc takes a Word file's styles, margins and page header."""

import io
from typing import Any, NamedTuple

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Inches, Pt


class ParagraphStyle(NamedTuple):
    """A paragraph style of the report. Sizes are in points."""

    size: float
    space_before: int
    space_after: int
    is_bold: bool = False


FONT = "Times New Roman"
REPORT_STYLES = {
    "Normal": ParagraphStyle(11, 0, 0),
    "Body Text": ParagraphStyle(11, 0, 8),
    "First Paragraph": ParagraphStyle(11, 0, 8),
    "Unindented": ParagraphStyle(11, 0, 8),
    "Compact": ParagraphStyle(11, 0, 4),
    "Block Text": ParagraphStyle(11, 4, 8),
    "Title": ParagraphStyle(17, 0, 10, is_bold=True),
    "Subtitle": ParagraphStyle(13, 0, 10),
    "Author": ParagraphStyle(11, 0, 4),
    "Title Page": ParagraphStyle(11, 0, 4),
    "Heading 1": ParagraphStyle(13, 16, 6, is_bold=True),
    "Heading 2": ParagraphStyle(12, 12, 4, is_bold=True),
    "Heading 3": ParagraphStyle(11, 10, 4, is_bold=True),
    "Heading 4": ParagraphStyle(11, 8, 2, is_bold=True),
    "Image Caption": ParagraphStyle(11, 12, 4),
    "Figure": ParagraphStyle(11, 0, 0),
    "Table Text": ParagraphStyle(9, 1, 1),
    "Table Note": ParagraphStyle(9.5, 4, 12),
    "Definition Term": ParagraphStyle(11, 4, 0, is_bold=True),
    "Definition": ParagraphStyle(11, 0, 4),
    "Bibliography": ParagraphStyle(11, 0, 6),
    "Footnote Text": ParagraphStyle(9.5, 0, 2),
    "Header": ParagraphStyle(9, 0, 0),
    "Footer": ParagraphStyle(9, 0, 0),
}
_CENTERED_STYLES = {"Title", "Subtitle", "Author", "Title Page", "Heading 1"}
# APA 7 sets everything else in 12 points with double spacing.
_SINGLE_SPACED_STYLES = {"Normal", "Table Text", "Figure", "Footnote Text", "Header", "Footer"}
_TABLE_BORDERS = (
    '<w:tblPr xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:tblBorders>'
    '<w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/></w:tblBorders></w:tblPr>'
)


def build_reference_document(watermark: str, running_head: str | None = None) -> bytes:
    """Build the report's styles or, with `running_head`, an APA 7 manuscript's. Each page has `watermark`."""
    document: Any = docx.Document()
    _add_report_styles(document.styles)
    section = document.sections[0]
    section.left_margin = section.right_margin = Inches(1)
    header = section.header.paragraphs[0]
    header.paragraph_format.tab_stops.add_tab_stop(Inches(6.5), WD_TAB_ALIGNMENT.RIGHT)
    if running_head is None:
        header.add_run(watermark).bold = True
    else:
        _apply_manuscript_format(document.styles)
        header.add_run(running_head.upper())
        section.footer.paragraphs[0].add_run(watermark).bold = True
    header.add_run("\t")
    header._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _add_report_styles(styles: Any) -> None:
    for name, spec in REPORT_STYLES.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:tabs"):
            inherited.getparent().remove(inherited)
        style.font.name, style.font.size = FONT, Pt(spec.size)
        style.font.bold, style.font.italic = spec.is_bold, name == "Heading 3"
        layout = style.paragraph_format
        layout.space_before, layout.space_after = Pt(spec.space_before), Pt(spec.space_after)
        layout.line_spacing = 1.15 if spec.size >= 11 else 1
        layout.keep_with_next = spec.is_bold or name in ("Image Caption", "Figure")
        if name in _CENTERED_STYLES:
            layout.alignment = WD_ALIGN_PARAGRAPH.CENTER
    for name in ("Bibliography", "Block Text", "Definition"):
        styles[name].paragraph_format.left_indent = Inches(0.5)
    styles["Bibliography"].paragraph_format.first_line_indent = Inches(-0.5)
    styles.add_style("Verbatim Char", WD_STYLE_TYPE.CHARACTER).font.name = "Courier New"
    styles.add_style("Footnote Reference", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    styles.add_style("Table", WD_STYLE_TYPE.TABLE).element.append(parse_xml(_TABLE_BORDERS))


def _apply_manuscript_format(styles: Any) -> None:
    for name in REPORT_STYLES.keys() - _SINGLE_SPACED_STYLES:
        layout = styles[name].paragraph_format
        layout.line_spacing, layout.space_before, layout.space_after = 2, Pt(0), Pt(0)
        styles[name].font.size = Pt(12)
    for name in ("Normal", "Header"):
        styles[name].font.size = Pt(12)
    for name in ("Body Text", "First Paragraph", "Heading 4"):
        styles[name].paragraph_format.first_line_indent = Inches(0.5)
    title, cell = styles["Title"].paragraph_format, styles["Table Text"].paragraph_format
    title.space_before, title.space_after = Inches(1), Pt(24)
    cell.space_before = cell.space_after = Pt(3)
    styles["Table Note"].paragraph_format.space_before = Pt(6)
