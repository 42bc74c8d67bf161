"""The grammar of a speaker's label at the start of a line, and the styles of label that a file uses."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ..speakers import normalize_speaker
from ..times import STAMP, STAMP_SEQUENCE, TIME_PATTERN
from ..words import tokenize_text
from .headings import is_phase_name
from .lines import ROLE_WORDS, SENTENCE_WORDS, is_field_name

_SEPARATOR = r"\s*+[|,:•·–—-]?\s*+"
# Before the name: a turn number, a bullet, time stamps, emphasis and an opening bracket.
_HEAD = (
    r"(?:(?P<number>\d{1,5}\.\d{1,3}|[\[(]?\d{1,5}[.):\]]?)\s++)?(?:[-•>#@*_=~|/]{1,4}+\s?)?"
    rf"(?:{STAMP.pattern}{_SEPARATOR}){{0,3}}[*_#@]{{0,2}}"
    rf"(?P<open>[\[(<{{] ?(?:{TIME_PATTERN}{_SEPARATOR})?)?"
)
_ASIDE = r" ?[\[(][^\[\]()]{0,40}[\])]"  # Child (whispering):
_TRAILING_STAMP = rf"(?:{_SEPARATOR}|\s(?:at|@)\s?)(?<!:){STAMP.pattern}"
_EXTRAS = rf"(?:{_TRAILING_STAMP}|{_ASIDE}){{0,3}}"
_CLOSE = rf"[.?\"]?[*_]{{0,2}}(?(open){_EXTRAS} ?[\])>}}][*_]{{0,2}})"
# Q BY MS. LANE:, or Sam to Everyone:
_OTHER_PARTY = r"(?:\.?\s{1,9}BY [A-Z]{2,4}\.? [A-Z' -]{2,30}| to [A-Z]\w{0,24}(?: [A-Z]\w{0,24})?)?"
_ANY_NAME = r"[^\W\d_][\w.'’&/#-]{0,24}(?:,? [\w.'’&/#-]{1,25}){0,4}?"
_DISPLAY_NAME = re.compile(
    r"(?:-|>>)?\s*(?:\[(SPEAKER_\d+)\]:?|\[([^\[\]]{1,60})\]:|([^:\[\]]{1,80}):(?!\d|//))"
)


class Style(Enum):
    """What follows a speaker's name, as a pattern. Earlier styles are stronger evidence of a label."""

    COLON = rf"{_CLOSE}{_OTHER_PARTY}{_EXTRAS}[*_]{{0,2}}\s{{0,9}}[:：](?!//|(?<=\d:)\d\d|:\w):?[*_]{{0,2}}"
    STAMP = rf"{_CLOSE}(?:{_ASIDE})?{_TRAILING_STAMP}{_EXTRAS}(?:[*_]{{0,2}}$|\s?[|–—-](?=\s)|(?=\s))"
    BRACKET = rf"(?(open){_CLOSE}(?:\s?[–—-](?=\s))?|(?!))"
    DASH = rf"{_CLOSE}{_EXTRAS}(?:\s{{0,9}}[–—]|\s{{1,9}}--?>?|--?(?=\s))(?![-–—])"
    STOP = r"(?(open)(?!))[*_]{0,2}(?:\.\)|[.);]|>{1,2})[*_]{0,2}(?=\s|$)"
    TAB = rf"{_CLOSE}(?:{_ASIDE})?(?: ?\t| {{2}}|\s{{0,9}}\|)"
    ALONE = rf"(?(open)(?!))[*_]{{0,2}}(?:{_ASIDE})?(?: ?[-=#*_~]{{1,4}})?$"
    SYMBOL = r"(?(open)(?!))(?:[-.>]|\s?[,=/~→»])"
    SPACE = r"(?(open)(?!))[*_]{0,2}\s"


# Ordinary speech can look like these, so they count only if they are the file's own style.
WEAK_STYLES = frozenset({Style.ALONE, Style.SYMBOL, Style.SPACE})
_UNDECLARED_NAMES = {
    Style.COLON: rf"{_ANY_NAME}|\d\d?(?=:\s)|\?{{1,3}}",
    Style.STOP: r"[A-Z]{1,3}\d{0,3}|[qa]|[A-Z][a-z]{2,11}",
    Style.SYMBOL: r"[A-Z]\w{0,24}(?: [A-Z\d]\w{0,24}){0,2}",
    Style.SPACE: r"[A-Z]{1,12}\d{0,2}|[A-Z][a-z]{2,11}",
}


class Prefix(NamedTuple):
    name: str
    style: Style
    match: re.Match[str]

    @property
    def key(self) -> str:
        """Return the normalized name."""
        return normalize_speaker(self.name)

    @property
    def speech(self) -> str:
        """Return the start of the text that follows the prefix."""
        return self.match.string[self.match.end() : self.match.end() + 200].strip()


