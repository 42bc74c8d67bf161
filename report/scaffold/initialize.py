"""`turnlens init`: create a study directory, with study.yml drafted from the lab's own files."""

import glob
import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ...extract.atomic import write_atomically
from ...extract.problems import InputError, Problem, ProblemKind
from ...extract.readers import infer_columns, list_transcript_files, read_transcripts
from ...extract.readers.chat_metadata import read_chat_metadata
from ...extract.speakers import assign_roles
from ...extract.tables import read_table
from ...extract.turns import build_turns
from ...stats.plan import Plan, compute_minimum_exchanges
from ...stats.series import compute_session_lengths
from ..inputs.covariates import find_likely_covariates, select_new_covariates
from ..inputs.transcripts import list_study_outputs
from ..storage.csv_writer import encode_csv
from ..study.string_matching import format_names
from ..study.yaml_loader import STUDY_FILE
from .sheet_discovery import SheetCandidate, find_embedded_sheet, find_sheet_candidates, score_candidate
from .speaker_inference import InferredSpeakers, infer_speakers
from .task_inference import (
    TaskDraft,
    draft_tasks,
    find_group_columns,
    select_covariates,
    select_group_column,
    select_max_lag,
)
from .writer import check_paths_unused, write_scaffold

_SHEET_FILE = "sessions.csv"
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
_MAX_SHEET_BYTES = 5e6  # of a sheet that is searched for; one that is named has no such limit
_MAX_SHEET_COUNT = 40


@dataclass
class _Draft:
    """The values of the study.yml template. The defaults are those of a study with no data yet."""

    speakers: InferredSpeakers
    transcripts: str = "transcripts/"
    columns: dict[str, str] = field(default_factory=dict)
    phases: dict[str, int] = field(default_factory=dict)
    sessions: str = _SHEET_FILE
    session_column: str = "session"
    file_names: str = "{session}"
    group: str | None = None
    group_candidates: list[str] = field(default_factory=list)
    covariates: list[str] = field(default_factory=list)
    other_covariates: list[str] = field(default_factory=list)
    tasks: list[TaskDraft] = field(default_factory=list)
    max_lag: int = Plan.max_lag

    @property
    def min_exchanges(self) -> int:
        return compute_minimum_exchanges(self.max_lag)


def init_study(directory: Path | str, source: Path | None = None, sessions: Path | None = None) -> list[str]:
    """Create a study for the transcripts at `source` and the sheet `sessions`, and return notes for the user.

    No data file is moved or changed.
    """
    directory = Path(directory).resolve()
    check_paths_unused(directory, STUDY_FILE)
    for path in (source, sessions):
        if path and not path.exists():
            raise InputError(
                Problem(ProblemKind.MISSING_FILE, f"There is no file or directory {path}.", "Check the path.")
            )
    sessions = sessions and sessions.resolve()
    return (
        _init_from_data(directory, source.resolve(), sessions)
        if source
        else _init_blank_study(directory, sessions)
    )


def _init_blank_study(directory: Path, sessions: Path | None) -> list[str]:
    draft = _Draft(InferredSpeakers({"adult": ["Q", "Interviewer"], "child": ["A", "Child"], "ignore": []}))
    (directory / "transcripts").mkdir(parents=True, exist_ok=True)
    if sessions:
        draft.sessions = _format_path(directory, sessions)
    else:
        _write_sheet(directory / _SHEET_FILE, pd.DataFrame(columns=["condition"]))
    write_scaffold(directory, "study.yml", draft=draft)
    return [
        f"To do: put the transcripts in transcripts/, their conditions in {draft.sessions}, and name a task."
    ]


