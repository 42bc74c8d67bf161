"""Read ELAN's .eaf files."""

import math
import re
from collections.abc import Iterator
from typing import Any

from ..files import translate_parser_errors
from ..problems import ProblemKind
from .context import FileContext
from .tiers import Interval, Tier, convert_tiers, parse_tier_name
from .utterance import Utterance

_SERIAL_ID = re.compile(r"\S*\d\S*|\W*")  # A segment's reference, such as s07.001.


def read_elan(context: FileContext) -> list[Utterance]:
    """Read the speech on each top-level tier, or on the tier below it if the top one only segments time."""
    from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

    text = context.read_text()
    with translate_parser_errors(context.path, "an ELAN file"):
        root = etree.fromstring(text.encode(), etree.XMLParser(encoding="utf-8", resolve_entities=False))
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(f"its root element is {root.tag}")
        tiers, parents = _read_tiers(root)
    families: dict[str, list[Tier]] = {}
    for tier in tiers:
        ancestor = tier.name
        for _ in tiers:  # Bounds a cycle of parents.
            if context.is_declared(ancestor) or ancestor not in parents:
                break
            ancestor = parents[ancestor]
        families.setdefault(ancestor, []).append(tier)
    tiers = [
        tier for name, family in families.items() for tier in _assign_layers(name, family, tiers, context)
    ]
    rows = convert_tiers(tiers, context)
    if untimed := [row for row in rows if math.isnan(row.start + row.end)]:
        message = f"An annotation of '{untimed[0].speaker}' has no time, so its position is unknown."
        raise context.make_error(ProblemKind.INVALID_TIME, message, "Align it in ELAN.", untimed[0].line)
    return rows


def _read_tiers(root: Any) -> tuple[list[Tier], dict[str, str]]:
    """Read every tier, and the name of each one's parent. A symbolic annotation takes its parent's times."""
    slots = {
        slot.get("TIME_SLOT_ID"): float(slot.get("TIME_VALUE", "nan")) / 1000
        for slot in root.iter("TIME_SLOT")
    }
    annotations = {
        item.get("ANNOTATION_ID"): item for item in root.iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION")
    }

    def read_interval(annotation: Any) -> Interval:
        aligned = annotation
        for _ in range(20):
            aligned = annotations.get(aligned.get("ANNOTATION_REF"), aligned)
        start, end = (slots.get(aligned.get(f"TIME_SLOT_REF{edge}"), math.nan) for edge in (1, 2))
        text = (annotation.findtext("ANNOTATION_VALUE") or "").strip()
        # ACLEW's annotators write `0.` for a sound that holds no words.
        return Interval(start, end, "xxx" if text == "0." else text, annotation.sourceline)

    tiers = [
        Tier(
            tier.get("TIER_ID", ""),
            sorted(
                _merge_subdivisions(
                    map(read_interval, tier.iterfind("ANNOTATION/*")), "PARENT_REF" in tier.attrib
                )
            ),
            participant=tier.get("PARTICIPANT", ""),
        )
        for tier in root.iter("TIER")
    ]
    return tiers, {
        tier.get("TIER_ID"): tier.get("PARENT_REF") for tier in root.iter("TIER") if tier.get("PARENT_REF")
    }


def _merge_subdivisions(intervals: Iterator[Interval], is_dependent: bool) -> list[Interval]:
    """Merge the annotations that subdivide one span without times of their own, and drop empty ones."""
    merged: list[Interval] = []
    for interval in intervals:
        previous = merged[-1] if merged and is_dependent else None
        if previous and (
            previous[:2] == interval[:2] or (math.isnan(previous.end) and math.isnan(interval.start))
        ):
            merged[-1] = previous._replace(end=interval.end, text=f"{previous.text} {interval.text}".strip())
        else:
            merged.append(interval)
    return [interval for interval in merged if interval.text]


def _assign_layers(name: str, family: list[Tier], all_tiers: list[Tier], context: FileContext) -> list[Tier]:
    """Mark which one of the top tier `name` and its descendants holds the speech."""
    top = next((tier for tier in family if tier.name == name), family[0])
    speaker, layer = parse_tier_name(top.name)
    has_own_tier = any(
        parse_tier_name(tier.name)[0] == top.participant
        for tier in all_tiers
        if tier is not top and tier not in family
    )
    if not speaker or (
        not context.is_declared(speaker) and context.is_declared(top.participant) and not has_own_tier
    ):
        speaker = top.participant
    dependents = [tier for tier in family if tier is not top and tier.intervals]
    speech = top
    if dependents and (
        layer == "other" or all(_SERIAL_ID.fullmatch(interval.text) for interval in top.intervals)
    ):
        by_layer = {parse_tier_name(tier.name)[1]: tier for tier in reversed(dependents)}
        wordiest = max(
            dependents, key=lambda tier: sum(interval.text.count(" ") for interval in tier.intervals)
        )
        speech = (
            by_layer.get("utterances")
            or by_layer.get("words")
            or (top if layer == "other" and not top.name.startswith("ref") else wordiest)
        )
    layers = {id(speech): layer if speech is top else "utterances"}
    if speech is top and (context.is_declared(top.name) or not speaker):
        speaker = ""  # `convert_tiers` reads it from the name.
    return [
        tier._replace(
            speaker=speaker if tier is speech else speaker or top.name,
            layer=layers.get(id(tier), "phases" if parse_tier_name(tier.name)[1] == "phases" else "other"),
        )
        for tier in family
    ]
