import re
import zipfile

import docx
import pytest
from pypdf import PdfReader
from turnlens.extract.problems import InputError
from turnlens.report.paper.manuscript import arrange_floats, build_manuscript_context
from turnlens.report.study import load_study

TABLE = (
    '::: {#tbl-%s}\n[]{.part file="x"}\n\nTitle\n:::\n\n::: {.note}\nA note.\n:::\n\n[]{.part file="y"}\n\n'
)
REPORT = "# Audit {#sec-audit}\n\n" + "".join(TABLE % name for name in ("a", "b", "c", "d"))


def load_settings(directory, manuscript):
    (directory / "study.yml").write_text(f"title: A study\nmanuscript: {manuscript}\n")
    return load_study(directory)


def test_tables_follow_the_text_in_order_of_mention_and_others_are_cited_in_the_report(tmp_path):
    study = load_settings(tmp_path, "{tables: [a, '@tbl-c', TBL-D]}")
    manuscript = f"@tbl-c, @tbl-b, @tbl-a, the [Audit](#sec-audit).\n\n{TABLE % 'b'}[]{{.float-callouts}}"
    text = arrange_floats(manuscript, REPORT, study)
    assert re.findall(r"#tbl-(\w)", text) == ["c", "a", "d"]
    assert text.count("A note.") == 3
    assert text.startswith("@tbl-c, Supplementary Report Table\xa02, @tbl-a, the Audit of the supplementary")
    assert "See also @tbl-d." in text


def test_default_selection_has_at_most_eight_tables(tmp_path):
    report = "".join(TABLE % f"task{index}-couplings" for index in range(10))
    assert arrange_floats("", report, load_settings(tmp_path, "{masked: no}")).count("#tbl-") == 8


def test_unknown_label_gets_its_line_in_the_study_file(tmp_path):
    with pytest.raises(InputError, match=r"study.yml, line 2: `manuscript.tables` names `tbl-e`"):
        arrange_floats("", REPORT, load_settings(tmp_path, "{tables: [tbl-e]}"))


def test_masking_withholds_the_authors_and_their_note(rendered, tmp_path):
    study = load_settings(tmp_path, "{masked: yes, author_note: Write to me.}")
    context = build_manuscript_context(study, rendered.shared)
    assert (context["authors"], context["affiliations"], context["author_note"]) == ((), [], None)
    # The title page is the only place that names them, also when the manuscript is not masked.
    with zipfile.ZipFile(rendered.output / "manuscript.docx") as archive:
        parts = [
            name for name in archive.namelist() if re.search(rb"Author \*a|Test affil", archive.read(name))
        ]
    assert parts == ["word/document.xml"]
    assert not PdfReader(rendered.output / "manuscript.pdf").metadata.author


def test_word_file_has_the_apa_order_and_fits_the_limits(rendered):
    document = docx.Document(rendered.output / "manuscript.docx")
    text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    parts = [f"Author {rendered.awkward}", "Test affiliation", "Written for a test.", "\nAbstract\n"]
    parts += ["Keywords: echo, @turns", "\nMethod\n", "\nResults\n", "\nReferences\n"]
    positions = [text.index(part) for part in [*parts, "\nTable\xa01\n", "\nFigure\xa01\n"]]
    assert positions == sorted(positions)
    assert len(" ".join(document.element.xpath("//w:t/text()")).split()) <= 5000
    assert 1 <= len(document.tables) <= 8
    assert document.styles["Body Text"].paragraph_format.line_spacing == 2


def test_every_pdf_page_has_the_running_head_and_its_number(rendered):
    for number, page in enumerate(PdfReader(rendered.output / "manuscript.pdf").pages, 1):
        assert re.search(rf"TITLE \*A\*.* {number}\b", page.extract_text())


def test_citations_of_the_report_use_its_real_numbers(rendered):
    manuscript = "\n".join(p.text for p in docx.Document(rendered.output / "manuscript.docx").paragraphs)
    report = "\n".join(p.text for p in docx.Document(rendered.output / "report.docx").paragraphs)
    (number,) = re.findall(r"30 pairs \(Supplementary Report Table\s(\d+)\)", manuscript)
    assert f"Table\xa0{number}\nScores on Static Features" in report


@pytest.mark.parametrize(("generated_count", "is_brief"), [(4000, False), (4001, True)])
def test_only_generated_words_count_toward_the_limit(rendered, tmp_path, generated_count, is_brief):
    context = build_manuscript_context(load_settings(tmp_path, "{masked: no}"), rendered.shared)
    discussion = "own " * 2000
    versions = {False: "word " * generated_count + discussion, True: "brief"}
    assert (
        context["assemble_manuscript"](versions.get, "", {"discussion": discussion})
        == versions[is_brief] + "\n"
    )