def _init_from_data(directory: Path, source: Path, sessions: Path | None) -> list[str]:
    skip = [
        path
        for path in (sessions, *list_study_outputs(directory))
        if path and not source.is_relative_to(path)
    ]
    columns = _infer_transcript_columns(list_transcript_files(source, skip=skip))
    utterances, problems = read_transcripts(source, columns, skip=skip)
    if utterances.empty:
        raise InputError(problems)
    names = utterances["session"].unique().tolist()
    sheets = _find_sheets(directory, source, sessions, columns, names, problems)
    metadata = read_chat_metadata(source, utterances).reindex(names, fill_value="")
    is_new_sheet = not sheets and not (directory / _SHEET_FILE).exists()
    if is_new_sheet and not metadata.empty:
        sheets = [SheetCandidate(directory / _SHEET_FILE, metadata)]

    draft = _Draft(infer_speakers(utterances), _format_path(directory, source), columns)
    phase_counts = utterances[utterances["phase"] != ""].groupby("phase", sort=False)["session"].nunique()
    draft.phases = {str(phase): count for phase, count in phase_counts.items()}
    turns = build_turns(assign_roles(utterances, draft.speakers.roles)[0])
    exchanges = compute_session_lengths(turns)["exchanges"]
    draft.max_lag = select_max_lag(exchanges) if exchanges.any() else draft.max_lag
    if sheets:
        _add_sheet(draft, directory, sheets[0], metadata)
    if is_new_sheet:
        _write_sheet(directory / _SHEET_FILE, metadata if sheets else pd.DataFrame({"condition": ""}, names))
    write_scaffold(
        directory, "study.yml", _build_ignore_rules(directory, source, sheets, draft.speakers), draft=draft
    )

    failed_files = {problem.file for problem in problems if problem.severity == "error"} - {
        sheet.path.name for sheet in sheets[:1]
    }
    retained_count = int((exchanges >= draft.min_exchanges).sum())
    return [
        f"Transcripts: {len(names)} sessions read"
        + (f"; {len(failed_files)} file(s) have errors." if failed_files else "."),
        *_describe_speakers(draft.speakers),
        f"Phases: {format_names(draft.phases) or 'none marked'}.",
        *([f"Wrote {_SHEET_FILE} from the @ID lines of the CHAT files."] if is_new_sheet and sheets else []),
        *_describe_sheet(sheets, draft, len(names)),
        *(
            [
                f"max_lag: {draft.max_lag}, which keeps {retained_count} of "
                f"{len(names)} sessions for the classifiers."
            ]
            if exchanges.any()
            else []
        ),
    ]


