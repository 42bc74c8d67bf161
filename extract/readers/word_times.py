"""Read word times from the JSON of the Montreal Forced Aligner (MFA) or WhisperX."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from ..files import read_text, translate_parser_errors
from .tiers import SILENCE, parse_tier_name


class SpeakerWord(NamedTuple):
    text: str
    start: float  # NaN if the aligner gave none.
    end: float
    speaker: str  # Empty if the file names none.


def read_json_words(path: Path) -> list[SpeakerWord] | None:
    """Read the words in file order (tier by tier for MFA), or return None for any other JSON layout."""
    text = read_text(path)
    with translate_parser_errors(path, "JSON with word times"):
        match json.loads(text):
            case {"tiers": dict(tiers)}:
                return _read_mfa_tiers({name: tier["entries"] for name, tier in tiers.items()})
            case {"tiers": list(tiers)}:
                return _read_mfa_tiers({tier["name"]: tier["entries"] for tier in tiers})
            case {"segments": [*segments]} | [*segments] if any("words" in item for item in segments):
                return [
                    _read_word(word, segment) for segment in segments for word in segment.get("words", [])
                ]
    return None


def _read_mfa_tiers(entries_by_tier: dict[str, list[list[Any]]]) -> list[SpeakerWord]:
    return [
        SpeakerWord(text, float(start), float(end), parse_tier_name(name)[0])
        for name, entries in entries_by_tier.items()
        if parse_tier_name(name)[1] == "words"
        for start, end, text in entries
        if not SILENCE.fullmatch(text)
    ]


def _read_word(word: dict[str, Any], segment: dict[str, Any]) -> SpeakerWord:
    start, end = (math.nan if word.get(edge) is None else float(word[edge]) for edge in ("start", "end"))
    speaker = word.get("speaker") or segment.get("speaker") or ""
    return SpeakerWord(word["word" if "word" in word else "text"].strip(), start, end, str(speaker))
