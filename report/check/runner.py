"""Collect every problem in a study's inputs at once, however early the first one occurs."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...extract.problems import InputError, Problem, ProblemKind
from ...extract.turns import build_turns
from ..document.author_sections import check_author_files
from ..inputs.extraction import read_inputs
from ..inputs.sample_checks import check_samples
from ..inputs.signals import apply_word_times, extract_signals
from ..inputs.transcripts import Transcripts
from ..study import Study, read_study
from .preview import write_parsed_pages

# These empty a class, whose size would then be reported as a second problem.
_CLASS_EMPTYING_KINDS = (
    ProblemKind.UNKNOWN_VALUE,
    ProblemKind.UNKNOWN_PHASE,
    ProblemKind.NO_MATCHING_SESSIONS,
)


@dataclass(frozen=True)
class CheckResult:
    """The problems, errors first, the number of sessions read, and the index of the parsed pages."""

    problems: list[Problem]
    sessions: int = 0
    page: Path | None = None


def check_study(directory: Path | str = ".") -> CheckResult:
    """Check the study file and the data, and write the pages that show each interview as it was read."""
    study, problems = read_study(directory)
    if study is None:
        return CheckResult(problems)
    problems += check_author_files(study.directory)
    transcripts, sessions, input_problems = read_inputs(study)
    if transcripts is None:
        return CheckResult(_sort_problems(problems + input_problems))
    transcripts, turns, signals, signal_problems = _compute_signals(study, transcripts)
    problems += transcripts.problems + input_problems + signal_problems
    if sessions is not None and _has_countable_classes(study, turns, problems):
        problems += check_samples(study, sessions, turns)
    problems = _sort_problems([_locate_problem(study, problem) for problem in problems])
    page = write_parsed_pages(study, transcripts, turns, signals, sessions, problems)
    return CheckResult(problems, transcripts.utterances["session"].nunique(), page)


def _compute_signals(
    study: Study, transcripts: Transcripts
) -> tuple[Transcripts, pd.DataFrame, pd.DataFrame | None, list[Problem]]:
    """Compute the turns, and the signals unless an error, such as a faulty norms file, prevents it."""
    try:
        transcripts, _ = apply_word_times(study, transcripts, align=False)
        if study.norms is None or study.norms.exists():
            result = extract_signals(study, transcripts)
            return transcripts, result.turns, result.signals, result.problems
        problems = []
    except InputError as error:
        awaits_times = any(problem.kind == ProblemKind.NOT_ALIGNED for problem in transcripts.problems)
        problems = [p for p in error.problems if not (awaits_times and p.kind == ProblemKind.UNTIMED_SIGNAL)]
    return transcripts, build_turns(transcripts.utterances), None, problems


def _has_countable_classes(study: Study, turns: pd.DataFrame, problems: list[Problem]) -> bool:
    awaits_phases = isinstance(study.phases, Path) and turns["phase"].eq("").all()
    has_empty_class = any(problem.kind in _CLASS_EMPTYING_KINDS for problem in problems)
    return bool(turns["exchange"].notna().any() and not (awaits_phases or has_empty_class))


def _locate_problem(study: Study, problem: Problem) -> Problem:
    """Add the line to a problem of `speakers`, since `extract` knows only the study file's name."""
    if problem.kind != ProblemKind.CONFLICTING_ROLES:
        return problem
    return study.make_problem(problem.kind, problem.message, problem.remedy, "speakers")


def _sort_problems(problems: list[Problem]) -> list[Problem]:
    return sorted(dict.fromkeys(problems), key=lambda problem: problem.severity != "error")