def _infer_transcript_columns(files: list[Path]) -> dict[str, str]:
    """Infer the `columns` that most of the transcripts need, if most of them are tables."""
    tables = [file for file in files if file.suffix.lower() in _TABLE_SUFFIXES]
    sample = tables[:: max(len(tables) // 9, 1)] if len(tables) > len(files) / 2 else []
    mappings = Counter(tuple(infer_columns(file).items()) for file in sample)
    return dict(mappings.most_common(1)[0][0]) if mappings else {}


def _find_sheets(
    directory: Path,
    source: Path,
    sessions: Path | None,
    columns: dict[str, str],
    names: list[str],
    problems: list[Problem],
) -> list[SheetCandidate]:
    """Find the tables that can be the sessions sheet, best first: `sessions`, or else any near `source`."""
    is_table = source.is_file() and source.suffix.lower() in _TABLE_SUFFIXES
    sheets = list(find_embedded_sheet(source, columns)) if is_table and sessions in (None, source) else []
    paths = [sessions] if sessions else _list_nearby_tables(source, directory, problems)
    min_count = (
        min(2, len(names)) if sessions else len(names) / 3
    )  # Any column of numbers may match one name.
    candidates = find_sheet_candidates([path for path in paths if path != source], names)
    sheets += [candidate for candidate in candidates if len(candidate.table) >= min_count]
    if sessions and not sheets:
        message = (
            f"None of its columns ({format_names(read_table(sessions).columns)}) names "
            f"a transcript ({format_names(names, 3)})."
        )
        remedy = "Add a `session` column of the transcripts' names, and a column of their conditions."
        raise InputError(Problem(ProblemKind.NO_MATCHING_SESSIONS, message, remedy, str(sessions)))
    # On a tie, the labels in the transcript table win.
    return sorted(
        sheets,
        key=lambda sheet: (score_candidate(sheet)[:2], sheet.path == source, score_candidate(sheet)),
        reverse=True,
    )


def _list_nearby_tables(source: Path, directory: Path, problems: list[Problem]) -> list[Path]:
    """List the tables in `source` that failed as transcripts, then those beside it or in `directory`."""
    inside = [source / problem.file for problem in problems if problem.file] if source.is_dir() else []
    beside = [path for parent in (source.parent, directory) for path in sorted(parent.glob("[!.~]*"))]
    tables = [path for path in dict.fromkeys(inside + beside) if path.suffix.lower() in _TABLE_SUFFIXES]
    tables = [path for path in tables if path.is_file() and path.stat().st_size < _MAX_SHEET_BYTES]
    return tables[:_MAX_SHEET_COUNT]


def _add_sheet(draft: _Draft, directory: Path, sheet: SheetCandidate, metadata: pd.DataFrame) -> None:
    """Fill in the settings that depend on the sheet. CHAT `metadata` supplies covariates that it lacks."""
    draft.sessions = _format_path(directory, sheet.path)
    draft.session_column, draft.file_names = sheet.session_column, sheet.file_names
    draft.tasks = draft_tasks(sheet.table, sheet.headers)
    draft.group_candidates = find_group_columns(sheet.table)
    draft.group = select_group_column(draft.group_candidates)
    table = sheet.table.join(metadata[select_new_covariates(metadata.columns, sheet.table.columns)])
    draft.covariates = select_covariates(table, draft.tasks, draft.group)
    draft.other_covariates = [
        column for column in find_likely_covariates(table.columns) if column not in draft.covariates
    ]


def _build_ignore_rules(
    directory: Path, source: Path, sheets: list[SheetCandidate], speakers: InferredSpeakers
) -> list[str]:
    """Build the .gitignore rules for those of the lab's data that are inside `directory`."""
    paths = [
        path
        for path in dict.fromkeys([source, *(sheet.path for sheet in sheets)])
        if directory in path.parents
    ]
    rules = ["/" + glob.escape(path.relative_to(directory).as_posix()) for path in paths]
    rules += (
        sorted({f"*{file.suffix}" for file in list_transcript_files(source)}) if source == directory else []
    )
    return rules + ([f"/{STUDY_FILE}"] if speakers.may_name_people else [])


def _write_sheet(path: Path, table: pd.DataFrame) -> None:
    """Write `table`, which is indexed by session, unless `path` exists."""
    if not path.exists():
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(encode_csv(table.reset_index(names="session")))


def _format_path(directory: Path, path: Path) -> str:
    """Format `path` relative to `directory`, so that both can move, unless they share only the root."""
    is_unrelated = path.parts[:2] != directory.parts[:2]
    return (path if is_unrelated else Path(os.path.relpath(path, directory))).as_posix()


def _describe_speakers(speakers: InferredSpeakers) -> list[str]:
    roles = "; ".join(f"{role} {format_names(names, 4)}" for role, names in speakers.roles.items() if names)
    notes = [f"Speakers: {roles or 'no role is clear'}."]
    notes += [
        f"To confirm: the role of {format_names(names, 4)}, as {reason}."
        for reason, names in speakers.inferred.items()
    ]
    if speakers.unclear:
        notes.append(f"To do: give {format_names(speakers.unclear)} a role under `speakers`.")
    if speakers.may_name_people:
        notes.append("Speaker labels may be people's names, so .gitignore keeps study.yml out of git.")
    return notes


def _describe_sheet(sheets: list[SheetCandidate], draft: _Draft, session_count: int) -> list[str]:
    no_task = "Until study.yml names a task, the report only describes the interviews."
    if not sheets:
        return [f"To do: no sheet of conditions was found, so fill in {_SHEET_FILE}. {no_task}"]
    best, *others = sheets
    notes = [
        f"Conditions: {best.path.name}, whose `{best.session_column}` names "
        f"{len(best.table)} of {session_count} sessions."
    ]
    if others:
        other_names = format_names(other.path.name for other in others)
        notes.append(f"To confirm: {other_names} would fit too. If that is the sheet, change `sessions`.")
    tasks = [task for task in draft.tasks if task.is_enabled]
    for task in tasks:
        notes.append(
            f"Task `{task.name}`: {' against '.join(f'{value} ({count})' for value, count in task.classes)}."
        )
    if not tasks:
        notes.append(f"To do: no column of the sheet clearly holds the conditions. {no_task}")
    if draft.covariates:
        notes.append(f"Covariates: {format_names(draft.covariates)}.")
    if draft.group:
        notes.append(f"Group: sessions with the same `{draft.group}` are not treated as independent.")
    elif draft.group_candidates:
        notes.append(
            "To confirm: if sessions with the same "
            f"{format_names(draft.group_candidates)} share people, set `group`."
        )
    return notes
