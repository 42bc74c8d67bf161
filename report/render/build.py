"""Build a study's documents, and replace the previous ones only once all of them exist."""

import datetime
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...extract.package_files import STYLE_FILE, read_package_file
from ...extract.problems import InputError
from ...runtime.options import check_boolean
from ..document.author_sections import INLINE_RESULTS_FILE, check_author_files
from ..document.jinja_environment import TEMPLATE_DIRECTORY
from ..document.quarto_cli import get_quarto_version
from ..paper.manuscript import build_manuscript_context
from ..paper.tables.audit import build_audit_context
from ..pipeline import analyze
from ..results.deidentification import deidentify_analysis
from ..storage.outputs import OUTPUT_DIRECTORY, check_outputs, list_outputs, lock_study, write_outputs
from ..storage.unrecorded_outputs import DRAFT_TAG
from ..study import Study
from ..study.preregistration import load_preregistration
from ..supplement.archive_writer import build_archives
from ..supplement.context import build_supplement_context
from ..verification.cross_check import run_cross_check
from .pages import build_pages, translate_template_errors
from .typesetting import typeset_pages

_REPORT = f"{OUTPUT_DIRECTORY}/report.html"
_DRAFT = f"{OUTPUT_DIRECTORY}/draft.html"
_FULL_OUTPUTS = [
    *(f"{OUTPUT_DIRECTORY}/report.{suffix}" for suffix in ("html", "pdf", "docx")),
    *(f"{OUTPUT_DIRECTORY}/supplement.{suffix}" for suffix in ("html", "pdf", "docx", "zip")),
    *(f"{OUTPUT_DIRECTORY}/manuscript.{suffix}" for suffix in ("pdf", "docx")),
    "results/supplement-private.zip",
]


def check_render_setup(study: Study, quick: bool) -> None:
    """Raise InputError for whatever would stop the render and can be found before the analysis."""
    directory = study.directory
    get_quarto_version()
    read_package_file(STYLE_FILE)  # Downloaded on first use.
    load_preregistration(study)
    check_outputs(
        directory, [INLINE_RESULTS_FILE, *([_get_draft_path(directory)] if quick else _FULL_OUTPUTS)]
    )
    if problems := check_author_files(directory):
        raise InputError(problems)


def render_study(study: Study, quick: bool = False, **options: Any) -> Path:
    """Analyse `study` as far as needed and write its documents to `_output/`, as `turnlens report` does.

    Parameters
    ----------
    study : Study
        The study, from `load_study`.
    quick : bool, default False
        Write an HTML draft instead of the report, the manuscript and the supplement.
    **options
        Passed to `analyze`, such as `utterances`, `sessions` and `models`.

    Returns
    -------
    Path
        The HTML report or draft.

    Raises
    ------
    InputError
        If an input has an error, or an output would replace a file of the user's.

    Examples
    --------
    >>> from turnlens.report.study import load_study
    >>> render_study(load_study("my-study"), quick=True).name
    'report.html'
    """
    check_boolean("quick", quick)
    directory = study.directory
    with lock_study(directory):
        check_render_setup(study, quick)
        analysis = analyze(study, quick, **options)
        results = deidentify_analysis(analysis)
        contexts = {"report": {"audit": build_audit_context(results, run_cross_check(analysis, results))}}
        if not quick:
            contexts["supplement"] = build_supplement_context(results)
            contexts["manuscript"] = contexts["report"] | build_manuscript_context(study, results)
        with translate_template_errors(directory):
            pages, figures = build_pages(directory, results, contexts)
            print("Typesetting with Quarto", file=sys.stderr)
            with ThreadPoolExecutor(1) as executor:  # The archives are packed while Quarto runs.
                date = datetime.date.today().isoformat()
                packing = (
                    None if quick else executor.submit(build_archives, results, figures, directory, date)
                )
                documents = typeset_pages(directory, pages)
            archives = packing.result() if packing else {}

        _update_quarto_project(directory)
        if quick:
            path = _get_draft_path(directory)
            write_outputs(directory, {path: documents["report.html"]}, remove=[_DRAFT], tag=DRAFT_TAG)
            return directory / path
        contents = {f"{OUTPUT_DIRECTORY}/{name}": content for name, content in documents.items()}
        write_outputs(directory, contents | archives, remove=[*_FULL_OUTPUTS, _DRAFT])
        return directory / _REPORT


def _get_draft_path(directory: Path) -> str:
    """Return the report's path, unless that or a companion file holds anything but an earlier draft."""
    existing = {
        path for path in _FULL_OUTPUTS if path.startswith(OUTPUT_DIRECTORY) and (directory / path).exists()
    }
    return _DRAFT if existing - set(list_outputs(directory, tag=DRAFT_TAG)) else _REPORT


def _update_quarto_project(directory: Path) -> None:
    """Make `quarto render` work in `directory`, and delete the pages that it would typeset a second time."""
    if not any(directory.glob("_quarto.y*ml")):
        shutil.copyfile(TEMPLATE_DIRECTORY / "scaffold" / "_quarto.yml", directory / "_quarto.yml")
    for page in directory.glob("*.generated.qmd"):  # Release 0.1.0 kept its pages here.
        if b"# Written by turnlens" in page.read_bytes():
            page.unlink()
