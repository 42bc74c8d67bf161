"""Read CHAT, the format of TalkBank and CHILDES."""

import math
import re
from collections.abc import Iterator

from ..annotations import compile_rules, strip_annotations
from ..problems import ProblemKind
from ..tables import normalize_column_name
from ..words import BACKCHANNELS, FILLERS, has_words, tokenize_text
from .accounting import Category
from .context import FileContext
from .utterance import Utterance

_BULLET = re.compile(r'[\x15•](?:%\w+:"[^"\n]*"_)?(\d{1,12})_(\d{1,12})-?[\x15•]')
_GEM = re.compile(r"@(G|Bg|Eg)\b:?\s*(.*)", re.IGNORECASE | re.DOTALL)
_MAIN_TIER = re.compile(r"\*([^:\t\n]{1,40}):(.*)", re.DOTALL)
_INTERJECTIONS = "|".join(sorted(FILLERS | BACKCHANNELS))
# Fillers, fragments and retraced words stay, because they take time to say.
_RULES = compile_rules(
    (r"\[[^\[\]]*\]|[\[\]<>]", " "),  # Codes and their scopes.
    (r"\x15[^\x15]*\x15|•[^•]*•|\([\d:.]+\)", " "),  # Links and pauses.
    (r"[⌈⌉⌊⌋]\d?|↫[^↫]*↫|[‹›]", ""),  # Overlaps, stutters and scopes.
    (r"(?<!\S)(?:&[=*{}]|0|\+)\S*", " "),  # Actions, the other party, omitted words and linkers.
    (r"(?<![\w&+-])(?:[∙.·][Hh]+|[Hh]{2,})(?![\w'-])", " "),  # Breaths.
    (r"@\S*|\$\w+", ""),  # Word-form markers.
    (r"[():^ˈˌ↑↓°∙≠∆∇⁎⁇▁▔☺♋∬Ϋ∮§∾ʔʕἩ⤇⤆↻]|(?<!&)~", ""),  # (be)cause, no:, ba^nana, and voice quality.
    (rf"&[+~]?(?!(?:{_INTERJECTIONS})\b)(\w[\w']*)", r"\1-"),  # A fragment or non-word, which is not rated.
    (r"&[-+~]?", ""),  # A filler.
    (r"(?<=\w)\+(?=\w)", "-"),
    (r"_", " "),
)


def read_chat(context: FileContext) -> list[Utterance]:
    """Read a .cha file. It need not pass CLAN's checks."""
    return parse_chat(context.read_text(), context)


def parse_chat(source: str, context: FileContext) -> list[Utterance]:
    """Parse an utterance for each main tier in `source`."""
    context.notation = _RULES
    roles: dict[str, str] = {}
    gems: list[str] = []
    entries: list[tuple[Utterance, dict[str, str]]] = []  # Each main tier with its dependent tiers.
    for line, text in _iterate_records(source):
        if main := _MAIN_TIER.match(text):
            context.record(line, Category.LABEL, text[: main.start(2)])
            entries.append((Utterance(main[1].strip(), main[2], line, phase=gems[-1] if gems else ""), {}))
        elif text.startswith("%") and entries:
            name, _, value = text[1:].partition(":")
            entries[-1][1][name] = f"{entries[-1][1].get(name, '')} {value}".strip()
        elif gem := _GEM.match(text):
            context.record(line, Category.HEADING if gem[2] else Category.MARKUP, text)
            gems = _update_gems(gems, gem[1].lower(), gem[2].strip())
        elif text.startswith(("@", "%")):
            context.record_field(line, " ".join(text.split()), [text])
            roles |= _parse_participants(text)
        else:
            message = "This line does not begin as an utterance must: with a star, the speaker and a colon."
            remedy = "Write it as `*CHI:`, a tab and the words. Begin a continuation line with a tab."
            raise context.make_error(ProblemKind.UNREADABLE_FILE, message, remedy, line)

    tier_names = list(dict.fromkeys(name for _, tiers in entries for name in tiers))
    for name in tier_names:
        context.record_field(entries[0][0].line, f"%{name}", [tiers.get(name, "") for _, tiers in entries])
    context.field_names += tier_names
    # A lab's own tier has an x before its name, which the study may leave out.
    by_key = {
        normalize_column_name(key): name for name in tier_names for key in (name.removeprefix("x"), name)
    }
    code_tiers = [by_key.get(normalize_column_name(name), "") for name in context.turn_columns]
    context.matched_turn_columns.update(
        name for name, tier in zip(context.turn_columns, code_tiers, strict=True) if tier
    )
    return [
        _add_times(row, tiers.get("wor") or tiers.get("xwor") or "", context)._replace(
            described_as=roles.get(row.speaker, ""), codes=tuple(tiers.get(tier, "") for tier in code_tiers)
        )
        for row, tiers in entries
    ]


