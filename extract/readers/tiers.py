"""Convert the tiers of Praat and ELAN to utterances."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..phases import look_up_phases
from ..speakers import ROLES, UNNAMED_SPEAKER, normalize_speaker
from ..tables import normalize_column_name
from ..words import normalize_name
from .accounting import Category
from .context import FileContext
from .utterance import Utterance

UTTERANCE_GAP_SECONDS = 0.5  # The silence that ends an utterance on a tier of words.

_LAYERS = (
    r"(?:(?P<words>words?|wor|wrd|ort|ort-mau)"
    r"|(?P<utterances>utterances?|utt|phrases?|sentences?|turns?|text|txt?|trs|transcript(?:ion)?|orthography"
    r"|speech|ipus?)"
    r"|(?P<phases>phases?|sections?|stages?|gems?)"
    r"|(?P<other>phones?|phonemes?|phon|mau|kan-mau|segments?|syllables?|tones?|pos|style|noises?|notes?"
    r"|comments?|markers?|translation|gloss|gestures?|gaze|codes?|coding|events?|silences))"
)
_LAYER_SUFFIX = re.compile(rf"(?:^|[\s_@(:.-]){_LAYERS}\)?$", re.IGNORECASE)
SILENCE = re.compile(
    r"sp|sil|#|<p:?>|<eps>|\{(?:sl|ns|br)\}|[<\[({]+(?:sil|silence|pause|noise|breath)[>\])}]+|\W*",
    re.IGNORECASE,
)
_UNKNOWN_WORD = re.compile(r"<unk>|\[unk\]|spn", re.IGNORECASE)


class Interval(NamedTuple):
    start: float
    end: float  # NaN for a point.
    text: str
    line: int


class Tier(NamedTuple):
    name: str
    intervals: list[Interval]
    points: bool = False
    participant: str = ""
    speaker: str = ""  # With `layer`, set if the file's structure overrules the name.
    layer: str = ""


def parse_tier_name(name: str) -> tuple[str, str]:
    """Parse a tier's name as its speaker and layer: words, utterances, phases, other, or '' if unnamed.

    >>> parse_tier_name("Amy - words"), parse_tier_name("tx@Amy")
    (('Amy', 'words'), ('Amy', 'utterances'))
    """
    name = name.strip('" ')
    if match := _LAYER_SUFFIX.search(name):
        return name[: match.start()].strip(" _-:"), match.lastgroup or ""
    if match := re.fullmatch(r"([\w -]+)@(.+)", name):
        return match[2], parse_tier_name(match[1])[1] or "other"
    return name, ""


def convert_tiers(tiers: Sequence[Tier], context: FileContext) -> list[Utterance]:
    """Return each speaker's speech once, from the tier of words where there is one, in order of time."""
    tiers = [_resolve_tier(tier, context) for tier in tiers]
    context.field_names += [tier.name for tier in tiers]
    layers_by_speaker: dict[str, dict[str, list[Tier]]] = {}
    for tier in tiers:
        if tier.layer in ("words", "utterances", "") and tier.intervals and not tier.points:
            layers_by_speaker.setdefault(tier.speaker, {}).setdefault(tier.layer, []).append(tier)
    speech_tiers = [
        tier
        for layers in layers_by_speaker.values()
        for tier in layers.get("words") or layers.get("utterances") or layers[""]
    ]
    has_single_words = are_single_words(
        [interval.text for tier in speech_tiers for interval in tier.intervals]
    )
    rows = []
    for tier in speech_tiers:
        context.record(1, Category.LABEL, tier.name)
        items = [
            # An aligner's unknown word takes time, so it becomes a fragment: counted, but not rated.
            Utterance(
                tier.speaker,
                "unk-" if _UNKNOWN_WORD.fullmatch(text) else text,
                line,
                start,
                end,
                described_as=tier.participant,
            )
            for start, end, text, line in tier.intervals
            if not SILENCE.fullmatch(text)
        ]
        rows += join_words(items) if tier.layer == "words" or has_single_words else items
    for tier in tiers:
        if tier.intervals and not any(tier is speech_tier for speech_tier in speech_tiers):
            context.record_field(
                tier.intervals[0].line, tier.name, [interval.text for interval in tier.intervals]
            )
    rows.sort(key=lambda row: (row.start, row.end))
    spans = [interval[:3] for tier in tiers if tier.layer == "phases" for interval in tier.intervals]
    phases = look_up_phases(np.array([(row.start + row.end) / 2 for row in rows]), spans).tolist()
    columns = [_look_up_codes(rows, tiers, name, context) for name in context.turn_columns]
    return [
        row._replace(phase=phase, codes=tuple(codes))
        for row, phase, *codes in zip(rows, phases, *columns, strict=True)
    ]


