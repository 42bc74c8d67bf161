"""Separate a speaker's words from what the transcriber added."""

import html
import re
from collections.abc import Iterable

from .words import has_words

type Rule = tuple[re.Pattern[str], str]  # A pattern and its replacement template.


def compile_rules(*rules: tuple[str, str]) -> tuple[Rule, ...]:
    """Compile (pattern, replacement) pairs for `split_annotations`."""
    return tuple((re.compile(pattern), replacement) for pattern, replacement in rules)


_MAX_NESTING_DEPTH = 4
_COMMON_RULES = compile_rules(
    (r"<([^<>/]*)>(?=\s*\[[=:/*?!<>%])", r"\1"),  # The scope of a CHAT code, `<to the shop> [=! sings]`.
    *[(r"\[[^\[\]]*\]|\([^()]*\)|\{[^{}]*\}|<[^<>]*>", " ")] * _MAX_NESTING_DEPTH,
    (
        r"(?i)(?<![\w*])\*[^\W\d][^*]{0,60}\*(?![\w*])"  # *nods*
        r"|&[=*]\S+"  # &=laughs, and the other party's &*INV:mhm
        r"|(?<![\w'-])(?:x{3,}|yyy|www|inaudible|unintelligible|indiscernible)(?![\w'-])"
        r"|(?<=\w)@[a-z](?::\w+)?\b"  # a@l: a word-form marker
        r"|(?<![\w:])#?(?:\d\d?:\d\d|00):\d\d(?:[.,-]\d{1,3})?#?(?![\w:])",  # A time stamp within a turn.
        " ",
    ),
    (r"(?<=[^\W\d]):{2,}+", ""),  # A lengthened sound, ha::ll.
)
_ANY_ANNOTATION = re.compile(r"[\[({<*&@:]|xxx|yyy|www|inaud|unint|indis", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{2,8};")

# In Jefferson's notation for conversation analysis, square and angle brackets enclose speech.
JEFFERSON_RULES = compile_rules(
    (r"(?<![\w.])[.·∙°]?h{2,}(?!\w)|(?<![\w.])[.·∙]h(?!\w)|\(h+\)", ""),  # Breaths and laughter.
    (r"(?<=[^\W\d]):+|[\[\]↑↓°£#_]", ""),
    (r"[<>=]", " "),
)
_JEFFERSON_MARKS = [
    re.compile(pattern)
    for pattern in (
        r"[a-z]::|[a-z]:[a-z]{1,4}\b",
        r"(?<![\w.])[.·∙]hh",
        r"(?<!\S)>\w[^<>\n]{0,80}<(?![\w/])",
        r"°[^\W\d][^°\n]{0,80}°|[↑↓]",
        r"[a-z]\[[a-z]{1,20}[ ?.,]|\[[^\[\]\n]{1,80} {2,}\]",
        r"(?m)\w=$|^=\w",
        r"\((?:\d\.\d|\.)\)",
    )
]


def is_jefferson_notation(texts: Iterable[str]) -> bool:
    """Return whether the speech of one file has at least two kinds of Jefferson's marks."""
    speech = "\n".join(texts)[:200_000]
    return sum(mark.search(speech) is not None for mark in _JEFFERSON_MARKS) >= 2


def split_annotations(text: str, rules: Iterable[Rule] = ()) -> tuple[str, list[str]]:
    """Split `text` into its speech ('' if no word remains) and the annotations that were removed.

    `rules` are those of the file's own notation, and apply before the common ones.

    >>> split_annotations("He [points] <UNSURE>broke</UNSURE> xxx it")
    ('He broke it', ['[points]', '<UNSURE>', '</UNSURE>', 'xxx'])
    """
    annotations: list[str] = []

    def apply_rules(text: str, rules: Iterable[Rule]) -> str:
        for pattern, replacement in rules:
            if pattern.search(text):
                annotations.extend(match[0] for match in pattern.finditer(text))
                text = pattern.sub(replacement, text)
        return text

    text = apply_rules(text, rules)
    if _ANY_ANNOTATION.search(text):
        text = apply_rules(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text), _COMMON_RULES)
    if has_words(text):
        return " ".join(text.split()), annotations
    return "", annotations or text.split()


def strip_annotations(text: str, rules: Iterable[Rule] = ()) -> str:
    """Return the speech in `text`, as `split_annotations` finds it."""
    return split_annotations(text, rules)[0]
