"""Recognise by their content the files of release 0.1.0, which kept no manifest of its outputs."""

import contextlib
import pickletools
import re
import zipfile
from pathlib import Path

DRAFT_TAG = "draft"
_TABLES = re.compile(
    "anova|baselines|codes|coefficients|comparisons|coordination|coverage|diagnostics|exclusions|features|"
    "folds|gaps|granger|permutations|predictions|primary|primary_null|robustness|samples|scores|search|"
    "selection|sessions|signals|turns"
)
_TABLE_HEADER = re.compile(rb"(\xef\xbb\xbf)?(task|session|role)[,\n]")
_POWER_HEADER = b"sessions,exchanges,effect,pairs,positive_share,signals,auc,power,mc_error,studies"


def find_unrecorded_outputs(root: Path) -> dict[str, str]:
    """Find the unedited outputs in `root`, which is `results/` or `_output/`. Return a tag by path."""
    paths = [*_find_tables(root), *_find_preview(root), *_find_documents(root)]
    if _read_bytes(root / "quotable.md").startswith(b"- `{{ "):
        paths.append(root / "quotable.md")
    if _read_bytes(root / "power.csv").startswith(_POWER_HEADER):
        paths.append(root / "power.csv")
        paths += [root / "power.png"] if b"Matplotlib" in _read_bytes(root / "power.png") else []
    return {path.relative_to(root).as_posix(): DRAFT_TAG if _is_draft(path) else "" for path in paths}


def _find_tables(root: Path) -> list[Path]:
    """Find the tables whose size is in the cache's record of the last write."""
    sizes = set()
    for record in root.glob(".cache/*-files.pickle"):
        with contextlib.suppress(ValueError):
            sizes |= {value for _, value, _ in pickletools.genops(record.read_bytes().partition(b"\n")[2])}
    return [
        path
        for path in root.glob("*.csv")
        if _TABLES.fullmatch(path.stem)
        and _TABLE_HEADER.match(_read_bytes(path, 20))
        and path.stat().st_size in sizes
    ]


def _find_preview(root: Path) -> list[Path]:
    pages = [
        path
        for path in root.glob("parsed/*.html")
        if re.fullmatch(r"index|\d+", path.stem) and b"These pages quote the transcripts" in _read_bytes(path)
    ]
    return [*pages, *root.glob("parsed/style.css")] if pages else []


def _find_documents(root: Path) -> list[Path]:
    paths = [root / "supplement.zip"] if _read_member(root / "supplement.zip", "SHA256SUMS") else []
    for name in ("report", "supplement"):
        html, pdf, docx = (root / f"{name}.{suffix}" for suffix in ("html", "pdf", "docx"))
        markup = _read_bytes(html)
        is_generated = b'content="quarto-' in markup and b'class="caption-title"' in markup
        paths += [html] if is_generated else []
        # An annotated PDF has a second cross-reference table, or another creator.
        content = _read_bytes(pdf)
        if is_generated and not _is_draft(html) and b"/Creator (Typst" in content:
            paths += [pdf] if content.count(b"startxref") == 1 else []
        # Word and LibreOffice add `standalone` to the XML declaration when they save.
        if b"results/.pages/" in _read_member(docx, "docProps/custom.xml"):
            paths += [] if b"standalone" in _read_member(docx, "word/document.xml")[:80] else [docx]
    return paths


def _is_draft(path: Path) -> bool:
    return path.name == "report.html" and b"<strong>Draft.</strong>" in _read_bytes(path)


def _read_bytes(path: Path, size: int = -1) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(size)
    return b""


def _read_member(path: Path, name: str) -> bytes:
    with contextlib.suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.read(name)
    return b""
