"""One function per command. Each imports its modules itself, so that a command loads only what it uses."""

import contextlib
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...extract.problems import InputError, ProblemKind
from .console import make_relative_path, print_problems

if TYPE_CHECKING:
    from ..study import Study

_TIMING_SOURCES = {
    "aligned": "aligned",
    "corrected": "corrected in Praat",
    "imported": "timed from `word_times`",
    "transcript": "left with the transcript's own times",
    "none": "without times",
}


def run_init(options: Namespace) -> None:
    """Draft a study from the user's files."""
    from ..scaffold.initialize import init_study

    print(*init_study(options.directory, options.source, options.sessions), sep="\n")
    study_file = options.directory / "study.yml"
    print(f"\nRead {study_file}, then run `turnlens check` or `turnlens report` on its directory.")


def run_simulate(options: Namespace) -> None:
    """Create a study of simulated interviews."""
    from ..scaffold.simulation import simulate_study

    simulate_study(options.directory, seed=options.seed, effect=options.effect, sessions=options.sessions)
    print(
        f"Wrote {options.sessions} simulated interviews to {options.directory}. Run `turnlens report` on it."
    )


def run_check(options: Namespace) -> int:
    """List the problems in a study's inputs. Return 1 if any is an error."""
    from ..check.runner import check_study

    with _open_study(options.directory):
        result = check_study(options.directory)
    print_problems(result.problems, sys.stdout)
    counts = Counter(problem.severity for problem in result.problems)
    print(f"\n{result.sessions} session(s) read: {counts['error']} error(s), {counts['warning']} warning(s).")
    if result.page:
        print(f"Each interview as it was read (keep this private): {make_relative_path(result.page)}")
    return 1 if counts["error"] else 0


def run_align(options: Namespace) -> None:
    """Update every session's word times, and print how many turns have them."""
    from ..inputs.alignment.discovery import ALIGNMENTS_DIRECTORY
    from ..inputs.alignment.retiming import retime_utterances
    from ..inputs.extraction import raise_on_errors
    from ..inputs.transcripts import load_transcripts
    from ..study import load_study

    with _open_study(options.directory):
        study = load_study(options.directory)
        if study.audio is None and study.word_times is None:
            message = "The study names no recordings."
            remedy = "Add a line such as `audio: recordings/`, naming the directory of recordings."
            raise InputError(study.make_problem(ProblemKind.INVALID_SETTING, message, remedy))
        transcripts = load_transcripts(study)
        raise_on_errors(transcripts.problems)
        _, quality, problems = retime_utterances(study, transcripts.utterances)
    print_problems(problem for problem in problems if problem.severity == "warning")
    for source, rows in quality.groupby("source"):
        totals = rows.groupby("role")[["placed", "turns"]].sum().itertuples()
        counts = " and ".join(f"{timed:,} of {total:,} {role}" for role, timed, total in totals)
        description = f"{rows['session'].nunique()} session(s) {_TIMING_SOURCES[str(source)]}"
        print(f"{description}: {counts} turns have times.")
    if (study.directory / ALIGNMENTS_DIRECTORY).is_dir():
        location = f"its TextGrid in {ALIGNMENTS_DIRECTORY}/"
        print(f"To check or correct a session, open {location} with its recording in Praat.")
    raise_on_errors(problems)


def run_extract(options: Namespace) -> None:
    """Write the turns and their signals."""
    from ..inputs import extract_study
    from ..study import load_study

    with _open_study(options.directory):
        study = load_study(options.directory)
        extraction = extract_study(study)
    print_problems(extraction.problems)
    counts = f"{len(extraction.turns):,} turns of {extraction.turns['session'].nunique()} session(s)"
    print(f"Wrote {counts} to {make_relative_path(study.results)}.")


def run_analyze(options: Namespace) -> None:
    """Write the tables of results."""
    from ..pipeline import analyze
    from ..study import load_study

    with _open_study(options.directory):
        study = load_study(options.directory)
        _check_before_analysis(study)
        analyze(study, quick=options.quick)
    print(f"Wrote the {'draft ' if options.quick else ''}tables to {make_relative_path(study.results)}.")


