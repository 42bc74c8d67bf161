"""Validators for the options of public functions. Each names the parameter, its choices and the value."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any


def check_choice(name: str, value: Any, choices: Iterable[Any]) -> None:
    """Raise ValueError unless `value` is one of `choices`.

    >>> check_choice("pairing", "Answered", ("answered", "previous"))
    Traceback (most recent call last):
    ValueError: `pairing` must be one of 'answered', 'previous'; got 'Answered'.
    """
    choices = tuple(choices)
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise _make_error(name, f"one of {', '.join(map(repr, choices))}", value)


def check_boolean(name: str, value: Any) -> None:
    """Raise ValueError unless `value` is a Python or NumPy Boolean, since the string "no" is truthy."""
    if not _is_boolean(value):
        raise _make_error(name, "True or False", value)


def check_integer(name: str, value: Any, minimum: int | None = None, maximum: int | None = None) -> None:
    """Raise ValueError unless `value` is an integer within the inclusive bounds."""
    _check_range(name, value, Integral, "an integer", minimum, maximum)


def check_number(name: str, value: Any, minimum: float | None = None, maximum: float | None = None) -> None:
    """Raise ValueError unless `value` is a finite number within the inclusive bounds."""
    _check_range(name, value, Real, "a finite number", minimum, maximum)


def check_columns(name: str, table: Any, columns: Collection[str]) -> None:
    """Raise ValueError unless `table` is a DataFrame with all of `columns`."""
    expected = f"`{name}` must be a DataFrame" + (
        f" with the columns {', '.join(columns)}" if columns else ""
    )
    if not hasattr(table, "columns"):
        raise ValueError(f"{expected}; got {type(table).__name__}.")
    if missing := [column for column in columns if column not in table.columns]:
        raise ValueError(f"{expected}; it lacks {', '.join(missing)}.")


def _is_boolean(value: Any) -> bool:
    return type(value).__name__ == "bool"  # Also matches numpy.bool, without importing NumPy.


def _check_range(
    name: str, value: Any, number_type: type, description: str, minimum: float | None, maximum: float | None
) -> None:
    low, high = -math.inf if minimum is None else minimum, math.inf if maximum is None else maximum
    if (
        isinstance(value, number_type)
        and not _is_boolean(value)
        and low <= value <= high
        and abs(value) < math.inf
    ):
        return
    bounds = [
        f"{word} {bound}"
        for word, bound in (("at least", minimum), ("at most", maximum))
        if bound is not None
    ]
    raise _make_error(name, f"{description} of {' and '.join(bounds)}" if bounds else description, value)


def _make_error(name: str, expected: str, value: Any) -> ValueError:
    return ValueError(f"`{name}` must be {expected}; got {value!r}.")
