"""Assemble the APA manuscript from the report's own text, tables and figures."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ...extract.problems import InputError, ProblemKind
from ..document.author_sections import CROSS_REFERENCE, LABEL_DEFINITION
from ..document.formatting import format_list
from ..document.jinja_environment import Safe
from ..results.deidentification import DeidentifiedResults
from ..study import Study
from ..study.string_matching import suggest_correction

_MAX_RUNNING_HEAD_LENGTH = 50
_MAX_GENERATED_WORD_COUNT = 4000  # Of 5,000. The references and the cells of the tables take the rest.
_MAX_DEFAULT_COUNT = {"tbl": 8, "fig": 4}
_FLOAT_NAMES = {"tbl": "Table", "fig": "Figure"}
# In order of priority. Each pattern can match one label per task.
_DEFAULT_FLOATS = (
    "tbl-participants",
    "tbl-.+-hypotheses",
    "tbl-external-validation",
    "tbl-.+(?<!-mean)(?<!-reverse)-couplings",
    "tbl-conditions",
    "fig-.+-slopes",
)
# A table or figure as elements.md writes it, with its note and its download.
_GENERATED_FLOAT = re.compile(
    r"(?P<float>^::: \{#(?P<label>(?:tbl|fig)-[^\s}]+)[^\n]*\n\[[^\n]*\]\{\.(?:part|picture) .*?^:::$"
    r"(?:\s*^::: \{\.note.*?^:::$)?)(?:\s*^\[\]\{\.part [^\n]*)?",
    re.S | re.M,
)
_SECTION_LINK = re.compile(r"\[([^\[\]]+)\]\(#(sec-[^\s)]+)\)")
_CALLOUT_PLACEHOLDER = "[]{.float-callouts}"  # APA has the text mention every table and figure.
_PAGE_BREAK = "\n\n::: page-break\n:::\n\n"


def build_manuscript_context(study: Study, results: DeidentifiedResults) -> dict[str, Any]:
    """Return the manuscript's own template variables. A masked one gets no author, affiliation or note."""
    settings = study.manuscript
    authors = () if settings.masked else results.authors
    affiliations = list(dict.fromkeys(author.affiliation for author in authors if author.affiliation))
    has_one_affiliation = len({author.affiliation for author in authors}) == 1
    numbers = {} if has_one_affiliation else {name: index for index, name in enumerate(affiliations, 1)}
    shortened_title = textwrap.wrap(results.title, _MAX_RUNNING_HEAD_LENGTH)[0].rstrip(":,;")

    def assemble_manuscript(render_text: Callable[[bool], str], report: str, own: Mapping[str, str]) -> Safe:
        text = arrange_floats(render_text(False), report, study)
        if len(text.split()) - len(" ".join(own.values()).split()) > _MAX_GENERATED_WORD_COUNT:
            text = arrange_floats(render_text(True), report, study)
        return Safe(text)

    return {
        "authors": authors,
        "affiliations": affiliations,
        "affiliation_numbers": numbers,
        "author_note": None if settings.masked else settings.author_note,
        "running_head": settings.running_head or shortened_title,
        "keywords": settings.keywords,
        "assemble_manuscript": assemble_manuscript,
    }


def arrange_floats(manuscript: str, report: str, study: Study) -> str:
    """Move the chosen tables and figures of the `report` page to the end of the `manuscript` page.

    They are ordered by first mention. A reference to anything else in the report cites it there.
    """
    floats = {match["label"]: match["float"] for match in _GENERATED_FLOAT.finditer(report)}
    text = _GENERATED_FLOAT.sub("", manuscript)
    mentions = [key.lower() for key in CROSS_REFERENCE.findall(text)]
    callouts = []
    for kind, setting in (("tbl", "tables"), ("fig", "figures")):
        labels = _select_labels(study, kind, setting, [label for label in floats if label.startswith(kind)])
        labels.sort(key=[*mentions, *labels].index)
        text += "".join(_PAGE_BREAK + floats[label] for label in labels)
        callouts += [f"@{label}" for label in labels if label not in mentions]
    text = text.replace(_CALLOUT_PLACEHOLDER, f"See also {format_list(callouts)}." if callouts else "")
    return _cite_report(text + "\n", report)


def _select_labels(study: Study, kind: str, setting: str, available: Sequence[str]) -> list[str]:
    requested = getattr(study.manuscript, setting)
    if requested is None:
        matches = [
            label for pattern in _DEFAULT_FLOATS for label in available if re.fullmatch(pattern, label)
        ]
        return matches[: _MAX_DEFAULT_COUNT[kind]]
    labels = [f"{kind}-{name.lower().removeprefix('@').removeprefix(f'{kind}-')}" for name in requested]
    problems = [
        study.make_problem(
            ProblemKind.UNKNOWN_REFERENCE,
            f"`manuscript.{setting}` names `{name}`, which is not among the report's {setting}.",
            suggest_correction(label, available),
            "manuscript",
            setting,
        )
        for name, label in zip(requested, labels, strict=True)
        if label not in available
    ]
    if problems:
        raise InputError(problems)
    return list(dict.fromkeys(labels))


def _cite_report(text: str, report: str) -> str:
    """Replace each reference to a label that only the `report` defines by its name there."""
    defined = set(LABEL_DEFINITION.findall(text))
    citations = {label: name for label, name in _list_names(report) if label not in defined}
    text = CROSS_REFERENCE.sub(lambda match: citations.get(match[1].lower(), match[0]), text)
    return _SECTION_LINK.sub(
        lambda link: link[0] if link[2] in defined else f"{link[1]} of the supplementary report", text
    )


def _list_names(report: str) -> Iterator[tuple[str, str]]:
    """Yield each label in `report` with the words that cite it from the manuscript."""
    labels = list(dict.fromkeys(LABEL_DEFINITION.findall(report)))
    for kind, name in _FLOAT_NAMES.items():
        numbered = [label for label in labels if label.startswith(f"{kind}-")]
        yield from (
            (label, f"Supplementary Report {name}\N{NO-BREAK SPACE}{number}")
            for number, label in enumerate(numbered, 1)
        )
    for heading, label in re.findall(r"^#+ (.+) \{#(sec-[^\s}]+)", report, re.M):
        yield label, f"“{heading}” in the supplementary report"
