"""Word times from other aligners: the Montreal Forced Aligner (MFA), WhisperX and Gentle."""

import json
from collections.abc import Mapping
from math import inf, isnan, nan
from pathlib import Path

from ..files import make_input_error, read_text, translate_parser_errors
from ..problems import ProblemKind
from ..readers.textgrid import read_tiers
from ..readers.tiers import SILENCE, are_single_words, parse_tier_name
from ..readers.word_times import SpeakerWord, read_json_words
from ..speakers import ROLES, normalize_speaker
from .types import TimedWord

WORD_TIMES_SUFFIXES = (".textgrid", ".json")
_MAX_RUN_GAP_SECONDS = 0.2


def read_word_times(path: Path, roles: Mapping[str, str]) -> list[TimedWord]:
    """Read the words of `path` in speaking order. `roles` maps normalized speaker labels to roles."""
    if path.suffix.lower() != ".json":
        return _interleave_speakers(_read_mfa_textgrid(path), roles)
    words = read_json_words(path)
    return _read_gentle_json(path) if words is None else _interleave_speakers(words, roles)


def _read_gentle_json(path: Path) -> list[TimedWord]:
    """Read Gentle's words. Those that it did not find in the audio have NaN times."""
    with translate_parser_errors(path, "JSON word times from MFA, WhisperX or Gentle"):
        return [
            TimedWord(str(entry["word"]), float(entry.get("start", nan)), float(entry.get("end", nan)))
            for entry in json.loads(read_text(path))["words"]
            if entry["case"] != "not-found-in-transcript"
        ]


def _read_mfa_textgrid(path: Path) -> list[SpeakerWord]:
    interval_tiers = [tier for tier in read_tiers(path) if not tier.points]
    word_tiers = [tier for tier in interval_tiers if parse_tier_name(tier.name)[1] == "words"] or [
        tier
        for tier in interval_tiers
        if not parse_tier_name(tier.name)[1] and are_single_words([each.text for each in tier.intervals])
    ]
    if not word_tiers:
        remedy = "Use the aligner's output, whose tiers are named 'words' or 'speaker - words'."
        raise make_input_error(path, ProblemKind.MISSING_TIMES, "The TextGrid has no tier of words.", remedy)
    return [
        SpeakerWord(text, start, end, parse_tier_name(tier.name)[0])
        for tier in word_tiers
        for start, end, text, _ in tier.intervals
        if not SILENCE.fullmatch(text)
    ]


def _interleave_speakers(words: list[SpeakerWord], roles: Mapping[str, str]) -> list[TimedWord]:
    """Sort runs of one speaker's consecutive words by start time, so that overlap does not split a phrase."""
    # A single label does not identify a speaker: MFA may derive it from a directory name.
    has_speakers = len({word.speaker for word in words}) > 1
    runs: list[tuple[float, list[TimedWord]]] = [(-inf, [])]
    previous_label, previous_end = "", -inf
    for text, start, end, label in words:
        speaker = normalize_speaker(label)
        role = roles.get(speaker, speaker if speaker in ROLES else None) if has_speakers else None
        if role == "ignore":
            continue
        if not isnan(start):
            if label != previous_label or abs(start - previous_end) > _MAX_RUN_GAP_SECONDS:
                runs.append((start, []))
            previous_label, previous_end = label, end
        runs[-1][1].append(TimedWord(text, start, end, role))
    return [word for _, run in sorted(runs, key=lambda entry: entry[0]) for word in run]
