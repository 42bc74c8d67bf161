import shutil

import pytest
from turnlens.report.document.author_sections import AuthorSections, check_author_files
from turnlens.report.document.jinja_environment import TEMPLATE_DIRECTORY
from turnlens.report.paper.context import build_report_context


@pytest.mark.parametrize(
    ("name", "encoding", "heading"),
    [
        ("discussion.md", "utf-8", ""),
        ("Discussion.md", "utf-16", "# Discussion\r\n\r\n"),
        ("discussion.qmd", "utf-8-sig", "<!-- a note -->\n## DISCUSSION\n"),
        ("discussion.txt", "cp1252", "\r\n"),
    ],
)
def test_a_section_reads_the_same_however_it_was_saved(tmp_path, name, encoding, heading):
    (tmp_path / "discussion.md").write_text("<!-- Write here, quoting {{ TASK.auc }}. -->\n")
    (tmp_path / "introduction.md").write_text("")
    (tmp_path / name).write_bytes(
        f"{heading}The children’s café scores were {{{{ a.auc }}}}.".encode(encoding)
    )
    texts = AuthorSections.read(tmp_path).substitute_results({"a.auc": ".75"})
    assert texts == {
        "abstract": "",
        "introduction": "",
        "discussion": "The children’s café scores were .75.",
    }


def test_an_at_sign_that_refers_to_nothing_is_left_alone(tmp_path):
    page = r"me@example.org `@code` \@handle [a](https://example.org/@b) @sec-a. ![c](d.png){#fig-c} @fig-c"
    page = f"# A {{#sec-a}}\n{page}"
    assert AuthorSections.read(tmp_path).resolve_labels(page, "report") == page


def test_a_draft_does_not_stop_at_what_only_the_full_report_has(tmp_path):
    (tmp_path / "discussion.md").write_text("{{ a.robustness }} in @fig-a-roc.")
    sections = AuthorSections.read(tmp_path, is_draft=True)
    page = sections.resolve_labels(sections.substitute_results({})["discussion"], "report")
    assert page == r"\[not in this draft\] in \[not in this draft\]."


def test_any_cell_of_a_table_can_be_quoted(rendered):
    names = build_report_context(rendered.shared)["quotable"]
    anova = rendered.shared.tables["anova"].query("task == 'coupled' and feature == 'child_words'").iloc[0]
    assert names["coupled.anova.length.child_words.f"] == f"{anova['f']:.2f}"
    assert names["coupled.anova.length.child_words.df2"] == "28"
    assert names["coupled.scores.single-lag.gnb.nested.auc.p_perm"] == "*p* = .050"
    assert "`{{ coupled.n }}` 30" in (rendered.directory / "results/quotable.md").read_text(encoding="utf-8")


ENTRY = "@article{%s,\n  author = {Roe, J.},\n  title = {Toys},\n  year = {2015},\n}\n"


def test_front_matter_is_dropped_and_a_horizontal_rule_is_not(tmp_path):
    text = "---\ntitle: Mine\n---\nOne.\n\n---\n\nNote: two.\n\n---\n\n---\ncsl: other.csl\n...\n"
    (tmp_path / "introduction.md").write_text(text)
    section = AuthorSections.read(tmp_path).substitute_results({})["introduction"]
    assert section.split() == ["One.", "---", "Note:", "two.", "---"]


@pytest.mark.parametrize(
    ("file", "text", "line", "message"),
    [
        ("references.bib", ENTRY % "Roe2015" + ENTRY % "van Doe2016", 6, "a key has no spaces"),
        ("introduction.md", "`@code` {{ a.x>y@2 }} @tbl-a\n\n[@durante2021]", 3, "mean `durante2022`?"),
        ("discussion.md", "One.\n![A room](<no such.png>)", 2, "`no such.png` does not exist"),
        ("templates/report/limits.md", "One.\n\n{% if %}", 3, "Expected an expression"),
    ],
)
def test_error_is_found_without_an_analysis(tmp_path, file, text, line, message):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(text)
    (problem,) = check_author_files(tmp_path)
    assert (problem.file, problem.line) == (file, line)
    assert message in str(problem)


def test_whole_copy_of_the_templates_has_no_error(tmp_path):
    """The checkout is such a study."""
    shutil.copytree(TEMPLATE_DIRECTORY, tmp_path / "templates")
    assert check_author_files(tmp_path) == []
