"""Print problems and paths for the user."""

import datetime
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from ...extract.problems import Problem

_MAX_WARNINGS_PER_KIND = 10


def print_problems(problems: Iterable[Problem], file: TextIO | None = None) -> None:
    """Print every error and the first warnings of each kind, to standard error by default."""
    warning_counts = Counter[str]()
    for problem in problems:
        warning_counts[problem.kind] += problem.severity == "warning"
        if problem.severity == "error" or warning_counts[problem.kind] <= _MAX_WARNINGS_PER_KIND:
            print(problem, file=file or sys.stderr)
    for kind, count in warning_counts.items():
        if count > _MAX_WARNINGS_PER_KIND:
            summary = f"warning: {count - _MAX_WARNINGS_PER_KIND} more of the kind '{kind}'"
            print(f"{summary}, listed on the page that `turnlens check` writes.", file=file or sys.stderr)


def print_stale_notice(directory: Path) -> None:
    """Say that the report of the study in `directory`, if there is one, is not from this run."""
    report = directory / "_output" / "report.html"
    if report.is_file():
        written = datetime.datetime.fromtimestamp(report.stat().st_mtime)
        print(
            f"{make_relative_path(report)} and its companion documents are stale: they were written on "
            f"{written:%Y-%m-%d at %H:%M}, and this run did not update them.",
            file=sys.stderr,
        )


def make_relative_path(path: Path) -> Path:
    """Return `path` relative to the working directory, if it is inside it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
