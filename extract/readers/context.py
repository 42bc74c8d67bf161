"""The settings with which one file is read, and the record of what became of its characters."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..annotations import JEFFERSON_RULES, Rule, is_jefferson_notation, split_annotations
from ..files import TRANSCRIPT_LIMIT_MB, make_input_error, read_text
from ..problems import InputError, Problem, ProblemKind
from ..speakers import normalize_speaker
from .accounting import STRUCTURAL_CATEGORIES, Category, Passage, count_characters
from .utterance import Utterance

_UNCLOSED_BRACKET = re.compile(r"[\[({]\w{1,20}")


@dataclass
class FileContext:
    """What a reader is given, and where it records text that is not speech and its warnings."""

    path: Path
    columns: Mapping[str, str] = field(default_factory=dict)  # The column's name, by field.
    roles: Mapping[str, str] = field(default_factory=dict)  # By normalized declared label.
    turn_columns: Sequence[str] = ()

    source_size: int = 0  # The characters of the file. Those left unrecorded are markup.
    character_counts: Counter[Category] = field(default_factory=Counter)
    passages: list[Passage] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notation: Sequence[Rule] | None = None  # Set by a format that has its own; else inferred.
    has_unpadded_milliseconds: bool = False
    has_table: bool = False
    field_names: list[str] = field(default_factory=list)  # The file's columns or tiers.
    matched_turn_columns: set[str] = field(default_factory=set)

    def read_text(self, limit_mb: int = TRANSCRIPT_LIMIT_MB) -> str:
        """Read the file as text, and set `source_size`."""
        text = unicodedata.normalize("NFC", read_text(self.path, limit_mb))
        chunk_size = 1_000_000  # Bounds the memory that splitting takes.
        self.source_size = sum(
            count_characters(text[offset : offset + chunk_size]) for offset in range(0, len(text), chunk_size)
        )
        return text

    def is_declared(self, label: str) -> bool:
        """Return whether the study lists `label` under `speakers`."""
        return len(label) <= 100 and normalize_speaker(label) in self.roles

    def record(self, line: int, category: Category, text: str) -> None:
        """Count `text` under `category`, and keep it as a passage unless the category is structural."""
        if size := count_characters(text):
            self.character_counts[category] += size
            if category not in STRUCTURAL_CATEGORIES:
                self.passages.append(Passage(line, category, text.strip()))

    def record_field(self, line: int, name: str, texts: Sequence[str]) -> None:
        """Count the `texts` of a column or tier that is not speech, and keep only its `name` as a passage."""
        if size := sum(map(count_characters, texts)):
            self.character_counts[Category.OTHER_FIELD] += size
            self.passages.append(Passage(line, Category.OTHER_FIELD, name))

    def warn(
        self, line: int, message: str, remedy: str, kind: ProblemKind = ProblemKind.AMBIGUOUS_LAYOUT
    ) -> None:
        """Add a warning about `line`."""
        self.problems.append(Problem(kind, message, remedy, str(self.path), line, "warning"))

    def make_error(self, kind: ProblemKind, message: str, remedy: str, line: int | None = None) -> InputError:
        """Make an InputError about this file."""
        return make_input_error(self.path, kind, message, remedy, line)

    def extract_speech(self, utterances: Sequence[Utterance]) -> list[str]:
        """Return each utterance's text without its annotations, and complete the character counts."""
        notation = self.notation
        if notation is None:
            notation = JEFFERSON_RULES if is_jefferson_notation(row.text for row in utterances) else ()
        texts = []
        for row in utterances:
            speech, annotations = split_annotations(row.text, notation)
            texts.append(speech)
            size = count_characters(speech)
            self.character_counts[Category.SPEECH] += size
            if speech != row.text:
                self.character_counts[Category.ANNOTATION] += count_characters(row.text) - size
            if unclosed := _UNCLOSED_BRACKET.search(speech):
                message = (
                    f"The bracket in '{unclosed[0]}' does not close, so what follows was read as speech."
                )
                self.warn(row.line, message, "Close the bracket within the same turn.")
            if annotations:
                self.passages.append(Passage(row.line, Category.ANNOTATION, " ".join(annotations)))
        self.character_counts[Category.MARKUP] += max(self.source_size - self.character_counts.total(), 0)
        return texts
