import zipfile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from turnlens.extract.problems import ProblemKind
from turnlens.extract.readers.accounting import Category

NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
EXPECTED = [["Q", "Did it?"], ["A", "It did."], ["Q", "Who saw?"], ["A", "Me."]]


def add_table(document, rows):
    table = document.add_table(0, len(rows[0]))
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    return table


def list_turns(rows):
    return [[speaker.upper(), text] for speaker, text in zip(rows["speaker"], rows["text"], strict=True)]


@pytest.mark.parametrize(
    ("xml", "category"),
    [
        ("<w:del {}><w:r><w:delText>fell</w:delText></w:r></w:del>", Category.STRUCK),
        ("<w:r {}><w:rPr><w:strike/></w:rPr><w:t>fell</w:t></w:r>", Category.STRUCK),
        ('<w:r {}><w:rPr><w:dstrike w:val="1"/></w:rPr><w:t>fell</w:t></w:r>', Category.STRUCK),
        ("<w:r {}><w:rPr><w:vanish/></w:rPr><w:t>fell</w:t></w:r>", Category.HIDDEN),
        ('<w:r {}><w:rPr><w:rStyle w:val="Coder"/></w:rPr><w:t>fell</w:t></w:r>', Category.HIDDEN),
        (
            "<w:r {}><w:txbxContent><w:p><w:r><w:t>fell</w:t></w:r></w:p></w:txbxContent></w:r>",
            Category.ANNOTATION,
        ),
    ],
)
@pytest.mark.parametrize("in_table", [False, True])
def test_text_that_does_not_print_as_speech_is_set_aside(read_file, xml, category, in_table):
    document = docx.Document()
    document.styles.add_style("Coder", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    if in_table:
        paragraph = add_table(document, [["Q", "Did it?"], ["A", "It "]]).cell(1, 1).paragraphs[0]
    else:
        document.add_paragraph("Q: Did it?")
        paragraph = document.add_paragraph("A: It ")
    paragraph._p.append(parse_xml(xml.format(NAMESPACE)))
    paragraph._p.append(
        parse_xml(
            f'<w:ins {NAMESPACE}><w:r><w:rPr><w:strike w:val="0"/></w:rPr><w:t>did.</w:t></w:r></w:ins>'
        )
    )
    corpus = read_file("07.docx", document, ["Q", "A"])
    assert list_turns(corpus.utterances) == EXPECTED[:2]
    assert corpus.passages.to_numpy().tolist() == [["07.docx", 2, category, "fell"]]


@pytest.mark.parametrize("templates", [("Q:", "A:"), ("Q%1.", "A%1."), ("Q", "A")])
def test_labels_from_automatic_numbering(read_utterances, templates):
    document = docx.Document()
    for index, template in enumerate(templates, 90):
        level = f'<w:lvl w:ilvl="0"><w:lvlText w:val="{template}"/></w:lvl>'
        numbering = document.part.numbering_part.element
        numbering.append(
            parse_xml(f'<w:abstractNum {NAMESPACE} w:abstractNumId="{index}">{level}</w:abstractNum>')
        )
        numbering.append(
            parse_xml(f'<w:num {NAMESPACE} w:numId="{index}"><w:abstractNumId w:val="{index}"/></w:num>')
        )
        style = document.styles.add_style(f"Turn{index}", WD_STYLE_TYPE.PARAGRAPH)
        style.element.get_or_add_pPr().append(
            parse_xml(f'<w:numPr {NAMESPACE}><w:numId w:val="{index}"/></w:numPr>')
        )
    for index, (_, text) in enumerate(EXPECTED):
        document.add_paragraph(text, f"Turn{90 + index % 2}")
    assert list_turns(read_utterances("07.docx", document, ["Q", "A"])) == EXPECTED


@pytest.mark.parametrize("labels", [[], ["Q", "A"]])
@pytest.mark.parametrize(
    "rows",
    [
        [["Q", "Did it?"], ["A", "It did."]],
        [["1", "Q:", "Did\nit?"], ["2", "A:", "It did."]],
        [["Speaker", "Text", "Code"], ["Q", "Did it?", "yes/no"], ["A", "It did.", "assent"]],
        [["No.", "Q", "A"], ["1", "Did it?", "It did."]],
    ],
)
def test_tables_under_headings(read_file, rows, labels):
    document = docx.Document()
    add_table(document, [["Date", "3 May"], ["Interviewer", "Dana Smith"]])
    for phase in ("Rapport", "Toys"):
        document.add_heading(phase)
        add_table(document, rows)
    corpus = read_file("07.docx", document, labels)
    assert list_turns(corpus.utterances) == EXPECTED[:2] * 2 and corpus.problems == []
    assert corpus.utterances["phase"].tolist() == ["rapport"] * 2 + ["toys"] * 2


@pytest.mark.parametrize("in_table", [False, True])
@pytest.mark.parametrize(
    "cover",
    [
        [["Child", "Interviewer", "Date"], ["Amy Jones", "Dana Smith", "3 May 2024"]],
        [
            ["Child", "Interviewer", "Notes"],
            ["P07, a girl of 7", "Det. Smith", "She was tired and had a cold."],
        ],
        [["Interviewer", "Child"], ["Dana Smith", "Amy Jones"]],
        [["Child", "Interviewer", "Comments"], ["Amy is 7 and she was shy", "Dana", "It was noisy"]],
        [["Speaker", "Description"], ["Interviewer", "a nurse"], ["Child", "a girl who is 7"]],
        [["Child", "Amy, 7 years"], ["Interviewer", "Dana Smith"], ["Location", "the blue room"]],
    ],
)
def test_a_cover_table_is_a_header(read_utterances, cover, in_table):
    document = docx.Document()
    add_table(document, cover)
    turns = [[{"Q": "INTERVIEWER", "A": "CHILD"}[speaker], text] for speaker, text in EXPECTED]
    if in_table:
        add_table(document, [["Speaker", "Text"], *turns])
    else:
        document.add_paragraph("\n".join(map(": ".join, turns)))
    assert list_turns(read_utterances("07.docx", document, ["Interviewer", "Child"])) == turns


def test_merged_cells_keep_their_columns_and_codes(read_utterances):
    document = docx.Document()
    rows = [
        ["1", "", "Q", "Did it?", "YN"],
        ["2", "", "A", "It", ""],
        ["3", "", "", "did.", ""],
        ["", "", "", "", ""],
    ]
    table = add_table(document, [["Line", "Note", "Speaker", "Text", "Type"], *rows])
    table.cell(2, 0).merge(table.cell(2, 1))
    table.cell(2, 2).merge(table.cell(3, 2))
    table.cell(4, 0).merge(table.cell(4, 4)).text = "Free recall"
    add_table(document, [["4", "", "Q", "Who saw?", "WH"], ["5", "", "Q", "Tell me.", "INV"]])
    rows = read_utterances("07.docx", document, ["Q", "A"], turn_columns=["type"])
    assert rows[["speaker", "text", "phase", "code:type"]].to_numpy().tolist() == [
        ["Q", "Did it?", "", "YN"],
        ["A", "It", "", ""],
        ["A", "did.", "", ""],
        ["Q", "Who saw?", "free recall", "WH"],
        ["Q", "Tell me.", "free recall", "INV"],
    ]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (0, 2, 1)])
