"""The documents that a render writes, and the errors that Quarto alone would not report."""

import dataclasses
import datetime
import html
import os
import re
import shutil
import threading
import urllib.error
import urllib.request
import zipfile

import docx
import pytest
from pypdf import PdfReader
from sklearn.linear_model import LogisticRegression
from turnlens.extract.problems import InputError
from turnlens.report.cli import main
from turnlens.report.cli.preview_server import create_preview_server
from turnlens.report.document import figure, quarto_cli
from turnlens.report.paper.tables.audit import build_audit_context
from turnlens.report.pipeline import analyze
from turnlens.report.render import build
from turnlens.report.render.pages import build_pages, translate_template_errors
from turnlens.report.render.typesetting import typeset_pages
from turnlens.report.study import load_study
from turnlens.report.study.schema import SimulationSettings
from turnlens.report.verification.cross_check import run_cross_check

FORMATS = ["html", "pdf", "docx"]


def extract_text(path):
    """Return the visible text without whitespace, since a PDF has its own line breaks."""
    if path.suffix == ".pdf":
        text = "".join(page.extract_text() for page in PdfReader(path).pages)
    elif path.suffix == ".docx":
        text = html.unescape(re.sub(r"<[^>]+>", "", zipfile.ZipFile(path).read("word/document.xml").decode()))
    else:
        markup = re.sub(r"<(script|style).*?</\1>", "", path.read_text(encoding="utf-8"), flags=re.S)
        text = html.unescape(re.sub(r"<[^>]+>", "", markup))
    return remove_whitespace(text)


def remove_whitespace(text):
    return "".join(text.split())


@pytest.fixture(scope="module", params=FORMATS)
def report(request, rendered):
    return extract_text(rendered.output / f"report.{request.param}")


@pytest.fixture
def study(rendered, directory, audit):
    """Return a copy of the study, and a function that builds its report page again."""

    def build_page(**changes):
        results = dataclasses.replace(rendered.shared, **changes)
        with translate_template_errors(directory):
            return build_pages(directory, results, {"report": {"audit": audit}})[0]["report"]

    return directory, build_page


@pytest.fixture(scope="module")
def audit(rendered):
    analysis = analyze(load_study(rendered.directory))
    return build_audit_context(rendered.shared, run_cross_check(analysis, rendered.shared))


@pytest.fixture
def directory(rendered, tmp_path):
    """Copy the rendered study to a path that Quarto would read as a glob."""
    return shutil.copytree(rendered.directory, tmp_path / "study [2] {b}")


def read_outputs(directory):
    return {path.name: path.read_bytes() for path in directory.glob("_output/[!.]*")}


def test_first_render_writes_every_output_and_no_other(rendered):
    expected = {f"{page}.{suffix}" for page in ("report", "supplement") for suffix in FORMATS}
    assert set(read_outputs(rendered.directory)) == expected | {
        "supplement.zip",
        "manuscript.pdf",
        "manuscript.docx",
    }
    assert "WARN" not in rendered.log


def test_documents_beside_the_study_file_are_untouched(rendered):
    paths = [
        path
        for stem in ("report", "supplement", "manuscript")
        for path in rendered.directory.glob(f"{stem}.*")
    ]
    assert [path.read_text() for path in paths] == ["The author's own file."] * 5


def test_report_is_dated(report, rendered):
    written = datetime.date.fromtimestamp((rendered.directory / "results/quotable.md").stat().st_mtime)
    assert f"Generatedon{written}" in report


def test_the_authors_labels_stay_text(report, rendered):
    for label in ("Title", "Author", "Question"):
        assert remove_whitespace(f"{label} {rendered.awkward}") in report
    assert remove_whitespace("Classified as echoing @bob $y$") in report  # a table's heading
    assert "@yes" in report  # a bare @word in a cell
    assert remove_whitespace("Coin <b>") in report


def test_no_reference_is_broken_and_no_template_shows_through(report, rendered):
    report = report.replace(remove_whitespace(rendered.awkward), "")
    assert not re.findall(r"\?@|@tbl|@fig|:::|\{\{|\{%|\bnan\b|None(?!of)|<NA>", report)