def _resolve_tier(tier: Tier, context: FileContext) -> Tier:
    """Set the tier's speaker and layer. The study's settings overrule what its name suggests."""
    speaker, layer = (tier.speaker, tier.layer) if tier.speaker else parse_tier_name(tier.name)
    if normalize_name(tier.name) == normalize_name(context.columns.get("phase", "\0")):
        layer = "phases"
    elif any(_get_code_owner(tier, name) is not None for name in context.turn_columns):
        layer = "codes"
    elif not tier.speaker and context.roles.get(normalize_speaker(tier.name)) in ROLES:
        speaker, layer = tier.name, "words" if layer == "words" else ""
    elif not context.is_declared(speaker) and not layer:
        # The layer may come first, as in `words_Amy`.
        prefix = re.match(rf"{_LAYERS}[\s_:.-]+(?P<speaker>.+)", tier.name, re.IGNORECASE)
        if prefix and context.is_declared(prefix["speaker"]):
            speaker, layer = (
                prefix["speaker"],
                parse_tier_name(tier.name[: prefix.start("speaker")].strip(" _:.-"))[1],
            )
    return tier._replace(speaker=speaker or tier.participant or UNNAMED_SPEAKER, layer=layer)


def _get_code_owner(tier: Tier, column: str) -> str | None:
    """Return the speaker whom `tier` codes ('' for all), or None if it is not named for `column`."""
    key = normalize_column_name(column)
    if normalize_column_name(tier.name) == key:
        return ""
    for separator in re.finditer(r"@| - |[_ :-]", tier.name[:100]):
        before, after = tier.name[: separator.start()], tier.name[separator.end() :]
        for name, owner in ((before, after), (after, before)):
            if normalize_column_name(name) == key:
                return owner
    return None


def _look_up_codes(
    rows: Sequence[Utterance], tiers: Sequence[Tier], column: str, context: FileContext
) -> list[str]:
    """Give each code to the utterances whose midpoint it spans, or else to the one that it overlaps most."""
    codes = [""] * len(rows)
    starts, ends = np.array([(row.start, row.end) for row in rows]).reshape(-1, 2).T
    speakers = np.array([normalize_speaker(row.speaker) for row in rows], dtype=object)
    for tier in tiers:
        if (owner := _get_code_owner(tier, column)) is None:
            continue
        context.matched_turn_columns.add(column)
        owners = [
            key for key in map(normalize_speaker, (owner, tier.speaker, tier.participant)) if key in speakers
        ]
        is_candidate = speakers == owners[0] if owners else np.ones(len(rows), dtype=bool)
        for start, end, text, _ in tier.intervals:
            end = start if tier.points else end
            overlaps = np.where(is_candidate, np.minimum(ends, end) - np.maximum(starts, start), -1)
            if len(rows) and overlaps.max() >= 0:
                best = int(overlaps.argmax())
                is_spanned = (
                    (speakers == speakers[best])
                    & (start <= (starts + ends) / 2)
                    & ((starts + ends) / 2 <= end)
                )
                for index in {best, *np.flatnonzero(is_spanned)}:
                    codes[index] = text.strip()
    return codes


def are_single_words(texts: Sequence[str]) -> bool:
    """Return whether `texts` are single words, not utterances. A few, such as `going to`, may be two."""
    return sum(" " in text for text in texts) <= 0.05 * len(texts)


def join_words(words: Sequence[Utterance]) -> Iterator[Utterance]:
    """Join one speaker's `words` into utterances, which end at a gap of `UTTERANCE_GAP_SECONDS`."""
    first = 0
    for stop, last in enumerate(words, 1):
        if stop == len(words) or not round(words[stop].start - last.end, 6) < UTTERANCE_GAP_SECONDS:
            text = " ".join(word.text for word in words[first:stop] if word.text)
            yield words[first]._replace(text=text, end=last.end, last_word=last.end - last.start)
            first = stop
