"""The supplement's archives: the one that is shared, and the private one with session-level tables."""

import dataclasses
import hashlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..document.figure import RenderedFigure
from ..document.jinja_environment import create_environment
from ..results.deidentification import DeidentifiedResults
from ..results.schema import build_data_dictionary, load_schema
from ..storage.cache import compute_fingerprint, load_or_compute
from ..storage.csv_writer import encode_csv
from ..verification.archive_reader import (
    ARCHIVE_FORMAT,
    ARCHIVE_NAME,
    CHECKSUMS_NAME,
    MANIFEST_NAME,
    PRIVATE_ARCHIVE_NAME,
)
from .checklists import build_checklist_table
from .workbook import MAX_SHEET_ROWS, build_workbook

_FILE_MODE = 0o100644  # A regular file that anyone may read.


def build_archives(
    results: DeidentifiedResults, figures: Sequence[RenderedFigure], study_directory: Path, date: str = ""
) -> dict[str, bytes]:
    """Build each archive, by its path relative to `study_directory`. `date` is printed in the README."""
    variants = {f"_output/{ARCHIVE_NAME}": (results.published, False)}
    if not results.share_session_data:
        variants[f"results/{PRIVATE_ARCHIVE_NAME}"] = (results, True)
    readme = create_environment(study_directory).get_template("supplement/README.md")
    common_files = {"checklists.csv": encode_csv(build_checklist_table(results.tables))}
    for figure in figures:
        common_files |= {
            f"figures/{figure.name}{suffix}": figure.files[suffix] for suffix in (".svg", ".png")
        }

    archives = {}
    for path, (contents, is_private) in variants.items():
        has_session_data = is_private or results.share_session_data
        readme_text = readme.render(
            study=contents,
            figures=figures,
            tables=load_schema(),
            max_rows=MAX_SHEET_ROWS,
            date=date,
            is_private=is_private,
            has_session_data=has_session_data,
        )
        manifest = json.dumps(_build_manifest(contents, has_session_data), indent=2, ensure_ascii=False)
        files = {"README.md": readme_text.encode(), MANIFEST_NAME: manifest.encode(), **common_files}
        content, table_checksums = _pack_tables(contents, study_directory / "results", Path(path).stem)
        checksums = _format_checksums(files) + table_checksums
        buffer = io.BytesIO(content)
        _append_files(buffer, files | {CHECKSUMS_NAME: checksums.encode()})
        archives[path] = buffer.getvalue()
    return archives


def _pack_tables(results: DeidentifiedResults, results_directory: Path, stage: str) -> tuple[bytes, str]:
    """Return a zip of the tables, and their checksums. Both are cached, since they are slow to make."""
    notice = "Simulated data. No real person took part." if results.simulated else ""

    def pack_files() -> tuple[bytes, str]:
        buffer, checksums = io.BytesIO(), []
        for name, content in _encode_tables(results.tables, notice):
            _append_files(buffer, {name: content})
            checksums.append(_format_checksums({name: content}))
        return buffer.getvalue(), "".join(checksums)

    return load_or_compute(results_directory, stage, compute_fingerprint(results.tables, notice), pack_files)


def _encode_tables(tables: Mapping[str, pd.DataFrame], notice: str) -> Iterator[tuple[str, bytes]]:
    """Yield each file's name and content, one at a time, since a large study's are hundreds of megabytes."""
    yield "data-dictionary.csv", encode_csv(build_data_dictionary(tables))
    yield "tables.xlsx", build_workbook(tables, notice)
    for name, table in tables.items():
        yield f"tables/{name}.csv", encode_csv(table)


def _append_files(buffer: io.BytesIO, files: Mapping[str, bytes]) -> None:
    """Append `files` to the zip in `buffer`, without timestamps."""
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = _FILE_MODE << 16
            compression = zipfile.ZIP_STORED if name.endswith((".png", ".xlsx")) else zipfile.ZIP_DEFLATED
            archive.writestr(member, content, compression, compresslevel=3)


def _format_checksums(files: Mapping[str, bytes]) -> str:
    """Format the lines that `sha256sum --check` reads."""
    return "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())


def _build_manifest(results: DeidentifiedResults, has_session_data: bool) -> dict[str, Any]:
    return {
        "format": ARCHIVE_FORMAT,
        "session_data": has_session_data,
        "title": results.title,
        "authors": [author.model_dump() for author in results.authors],
        "simulated": results.simulated and results.simulated.model_dump(),
        "roles": results.roles.model_dump(),
        "tasks": {name: task.model_dump() for name, task in results.tasks.items()},
        "plan": dataclasses.asdict(results.plan),
        "settings": results.settings | {"useful_auc": results.useful_auc},
        "warnings": results.warnings,
        "input_hashes": results.input_hashes.to_dict("records"),
        "versions": results.versions,
    }