def test_the_authors_sections_quote_results_and_cite_in_apa_style(report, rendered):
    best = rendered.shared.tables["classifier_test"].iloc[0]
    auc, low, high = (f"{best[name]:.2f}".removeprefix("0") for name in ("auc", "ci_low", "ci_high"))
    assert (
        remove_whitespace(f"We found AUC = {auc}, 95% CI [{low}, {high}], p = .050 in 30 pairs (Table")
        in report
    )
    assert remove_whitespace("Our own opening cites Test Society (2001) and Durante et al. (2022).") in report
    assert remove_whitespace("Test Society. (2001). Plánted book.") in report
    assert remove_whitespace("Granger, C. (1969). Our own entry.") in report
    assert "Warriner" not in report  # The study has its own norms.


def test_every_score_is_in_every_format(report, rendered):
    scores = rendered.shared.tables["scores"].query("features in ['static', 'single-lag', 'multi-lag']")
    published = scores.query("protocol == 'published'")
    for value in [*scores["estimate"].dropna(), *published["null_mean"].dropna()]:
        assert f"{value:.3f}".removeprefix("0") in report


def test_a_study_of_adults_has_no_children_or_toys_in_its_prose(rendered):
    page = (rendered.output / "report.html").read_text(encoding="utf-8")
    prose = re.sub(r'<div id="refs".*?<h1|<(script|style).*?</\1>|base64,[^"]+', "", page, flags=re.S)
    assert not re.findall(r"(?i).{0,30}\b(?:child|children|toys?|interviewer)\b.{0,30}", prose)


def test_a_long_table_runs_over_pages_and_not_over_itself(rendered):
    for page in PdfReader(rendered.output / "supplement.pdf").pages:
        positions = []

        def record_position(text, page_matrix, text_matrix, *_, positions=positions):
            if text.strip():
                positions.append(
                    (round(page_matrix[4] + text_matrix[4]), round(page_matrix[5] + text_matrix[5]))
                )

        page.extract_text(visitor_text=record_position)
        assert len(set(positions)) > 0.9 * len(positions)
        assert all(y > 0 for _, y in positions)


def test_word_has_real_tables_and_described_pictures(rendered):
    document = docx.Document(rendered.output / "report.docx")
    assert ["Echo", "Coin", "N"] in [
        [cell.text for cell in table.rows[0].cells][:3] for table in document.tables
    ]
    descriptions = document.element.xpath("//wp:docPr/@descr")
    assert len(descriptions) == len(document.inline_shapes) >= 17
    assert all(len(text) > 40 for text in descriptions)
    assert not [name for name in zipfile.ZipFile(rendered.output / "report.docx").namelist() if "svg" in name]


def test_the_supplement_numbers_its_tables_apart(rendered):
    for suffix in FORMATS:
        assert "TableS1" in extract_text(rendered.output / f"supplement.{suffix}")


def test_simulated_data_are_marked_on_every_page(study):
    directory, build_page = study
    documents = typeset_pages(directory, {"report": build_page(simulated=SimulationSettings())})
    for name, content in documents.items():
        (directory / name).write_bytes(content)
    pages = [page.extract_text() for page in PdfReader(directory / "report.pdf").pages]
    assert all("Simulated data" in text for text in pages)
    assert remove_whitespace("No real person took part") in remove_whitespace(pages[0])
    assert "Simulated data" in docx.Document(directory / "report.docx").sections[0].header.paragraphs[0].text
    assert remove_whitespace("not results of this simulation") in extract_text(directory / "report.html")


def test_real_data_are_not_marked_and_quote_no_published_score(report):
    assert "Simulateddata" not in report
    assert "Quotedfrom" not in report


def test_draft_keeps_the_full_report_in_an_unactivated_environment_with_a_foreign_project(
    directory, monkeypatch
):
    outputs = read_outputs(directory)
    (directory / "_quarto.yml").write_text("project: {type: website, output-dir: _output}")
    for name in [name for name in os.environ if name.startswith(("QUARTO_", "DENO_"))]:
        monkeypatch.delenv(name)
    options = {"models": (LogisticRegression(solver="liblinear"),)}
    draft = extract_text(build.render_study(load_study(directory), quick=True, **options))
    assert remove_whitespace("Draft. This is a first look") in draft
    assert "LogisticRegression" in draft
    (directory / "_output/draft.html").unlink()
    assert read_outputs(directory) == outputs


