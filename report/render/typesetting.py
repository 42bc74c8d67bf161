"""Typeset pages with Quarto, in parallel and in temporary directories.

Quarto writes its outputs beside its input, over any file of the same name, and obeys any `_quarto.yml`
above it. So it never runs in the study directory.
"""

import base64
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import cast

import joblib
import yaml
from joblib.parallel import get_active_backend

from ...extract.problems import InputError, Problem, ProblemKind
from ..document.assets import ASSET_DIRECTORY
from ..document.jinja_environment import TEMPLATE_DIRECTORY
from ..document.quarto_cli import get_quarto_version, run_quarto
from ..storage.cache import compute_fingerprint, list_files, load_or_compute
from ..storage.outputs import RESULTS_DIRECTORY

_PROJECT = "project: {output-dir: _output}\nfilters: [{at: pre-ast, path: pictures.lua}]\n"
_PROJECT_RESOURCES = ("_extensions", "_variables.yml")
_FRONT_MATTER = re.compile(r"\s*---\n(.*?)\n---\n", re.S)
_FILE_MENTION = re.compile(r"\{\{<.*?>\}\}|\bsrc=\S+")  # Outside the front matter.
_RELATIVE_PATH = re.compile(r"\w[\w./-]*\.\w+")
_UNRESOLVED_REFERENCE = re.compile(r"citation \S+ not found|Unable to resolve crossref \S+")
_ASSET_PATH = re.escape(ASSET_DIRECTORY.as_posix()).encode() + rb"/[\w.-]+"
# The placeholders that formats/parts.lua leaves in HTML: for markup, and for an image in a data URI.
_ASSET_PLACEHOLDER = re.compile(
    rb"<!--asset:(%b)-->|(?<=;base64,)asset:(%b)(?=\")" % (_ASSET_PATH, _ASSET_PATH)
)
_LOG_LINE_COUNT = 25


def typeset_pages(directory: Path, pages: Mapping[str, str]) -> dict[str, bytes]:
    """Typeset each of `pages` in every format that its front matter lists. Return the bytes by file name.

    Relative paths in a page start from the study `directory`. An unchanged page comes from the cache.
    """
    job_limit = cast(int | None, get_active_backend()[1])  # From `--jobs` or `joblib.parallel_config`.
    worker_count = min(joblib.effective_n_jobs(job_limit or -1), joblib.cpu_count())
    jobs: list[tuple[str, str, str]] = []
    for name, text in pages.items():
        # A process per format repeats Quarto's start-up, which pays only if a core would be idle.
        formats = _list_formats(text) if worker_count > len(pages) else ["all"]
        jobs += [(name, text, target) for target in formats]
    with ThreadPoolExecutor(worker_count) as executor:
        # After an error or an interruption, `map` cancels the jobs that have not started.
        outputs = executor.map(lambda job: _load_or_typeset(directory, *job), jobs)
        return {file: content for files in outputs for file, content in files.items()}


def _read_front_matter(text: str) -> str:
    match = _FRONT_MATTER.match(text)
    return match[1] if match else ""


def _list_formats(text: str) -> list[str]:
    try:
        return list(yaml.safe_load(_read_front_matter(text))["format"].keys())
    except yaml.YAMLError, LookupError, TypeError, AttributeError:  # Quarto reports what is wrong.
        return ["all"]


def _find_resources(directory: Path, text: str) -> set[Path]:
    """Find the study's own files that `text` names, such as a style sheet or an included section."""
    resources, pending = set[Path](), [text]
    for source in pending:
        mentions = " ".join([_read_front_matter(source), *_FILE_MENTION.findall(source)])
        mentions = re.sub(r"output-file:.*|#.*", "", mentions)
        for path in map(Path, _RELATIVE_PATH.findall(mentions)):
            is_local = ".." not in path.parts and not path.is_relative_to(ASSET_DIRECTORY)
            if is_local and path not in resources and (directory / path).is_file():
                resources.add(path)
                if path.suffix in (".md", ".qmd"):
                    pending.append((directory / path).read_text(encoding="utf-8", errors="replace"))
    project_files = [file for name in _PROJECT_RESOURCES for file in list_files(directory / name)]
    return resources | {file.relative_to(directory) for file in project_files}


def _load_or_typeset(directory: Path, name: str, text: str, target: str) -> dict[str, bytes]:
    resources = sorted(_find_resources(directory, text))

    def typeset_page() -> dict[str, bytes]:
        with tempfile.TemporaryDirectory(prefix="turnlens-") as build_directory:
            _create_project(Path(build_directory), directory, resources)
            return _render_page(Path(build_directory), name, text, target)

    if resources or "![" in text:  # These files can change while the text does not.
        return typeset_page()
    key = compute_fingerprint(text, get_quarto_version())  # An asset's name follows its content.
    return load_or_compute(directory / RESULTS_DIRECTORY, f"typeset/{name}-{target}", key, typeset_page)


def _create_project(build_directory: Path, directory: Path, resources: list[Path]) -> None:
    if (directory / ASSET_DIRECTORY).is_dir():
        shutil.copytree(directory / ASSET_DIRECTORY, build_directory / ASSET_DIRECTORY)
    for path in resources:
        (build_directory / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(directory / path, build_directory / path)
    definition = f"local study_directory = {json.dumps(str(directory.resolve()), ensure_ascii=False)}\n"
    picture_filter = (TEMPLATE_DIRECTORY / "formats" / "pictures.lua").read_text(encoding="utf-8")
    (build_directory / "pictures.lua").write_text(definition + picture_filter, encoding="utf-8")
    (build_directory / "_quarto.yml").write_text(_PROJECT, encoding="utf-8")


def _render_page(build_directory: Path, name: str, text: str, target: str) -> dict[str, bytes]:
    (build_directory / f"{name}.qmd").write_text(text, encoding="utf-8")
    process = run_quarto("render", f"{name}.qmd", "--to", target, directory=build_directory)
    log = process.stderr.partition("Stack trace:")[0].strip().splitlines()
    unresolved = list(dict.fromkeys(_UNRESOLVED_REFERENCE.findall(process.stderr)))  # Quarto exits with 0.
    outputs = {path.name: path.read_bytes() for path in build_directory.glob(f"_output/{name}.*")}
    if process.returncode or unresolved or not outputs:
        message = "\n".join(
            [f"Quarto could not typeset the {name}:", *(unresolved or log[-_LOG_LINE_COUNT:])]
        )
        page = (ASSET_DIRECTORY / f"{name}.qmd").as_posix()
        remedy = f"Quarto's line numbers refer to {page}, which includes your sections and templates."
        raise InputError(Problem(ProblemKind.RENDER_FAILED, message, remedy))
    for line in dict.fromkeys(log):
        if "WARN" in line:
            print(line, file=sys.stderr)
    if html := outputs.get(f"{name}.html"):
        outputs[f"{name}.html"] = _embed_assets(html, build_directory)
    return outputs


def _embed_assets(html: bytes, build_directory: Path) -> bytes:
    """Replace each asset placeholder in `html` by the content of its file."""

    def read_asset(placeholder: re.Match[bytes]) -> bytes:
        markup_path, image_path = placeholder.groups()
        content = (build_directory / (markup_path or image_path).decode()).read_bytes()
        return content if markup_path else base64.b64encode(content)

    return _ASSET_PLACEHOLDER.sub(read_asset, html)
