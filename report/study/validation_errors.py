"""Translate pydantic's validation errors into messages that name the setting, its value and a remedy."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args, get_origin

from pydantic_core import ErrorDetails

from .field_types import Settings
from .string_matching import normalize_identifier, suggest_correction

_EXAMPLES = {
    "positive": "positive: {disclosure: yes}",
    "negative": "negative: {disclosure: no}",
    "tasks": "tasks: {disclosure: {positive: {disclosure: yes}, negative: {disclosure: no}}}",
    "predictor": "predictor: diagnosis",
    "phase_contrast": "phase_contrast: [rapport, recall]",
    "hypotheses": "hypotheses: [{adult: valence, child: valence, expected: positive}]",
    "speakers": "speakers: {adult: [Q], child: [A]}",
    "roles": "roles: {adult: doctor, child: patient}",
    "columns": "columns: {speaker: Who, text: Utterance}",
    "covariates": "covariates: [age, interviewer]",
    "question_codes": "question_codes: {column: code, invitation: [INV], wh: [DIR], option_posing: [YN, FC]}",
    "phases": "phases: [rapport]` in a task, or at the top `phases: {recall: [tell me what happened]}",
    "authors": "authors: [First Author, Second Author]",
    "file_names": "file_names: 'Interview {session}'",
    "human_accuracy": "human_accuracy: 0.54",
    "simulated": "simulated: {seed: 1, effect: 1, sessions: 200}",
}
_ERROR_MESSAGES = {
    "dict_type": "should hold `name: value` pairs",
    "model_type": "should hold `name: value` pairs",
    "tuple_type": "should be a list",
    "string_type": "should be plain text",
    "path_type": "should be the path of a file or directory",
    "int_parsing": "should be a whole number",
    "int_type": "should be a whole number",
    "float_parsing": "should be a number, with a decimal point",
    "bool_parsing": "should be yes or no",
    "too_short": "is empty",
    "string_too_short": "is empty",
    "string_too_long": "should have at most {max_length} characters",
    "missing": "is missing",
    "string_pattern_mismatch": "should hold {{session}} once",
    "value_error": "is invalid: {error}",
}

_Keys = tuple[str | int, ...]


class SettingError(NamedTuple):
    """An error in the setting at the key path `keys`, in which an integer is a list index."""

    keys: _Keys
    message: str
    remedy: str


def find_unknown_keys(annotation: Any, value: Any, keys: _Keys = ()) -> Iterator[SettingError]:
    """Yield an error for every key in `value`, at any depth, that the type `annotation` lacks."""
    for index, item in enumerate(value if isinstance(value, list) else ()):
        yield from find_unknown_keys(annotation, item, (*keys, index))
    if not isinstance(value, dict):
        return
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        fields = {name: field for name, field in annotation.model_fields.items() if name != "directory"}
        for key, item in value.items():
            if field := fields.get(normalize_identifier(key)):
                yield from find_unknown_keys(field.annotation, item, (*keys, key))
            else:
                parent = f" under `{_drop_indices(keys)[-1]}`" if keys else ""
                remedy = "Put a space after the colon." if ":" in key else suggest_correction(key, fields)
                if item == "" and ":" not in key and keys:  # as YAML reads `{name: Roe, Jane}`
                    remedy += " If it is part of a value with a comma, put that value in 'single quotes'."
                yield SettingError((*keys, key), f"`{key}` is not a setting{parent}.", remedy)
    elif get_origin(annotation) is dict:
        for key, item in value.items():
            yield from find_unknown_keys(get_args(annotation)[1], item, (*keys, key))
    else:
        for member in get_args(annotation):
            yield from find_unknown_keys(member, value, keys)


def convert_validation_errors(details: list[ErrorDetails]) -> list[SettingError]:
    """Return one error for each invalid setting; pydantic reports one for each member of a union."""
    errors: dict[tuple[str, ...], SettingError] = {}
    for detail in details:
        keys = tuple(key for key in detail["loc"] if "[" not in str(key))
        names = _drop_indices(keys)
        if not any(other[: len(names)] == names for other in errors):
            errors[names] = _convert_validation_error(keys, detail)
    return list(errors.values())


def _drop_indices(keys: _Keys) -> tuple[str, ...]:
    return tuple(key for key in keys if isinstance(key, str))


def _convert_validation_error(keys: _Keys, detail: ErrorDetails) -> SettingError:
    names, value, context = _drop_indices(keys), detail["input"], detail.get("ctx", {})
    template = _ERROR_MESSAGES.get(detail["type"])
    requirement = template.format(**context) if template else detail["msg"].removeprefix("Input ")
    actual = f", not `{value}`" if isinstance(value, str) and value else ""
    example = next((_EXAMPLES[name] for name in reversed(names) if name in _EXAMPLES), None)
    if detail["type"] == "literal_error":
        remedy = suggest_correction(str(value), re.findall(r"'(\w+)'", context["expected"]))
    elif ":" in names[-1]:
        remedy = "Put a space after the colon."
    elif example:
        remedy = f"Write it like `{example}`."
    else:
        remedy = "Correct it, or delete the line for the default."
    return SettingError(keys, f"`{' > '.join(names)}` {requirement}{actual}.", remedy)
