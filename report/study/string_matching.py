"""Normalize the strings that users type, and suggest corrections."""

import difflib
import re
from collections.abc import Iterable

from ...extract.words import normalize_name

_BOOLEAN_LABELS = {"true": "yes", "false": "no"}


def normalize_label(text: str) -> str:
    """Return the key by which a cell's value is compared.

    >>> normalize_label("TRUE"), normalize_label("1.0")
    ('yes', '1')
    """
    key = re.sub(r"^(-?\d+)\.0+$", r"\1", normalize_name(text))
    return _BOOLEAN_LABELS.get(key, key)


def normalize_identifier(text: str) -> str:
    """Convert a setting's or signal's name to snake case.

    >>> normalize_identifier("Max lag"), normalize_identifier("max-lag")
    ('max_lag', 'max_lag')
    """
    return "_".join(normalize_name(text).replace("-", " ").split())


def find_closest_match(text: str, candidates: Iterable[str]) -> str | None:
    """Return the candidate of which `text` is most likely a misspelling, or None."""
    by_key = {normalize_name(candidate): candidate for candidate in candidates}
    matches = difflib.get_close_matches(normalize_name(text), by_key, n=1)
    return by_key[matches[0]] if matches else None


def format_names(names: Iterable[object], max_count: int = 8) -> str:
    """Quote and join the first `max_count` names for a message, and count the rest."""
    quoted = [f"`{name}`" for name in names]
    remainder = f" and {len(quoted) - max_count} more" if len(quoted) > max_count else ""
    return ", ".join(quoted[:max_count]) + remainder


def suggest_correction(text: str, candidates: Iterable[str]) -> str:
    """Return a remedy that names the closest candidate, or else lists all of them."""
    candidates = list(candidates)
    if match := find_closest_match(text, candidates):
        return f"Did you mean `{match}`?"
    return f"Use one of {format_names(candidates, 30)}." if candidates else "Remove it."
