"""A line of a typed transcript, and tests of its wording that the steps of the reader share."""

import math
import re
from dataclasses import dataclass, field

from ..annotations import strip_annotations
from ..words import tokenize_text
from .accounting import Category
from .utterance import Utterance

SENTENCE_WORDS = frozenset(
    tokenize_text(
        "i i'm you he she it it's we they me him her them my your this that that's there is was were are "
        "said says say asked told tell goes went like and but so because then what here here's well yes no "
        "yeah okay ok oh um uh to if do did have had"
    )
)
ROLE_WORDS = frozenset(
    tokenize_text(
        "q a i c question answer interviewer interviewee child adult mother father mom mum dad parent "
        "caregiver sibling teacher interpreter translator examiner experimenter investigator researcher "
        "participant subject respondent witness officer detective speaker unknown both"
    )
)
_DIALOGUE_WORDS = SENTENCE_WORDS - {"and", "to"} | frozenset(
    tokenize_text(
        "hello hi hey hiya morning afternoon evening welcome bye mhm right good fine thanks ready who why "
        "how where when don't can let's yep yup nope sure alright great thank please nothing"
    )
)
_FIELD_WORDS = frozenset(
    tokenize_text(
        "date dob birth age gender sex time duration length place location site setting id case file "
        "filename recording tape audio video study project condition session interview title transcript "
        "transcription transcriber transcribed typist typed checked reviewed coder coded present persons "
        "participants attendees speakers note notes comment comments observation key keywords legend "
        "language name number code grade school version start started end ended page source exported "
        "generated created total signed signature nb role description"
    )
)
_FIELD_MODIFIERS = frozenset(
    tokenize_text(
        "of by the no completed child child's participant subject interviewer interviewer's transcriber's"
    )
)
_FIELD = re.compile(r"[*_]{0,2}([^\W\d][\w.'’/# -]{0,50}?)[*_]{0,2} ?(?:[:：\t]| [-–—] )")


@dataclass(slots=True)
class Line:
    """A non-empty line. Each step moves what it recognizes from `text` to `parts`, so nothing is lost."""

    number: int
    text: str
    follows_blank: bool = False
    starts_paragraph: bool = False  # Known only in Word, where no line is wrapped by hand.
    starts_page: bool = False
    is_styled_heading: bool = False
    utterance: Utterance | None = None  # A table row that is already parsed.
    category: Category | None = None  # Set if the whole line is set aside.
    speaker: str = ""
    start: float = math.nan
    end: float = math.nan
    parts: list[tuple[Category, str]] = field(default_factory=list)

    @classmethod
    def from_utterance(cls, row: Utterance) -> Line:
        """Wrap a parsed table row, so that the headings and notes around it can be read."""
        return cls(row.line, "", utterance=row, speaker=row.speaker)

    @property
    def is_empty_label(self) -> bool:
        """Return whether this is a label whose speech, if any, is on the next line."""
        return bool(self.speaker) and not self.text and self.utterance is None

    def consume(self, size: int, category: Category) -> None:
        """Move the first `size` characters of `text` to `parts`."""
        self.parts.append((category, self.text[:size]))
        self.text = self.text[size:].strip()

    def follows_break(self, previous: Line | None) -> bool:
        """Return whether this line starts afresh, and does not continue a sentence of `previous`."""
        return (
            previous is None or self.follows_blank or self.starts_paragraph or is_sentence_end(previous.text)
        )


def is_sentence_end(text: str) -> bool:
    """Return whether `text` is empty or ends with closing punctuation."""
    return text[-1:] in '.?!…])"”:-–—#/'


def has_dialogue_words(text: str) -> bool:
    """Return whether `text` has a question mark or a word that is common in speech and rare in a header."""
    return "?" in text or not _DIALOGUE_WORDS.isdisjoint(tokenize_text(text[:500]))


def is_name_like(text: str) -> bool:
    """Return whether `text` reads as a header's value, such as `Det. A. Smith` or `P07`."""
    words = strip_annotations(text[:200]).split()
    return (
        0 < len(words) <= 8
        and not any(word[0].islower() for word in words)
        and not re.search(r"!|(?<!\b[A-Z])(?<!\b[JS]r)\.$", text)
        and not has_dialogue_words(text)
    )


def is_field_name(name: str) -> bool:
    """Return whether `name` labels metadata (`Date of birth`, `Note`) and not a person (`Study child`)."""
    words = [word for word in tokenize_text(name[:80]) if not word.isdigit()]
    if words[-1:] in (["note"], ["notes"], ["comment"], ["comments"]) and len(words) == 2:
        return SENTENCE_WORDS.isdisjoint(words) and words[0] not in ("a", "the")
    is_person = bool(words) and words[-1] in ROLE_WORDS and "of" not in words
    return (
        bool(_FIELD_WORDS.intersection(words))
        and set(words) <= _FIELD_WORDS | _FIELD_MODIFIERS
        and not is_person
    )


def is_field_line(text: str) -> bool:
    """Return whether `text` is a field with its delimiter, as in `Date: 3 May` or `Note: she points`."""
    match = _FIELD.match(text)
    return match is not None and is_field_name(match[1])
