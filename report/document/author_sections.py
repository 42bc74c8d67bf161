"""Read and check the files that the authors write. A render never changes them."""

import functools
import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import jinja2

from ...extract.files import read_text
from ...extract.problems import InputError, Problem, ProblemKind
from ..study.string_matching import suggest_correction
from .jinja_environment import TEMPLATE_DIRECTORY, Safe, create_environment
from .quarto_cli import run_quarto

INLINE_RESULTS_FILE = "results/quotable.md"
# The labels that Quarto resolves itself. Any other @key is a citation.
_LABEL = r"(?:tbl|fig|sec|eq|lst|thm|lem|cor|prp|cnj|def|exm|exr|sol|rem|alg|tip|nte|wrn|imp|cau)-"
CROSS_REFERENCE = re.compile(rf"(?<![\w.\\])@((?i:{_LABEL})\w+(?:[-:.]\w+)*)")
LABEL_DEFINITION = re.compile(r"\{[^{}\n]*?#([\w:.-]+)")

_SECTIONS = ("abstract", "introduction", "discussion")
# A whole copy of templates/ also holds files that the pages' environment never compiles.
_OVERRIDABLE_TEMPLATES = ("**/*.qmd", "**/*.md", "formats/*")
_BIBLIOGRAPHY_FILE = "references.bib"
_SECTION_FILE = re.compile(rf"({'|'.join(_SECTIONS)})\.(q?md|txt)", re.I)
_TOP_HEADING = re.compile(rf"\A\s*#+ *({'|'.join(_SECTIONS)}) *$", re.I | re.M)  # The page supplies it.
_COMMENT = re.compile(r"<!--.*?-->", re.S)
# Pandoc reads a YAML block anywhere in a document, and lets it override the page's own settings.
_METADATA_BLOCK = re.compile(r"^--- *\n(?:#[^\n]*\n)*[\w-]+ *:.*?^(?:---|\.\.\.) *$", re.S | re.M)
_INLINE_RESULT = re.compile(r"(?<!\{)\{\{(?![<{])\s*(.*?)\s*\}\}")  # Not Quarto's {{< shortcode >}}.
_LITERAL_TEXT = re.compile(r"\\.|(`+).*?\1|\]\([^)]*\)|https?://\S+", re.S)
_DRAFT_PLACEHOLDER = r"\[not in this draft\]"


def check_author_files(directory: Path) -> list[Problem]:
    """List the errors in the authors' sections, bibliography and templates that need no analysis to find."""
    try:
        problems = AuthorSections.read(directory).check_sources(directory)
    except InputError as error:
        problems = error.problems
    return problems + list(_check_template_syntax(directory))


def describe_template_error(message: str, file: str, line: int | None) -> Problem:
    """Describe an error in one of the study's own templates."""
    remedy = "Correct the template, or delete it to go back to the standard one."
    return Problem(ProblemKind.INVALID_MARKUP, message, remedy, file, line)


@dataclass(frozen=True)
class AuthorSections:
    """The authors' sections by file name, without comments and metadata, and their BibTeX entries."""

    sections: dict[str, str]
    entries: str
    is_draft: bool  # A draft lacks some results and figures, so an unknown name is not yet an error.

    @classmethod
    def read(cls, directory: Path, is_draft: bool = False) -> Self:
        """Read the files in the study `directory`, keeping each line at its original number."""
        sections = {}
        for path in sorted(directory.iterdir()):
            if _SECTION_FILE.fullmatch(path.name):
                patterns = (_COMMENT, _METADATA_BLOCK, _TOP_HEADING)
                sections[path.name] = functools.reduce(_blank_matches, patterns, _read_optional_text(path))
        return cls(sections, _read_optional_text(directory / _BIBLIOGRAPHY_FILE), is_draft)

    @property
    def bibliography(self) -> str:
        """The built-in entries, then the authors', which replace any with the same key."""
        return f"{_read_builtin_entries()}\n{self.entries}"

    def check_sources(self, directory: Path) -> list[Problem]:
        """List the citations that have no entry and the pictures that have no file, as Pandoc reads them."""
        keys = {*re.findall(r"^@\w+\{([^,]+),", _read_builtin_entries(), re.M), *_parse_keys(self.entries)}
        problems = []
        for file, text in self.sections.items():
            for node in _parse_markdown(_blank_matches(text, _INLINE_RESULT), file):
                key = node.get("citationId")
                if key and key not in keys and not CROSS_REFERENCE.match(f"@{key}"):
                    message = f"`@{key}` is not a key in {_BIBLIOGRAPHY_FILE}."
                    problems.append(
                        _describe_reference(message, key, keys, file, _find_line(text, f"@{key}"))
                    )
                target = node["c"][-1][0] if node.get("t") == "Image" else None
                if target and not _has_picture(directory, target):
                    message = f"The picture `{unquote(target)}` does not exist."
                    remedy = "Correct its path, which starts from the directory of study.yml."
                    line = _find_line(unquote(text), unquote(target))
                    problems.append(Problem(ProblemKind.MISSING_FILE, message, remedy, file, line))
        return list(dict.fromkeys(problems))

    def substitute_results(self, results: Mapping[str, str]) -> dict[str, Safe]:
        """Return each section with `{{ name }}` replaced by that result. An unwritten section is empty."""
        problems = [
            Problem(
                ProblemKind.UNKNOWN_REFERENCE,
                f"There is no result named `{name}`.",
                f"{suggest_correction(name, results)} {INLINE_RESULTS_FILE} lists every name.".strip(),
                file,
                line,
            )
            for name, file, line in self._find_matches(_INLINE_RESULT)
            if name not in results
        ]
        if problems and not self.is_draft:
            raise InputError(problems)
        texts: dict[str, str] = dict.fromkeys(_SECTIONS, "")
        for file, text in self.sections.items():
            text = _INLINE_RESULT.sub(lambda match: results.get(match[1], _DRAFT_PLACEHOLDER), text)
            texts[Path(file).stem.lower()] += f"{text}\n\n"
        return {name: Safe(text.strip()) for name, text in texts.items()}

    def resolve_labels(self, page: str, page_name: str) -> str:
        """Return `page` if it defines every label that it refers to. A draft marks missing floats instead."""
        labels = set(LABEL_DEFINITION.findall(page))
        references = CROSS_REFERENCE.findall(_blank_matches(_COMMENT.sub("", page), _LITERAL_TEXT))
        unknown = {key for key in references if key[0].lower() + key[1:] not in labels}
        deferred = {key for key in unknown if self.is_draft and key.lower().startswith(("tbl-", "fig-"))}
        locations = {key: (file, line) for key, file, line in self._find_matches(CROSS_REFERENCE)}
        if unknown - deferred:
            raise InputError(
                _describe_reference(
                    f"`@{key}` is not a table, figure or section of the {page_name}.",
                    key,
                    labels,
                    *locations.get(key, ("templates/", None)),
                )
                for key in sorted(unknown - deferred)
            )
        return CROSS_REFERENCE.sub(
            lambda match: _DRAFT_PLACEHOLDER if match[1] in deferred else match[0], page
        )

    def _find_matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[str, str, int]]:
        for file, text in self.sections.items():
            for match in pattern.finditer(text):
                yield match[1], file, text.count("\n", 0, match.start()) + 1


