"""Replacement of a study's utterance times with aligned, corrected or imported word times."""

from pathlib import Path

import pandas as pd

from ....extract.order import sort_utterances
from ....extract.phases import assign_phases, read_boundaries
from ....extract.problems import InputError, Problem
from ....extract.turns import find_contained_utterances
from ...storage.cache import compute_fingerprint, load_or_compute
from ...study import Study
from .discovery import ALIGNMENTS_DIRECTORY, SessionInputs, discover_session_inputs
from .runner import align_sessions
from .timing_source import SessionTiming, resolve_session_timing


def retime_utterances(
    study: Study, utterances: pd.DataFrame, align: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame, list[Problem]]:
    """Return `utterances` with new times, the alignment quality by session and role, and any problems.

    Sessions whose alignment is missing or outdated are aligned, or left untimed if `align` is False.
    """
    rows = sort_utterances(utterances)
    rows = rows.assign(is_contained=find_contained_utterances(rows))
    boundaries = _load_phase_boundaries(study)
    sessions, problems = discover_session_inputs(study, rows, boundaries)
    timings = _load_timings(study, sessions)
    if pending := [
        session for session, timing in zip(sessions, timings, strict=True) if timing.needs_alignment
    ]:
        problems += align_sessions(pending, dry_run=not align)
        timings = _load_timings(study, sessions)
    problems += [problem for timing in timings for problem in timing.problems]

    retimed = [pair for pair in zip(sessions, timings, strict=True) if pair[1].edges is not None]
    is_retimed = rows["session"].isin([session.name for session, _ in retimed])
    # All transcript times are cleared, because a latency needs both of its ends on one clock.
    rows.loc[is_retimed, rows.columns.intersection(["start", "end", "last_word"])] = float("nan")
    for session, timing in retimed:
        rows.loc[session.row_indices, ["start", "end"]] = timing.edges
    # Without its times, an utterance contained in another speaker's would become a turn.
    rows = rows[~(is_retimed & rows["is_contained"])]
    rows = rows.drop(columns=["is_contained", "recording"]).reset_index(drop=True)
    if boundaries is not None:
        rows, phase_problems = assign_phases(rows, None, boundaries)
        problems += phase_problems
    return rows, pd.concat([timing.quality for timing in timings], ignore_index=True), problems


def _load_phase_boundaries(study: Study) -> pd.DataFrame | None:
    try:
        return read_boundaries(study.phases) if isinstance(study.phases, Path) else None
    except InputError:
        return None  # already reported when the transcripts were loaded


def _load_timings(study: Study, sessions: list[SessionInputs]) -> list[SessionTiming]:
    # `repr` keeps a recording's path from being hashed by content on every run.
    inputs = [(repr(session), session.word_times_path) for session in sessions]
    key = compute_fingerprint(inputs, study.directory / ALIGNMENTS_DIRECTORY)
    return load_or_compute(
        study.results, "word-times", key, lambda: list(map(resolve_session_timing, sessions))
    )