def run_report(options: Namespace) -> None:
    """Write the report and its companion documents."""
    _render_report(options.directory, options.quick)


def run_pre_render(options: Namespace) -> None:
    """Write the report on behalf of `quarto render`."""
    _render_report(options.directory, _has_quick_profile())


def run_serve_preview(options: Namespace) -> None:
    """Serve the report on behalf of `quarto preview`, until interrupted."""
    from .preview_server import create_preview_server

    directory, address = options.directory.resolve(), (options.host, options.port)
    server = create_preview_server(
        directory, address, lambda: _render_report(directory, _has_quick_profile())
    )
    with server:
        print("Reload the page after an edit.", flush=True)  # Quarto waits for this, then prints the URL.
        server.serve_forever()


def run_power(options: Namespace) -> None:
    """Estimate the power of the primary test."""
    import pandas as pd

    from ..document.figure import render_figure
    from ..paper.power_summary import format_power_summary, make_power_figure
    from ..pipeline.power import PowerOptions, estimate_study_power
    from ..storage.csv_writer import encode_csv
    from ..storage.outputs import check_outputs, write_outputs

    flags = {
        name: value for name in PowerOptions.__match_args__ if (value := vars(options).get(name)) is not None
    }
    paths = ["results/power.csv", "results/power.png"]
    with _open_study(options.directory):
        check_outputs(options.directory, paths)
        results = estimate_study_power(options.directory, PowerOptions(**flags))
        table = pd.concat(result.table for result in results.values())
        contents = [encode_csv(table), render_figure(make_power_figure(table))[".png"]]
        write_outputs(options.directory, dict(zip(paths, contents, strict=True)))
    print(format_power_summary(results))
    print(f"\nWrote power.csv and power.png to {options.directory / 'results'}.")


def run_preregister(options: Namespace) -> None:
    """Record the analysis settings, and write them up for a registry."""
    from ..render.preregistration import preregister_study
    from ..study import load_study

    with _open_study(options.directory):
        paths, warnings = preregister_study(load_study(options.directory))
    print_problems(warnings)
    print(f"Wrote {', '.join(str(make_relative_path(path)) for path in paths)}.")
    print("Submit the document to a registry, and keep preregistration.yml beside study.yml.")


def run_verify(options: Namespace) -> int:
    """Recompute the results in a supplement archive. Return 1 if any differs."""
    from ..verification.archive_check import verify_archive

    with _open_study(options.directory):
        return verify_archive(options.directory)


@contextlib.contextmanager
def _open_study(directory: Path) -> Iterator[None]:
    """Lock the study in `directory`, if there is one, and delete the data of its removed sessions."""
    from ..storage.outputs import lock_study
    from ..storage.retention import delete_outdated_session_data

    with contextlib.ExitStack() as stack:
        if (directory / "study.yml").is_file() and os.access(directory, os.W_OK):
            stack.enter_context(lock_study(directory))
            delete_outdated_session_data(directory)
        yield


def _render_report(directory: Path, quick: bool) -> Path:
    from ..render.build import check_render_setup, render_study
    from ..study import load_study

    with _open_study(directory):
        study = load_study(directory)
        check_render_setup(study, quick)
        _check_before_analysis(study)
        report = render_study(study, quick)
    contents = "a draft" if quick else "with its PDF and Word copies, the manuscript and the supplement"
    print(f"Wrote {make_relative_path(report)}, {contents}.", flush=True)
    return report


def _check_before_analysis(study: Study) -> None:
    """Print the warnings and raise the errors that can be found before the long steps."""
    from ..inputs import extract_study
    from ..inputs.extraction import raise_on_errors
    from ..inputs.sample_checks import check_task_samples
    from ..results.schema import load_schema
    from ..storage.outputs import check_outputs

    check_outputs(study.directory, [f"results/{name}.csv" for name in load_schema()])
    extraction = extract_study(study)
    problems = extraction.problems + check_task_samples(study, extraction.sessions, extraction.turns)
    print_problems(problem for problem in problems if problem.severity == "warning")
    raise_on_errors(problems)


def _has_quick_profile() -> bool:
    return "quick" in os.environ.get("QUARTO_PROFILE", "").split(",")
