"""Recognize the headings of phases in a typed transcript."""

import re

from ..words import tokenize_text
from .lines import Line, has_dialogue_words

_PHASE_LABEL = re.compile(r"(?:phase|section|part|stage)(?: (?:\d+|[ivx]+|[a-z]))?", re.IGNORECASE)
_NUMBERING = re.compile(r"^(?:(?:phase|section|part|stage) )?(?:\d+|[ivx]+)[.:) –—-]+(?=\w)", re.IGNORECASE)
_DECORATED = re.compile(r"#{1,6} .*|[-=*_~–—]{2}.*[-=*_~–—]{2}$")
_DECORATION = " \t#-=*_~–—[]():."
_PHASE_WORDS = frozenset(
    tokenize_text(
        "rapport recall introduction intro introductions instructions rules practice substantive allegation "
        "closing closure debrief debriefing transition questioning narrative disclosure warm-up phase"
    )
)
_MODIFIERS = frozenset(
    tokenize_text("free cued building ground direct open episodic memory training and the")
)
_MAX_HEADING_WORDS = 8


def is_phase_name(text: str) -> bool:
    """Return whether `text` is a usual name of a phase, or a label such as `Part 2`."""
    words = {word for word in tokenize_text(text[:200]) if not word.isdigit()}
    is_usual = bool(words & _PHASE_WORDS) and words <= _PHASE_WORDS | _MODIFIERS
    return is_usual or _PHASE_LABEL.fullmatch(text) is not None


def parse_named_heading(text: str) -> str:
    """Return the phase that `text` names by its wording, as `Phase 2: Toys` and `Free recall` do, or ''."""
    label, colon, name = text[:200].partition(":")
    if colon and _PHASE_LABEL.fullmatch(label.strip(_DECORATION)):
        return clean_heading(name) or label
    is_named = is_phase_name(text) or is_phase_name(_NUMBERING.sub("", text[:200]))
    return clean_heading(text) if is_named and _is_short_phrase(text) else ""


def is_styled_heading(line: Line) -> bool:
    """Return whether `line` has a heading style in Word, or decoration such as `--- Toys ---`."""
    if line.is_styled_heading:
        return 0 < len(tokenize_text(line.text[:200])) <= _MAX_HEADING_WORDS
    return _is_short_phrase(line.text) and _DECORATED.match(line.text) is not None


def is_capitals_heading(text: str) -> bool:
    """Return whether `text` is a short phrase in capitals."""
    return (
        text.isupper()
        and text[0].isalnum()
        and _is_short_phrase(text)
        and re.search(r"\w{4}", text) is not None
    )


def is_shout(text: str) -> bool:
    """Return whether a phrase in capitals reads as speech, as `GET OUT OF HERE` does."""
    return has_dialogue_words(text) or not {"stop", "help", "go", "get", "don't"}.isdisjoint(
        tokenize_text(text)
    )


def clean_heading(heading: str) -> str:
    """Strip a heading's decoration and numbering.

    >>> clean_heading("--- Phase 1: Rapport phase ---")
    'Rapport'
    """
    name = _NUMBERING.sub("", heading.strip(_DECORATION))
    return re.sub(r"^phase[:\s]+(?=\w{4})|(?<=\w) phase$", "", name, flags=re.IGNORECASE)


def _is_short_phrase(text: str) -> bool:
    return (
        len(text) <= 200 and 0 < len(tokenize_text(text)) <= _MAX_HEADING_WORDS and text[-1] not in '.?!,…"”'
    )
