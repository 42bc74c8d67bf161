import json
import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.report.document.jinja_environment import create_environment, escape_markdown

MARKUP = [
    "1. a",
    "- a",
    "(a) b",
    "# a",
    "::: a",
    "> a",
    "| a |",
    "[^1]",
    "![a](b)",
    "a\\",
    "~a~ ^b^",
    "$a$",
    "@a",
]
MARKUP += ["<!-- a", "`a`{=html}", "{{< env HOME >}}", "a -- b...", "&lt;", "___", ": a", "% a", "\\input{a}"]


@pytest.fixture(scope="module")
def render_value(tmp_path_factory):
    directory = tmp_path_factory.mktemp("study")
    (directory / "templates").mkdir()
    for suffix in ("md", "html", "xml", "typ"):
        (directory / f"templates/value.{suffix}").write_text("{{ value }}")
    environment = create_environment(directory)
    return lambda suffix, value: environment.get_template(f"value.{suffix}").render(value=value)


def test_pandoc_reads_escaped_text_as_plain_paragraphs():
    source = "\n\n".join(map(escape_markdown, MARKUP))
    run = subprocess.run(
        [shutil.which("quarto"), "pandoc", "--to", "json"],
        input=source,
        capture_output=True,
        encoding="utf-8",
    )
    blocks = json.loads(run.stdout)["blocks"]
    assert {block["t"] for block in blocks} == {"Para"}
    assert ["".join(piece.get("c", " ") for piece in block["c"]) for block in blocks] == MARKUP
    assert "{{<" not in source


@given(st.text())
def test_any_text_stays_one_piece_of_text(render_value, text):
    element = ElementTree.fromstring(f"<t>{render_value('xml', text)}</t>")
    assert len(element) == 0
    assert (element.text or "") == json.loads(render_value("typ", text))
    assert "\n" not in render_value("md", text)
    assert not set('<>"') & set(render_value("html", text))


def test_a_macro_escapes_once_and_cannot_vouch_for_what_is_joined_to_it(tmp_path):
    source = (
        "{% macro bold(text) %}**{{ text }}**{% endmacro %}{{ bold(value) }} {{ bold('a') ~ value }} {#id}"
    )
    assert (
        create_environment(tmp_path).from_string(source).render(value="@b") == r"**\@b** \*\*a\*\*\@b {#id}"
    )