def _check_template_syntax(directory: Path) -> Iterator[Problem]:
    environment = create_environment(directory)
    paths = (path for pattern in _OVERRIDABLE_TEMPLATES for path in (directory / "templates").glob(pattern))
    for path in sorted(paths):
        name = path.relative_to(directory / "templates").as_posix()
        try:
            if (TEMPLATE_DIRECTORY / name).is_file():
                environment.get_template(name)
        except jinja2.TemplateSyntaxError as error:
            yield describe_template_error(str(error.message), f"templates/{name}", error.lineno)
        except UnicodeDecodeError:
            yield describe_template_error("The file is not saved as UTF-8.", f"templates/{name}", None)


def _parse_keys(entries: str) -> list[str]:
    if not entries.strip():
        return []
    return [
        entry["id"] for entry in json.loads(_run_pandoc(entries, "biblatex", "csljson", _BIBLIOGRAPHY_FILE))
    ]


def _parse_markdown(text: str, file: str) -> list[dict[str, Any]]:
    """List the nodes of Pandoc's syntax tree. Text that can hold no citation or picture is not parsed."""
    nodes: list[dict[str, Any]] = []
    if "@" in text or "![" in text:
        json.loads(
            _run_pandoc(text, "markdown", "json", file), object_hook=lambda node: nodes.append(node) or node
        )
    return nodes


@functools.cache
def _run_pandoc(text: str, source_format: str, target_format: str, file: str) -> str:
    process = run_quarto("pandoc", "--from", source_format, "--to", target_format, stdin=text)
    if not process.returncode:
        return process.stdout
    location = re.search(r"\(line (\d+), column \d+\):?", process.stderr)
    cause = " ".join(process.stderr[location.end() if location else 0 :].split())
    remedy = (
        "Correct the syntax there. In BibTeX, a key has no spaces, and a comma follows it and each field."
    )
    line = int(location[1]) if location else None
    raise InputError(
        Problem(ProblemKind.INVALID_MARKUP, f"Pandoc cannot read this: {cause}", remedy, file, line)
    )


def _describe_reference(
    message: str, key: str, known: Collection[str], file: str, line: int | None
) -> Problem:
    remedy = f"{suggest_correction(key, known)} For a plain at sign, write \\@.".strip()
    return Problem(ProblemKind.UNKNOWN_REFERENCE, message, remedy, file, line)


def _has_picture(directory: Path, target: str) -> bool:
    """Test the paths that formats/pictures.lua tries. A URL is not fetched."""
    paths = (directory / unquote(target).lstrip("/"), directory / unquote(target))
    return len(urlsplit(target).scheme) > 1 or any(path.is_file() for path in paths)


def _find_line(text: str, fragment: str) -> int | None:
    match = re.search(rf"{re.escape(fragment)}(?!\w)", text)
    return text.count("\n", 0, match.start()) + 1 if match else None


def _read_builtin_entries() -> str:
    return (TEMPLATE_DIRECTORY / _BIBLIOGRAPHY_FILE).read_text(encoding="utf-8")


def _read_optional_text(path: Path) -> str:
    return read_text(path) if path.is_file() and path.stat().st_size else ""


def _blank_matches(text: str, pattern: re.Pattern[str]) -> str:
    """Remove the matches of `pattern` from `text`, keeping their line breaks."""
    return pattern.sub(lambda match: " " + "\n" * match[0].count("\n"), text)