def test_a_column_of_codes_without_a_header_is_not_speech(read_utterances, order):
    document = docx.Document()
    codes = ["option posing", "informative detail", "directive question", "informative detail"]
    add_table(
        document,
        [[[*turn, code][index] for index in order] for turn, code in zip(EXPECTED, codes, strict=True)],
    )
    assert list_turns(read_utterances("07.docx", document, ["Q", "A"])) == EXPECTED


def test_a_teams_transcript(read_file):
    document = docx.Document()
    document.sections[0].footer.paragraphs[0].text = "Example Centre"
    for text in ("Meeting Recording", "May 3, 2024, 10:00AM", "12m 4s", "\nDana Reed started transcription"):
        document.add_paragraph(text)
    for index, name in enumerate(["Dana Reed", "Sam Hill (Guest)"] * 2):
        document.add_paragraph(f"\n{name}   0:0{index}\n{EXPECTED[index][1]}")
    document.add_paragraph("\nDana Reed stopped transcription")
    corpus = read_file("07.docx", document, ["Dana Reed", "Sam Hill"])
    assert corpus.utterances[["text", "start"]].to_numpy().tolist() == [[EXPECTED[n][1], n] for n in range(4)]
    assert "Example Centre" in corpus.passages["text"].tolist()


@pytest.mark.parametrize(
    ("unit", "count", "phrase"),
    [
        ("<w:p><w:r><w:t>a</w:t></w:r></w:p>", 101_000, "paragraphs"),
        ("<w:t>" + "a " * 500 + "</w:t>", 2001, "characters"),
        ("<w:r/>", 2_000_001, "XML tags"),
    ],
    ids=["paragraphs", "characters", "tags"],
)
def test_an_oversized_document_is_refused_before_it_is_parsed(tmp_path, read_error, unit, count, phrase):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", unit * count)
    problem = read_error("07.docx", (tmp_path / "a.zip").read_bytes())
    assert problem.kind == ProblemKind.LIMIT_EXCEEDED and phrase in problem.message
