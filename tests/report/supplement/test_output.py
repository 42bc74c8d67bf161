"""Everything under _output/ after a real render, recursively unpacked and decoded."""

import base64
import csv
import html
import io
import re
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote_to_bytes

import openpyxl
import pandas as pd
import pypdf
import pytest
from PIL import Image
from turnlens.report.document.jinja_environment import TEMPLATE_DIRECTORY
from turnlens.report.verification.archive_check import verify_archive
from turnlens.report.verification.archive_reader import read_archive

EMBEDDED = re.compile(rb"data:([\w/+.-]+)[^,\"']*;base64,([\w+/=\s]+)")


def decode_parts(name, content):
    """Yield the name and bytes of a file and of all that it contains."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as files:
            yield (
                f"{name}/listing",
                b"".join(f.filename.encode() + f.comment + f.extra for f in files.filelist),
            )
            for member in files.namelist():
                yield from decode_parts(f"{name}/{member}", files.read(member))
    elif content.startswith(b"%PDF"):
        pdf = pypdf.PdfReader(io.BytesIO(content))
        yield f"{name}/text", "".join(page.extract_text() for page in pdf.pages).encode()
        yield f"{name}/metadata", repr(pdf.metadata).encode() + pdf.root_object["/Metadata"].get_data()
        yield name, content
    elif content.startswith(b"\x89PNG"):
        yield name, repr(Image.open(io.BytesIO(content)).text).encode() + content
    else:
        for number, match in enumerate(EMBEDDED.finditer(content)):
            yield from decode_parts(
                f"{name}/{number}.{match[1].decode().split('/')[1]}", base64.b64decode(match[2])
            )
        yield name, unquote_to_bytes(EMBEDDED.sub(b"", content))


@pytest.fixture(scope="module")
def parts(rendered):
    files = [path for path in rendered.output.rglob("*") if path.is_file()]
    named = ((path.relative_to(rendered.output).as_posix(), path.read_bytes()) for path in files)
    return dict(part for file in named for part in decode_parts(*file))


def normalize_text(text):
    return "".join(text.split()).casefold()


def strip_tags(content):
    return html.unescape(re.sub(r"<[^>]*>", "", content.decode(errors="ignore")))


@pytest.fixture(scope="module")
def find_parts(parts):
    """Return a function that lists the parts with a text, even one that is split across tags or lines."""
    texts = {
        name: normalize_text(name + c.decode(errors="ignore") + strip_tags(c)) for name, c in parts.items()
    }
    return lambda text: {name for name, part_text in texts.items() if normalize_text(text) in part_text}


def test_the_search_reaches_inside_every_kind_of_file(find_parts):
    matches = "\n".join(find_parts("coupled"))
    patterns = (
        r"html/\d+\.csv",
        r"html/\d+\.svg",
        "pdf/text",
        "docx/word/document",
        "zip/figures/.*svg",
        "xlsx/xl",
    )
    assert [pattern for pattern in patterns if not re.search(pattern, matches)] == []


def test_nothing_planted_and_no_local_path_is_published(rendered, find_parts):
    local_paths = [sys.prefix, str(TEMPLATE_DIRECTORY.parent), f"{Path.home()}/"]
    assert {
        secret: matches for secret in [*rendered.planted, *local_paths] if (matches := find_parts(secret))
    } == {}


def test_no_session_code_and_no_input_hash_is_published(rendered, find_parts):
    digests = [digest[:16] for digest in rendered.shared.input_hashes["sha256"]]
    assert len(digests) == 3
    assert {text: names for text in ["anon-", *digests] if (names := find_parts(text))} == {}


def test_no_value_of_one_session_is_published(rendered, parts):
    """A table without its `session` column still identifies sessions to someone who has the transcripts."""
    tables = rendered.shared.tables
    means = tables["features"].query("features == 'static'")["value"]
    columns = [tables["granger"]["f"], tables["couplings"]["slope"], tables["predictions"]["score"], means]
    session_values = find_long_decimals(pd.concat(columns).dropna().map("{:.15f}".format).str.cat(sep=" "))
    assert len(session_values) > 1000
    texts = {
        name: content.decode(errors="ignore") for name, content in parts.items() if not name.endswith("png")
    }
    assert {name for name, text in texts.items() if find_long_decimals(text) & session_values} == set()


def find_long_decimals(text):
    """Return the numbers in `text`, cut to 10 decimals, except those that a simple fraction could give."""
    return {
        number for number in re.findall(r"\d+\.\d{10}", text) if len(set(number)) > 7 and "1428" not in number
    }


def test_the_private_archive_has_the_rows_that_the_shared_files_lack(rendered):
    archive = read_archive(rendered.directory)
    assert archive.path == rendered.directory / "results" / "supplement-private.zip"
    assert archive.read_table("samples")["session"].nunique() == 30


def test_awkward_text_reads_as_typed_in_the_supplement(rendered, parts):
    documents = {
        "html": strip_tags(parts["supplement.html"]),
        "pdf": parts["supplement.pdf/text"].decode(),
        "docx": strip_tags(parts["supplement.docx/word/document.xml"]),
    }
    for kind, text in documents.items():
        for expected in (f"Title {rendered.awkward}", "echoing @bob $y$", "Granger Features: Coin <b>"):
            assert normalize_text(expected) in normalize_text(text), (kind, expected)
    readme = parts["supplement.zip/README.md"].decode()
    assert "<b>" not in readme and rendered.awkward in re.sub(r"\\(.)", r"\1", readme)


def test_no_cell_of_any_spreadsheet_is_a_formula(rendered, parts):
    tables = [content.decode("utf-8-sig") for name, content in parts.items() if name.endswith(".csv")]
    cells = {cell for table in tables for row in csv.reader(io.StringIO(table)) for cell in row}
    assert "'=no" in cells
    assert [cell for cell in cells if re.match(r"[=+@]|-(?!inf$|[\d.e+-]+$)", cell)] == []
    with zipfile.ZipFile(rendered.directory / "results" / "supplement-private.zip") as files:
        workbook = openpyxl.load_workbook(io.BytesIO(files.read("tables.xlsx")), read_only=True)
    assert {(cell.value, cell.data_type) for _, cell, _ in list(workbook["sessions"])[1:]} == {
        ("=no", "s"),
        ("@yes", "s"),
    }


def test_long_tables_reach_the_pdf_whole_and_break_across_pages(rendered):
    pages = [page.extract_text() for page in pypdf.PdfReader(rendered.output / "supplement.pdf").pages]
    rows = [len(re.findall(r"(\] ?−?\d?\.\d\d ?\[[^\]]*){2}\]", page)) for page in pages]
    assert sum(rows) == len(
        rendered.shared.tables["anova"].query("features != 'single-lag'").dropna(subset="f")
    )
    assert max(rows) < 50  # More would mean that they are printed over each other.


@pytest.mark.parametrize("name", ["report.pdf", "supplement.pdf"])
def test_no_caption_is_the_last_thing_on_its_page(rendered, name):
    pages = [page.extract_text() for page in pypdf.PdfReader(rendered.output / name).pages]
    following_texts = [text for page in pages for text in re.findall(r"(?ms)^Table\sS?\d+\n(.*)", page)]
    assert len(following_texts) > 5
    last_texts = [re.split(r"(?m)^Table\sS?\d+\n", text)[-1] for text in following_texts]
    assert [text for text in last_texts if text.count("\n") < 2] == []


def test_every_figure_is_archived_as_vector_and_at_300_dpi(rendered, parts):
    with zipfile.ZipFile(rendered.output / "supplement.zip") as files:
        images = [name for name in files.namelist() if name.endswith(".png")]
        assert len(images) == parts["report.html"].count(b"<picture ") > 0
        for name in images:
            assert round(Image.open(files.open(name)).info["dpi"][0]) == 300
            assert b"<svg" in files.read(name.replace(".png", ".svg"))


def test_the_audit_agrees_and_the_archive_verifies(rendered, parts):
    assert "all of it agreed" in strip_tags(parts["report.html"])
    assert verify_archive(rendered.output / "supplement.zip") == 0
