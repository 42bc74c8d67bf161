"""Matching of recordings and word times files to sessions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ....extract.align.anchors import build_anchored_lines
from ....extract.align.external_formats import WORD_TIMES_SUFFIXES
from ....extract.align.store import AlignmentStore
from ....extract.align.types import TranscriptLine
from ....extract.problems import Problem, ProblemKind
from ....extract.speakers import ROLES, normalize_speaker
from ....extract.words import normalize_name
from ...storage.cache import compute_file_digest, compute_fingerprint, list_files, load_or_compute
from ...study import Study
from ...study.string_matching import format_names
from ..session_matching import match_ids

ALIGNMENTS_DIRECTORY = "alignments"
# In order of preference, because Zoom and cameras save one recording in several formats.
_RECORDING_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif"),
    *(".m4a", ".mp4", ".mov", ".mp3", ".ogg", ".wma", ".mkv", ".webm"),
)


@dataclass(frozen=True)
class SessionInputs:
    name: str
    transcript_path: str
    row_indices: list[int]  # of `lines`, in the utterance table
    lines: list[TranscriptLine]
    transcript_times: list[list[float]]  # line x (start, end)
    roles: dict[str, str]  # by normalized speaker label
    store: AlignmentStore
    recording_path: Path | None
    recording_hash: str | None
    word_times_path: Path | None


def discover_session_inputs(
    study: Study, utterances: pd.DataFrame, boundaries: pd.DataFrame | None
) -> tuple[list[SessionInputs], list[Problem]]:
    """Collect each session's inputs from sorted `utterances`, omitting those marked `is_contained`."""
    names = utterances["session"].unique().tolist()
    recordings, audio_problems = _match_files_to_sessions(study, "audio", _RECORDING_SUFFIXES, names)
    word_times, word_times_problems = _match_files_to_sessions(
        study, "word_times", WORD_TIMES_SUFFIXES, names
    )
    session_boundaries = {}
    if boundaries is not None:
        session_boundaries = dict(list(boundaries.groupby(boundaries["session"].map(normalize_name))))
    sessions = []
    for name, (_, session_rows) in zip(names, utterances.groupby("session", sort=False), strict=True):
        rows = session_rows[session_rows["role"].isin(ROLES) & ~session_rows["is_contained"]]
        # Time stamps that restart do not all count from the start of the recording.
        anchors = rows.assign(start=float("nan")) if session_rows["recording"].any() else rows
        sessions.append(
            SessionInputs(
                name=name,
                transcript_path=session_rows["file"].iloc[0],
                row_indices=rows.index.tolist(),
                lines=build_anchored_lines(anchors, session_boundaries.get(normalize_name(name))),
                transcript_times=rows[["start", "end"]].to_numpy().tolist(),
                roles=dict(
                    zip(session_rows["speaker"].map(normalize_speaker), session_rows["role"], strict=True)
                ),
                store=AlignmentStore(study.directory / ALIGNMENTS_DIRECTORY, name),
                recording_path=recordings.get(name),
                recording_hash=_hash_recording(study, recordings[name]) if name in recordings else None,
                word_times_path=word_times.get(name),
            )
        )
    return sessions, audio_problems + word_times_problems + _check_orphaned_alignments(study, sessions)


def _check_orphaned_alignments(study: Study, sessions: list[SessionInputs]) -> list[Problem]:
    """Report TextGrids without a session. They are never deleted: their recordings may no longer exist."""
    names = {path.name for path in (study.directory / ALIGNMENTS_DIRECTORY).glob("[!.]*.TextGrid")}
    orphans = sorted(names - {session.store.textgrid_path.name for session in sessions})
    if not orphans:
        return []
    message = (
        f"{len(orphans)} file(s) belong to no session, and may contain the words of a removed or renamed "
        f"interview: {format_names(orphans)}."
    )
    remedy = "Delete each with its .json file, or rename both after the session's transcript."
    return [Problem(ProblemKind.UNUSED_INPUT, message, remedy, ALIGNMENTS_DIRECTORY, severity="warning")]


def _match_files_to_sessions(
    study: Study, setting: str, suffixes: Sequence[str], names: list[str]
) -> tuple[dict[str, Path], list[Problem]]:
    directory, alignments_directory = study.input_paths.get(setting), study.directory / ALIGNMENTS_DIRECTORY
    if directory is None:
        return {}, []
    if directory == alignments_directory and setting == "word_times":
        message = f"`word_times` names {ALIGNMENTS_DIRECTORY}/, where turnlens stores its own word times."
        remedy = "Move the other aligner's files to another directory, and name that one."
        return {}, [study.make_problem(ProblemKind.OUTPUT_CONFLICT, message, remedy, setting)]
    paths_by_stem = defaultdict(list)
    for path in list_files(directory):
        if path.suffix.lower() in suffixes and path.parent != alignments_directory:
            paths_by_stem[normalize_name(path.stem)].append(path)
    # A file's stem is either its transcript's stem or the id within that stem.
    stems = match_ids(names, paths_by_stem)
    names_by_id = match_ids(
        paths_by_stem.keys() - stems.values(), set(names) - stems.keys(), study.file_names
    )
    stems |= {name: stem for stem, name in names_by_id.items()}
    matches, problems = {}, []
    for name, stem in sorted(stems.items()):
        preferred, *others = sorted(paths_by_stem[stem], key=lambda path: suffixes.index(path.suffix.lower()))
        if duplicates := [other for other in others if other.parent != preferred.parent]:
            message = f"Session `{name}` has two files: {preferred} and {duplicates[0]}."
            problems.append(
                study.make_problem(ProblemKind.DUPLICATE_SESSION, message, "Keep one of them.", setting)
            )
        else:
            matches[name] = preferred
    if not stems:
        listing = format_names(paths_by_stem, 3) if paths_by_stem else f"there is no {', '.join(suffixes)}"
        cause = f"where no file ({listing}) is named as a transcript ({format_names(names, 3)})"
        message = f"`{setting}` names {directory}, {cause if directory.exists() else 'which does not exist'}."
        remedy = "Correct the path, and name each file as its session's transcript."
        # Recordings may be archived once they have been aligned.
        is_aligned = setting == "audio" and any(alignments_directory.glob("*.TextGrid"))
        problems.append(
            study.make_problem(ProblemKind.MISSING_FILE, message, remedy, setting, warning=is_aligned)
        )
    return matches, problems


def _hash_recording(study: Study, path: Path) -> str:
    """Hash a recording, which may be gigabytes long, only if its file metadata has changed."""
    status = path.stat()
    key = compute_fingerprint(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    stage = f"recordings/{compute_fingerprint(str(path))}"
    return load_or_compute(study.results, stage, key, lambda: compute_file_digest(path))