def _iterate_records(text: str) -> Iterator[tuple[int, str]]:
    """Yield each header or tier with its first line's number, joined with its indented continuation lines."""
    first_line, parts = 0, []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        if parts and (not line[0].isspace() or re.match(r"\s+\*\w+:", line)):
            yield first_line, " ".join(parts)
            parts = []
        first_line = first_line if parts else number
        parts.append(line.strip())
    if parts:
        yield first_line, " ".join(parts)


def _parse_participants(header: str) -> dict[str, str]:
    name, _, value = header.partition(":")
    people = [words for person in value.split(",") if len(words := person.split()) > 1]
    return {words[0]: words[-1] for words in people} if name == "@Participants" else {}


def _update_gems(gems: list[str], marker: str, name: str) -> list[str]:
    """Return the stack of open gems after `@G`, `@Bg` or `@Eg`."""
    if marker == "eg":
        return [gem for gem in gems if gem != name] if name in gems else gems[:-1]
    return [name] if marker == "g" else [*gems[-10:], name]


def _add_times(row: Utterance, word_tier: str, context: FileContext) -> Utterance:
    """Time `row` by its own bullets, or else by those of its `%wor` tier."""
    text = _BULLET.sub(" ", row.text)
    context.record(row.line, Category.TIME, "".join(bullet[0] for bullet in _BULLET.finditer(row.text)))
    first, last, last_word = _parse_span(word_tier, has_word_times=True)
    if text != row.text:
        start, end, _ = _parse_span(row.text)
    elif word_tier:
        # %wor omits xxx, fragments and fillers. If one opens or closes the utterance, that edge is unknown.
        spoken, timed = (_list_vocalizations(tier) for tier in (text, word_tier))
        start = first if spoken[:1] == timed[:1] else math.nan
        end = last if spoken[-1:] == timed[-1:] else math.nan
    else:
        start = end = math.nan
    return row._replace(text=text, start=start, end=end, last_word=last_word)


def _list_vocalizations(tier: str) -> list[str]:
    """List the words of `tier`, with unintelligible speech, and with each fragment distinct from a word."""
    speech = strip_annotations(re.sub(r"\b(?:xxx|yyy|www)\b", "speech-", tier), _RULES)
    return [
        word if word.endswith("-") else " ".join(tokenize_text(word))
        for word in speech.split()
        if has_words(word)
    ]


def _parse_span(tier: str, has_word_times: bool = False) -> tuple[float, float, float]:
    """Parse the start, end and last bullet's duration. An edge with untimed words beyond it is NaN."""
    bullets = list(_BULLET.finditer(tier))
    if not bullets:
        return math.nan, math.nan, math.nan
    start, (last_start, end) = int(bullets[0][1]) / 1000, (int(ms) / 1000 for ms in bullets[-1].groups())
    if has_word_times and len(_list_vocalizations(tier[: bullets[0].start()])) > 1:
        start = math.nan
    if has_words(rest := tier[bullets[-1].end() :]) and strip_annotations(rest, _RULES):
        end = math.nan
    return start, end, end - last_start