@dataclass(frozen=True)
class LabelLayout:
    """The speakers that a file may name, and the styles in which it labels them, commonest first."""

    names: frozenset[str]
    styles: tuple[Style, ...] = ()

    def match_known(self, text: str, offset: int = 0) -> list[Prefix]:
        """Match one of `names` at `offset`, in each style that fits: the file's own styles first."""
        prefixes = _match_styles(self.names, text, offset)
        if len(prefixes) > 1:
            return sorted(prefixes, key=lambda prefix: (*self.styles, prefix.style).index(prefix.style))
        return prefixes

    def is_established(self, prefix: Prefix) -> bool:
        """Return whether `prefix` has a colon or one of the file's own styles."""
        return prefix.style is Style.COLON or prefix.style in self.styles

    def get_label_size(self, text: str) -> int:
        """Return the length of the known label that opens `text` in an established style, or 0."""
        prefixes = self.match_known(text)
        return prefixes[0].match.end() if prefixes and self.is_established(prefixes[0]) else 0

    def split_label(self, text: str) -> tuple[str, str]:
        """Split a caption or cell into its speaker ('' if it names none) and the rest."""
        prefix = next(filter(self.is_established, self.match_known(text)), None)
        if prefix and (
            prefix.style is Style.COLON or prefix.style not in WEAK_STYLES or prefix.style is self.styles[0]
        ):
            return prefix.name, text[prefix.match.end() :]
        if (label := _DISPLAY_NAME.match(text)) and is_plausible_name(
            name := (label[1] or label[2] or label[3]).strip()
        ):
            return name, text[label.end() :]
        styles = [style for style in self.styles[:1] if style not in WEAK_STYLES]
        prefix = match_any_name(text, styles[0]) if styles else None
        if prefix and (is_role_name(prefix.name) or (prefix.name.istitle() and prefix.speech[:1].isupper())):
            return prefix.name, text[prefix.match.end() :]
        return "", text


def infer_label_layout(texts: Sequence[str], declared: Iterable[str]) -> LabelLayout:
    """Decide from all the lines of a file how its speakers are labelled.

    The `declared` labels are the ground truth. Names are inferred from turn-taking only where those label
    little of the file, as when a study is first drafted.
    """
    names = frozenset(declared)
    scores = _score_styles(names, texts)
    if max(scores.values(), default=0) < max(2, 0.05 * len(texts)):
        inferred, score = _infer_names(texts)
        if score > max(scores.values(), default=0):
            names |= inferred
            scores = _score_styles(names, texts)
    ranked = sorted((style for style in Style if scores.get(style)), key=lambda style: -scores[style])
    secondary = [
        style
        for style in ranked[1:]
        if scores[style] >= max(1 + (style in WEAK_STYLES), scores[ranked[0]] / 4)
    ]
    return LabelLayout(names, (*ranked[:1], *secondary))


def match_any_name(text: str, style: Style, offset: int = 0) -> Prefix | None:
    """Match a label in `style` whose name is not declared, but could be a person's."""
    if STAMP_SEQUENCE.fullmatch(text):
        return None
    match = _compile_prefix(_UNDECLARED_NAMES.get(style, _ANY_NAME), style).match(text, offset)
    if not match or not is_plausible_name(name := match["name"].strip("_")):
        return None
    if (
        is_field_name(name)
        or is_phase_name(name)
        or (style is Style.ALONE and (name[-1] == "." or name.islower()))
    ):
        return None
    is_word = name[1:].islower() or name in ("MR", "MS", "MRS", "DR")
    if style in (Style.STOP, Style.SPACE) and is_word and name.lower() not in ROLE_WORDS:
        return None
    name = re.sub(r"^([QA])\.? ?\d+$", r"\1", name)  # Q12 is the twelfth question.
    return Prefix(name.rstrip(".") if style is Style.TAB else name, style, match)


def is_plausible_name(name: str) -> bool:
    """Return whether the words before a colon can name a speaker, as `He said` cannot."""
    name = re.sub(r"\([^()]*\)", "", name).strip()
    words = tokenize_text(name)
    if not words or re.search(r'[?!"“”]|\b\d\d?(?:st|nd|rd|th)?,? (?:\w+ )?(?:19|20)\d\d\b', name):
        return set(name) == {"?"}  # The typist could not tell who spoke.
    if not any(word[0].islower() for word in name.split()):
        return len(words) <= 6
    sentence_words = set(words) & SENTENCE_WORDS - ({"to", "and"} if words[0] in ROLE_WORDS else set())
    return len(words) <= 4 and "," not in name and (not sentence_words or name == "i")


