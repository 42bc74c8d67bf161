"""Pydantic field types that parse the values of study.yml from text."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from ...extract.words import normalize_name
from ...stats.classifiers.models import MODELS
from .string_matching import normalize_identifier

_NULL_VALUES = ("", "~", "null", "Null", "NULL")


class Settings(BaseModel):
    """A mapping in study.yml. Keys are case-insensitive, and a key with no value takes its default."""

    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _normalize_keys(cls, mapping: Any) -> Any:
        if not isinstance(mapping, dict):
            return mapping
        return {
            normalize_identifier(key): value for key, value in mapping.items() if value not in _NULL_VALUES
        }


def _wrap_scalar(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float | dict) else value


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _expand_speaker_labels(value: Any) -> Any:
    """List a string both whole and split: `Smith, Jo` is one label, and `Q, Interviewer` is two."""
    return [value, *_split_commas(value)] if isinstance(value, str) else value


def _deduplicate_values(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))


def _normalize_choice(value: Any) -> Any:
    return normalize_identifier(value) if isinstance(value, str) else value


def _normalize_model_name(value: Any) -> Any:
    return normalize_identifier(value).replace("_", "") if isinstance(value, str) else value


def _resolve_path(value: Any, info: ValidationInfo) -> Any:
    """Resolve a path, which may have Windows separators, against the study directory."""
    if not isinstance(value, str | Path):
        return value
    return info.data.get("directory", Path()) / Path(str(value).replace("\\", "/")).expanduser()


def _parse_rates(value: Any) -> Any:
    rates = _wrap_scalar(value)
    if not isinstance(rates, list | tuple):
        return value
    rates = [float(rate[:-1]) / 100 if str(rate).endswith("%") else rate for rate in rates]
    return rates * 2 if len(rates) == 1 else rates


_CommaSeparated = BeforeValidator(_split_commas)
_Unique = AfterValidator(_deduplicate_values)
OneOrMore = BeforeValidator(_wrap_scalar)
CaseInsensitive = BeforeValidator(_normalize_choice)

Text = Annotated[str, Field(min_length=1)]
NormalizedText = Annotated[Text, AfterValidator(normalize_name)]
Identifier = Annotated[Text, AfterValidator(normalize_identifier)]
StudyPath = Annotated[Path, BeforeValidator(_resolve_path)]
Texts = Annotated[tuple[Text, ...], OneOrMore]
TextList = Annotated[tuple[Text, ...], _CommaSeparated, _Unique]
SpeakerLabels = Annotated[tuple[Text, ...], BeforeValidator(_expand_speaker_labels), _Unique]
NormalizedTexts = Annotated[tuple[NormalizedText, ...], _CommaSeparated, _Unique]
Identifiers = Annotated[tuple[Identifier, ...], _CommaSeparated, _Unique]
ModelName = Annotated[Literal[*MODELS], BeforeValidator(_normalize_model_name)]  # pyright: ignore
ModelNames = Annotated[tuple[ModelName, ...], _CommaSeparated, _Unique]
Rate = Annotated[float, Field(gt=0, lt=1)]
Rates = Annotated[tuple[Rate, Rate], BeforeValidator(_parse_rates)]
