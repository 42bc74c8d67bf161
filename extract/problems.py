"""Errors and warnings about the user's inputs, each with a location and a remedy."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

_MAX_LISTED_LINES = 5


class ProblemKind(StrEnum):
    """The category of a `Problem`. Its value quotes no input, so a shared report may show it."""

    # General errors.
    MISSING_FILE = "missing file"
    UNREADABLE_FILE = "unreadable file"
    UNSUPPORTED_FORMAT = "unsupported format"
    LIMIT_EXCEEDED = "limit exceeded"
    MISSING_COLUMN = "missing column"
    INVALID_VALUE = "invalid value"
    INVALID_SETTING = "invalid setting"
    UNUSED_INPUT = "unused input"
    OUTPUT_CONFLICT = "output conflict"
    MISSING_DEPENDENCY = "missing dependency"
    RENDER_FAILED = "render failed"
    INVALID_MARKUP = "invalid markup"
    UNKNOWN_REFERENCE = "unknown reference"

    # Transcripts.
    NO_DIALOGUE = "no two-party talk"
    AMBIGUOUS_LAYOUT = "ambiguous layout"
    EXCLUDED_TEXT = "much text set aside"
    UNKNOWN_SPEAKER = "unknown speaker"
    CONFLICTING_ROLES = "speaker with two roles"
    SUSPECT_ROLES = "suspect roles"
    DUPLICATE_SESSION = "repeated session"
    PHASE_NOT_FOUND = "phase not found"
    UNKNOWN_PHASE = "unknown phase"

    # Times and alignment.
    INVALID_TIME = "invalid time"
    MISSING_TIMES = "missing times"
    SUSPECT_TIMES = "suspect timings"
    LONG_GAP = "long gap"
    MUCH_OVERLAP = "much overlap"
    NOT_ALIGNED = "not aligned yet"
    OUTDATED_ALIGNMENT = "outdated alignment"
    POOR_ALIGNMENT = "poor alignment"
    MISSING_RECORDING = "no recording"
    UNUSED_CORRECTIONS = "corrections not used"
    REMATCHED_CORRECTIONS = "corrections matched by their words"

    # Signals and norms.
    UNKNOWN_SIGNAL = "unknown signal"
    UNTIMED_SIGNAL = "signal without times"
    LOW_COVERAGE = "poor norm coverage"
    ASSUMED_SCALE = "rating scale assumed"
    UNSUPPORTED_LANGUAGE = "unsupported language"

    # Sessions and tasks.
    UNKNOWN_VALUE = "unknown value"
    SUSPECT_VALUE = "suspect value"
    UNMATCHED_SESSION = "unmatched session"
    NO_MATCHING_SESSIONS = "no session matches"
    SMALL_SAMPLE = "small sample"
    SHORT_SESSIONS = "sessions too short for the lag"
    MISSING_TRANSCRIPT = "label with no transcript"
    UNPADDED_IDS = "ids matched without leading zeros"
    UNUSED_CONDITION = "condition that no task uses"
    UNMAPPED_CODE = "question code with no type"
    MISSING_COVARIATE = "missing covariate value"
    UNUSABLE_COVARIATE = "constant or redundant covariate"
    OMITTED_COVARIATE = "likely covariate left out"
    EDITED_SIMULATION = "simulated data were edited"
    LENGTH_CONFOUND = "length tracks the label"


@dataclass(frozen=True)
class Problem:
    """One error or warning about the user's files.

    `message`, `remedy` and `file` may quote a transcript, so they stay on the analyst's machine.
    A shared report shows only `kind`.
    """

    kind: ProblemKind
    message: str
    remedy: str
    file: str | None = None
    line: int | None = None
    severity: Literal["error", "warning"] = "error"

    def __post_init__(self) -> None:
        if not isinstance(self.kind, ProblemKind):
            raise TypeError(f"`kind` must be a ProblemKind, got {self.kind!r}.")

    def __str__(self) -> str:
        location = ", line ".join(str(part) for part in (self.file, self.line) if part is not None)
        return (
            f"{self.severity}: {location + ': ' if location else ''}{self.message}\n  To fix: {self.remedy}"
        )


class InputError(ValueError):
    """Problems that the user can fix. The command line prints them without a traceback.

    Parameters
    ----------
    problems : Problem or iterable of Problem
        Stored as the list `problems`. Each has a `file`, a `line`, a `message` and a `remedy`.

    Examples
    --------
    >>> problem = Problem(ProblemKind.INVALID_VALUE, "'x' is no age.", "Type a number.", "sessions.csv", 3)
    >>> print(InputError(problem))
    error: sessions.csv, line 3: 'x' is no age.
      To fix: Type a number.
    """

    def __init__(self, problems: Problem | Iterable[Problem]) -> None:
        self.problems = [problems] if isinstance(problems, Problem) else list(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def merge_repeated_problems(problems: Iterable[Problem]) -> list[Problem]:
    """Merge problems that share a kind, file, severity and remedy into the first, with their count.

    >>> problems = [Problem(ProblemKind.INVALID_TIME, "No time.", "Fix it.", "a.csv", n) for n in (2, 5, 9)]
    >>> [problem.message for problem in merge_repeated_problems(problems)]
    ['No time. (3 times in this file: lines 2, 5, 9.)']
    """
    groups: dict[object, list[Problem]] = {}
    for problem in dict.fromkeys(problems):
        key = (problem.kind, problem.file, problem.severity, problem.remedy) if problem.line else problem
        groups.setdefault(key, []).append(problem)
    merged = []
    for first, *repeats in groups.values():
        if repeats:
            lines = list(dict.fromkeys(str(problem.line) for problem in (first, *repeats)))
            listed = ", ".join(lines[:_MAX_LISTED_LINES] + ["..."] * (len(lines) > _MAX_LISTED_LINES))
            count = f"{len(repeats) + 1:,} times in this file: line{'s' * (len(lines) > 1)} {listed}"
            first = replace(first, message=f"{first.message} ({count.removesuffix('.')}.)")
        merged.append(first)
    return merged