def is_role_name(name: str) -> bool:
    """Return whether `name` is a role, perhaps numbered, as in `Mother` or `Speaker 2`."""
    return re.sub(r"[\s_]*\d+$", "", normalize_speaker(name)) in ROLE_WORDS


@lru_cache(maxsize=256)
def build_name_pattern(names: frozenset[str]) -> str:
    """Build a pattern for any of the normalized `names`, whatever its letter case, spacing and dots."""
    patterns = [
        r"(?:\.\s?|\s{1,3})".join(re.escape(word).replace("'", "['’]") for word in name.split())
        + (r"\.?" if re.search(r" \w$", name) and name[-1].isalpha() else "")
        for name in sorted(names, key=lambda name: (-len(name), name))
        if name
    ]
    return f"(?i:{'|'.join(patterns) or '(?!)'})"


@lru_cache(maxsize=1024)
def _compile_prefix(name_pattern: str, style: Style | None) -> re.Pattern[str]:
    question_number = r"(?:(?<=\b[QA])(?:\d{1,4}|[. ]\d{1,4}(?=:\s)))?"
    tail = style.value if style else ""
    return re.compile(rf"{_HEAD}(?P<name>{name_pattern}){question_number}(?![^\W_]|['’]\w){tail}")


@lru_cache(maxsize=4096)  # Several steps match the same line.
def _match_styles(names: frozenset[str], text: str, offset: int) -> list[Prefix]:
    name_pattern = build_name_pattern(names)
    if match := _compile_prefix(name_pattern, Style.COLON).match(text, offset):
        return [Prefix(match["name"], Style.COLON, match)]
    if not _compile_prefix(name_pattern, None).match(text, offset):
        return []
    prefixes = [
        Prefix(match["name"], style, match)
        for style in Style
        if (match := _compile_prefix(name_pattern, style).match(text, offset))
    ]
    # A weak style also matches the start of most strong ones. But in `A 3:30`, the time may be the answer.
    if any(prefix.style not in WEAK_STYLES and prefix.style is not Style.STAMP for prefix in prefixes):
        return [prefix for prefix in prefixes if prefix.style not in WEAK_STYLES]
    return prefixes


def _score_styles(names: frozenset[str], texts: Sequence[str]) -> dict[Style, float]:
    """Count for each style how often two different `names` follow each other in it."""
    matches = [prefixes for text in texts if (prefixes := _match_styles(names, text, 0))]
    strong_counts = Counter(prefixes[0].key for prefixes in matches if prefixes[0].style not in WEAK_STYLES)
    weak_counts = Counter(prefixes[0].key for prefixes in matches if prefixes[0].style in WEAK_STYLES)
    keys: dict[Style, list[str]] = {}
    for prefixes in matches:
        for prefix in prefixes:
            # `I went` and `Sam, come here` open lines of speech in a file that labels `I:` and `Sam:`.
            is_mention = prefix.style in (Style.SYMBOL, Style.SPACE) and (
                weak_counts[prefix.key] <= 1.5 * strong_counts[prefix.key]
                or (strong_counts.total() > len(matches) / 4 and prefix.speech[:1].islower())
            )
            if not is_mention:
                keys.setdefault(prefix.style, []).append(prefix.key)
    # Half a point for a strong style whose names never alternate, as when each line holds a whole exchange.
    return {
        style: _count_alternations(style_keys) or (style not in WEAK_STYLES and len(style_keys) > 1) / 2
        for style, style_keys in keys.items()
    }


def _infer_names(texts: Sequence[str]) -> tuple[frozenset[str], float]:
    """Return the recurring names of the style in which they alternate most, and that style's score."""
    best: tuple[frozenset[str], float] = frozenset(), 0
    for style in Style:
        prefixes = [prefix for text in texts if (prefix := match_any_name(text, style))]
        counts = Counter(prefix.key for prefix in prefixes)
        keys = [
            prefix.key
            for prefix in prefixes
            if (counts[prefix.key] > 1 or is_role_name(prefix.name)) and not is_sentence_opener(prefix.name)
        ]
        score = _count_alternations(keys)
        if style in WEAK_STYLES:  # A last resort, since any short line looks like one.
            score = 0.5 if score and len(keys) >= len(texts) / 5 else 0
            score += 1 if score and _count_alternations(keys) > 5 else 0
        if score > best[1]:
            best = frozenset(keys), score
        if score > len(texts) / 2:
            break
    return best


def is_sentence_opener(name: str) -> bool:
    """Return whether `name` is more likely the start of a sentence, as in `No - it fell`."""
    return name not in ("I", "Me") and SENTENCE_WORDS.issuperset(tokenize_text(name) or [""])


def _count_alternations(keys: Collection[str]) -> int:
    return sum(first != second for first, second in pairwise(keys))