def test_draft_replaces_only_a_draft(directory, monkeypatch):
    monkeypatch.setattr(build, "analyze", lambda study, _: analyze(study))
    monkeypatch.setattr(build, "build_pages", lambda *_: ({}, []))
    monkeypatch.setattr(build, "build_archives", lambda *_: {})
    monkeypatch.setattr(build, "typeset_pages", lambda *_: {"report.html": b"page"})
    shutil.rmtree(directory / "_output")
    paths = [
        build.render_study(load_study(directory), quick).name for quick in (True, True, False, True, False)
    ]
    assert paths == ["report.html", "report.html", "report.html", "draft.html", "report.html"]
    assert "draft.html" not in read_outputs(directory)


def test_failure_in_quarto_keeps_the_last_report_and_calls_it_stale(directory, capsys):
    outputs = read_outputs(directory)
    (directory / "discussion.md").write_text("{{< include absent.md >}}")
    assert main(["report", str(directory)]) == 1
    error_output = capsys.readouterr().err
    assert "absent.md" in error_output and "are stale" in error_output
    assert read_outputs(directory) == outputs


@pytest.mark.parametrize("path", ["_output/report.pdf", "_output/manuscript.docx", "results/anova.csv"])
def test_file_of_the_users_stops_the_command_before_the_analysis(directory, monkeypatch, capsys, path):
    monkeypatch.setattr(build, "analyze", None)
    (directory / path).write_text("The lab's own file.")
    assert main(["report", str(directory)]) == 1
    assert f"error: {path}" in capsys.readouterr().err
    assert (directory / path).read_text() == "The lab's own file."


def test_preview_serves_the_report_and_follows_an_edit(tmp_path):
    source, page = tmp_path / "discussion.md", tmp_path / "_output" / "report.html"
    page.parent.mkdir()

    def render_report():
        page.write_text(source.read_text())
        return page

    with create_preview_server(tmp_path, ("127.0.0.1", 0), render_report) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for version, text in enumerate(["first", "second"]):
            source.write_text(text)
            os.utime(source, (version, version))
            with opener.open(f"http://127.0.0.1:{server.server_port}/") as response:
                assert response.read().decode() == text
        server.shutdown()


def test_new_wording_draws_no_figure_and_never_touches_the_authors_files(study, monkeypatch):
    directory, build_page = study
    monkeypatch.setattr(figure, "render_figure", None)
    (directory / "abstract.md").write_text(
        "Naïve “words”, {{< pagebreak >}} me@example.org\r\n", encoding="utf-8-sig"
    )
    before = {path: path.read_bytes() for path in directory.glob("*.md")}
    assert "Naïve “words”, {{< pagebreak >}} me@example.org" in build_page()
    assert before == {path: path.read_bytes() for path in directory.glob("*.md")}


def test_one_template_can_be_overridden_or_added_to(study):
    directory, build_page = study
    (directory / "templates/report").mkdir(parents=True)
    (directory / "templates/report/limits.md").write_text(
        '{% include "turnlens/report/limits.md" %}\n- Only {{ tasks[0].found.n }} took part.'
    )
    page = build_page()
    assert "- Only 30 took part." in page
    assert "**Groups, not individuals.**" in page


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("discussion.md", "One.\n\n{{ coupled.auk }}", "Did you mean `coupled.auc`?"),
        ("discussion.md", "<!--\n-->\nSee @tbl-coupled-statik.", "Did you mean `tbl-coupled-static`?"),
        ("templates/report/limits.md", "One.\n\n{{ 1/0 }}", "ZeroDivisionError"),
        ("templates/report/limits.md", "One.\n\n{{ tasks[0].missing }}", "missing"),
        ("templates/report/limits.md", "One.\n\n{% if %}", "Expected an expression"),
    ],
)
def test_error_in_the_authors_files_gets_its_file_and_line(study, file, text, message):
    directory, build_page = study
    (directory / file).parent.mkdir(parents=True, exist_ok=True)
    (directory / file).write_text(text)
    with pytest.raises(InputError) as raised:
        build_page()
    (problem,) = raised.value.problems
    assert (problem.file, problem.line) == (file, 3)
    assert message in str(problem)
    assert (directory / "_output/report.pdf").exists()


def test_without_quarto_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(InputError, match="quarto-cli"):
        quarto_cli.run_quarto("--version")
