"""Load a study's transcripts as utterances with roles and phases."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import cast

import joblib
import pandas as pd
from joblib.parallel import get_active_backend

from ...extract.phases import assign_phases, read_boundaries
from ...extract.problems import InputError, Problem, ProblemKind
from ...extract.readers import Corpus, list_transcript_files, read_corpus
from ...extract.speakers import assign_roles
from ...extract.words import normalize_name
from ..storage.cache import compute_digest, compute_fingerprint, list_files, load_or_compute
from ..storage.outputs import OUTPUT_DIRECTORY, RESULTS_DIRECTORY
from ..study import Study


@dataclass(frozen=True)
class Transcripts:
    """The utterances of a study, and what was learnt in reading them."""

    utterances: pd.DataFrame
    files: dict[str, str]  # Each session's (first) transcript, even one that could not be read.
    phases: list[str] | None  # With those that await alignment; None if the sheet of phases is faulty.
    problems: list[Problem]
    passages: pd.DataFrame  # As in `Corpus`.
    character_counts: pd.DataFrame
    digest: str  # Of the transcripts' bytes.
    file_count: int
    key: str


def load_transcripts(study: Study) -> Transcripts:
    """Read the transcripts, or load them from the cache. Errors are returned among the problems."""
    skip = _list_excluded_paths(study)
    files = list_transcript_files(study.transcripts, skip=skip)
    # Other files' names count too, since one in an unsupported format gets a warning.
    paths = [*files, *list_files(study.transcripts, set(skip))]
    names = [str(path).removeprefix(str(study.transcripts.parent)) for path in paths]
    # Reading is the slow step, so a change of phases does not repeat it.
    read_key = compute_fingerprint(names, files, study.columns, study.speakers, study.code_columns)
    key = compute_fingerprint(read_key, study.phases, bool(study.audio or study.word_times))
    speakers = dict(study.speakers)
    jobs = cast(int, get_active_backend()[1] or -1)  # As `--jobs` set it.

    def read_files() -> Corpus:
        with joblib.parallel_config(backend="loky"):  # The files are local, even with a cluster.
            return read_corpus(study.transcripts, study.columns, jobs, skip, speakers, study.code_columns)

    def build_transcripts() -> Transcripts:
        corpus = load_or_compute(study.results, "utterances", read_key, read_files)
        utterances, role_problems = assign_roles(corpus.utterances, speakers)
        utterances, phases, phase_problems = _assign_study_phases(utterances, study)
        return Transcripts(
            utterances,
            _map_session_files(corpus),
            phases,
            corpus.problems + role_problems + phase_problems,
            corpus.passages,
            corpus.character_counts,
            compute_digest(files),
            len(files),
            key,
        )

    return load_or_compute(study.results, "dialogue", key, build_transcripts)


def list_study_outputs(directory: Path) -> list[Path]:
    """List the paths in a study's `directory` that turnlens, Quarto or Git write."""
    names = (RESULTS_DIRECTORY, OUTPUT_DIRECTORY, "alignments", ".quarto", ".git")
    return [directory / name for name in names] + sorted(directory.glob("*.generated*"))


def _list_excluded_paths(study: Study) -> list[Path]:
    """List the study's other files, which may lie among the transcripts."""
    paths = [path for name, path in study.input_paths.items() if name not in ("transcripts", "audio")]
    paths += [*list_study_outputs(study.directory), study.directory / "templates"]
    paths += [
        path
        for name in ("abstract", "introduction", "discussion")
        for path in study.directory.glob(f"{name}.*")
    ]
    return [path for path in paths if not study.transcripts.is_relative_to(path)]


def _assign_study_phases(
    utterances: pd.DataFrame, study: Study
) -> tuple[pd.DataFrame, list[str] | None, list[Problem]]:
    markers = study.phases if isinstance(study.phases, dict) else None
    try:
        sheet = read_boundaries(study.phases) if isinstance(study.phases, Path) else None
    except InputError as error:
        return utterances, None, error.problems
    utterances, problems = assign_phases(utterances, markers, sheet)
    names = utterances["phase"].unique().tolist()
    if sheet is not None and (study.audio or study.word_times):
        names += sheet["phase"].map(normalize_name).tolist()
    return utterances, [name for name in dict.fromkeys(names) if name], problems


def _map_session_files(corpus: Corpus) -> dict[str, str]:
    first_rows = corpus.utterances.drop_duplicates("session")
    other_kinds = (ProblemKind.DUPLICATE_SESSION, ProblemKind.MISSING_FILE)
    reported = {
        problem.file for problem in corpus.problems if problem.file and problem.kind not in other_kinds
    }
    unread = sorted(reported - set(corpus.utterances["file"].unique()) - {"study.yml"})
    files = {PurePosixPath(file).stem: file for file in unread}
    return files | dict(zip(first_rows["session"], first_rows["file"], strict=True))
