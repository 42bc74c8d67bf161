"""The extraction stage: from a study's files to the tables that the analysis starts from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from ...extract.problems import InputError, Problem, ProblemKind
from ...extract.readers import list_transcript_files
from ...extract.readers.chat_metadata import read_chat_metadata
from ...extract.speakers import normalize_speaker
from ..storage.cache import compute_digest, compute_fingerprint, list_files, load_or_compute
from ..storage.csv_writer import write_tables
from ..storage.outputs import lock_study
from ..storage.retention import track_inputs
from ..study import Study
from .covariates import check_variables, parse_variables, select_new_covariates
from .dataframes import attach_dataframes
from .designs import TaskDesign, build_task_designs
from .labels import check_labels
from .sample_checks import check_duplicate_transcripts, check_task_phases
from .session_matching import join_transcripts
from .session_table import normalize_values, read_session_table
from .signals import apply_word_times, extract_signals
from .simulated_data import refresh_simulation
from .transcripts import Transcripts, list_study_outputs, load_transcripts


@dataclass(frozen=True)
class Extraction:
    """A study's data, ready for analysis. docs/tables.md defines the columns.

    Attributes
    ----------
    turns, signals, coverage : DataFrame
        The tables of the same names in results/.
    sessions : DataFrame
        Every recruited session, with the sheet's columns that the study uses, as text.
    covariates : DataFrame
        The same rows, with `session` and each covariate as floats or strings.
    turn_covariates : DataFrame or None
        `session`, `exchange` and each turn covariate.
    designs : dict of str to TaskDesign
        Each task's sessions and model terms. A study with no tasks has one design, `all`.
    is_english : bool
        False if most transcripts are in another language.
    problems : list of Problem
        The warnings.
    input_hashes : DataFrame
        The SHA-256 of each kind of input.
    alignment : DataFrame or None
        The quality of each session's word times.
    key : str
        A cache key of all of the above.
    """

    turns: pd.DataFrame
    signals: pd.DataFrame
    coverage: pd.DataFrame
    sessions: pd.DataFrame
    covariates: pd.DataFrame
    turn_covariates: pd.DataFrame | None
    designs: dict[str, TaskDesign]
    is_english: bool
    problems: list[Problem]
    input_hashes: pd.DataFrame
    alignment: pd.DataFrame | None
    key: str


def extract_study(
    study: Study, utterances: pd.DataFrame | None = None, sessions: pd.DataFrame | None = None
) -> Extraction:
    """Read a study's inputs, compute its turns and signals, and write them to results/.

    Parameters
    ----------
    study : Study
        From `load_study`.
    utterances, sessions : DataFrame, optional
        Used in place of the transcripts and the sessions sheet; see `attach_dataframes`.

    Returns
    -------
    Extraction

    Raises
    ------
    InputError
        With every error in the inputs.

    Examples
    --------
    >>> import tempfile
    >>> talk = pd.DataFrame({"session": "s1", "speaker": ["Q", "A"], "text": ["Who?", "My big brother."]})
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     study = Study(directory=directory, speakers={"adult": "Q", "child": "A"}, signals="word_count")
    ...     extract_study(study, utterances=talk).signals["value"].tolist()
    [1.0, 3.0]
    """
    if not isinstance(study, Study):
        raise ValueError(f"`study` must be a Study from `load_study`; got {study!r}.")
    with lock_study(study.directory):
        return _extract_tables(attach_dataframes(study, utterances, sessions))


def _extract_tables(study: Study) -> Extraction:
    transcripts, sessions, problems = read_inputs(study)
    raise_on_errors(problems + (transcripts.problems if transcripts else []))
    assert transcripts is not None and sessions is not None  # Either is None only with an error.
    transcripts, alignment = apply_word_times(study, transcripts, align=True)
    raise_on_errors(transcripts.problems)
    result = extract_signals(study, transcripts)
    designs, design_problems = build_task_designs(study, sessions, result.turns)
    raise_on_errors(check_duplicate_transcripts(study, sessions, result.turns) + design_problems)
    tables = {"turns": result.turns, "signals": result.signals, "coverage": result.coverage}
    write_tables(study.results, "extraction-files", result.key, tables)
    problems = transcripts.problems + problems + result.problems + design_problems
    hashes = _hash_inputs(study, transcripts)
    sessions = sessions[list(dict.fromkeys(["session", *study.sheet_columns]))].reset_index(drop=True)
    return Extraction(
        **tables,
        sessions=sessions,
        covariates=parse_variables(study, sessions, study.covariates),
        turn_covariates=result.turn_covariates,
        designs=designs,
        is_english=result.is_english,
        problems=problems,
        input_hashes=hashes,
        alignment=alignment,
        key=compute_fingerprint(
            result.key, sessions, designs, hashes, alignment, [str(problem.kind) for problem in problems]
        ),
    )


def read_inputs(study: Study) -> tuple[Transcripts | None, pd.DataFrame | None, list[Problem]]:
    """Read the transcripts and the sessions table as far as possible, with the problems outside the former.

    The sessions table is indexed by line in the sheet; a transcript with no row has a negative index.
    Besides the study's columns it has the likely covariates, which must not be written to any file.
    """
    problems = refresh_simulation(study) + _check_paths_exist(study)
    files = list_transcript_files(study.transcripts, list_study_outputs(study.directory))
    track_inputs(study.directory, [*files, *list_files(study.sessions)])
    transcripts = load_transcripts(study) if study.transcripts.exists() else None
    metadata = _load_chat_metadata(study, transcripts)
    sheet, sheet_problems = read_session_table(study, metadata.columns)
    problems += sheet_problems + (check_labels(study, sheet) if sheet is not None else [])
    if transcripts is None or transcripts.utterances.empty:
        return None, None, (transcripts.problems if transcripts else []) + problems
    transcripts = _diagnose_split_labels(study, transcripts)
    problems += [] if transcripts.phases is None else check_task_phases(study, transcripts.phases)
    if sheet is None and sheet_problems:
        return transcripts, None, problems
    readable = transcripts.utterances["session"].unique().tolist()
    if sheet is None:
        sheet = pd.DataFrame({"session": readable}, index=range(1, len(readable) + 1))
    sessions, match_problems = join_transcripts(study, sheet, transcripts.files, readable)
    sessions = _add_metadata(study, sessions, metadata)
    return transcripts, sessions, problems + match_problems + check_variables(study, sessions)


def raise_on_errors(problems: Iterable[Problem]) -> None:
    """Raise InputError with those of `problems` that are errors, if there are any."""
    if errors := [problem for problem in problems if problem.severity == "error"]:
        raise InputError(errors)


def _load_chat_metadata(study: Study, transcripts: Transcripts | None) -> pd.DataFrame:
    """Load the child's age and sex from the CHAT headers, by session."""
    if transcripts is None:
        return pd.DataFrame()
    metadata = load_or_compute(
        study.results,
        "chat-metadata",
        transcripts.key,
        lambda: read_chat_metadata(study.transcripts, transcripts.utterances),
    )
    return metadata.drop(columns=["group", *study.condition_values, study.group], errors="ignore")


