"""Read a directory of transcripts, or one file, into one table of utterances."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from ..problems import InputError, Problem, ProblemKind, merge_repeated_problems
from ..speakers import normalize_speaker
from ..tables import normalize_column_name
from ..timing import clear_invalid_times
from ..turns import CODE_PREFIX
from ..words import normalize_name
from .accounting import Category, check_excluded_shares
from .context import FileContext
from .discovery import READERS, check_unread_files, list_transcript_files, make_format_problem
from .sessions import name_sessions
from .utterance import Utterance

_COLUMN_TYPES = {"session": str, "speaker": str, "text": str, "start": float, "end": float, "phase": str}
_COLUMN_TYPES |= {"file": str, "line": int, "described_as": str, "last_word": float}
_MIN_PARALLEL_BYTES = 20e6  # Below this, starting the workers takes longer than they save.


@dataclass(frozen=True)
class Corpus:
    """A study's transcripts as read. Files are named relative to the transcripts' directory."""

    utterances: pd.DataFrame
    problems: list[Problem]
    passages: pd.DataFrame  # The file, line, category and text of what was set aside.
    character_counts: pd.DataFrame  # A row for each file that was read, and a column for each Category.


def read_transcripts(
    path: Path | str,
    columns: Mapping[str, str] | None = None,
    jobs: int = -1,
    skip: Iterable[Path] = (),
    speakers: Mapping[str, Iterable[str]] | None = None,
    turn_columns: Sequence[str] = (),
) -> tuple[pd.DataFrame, list[Problem]]:
    """Read every utterance in a directory or a file. One faulty file does not stop the rest.

    Parameters
    ----------
    path : Path or str
        A directory of transcripts, or one file.
    columns : mapping, optional
        The header of the table column that holds a field, as in {"text": "Said"}.
    jobs : int
        The number of processes for a large directory, as joblib counts them.
    skip : iterable of Path
        Files and directories to leave out.
    speakers : mapping, optional
        The labels of each role. Without them, labels are inferred from turn-taking alone.
    turn_columns : sequence of str
        A lab's own columns or tiers to keep, each as the column `code:NAME`.

    Returns
    -------
    utterances : DataFrame
        The session, speaker, text, start, end, phase, file and line of each utterance.
    problems : list of Problem
        Errors and warnings.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     _ = Path(directory, "07.txt").write_text("Q What fell?\\nA The lamp. [points]")
    ...     utterances, problems = read_transcripts(directory, speakers={"adult": ["Q"], "child": ["A"]})
    >>> utterances[["session", "speaker", "text"]].to_numpy().tolist()
    [['07', 'Q', 'What fell?'], ['07', 'A', 'The lamp.']]
    """
    corpus = read_corpus(path, columns, jobs, skip, speakers, turn_columns)
    return corpus.utterances, corpus.problems


def read_corpus(
    path: Path | str,
    columns: Mapping[str, str] | None = None,
    jobs: int = -1,
    skip: Iterable[Path] = (),
    speakers: Mapping[str, Iterable[str]] | None = None,
    turn_columns: Sequence[str] = (),
) -> Corpus:
    """Read transcripts as `read_transcripts` does, and also return what was set aside.

    Parameters
    ----------
    path, columns, jobs, skip, speakers, turn_columns
        As for `read_transcripts`.

    Returns
    -------
    Corpus
        The utterances and problems, the passages that are not speech, and each file's character counts.
    """
    path, skip, columns = Path(path), list(skip), dict(columns or {})
    files = list_transcript_files(path, skip)
    names = [file.relative_to(path if path.is_dir() else path.parent).as_posix() for file in files]
    is_large = len(files) > 1 and sum(file.stat().st_size for file in files) > _MIN_PARALLEL_BYTES
    results: Any = Parallel(n_jobs=jobs if is_large else 1, return_as="generator")(
        delayed(_read_file)(FileContext(file, columns, _index_labels(speakers or {}, file), turn_columns))
        for file in files
    )
    types = _COLUMN_TYPES | {CODE_PREFIX + name: str for name in turn_columns}
    values: dict[str, list] = {name: [] for name in types}
    problems, passages, contexts = check_unread_files(path, files, skip), [], {}
    progress = tqdm(
        results, "Reading transcripts", len(files), unit="file", delay=2, leave=False, disable=None
    )
    for name, (file_values, context) in zip(names, progress, strict=True):
        problems += merge_repeated_problems(replace(problem, file=name) for problem in context.problems)
        if file_values:
            for column, cells in (file_values | {"file": [name] * len(file_values["text"])}).items():
                values[column] += cells
            passages += [(name, *passage) for passage in sorted(context.passages, key=lambda p: p.line)]
            contexts[name] = replace(context, passages=[])
    utterances = pd.DataFrame(
        {name: pd.Series(values.pop(name), dtype=dtype) for name, dtype in types.items()}
    )
    utterances["phase"] = utterances["phase"].map(
        {name: normalize_name(name) for name in utterances["phase"].unique()}
    )
    utterances, session_problems = name_sessions(utterances.astype({"phase": str}))
    utterances, time_problems = clear_invalid_times(utterances)

    passage_table = pd.DataFrame(passages, columns=["file", "line", "category", "text"]).astype({"line": int})
    counts = [[context.character_counts[category] for category in Category] for context in contexts.values()]
    character_counts = pd.DataFrame(counts, list(contexts), list(Category), dtype=int)
    problems += session_problems + time_problems + check_excluded_shares(character_counts, passage_table)
    problems += _check_named_columns(contexts, columns) + _check_turn_columns(contexts, turn_columns)
    return Corpus(utterances, problems, passage_table, character_counts)


def _index_labels(speakers: Mapping[str, Iterable[str]], file: Path) -> dict[str, str]:
    """Return the role of each normalized label, with `session/label` also as `label`."""
    roles = {normalize_speaker(label): role for role, labels in speakers.items() for label in labels}
    session = normalize_speaker(file.stem) + "/"
    return roles | {key.removeprefix(session): role for key, role in roles.items() if key.startswith(session)}


def _read_file(context: FileContext) -> tuple[dict[str, Sequence], FileContext]:
    """Return the values of each column, or nothing if the file has an error, and the completed `context`."""
    try:
        if context.path.suffix.lower() not in READERS:
            raise InputError(make_format_problem(context.path, context.path.name, is_error=True))
        rows = READERS[context.path.suffix.lower()](context)
        texts = context.extract_speech(rows)
        if not any(texts):
            message = "The file holds no two-party talk: no speech with a speaker's label was found."
            remedy = "Label each turn, as in `Q:` and `A:`, or move the file out of the directory."
            raise context.make_error(ProblemKind.NO_DIALOGUE, message, remedy)
    except InputError as error:
        return {}, replace(context, problems=error.problems, passages=[])
    values: dict[str, Sequence] = dict(zip(Utterance._fields, zip(*rows, strict=True), strict=True))
    codes = values.pop("codes")
    for index, name in enumerate(context.turn_columns):
        values[CODE_PREFIX + name] = [row[index] if row else "" for row in codes]
    return values | {"text": texts}, context


def _describe_fields(name: str, fields: Iterable[str]) -> str:
    fields = list(dict.fromkeys(fields))
    if matches := get_close_matches(name.lower(), fields, n=1):
        return f" Did you mean '{matches[0]}'?"
    return f" There are: {', '.join(field[:30] for field in fields[:12])}." if fields else ""


def _check_named_columns(contexts: Mapping[str, FileContext], columns: Mapping[str, str]) -> list[Problem]:
    """Report each header under `columns` that no file has, although some have columns or tiers."""
    fields = [name for context in contexts.values() for name in context.field_names]
    keys = set(map(normalize_column_name, fields))
    return [
        Problem(
            ProblemKind.MISSING_COLUMN,
            f"`columns` gives '{name}' as the {field}, but no transcript has that column."
            f"{_describe_fields(name, fields)}",
            "Correct the name, or remove the entry.",
            "study.yml",
        )
        for field, name in columns.items()
        if fields and normalize_column_name(name) not in keys
    ]


def _check_turn_columns(contexts: Mapping[str, FileContext], turn_columns: Sequence[str]) -> list[Problem]:
    """Report the files that lack a turn column: an error for a table, or if every file lacks it."""
    problems = []
    for name in turn_columns:
        lacking = {
            file: context for file, context in contexts.items() if name not in context.matched_turn_columns
        }
        if lacking and len(lacking) == len(contexts):
            fields = [field for context in contexts.values() for field in context.field_names]
            message = f"No transcript has the column or tier '{name}'.{_describe_fields(name, fields)}"
            remedy = "Correct the name under `turn_columns` or `question_codes`, or add the column."
            problems.append(Problem(ProblemKind.MISSING_COLUMN, message, remedy, "study.yml"))
            continue
        problems += [
            Problem(
                ProblemKind.MISSING_COLUMN,
                f"This file has no column or tier '{name}', as others have."
                f"{_describe_fields(name, context.field_names)}",
                "Correct its name, or add it. It may be empty if this interview was not coded.",
                file,
                severity="error" if context.has_table else "warning",
            )
            for file, context in lacking.items()
        ]
    return problems
