"""Storage of alignments: for each session a TextGrid, and a JSON record of the inputs that produced it."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from ..atomic import write_atomically
from ..files import make_input_error
from ..problems import ProblemKind
from ..readers.textgrid import read_tiers
from ..readers.tiers import Tier
from .textgrid_io import parse_word_tiers, write_textgrid
from .types import Alignment, TimedWord, TranscriptLine

ALIGNER_VERSION = 4  # incremented whenever the aligner's output changes


class AlignmentRecord(BaseModel):
    """The stored JSON format: four SHA-256 digests, the aligner's version, and its diagnostics."""

    recording: str
    transcript: str
    anchors: str
    intervals: str
    method: int
    fit: dict[str, float] = {}
    anchors_ignored: bool = False


class StoredAlignment(NamedTuple):
    words: list[TimedWord]
    record: AlignmentRecord | None
    is_corrected: bool
    matches_transcript: bool

    def is_current(self, lines: Sequence[TranscriptLine], recording_hash: str | None) -> bool:
        """Test whether these inputs produced it. If `recording_hash` is None, only the text is compared."""
        if not (self.record and self.matches_transcript):
            return False
        stored_hashes = (self.record.recording, self.record.anchors)
        return recording_hash is None or stored_hashes == (recording_hash, _hash_anchors(lines))


@dataclass(frozen=True)
class AlignmentStore:
    """One session's TextGrid and record."""

    directory: Path
    session: str

    @property
    def textgrid_path(self) -> Path:
        # A session id from a table may contain any character.
        name = re.sub(r'^\.|[<>:"/\\|?*%\x00-\x1f]', lambda match: f"%{ord(match[0]):02X}", self.session)
        return self.directory / f"{name}.TextGrid"

    @property
    def record_path(self) -> Path:
        return self.textgrid_path.with_suffix(".json")

    def read_record(self) -> AlignmentRecord | None:
        """Read the record, if any. Raise InputError if another file occupies its path."""
        if not self.record_path.exists(follow_symlinks=False):
            return None
        try:
            return AlignmentRecord.model_validate_json(self.record_path.read_bytes())
        except (OSError, ValueError) as error:
            message = f"This is not a valid alignment record, and session `{self.session}` needs its name."
            remedy = (
                f"Move it out of {self.directory.name}/. Set `word_times` to use another aligner's output."
            )
            raise make_input_error(self.record_path, ProblemKind.OUTPUT_CONFLICT, message, remedy) from error

    def load_alignment(self, lines: Sequence[TranscriptLine]) -> StoredAlignment | None:
        """Load the TextGrid, if any. It counts as corrected unless its intervals match the record."""
        if not self.textgrid_path.exists(follow_symlinks=False):
            return None
        tiers, record = read_tiers(self.textgrid_path), self.read_record()
        is_corrected = record is None or record.intervals != _hash_intervals(tiers)
        matches_transcript = record is not None and record.transcript == _hash_transcript(lines)
        words = parse_word_tiers(tiers, self.textgrid_path, lines if matches_transcript else None)
        return StoredAlignment(words, record, is_corrected, matches_transcript)

    def save_alignment(
        self, alignment: Alignment, lines: Sequence[TranscriptLine], recording_hash: str
    ) -> None:
        """Write both files, unless the TextGrid is corrected. Never replace a user's file."""
        self.read_record()
        if (stored := self.load_alignment(lines)) and stored.is_corrected:
            return
        self.directory.mkdir(exist_ok=True)
        with suppress(FileExistsError), (self.directory / ".gitignore").open("x") as file:
            file.write("*\n")  # the TextGrids contain the interviews' words
        with write_atomically(self.textgrid_path) as temporary_textgrid:
            write_textgrid(temporary_textgrid, alignment, lines)
            record = AlignmentRecord(
                recording=recording_hash,
                transcript=_hash_transcript(lines),
                anchors=_hash_anchors(lines),
                intervals=_hash_intervals(read_tiers(temporary_textgrid)),
                method=ALIGNER_VERSION,
                fit=alignment.fit,
                anchors_ignored=alignment.anchors_ignored,
            )
            # After an interruption, the old TextGrid beside the new record would count as corrected.
            self.textgrid_path.unlink(missing_ok=True)
            with write_atomically(self.record_path) as temporary_record:
                temporary_record.write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")


def _hash_transcript(lines: Sequence[TranscriptLine]) -> str:
    return _hash_json([(line.role, line.text) for line in lines])


def _hash_anchors(lines: Sequence[TranscriptLine]) -> str:
    return _hash_json([f"{line.earliest_start:.2f} {line.latest_start:.2f}" for line in lines])


def _hash_intervals(tiers: Sequence[Tier]) -> str:
    """Hash the content, because Praat and git change a file's bytes without changing any interval."""
    return _hash_json(
        [
            (tier.name, [f"{start:.6f} {end:.6f} {text}" for start, end, text, _ in tier.intervals])
            for tier in tiers
        ]
    )


def _hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
