"""Selection of the source of one session's times, and measurement of their quality."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
import pandas as pd

from ....extract.align.external_formats import read_word_times
from ....extract.align.store import ALIGNER_VERSION, AlignmentRecord, StoredAlignment
from ....extract.align.types import TimedWord
from ....extract.align.word_matching import compute_line_times, count_aligned_turns
from ....extract.problems import InputError, Problem, ProblemKind
from ....extract.speakers import ROLES
from .discovery import SessionInputs

_MIN_ALIGNED_FRACTION = 0.8  # of a role's turns; below it, too many values are missing for a Granger test


class TimingSource(StrEnum):
    """The values of the alignment table's `source` column, in order of precedence."""

    CORRECTED = "corrected"
    IMPORTED = "imported"
    ALIGNED = "aligned"
    TRANSCRIPT = "transcript"
    NONE = "none"


@dataclass(frozen=True)
class SessionTiming:
    edges: np.ndarray | None  # line x (start, end); None keeps the transcript's times
    quality: pd.DataFrame
    problems: list[Problem]
    needs_alignment: bool = False


def resolve_session_timing(session: SessionInputs) -> SessionTiming:
    """Take the session's times from the first available `TimingSource`."""
    try:
        stored = session.store.load_alignment(session.lines)
        if stored and stored.is_corrected:
            return _build_corrected_timing(session, stored)
        if path := session.word_times_path:
            return _build_timing(session, TimingSource.IMPORTED, read_word_times(path, session.roles), path)
        if stored and stored.record and stored.is_current(session.lines, session.recording_hash):
            return _build_aligned_timing(session, stored.words, stored.record)
        if session.recording_path:
            session.store.read_record()  # reports a conflicting file before the aligner runs
            return _build_empty_timing(session, [], needs_alignment=True)
    except InputError as error:
        return _build_empty_timing(session, error.problems)
    edges = np.array(session.transcript_times).reshape(-1, 2)
    has_times = not np.isnan(edges).any(axis=1).all()
    message = f"Session `{session.name}` has no recording or word times"
    message += " for its current transcript" if stored else ""
    message += ", so it keeps the times in its transcript." if has_times else ", so it has no timing."
    remedy = "Add the file, named as the transcript."
    problem = _make_warning(ProblemKind.MISSING_RECORDING, message, remedy, session.transcript_path)
    source = TimingSource.TRANSCRIPT if has_times else TimingSource.NONE
    return SessionTiming(None, _build_quality_table(session, source, edges), [problem])


def _build_aligned_timing(
    session: SessionInputs, words: Sequence[TimedWord], record: AlignmentRecord
) -> SessionTiming:
    path = session.store.textgrid_path
    timing = _build_timing(session, TimingSource.ALIGNED, words, path, record.fit)
    if record.anchors_ignored:
        message = "Its time stamps or phase boundaries do not fit the recording, so they were not used."
        remedy = "Check that they count from the start of the recording."
        timing.problems.append(
            _make_warning(ProblemKind.SUSPECT_TIMES, message, remedy, session.transcript_path)
        )
    # An upgrade must not change a study's numbers or discard times that the analyst has checked.
    if record.method < ALIGNER_VERSION and session.recording_path:
        message = "These times come from an earlier version of the aligner, and are used as they are."
        remedy = (
            "To align it again, move the file out of alignments/. Do so for every such session or for none."
        )
        timing.problems.append(_make_warning(ProblemKind.OUTDATED_ALIGNMENT, message, remedy, path))
    return timing


def _build_corrected_timing(session: SessionInputs, stored: StoredAlignment) -> SessionTiming:
    path, record = session.store.textgrid_path, stored.record
    if record and session.recording_hash not in (None, record.recording):
        message = "This file contains corrections, but the recording has changed since it was aligned."
        remedy = (
            "Move it out of alignments/ to align the new recording. If the new one has the same timing, "
            f"delete {session.store.record_path.name} beside it instead."
        )
        return _build_empty_timing(
            session, [Problem(ProblemKind.OUTPUT_CONFLICT, message, remedy, str(path))]
        )
    timing = _build_timing(
        session, TimingSource.CORRECTED, stored.words, path, record.fit if record else None
    )
    if not stored.matches_transcript:
        cause = (
            "The transcript has changed since this file was aligned"
            if record
            else "This file has no .json record"
        )
        message = f"{cause}. Its corrected times are used where its words match the transcript."
        remedy = "Nothing, or move the file out of alignments/ to align the session again."
        timing.problems.append(_make_warning(ProblemKind.REMATCHED_CORRECTIONS, message, remedy, path))
    return timing


def _build_timing(
    session: SessionInputs,
    source: TimingSource,
    words: Sequence[TimedWord],
    path: Path,
    fit: dict[str, float] | None = None,
) -> SessionTiming:
    edges, unmatched_count = compute_line_times(words, session.lines)
    quality, problems = _build_quality_table(session, source, edges, fit), []
    if source is TimingSource.CORRECTED and unmatched_count:
        message = f"{unmatched_count} word(s) match no word of the transcript, so their times are not used."
        remedy = (
            "Keep the words as in the transcript, on their speaker's tier, each line opening with its number."
        )
        problems.append(_make_warning(ProblemKind.UNUSED_CORRECTIONS, message, remedy, path))
    if (quality["placed"] < _MIN_ALIGNED_FRACTION * quality["turns"]).any():
        counts = " and ".join(f"{row.placed} of {row.turns} {row.role}" for row in quality.itertuples())
        message = f"Only {counts} turns of session `{session.name}` could be aligned."
        remedy = "Check that the file and the transcript are of the same interview, and inspect it in Praat."
        problems.append(_make_warning(ProblemKind.POOR_ALIGNMENT, message, remedy, path))
    return SessionTiming(edges, quality, problems)


def _build_empty_timing(
    session: SessionInputs, problems: list[Problem], needs_alignment: bool = False
) -> SessionTiming:
    edges = np.full((len(session.lines), 2), np.nan)
    return SessionTiming(
        edges, _build_quality_table(session, TimingSource.NONE, edges), problems, needs_alignment
    )


def _build_quality_table(
    session: SessionInputs, source: TimingSource, edges: np.ndarray, fit: dict[str, float] | None = None
) -> pd.DataFrame:
    counts = count_aligned_turns(edges, session.lines).reindex(ROLES, fill_value=0).astype(int)
    table = counts.assign(session=session.name, source=source.value, fit=pd.Series(fit or {}, dtype=float))
    return table.rename_axis("role").reset_index()[["session", "role", "source", "turns", "placed", "fit"]]


def _make_warning(kind: ProblemKind, message: str, remedy: str, path: Path | str) -> Problem:
    return Problem(kind, message, remedy, str(path), severity="warning")
