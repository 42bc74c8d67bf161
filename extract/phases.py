"""Assign phases that the study defines outside the transcripts: by marker phrases or a sheet of times."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from .files import make_input_error
from .order import sort_utterances
from .problems import InputError, Problem, ProblemKind, merge_repeated_problems
from .tables import read_table
from .times import parse_time_column
from .words import normalize_name, tokenize_text


def assign_phases(
    utterances: pd.DataFrame,
    markers: Mapping[str, Iterable[str]] | None = None,
    boundaries: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, list[Problem]]:
    """Set `phase`, in lower case. A session with no marker or boundary keeps the phases of its own file.

    `markers` maps a phase to the phrases with which the adult opens it; a phase with none opens the session.
    `boundaries` is what `read_boundaries` returns.
    """
    if not markers and boundaries is None:
        return utterances, []
    rows = sort_utterances(utterances).drop(columns="recording")
    phases, problems = rows["phase"].to_numpy(dtype=object, copy=True), []
    sheets = (
        {}
        if boundaries is None
        else dict(list(boundaries.groupby(boundaries["session"].map(normalize_name))))
    )
    for name, session in rows.groupby("session", sort=False):
        if normalize_name(str(name)) in sheets:
            session_phases, warnings = _assign_by_time(session, sheets[normalize_name(str(name))])
        elif markers:
            session_phases, warnings = _assign_by_marker(session, markers)
        else:
            session_phases = None
            warnings = [_make_phase_warning(session, "has no row in the sheet of phases", "Add its times.")]
        if session_phases is not None:
            phases[session.index] = session_phases
        problems += warnings
    return rows.assign(phase=pd.array(phases, dtype=str)), problems


def read_boundaries(path: Path) -> pd.DataFrame:
    """Read a sheet of phases as session, phase, start and end (seconds; NaN lasts until the next phase)."""
    sheet = read_table(path, ["session", "phase", "start", "end"])
    if missing := [name for name in ("session", "phase", "start") if name not in sheet]:
        message = f"There is no column named {' or '.join(missing)}."
        remedy = "Give the sheet the columns session, phase and start, and end if phases leave gaps."
        raise make_input_error(path, ProblemKind.MISSING_COLUMN, message, remedy)
    start, start_errors = parse_time_column(sheet["start"], path)
    end, end_errors = parse_time_column(sheet["end"], path) if "end" in sheet else (start * np.nan, [])
    if start_errors or end_errors:
        raise InputError(merge_repeated_problems(start_errors + end_errors))
    session = sheet["session"].mask(sheet["session"] == "").ffill()  # Written only where it changes.
    for is_invalid, message in (
        (
            session.isna() | start.isna() | (sheet["phase"] == ""),
            "This row lacks its session, phase or start.",
        ),
        (end < start, "This phase ends before it starts."),
    ):
        if is_invalid.any():
            line = sheet.index[is_invalid][0]
            raise make_input_error(
                path, ProblemKind.INVALID_VALUE, message, "Correct or remove the row.", line
            )
    return pd.DataFrame({"session": session, "phase": sheet["phase"], "start": start, "end": end})


def look_up_phases(times: np.ndarray, spans: Iterable[tuple[float, float, str]]) -> np.ndarray:
    """Return the name of the span (start, end, name) at each time, or ''. A NaN end lasts until the next."""
    starts, ends, names = zip((-np.inf, np.nan, ""), *sorted(spans, key=lambda span: span[0]), strict=True)
    indices = np.searchsorted(starts, times, side="right") - 1
    return np.where(times > np.array(ends)[indices], "", np.array(list(map(normalize_name, names)))[indices])


def _make_phase_warning(session: pd.DataFrame, predicate: str, remedy: str) -> Problem:
    first = session.iloc[0]
    message = f"Session '{first['session']}' {predicate}."
    return Problem(ProblemKind.PHASE_NOT_FOUND, message, remedy, first["file"], severity="warning")


def _assign_by_time(session: pd.DataFrame, sheet: pd.DataFrame) -> tuple[np.ndarray | None, list[Problem]]:
    # The midpoint of an utterance decides, since boundaries are noted to the nearest second at best.
    midpoints = session[["start", "end"]].mean(axis=1).ffill().bfill()
    if midpoints.isna().all():
        remedy = "Give its recording under `audio`, or mark its phases with headings or marker phrases."
        return None, [
            _make_phase_warning(session, "has no times to which the sheet of phases could apply", remedy)
        ]
    phases = look_up_phases(
        midpoints.to_numpy(), zip(sheet["start"], sheet["end"], sheet["phase"], strict=True)
    )
    remedy = "Check that the sheet and the transcript count time from the same moment, in the same unit."
    return phases, [
        _make_phase_warning(session, f"has no speech within the phase '{name}'", remedy)
        for name in sheet["phase"].unique()
        if normalize_name(name) not in phases
    ]


def _assign_by_marker(
    session: pd.DataFrame, markers: Mapping[str, Iterable[str]]
) -> tuple[np.ndarray | None, list[Problem]]:
    """Start each phase at the first use of one of its phrases after the previous phase's start."""
    is_adult = (session["role"] == "adult").tolist() if "role" in session else [True] * len(session)
    # One string for the session, as a phrase may run over several captions or across a pause.
    texts = [
        _join_tokens(text) if adult else "" for text, adult in zip(session["text"], is_adult, strict=True)
    ]
    speech, end_offsets = " " + "".join(texts), np.cumsum([len(text) for text in texts])
    phases, warnings, search_offset = np.full(len(session), "", dtype=object), [], 0
    for phase, phrases in markers.items():
        patterns = [" " + _join_tokens(phrase) for phrase in phrases if tokenize_text(phrase)]
        offsets = [offset for pattern in patterns if (offset := speech.find(pattern, search_offset)) >= 0]
        if offsets:
            phases[np.searchsorted(end_offsets, min(offsets), side="right") :] = normalize_name(phase)
            search_offset = min(offsets) + 1
        elif patterns:
            predicate = f"has none of the phrases that open the phase '{phase}'"
            remedy = "Add the words that were used to `phases` in study.yml, with the phases in their order."
            warnings.append(_make_phase_warning(session, predicate, remedy))
        else:
            phases[phases == ""] = normalize_name(phase)
    return (phases, warnings) if search_offset or session["phase"].eq("").all() else (None, [])


def _join_tokens(text: str) -> str:
    return "".join(word + " " for word in tokenize_text(text))
