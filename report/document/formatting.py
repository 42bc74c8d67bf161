"""Formatting of numbers and lists in APA 7 style. A missing number is formatted as a dash."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

MISSING = "—"
MINUS = "−"


def format_count(value: Any) -> str:
    """Format an integer, as in 1,234."""
    return format_decimal(value, 0)


def format_decimal(value: Any, digits: int = 2) -> str:
    """Format a number that can exceed 1, with its leading zero, as in 0.42."""
    if pd.isna(value):
        return MISSING
    return f"{float(value):z,.{digits}f}".replace("-", MINUS).replace("inf", "∞")


def format_bounded(value: Any, digits: int = 2) -> str:
    """Format a number whose magnitude cannot exceed 1, without its leading zero, as in .42."""
    text = format_decimal(value, digits)
    return text.replace("0.", ".", 1) if text.lstrip(MINUS).startswith("0.") else text


def format_p_value(value: Any) -> str:
    """Format a p value for a table, as in .032 or < .001."""
    if pd.isna(value):
        return MISSING
    if value < 0.001:
        return "< .001"
    return "> .999" if value > 0.999 else format_bounded(value, 3)


def format_p_relation(value: Any) -> str:
    """Format a p value with its relation, to follow *p* in a sentence, as in = .032 or < .001."""
    text = format_p_value(value)
    return text if text[0] in "<>" else f"= {text}"


def format_percent(share: Any, digits: int = 0) -> str:
    """Format `share` as a percentage, which is 0% or 100% only if it is exactly that."""
    if pd.isna(share):
        return MISSING
    step = 10.0**-digits
    if 0 < 100 * share <= step / 2:
        return f"< {format_decimal(step, digits)}%"
    if 0 < 100 * (1 - share) <= step / 2 + 1e-9:
        return f"> {format_decimal(100 - step, digits)}%"
    return f"{format_decimal(100 * share, digits)}%"


def format_interval(low: Any, high: Any, style: Callable[..., str] = format_bounded, digits: int = 2) -> str:
    """Format an interval, as in [.52, .71]."""
    if pd.isna(low) or pd.isna(high):
        return MISSING
    return f"[{style(low, digits)}, {style(high, digits)}]"


def pluralize_noun(noun: str) -> str:
    """Return the plural of `noun`, such as a role's name."""
    for ending, replacement in (("child", "children"), ("person", "people")):
        if noun.endswith(ending):
            return noun.removesuffix(ending) + replacement
    if noun.endswith(("s", "x", "ch", "sh")):
        return noun + "es"
    return noun[:-1] + "ies" if noun.endswith("y") and noun[-2:-1] not in "aeiou" else noun + "s"


def format_possessive(noun: str) -> str:
    """Return the possessive of `noun`."""
    return noun + ("’" if noun.endswith("s") else "’s")


def format_quantity(value: Any, noun: str) -> str:
    """Format a count with its noun, as in 1 interview or 2 interviews."""
    return f"{format_count(value)} {noun if value == 1 else pluralize_noun(noun)}"


def format_list(items: Iterable[Any], conjunction: str = "and") -> str:
    """Format `items` with the serial comma, as in a, b, and c."""
    words = [str(item) for item in items]
    if len(words) < 3:
        return f" {conjunction} ".join(words)
    return f"{', '.join(words[:-1])}, {conjunction} {words[-1]}"


def capitalize_first(text: str) -> str:
    """Capitalize the first letter of `text`, and leave the rest unchanged."""
    return text[:1].upper() + text[1:]