def _add_metadata(study: Study, sessions: pd.DataFrame, metadata: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of `metadata` that the study uses, or that measure what the sheet does not."""
    used = [column for column in study.sheet_columns if column not in sessions]
    columns = [*used, *select_new_covariates(metadata.columns, sessions.columns)]
    rows = metadata.reindex(sessions["session"], fill_value="").set_axis(sessions.index)
    return sessions.assign(**{column: normalize_values(rows[column], []) for column in columns})


def _diagnose_split_labels(study: Study, transcripts: Transcripts) -> Transcripts:
    """Replace the errors that follow from an unquoted label with a comma by one that names that cause."""
    utterances, errors = transcripts.utterances, []
    for label in utterances.loc[utterances["role"] == "unknown", "speaker"].unique():
        parts = set(map(normalize_speaker, label.split(",")))
        for role, labels in study.speakers:
            if len(parts) > 1 and parts <= set(map(normalize_speaker, labels)):
                message = f"Inside [ ], the comma splits the speaker label `{label}` into several labels."
                remedy = f'Put it in quotes: `{role}: ["{label}"]`.'
                errors.append(
                    study.make_problem(ProblemKind.INVALID_SETTING, message, remedy, "speakers", role)
                )
    if not errors:
        return transcripts
    consequences = (ProblemKind.UNKNOWN_SPEAKER, ProblemKind.CONFLICTING_ROLES, ProblemKind.SUSPECT_ROLES)
    return replace(
        transcripts,
        problems=errors + [problem for problem in transcripts.problems if problem.kind not in consequences],
    )


def _check_paths_exist(study: Study) -> list[Problem]:
    remedy = "Correct the path, which starts from the directory of study.yml."
    return [
        study.make_problem(
            ProblemKind.MISSING_FILE, f"`{setting}` names {path}, which does not exist.", remedy, setting
        )
        for setting, path in study.input_paths.items()
        if setting in ("transcripts", "norms") and not path.exists()
    ]


def _hash_inputs(study: Study, transcripts: Transcripts) -> pd.DataFrame:
    paths = {
        setting: path
        for setting, path in study.input_paths.items()
        if setting not in ("transcripts", "audio")
    }
    paths |= {"alignments": study.directory / "alignments"} if study.audio else {}
    rows = [("transcripts", transcripts.file_count, transcripts.digest)]
    rows += [
        (kind, len(files), compute_digest(files))
        for kind, path in paths.items()
        if (files := list_files(path))
    ]
    return pd.DataFrame(rows, columns=["kind", "files", "sha256"])
