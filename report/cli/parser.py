"""Parse the command line, run the command, and turn its errors into messages and an exit status."""

import argparse
import contextlib
import io
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, override

from ...extract.problems import InputError, Problem, ProblemKind
from . import commands
from .console import print_problems, print_stale_notice

EXIT_INPUT_ERROR = 1
EXIT_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the `turnlens` command.

    Parameters
    ----------
    arguments : sequence of str, optional
        The command line without the program's name. Defaults to `sys.argv[1:]`.

    Returns
    -------
    int
        The exit status: 0 on success, 1 for an error in the input, 130 if interrupted.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # The console's encoding may lack a speaker's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _build_parser()
    options = parser.parse_args(arguments)
    if options.run is None:
        parser.print_help()
        return 0
    if not sys.stderr.isatty():  # A log keeps every update of a progress bar.
        os.environ.setdefault("TQDM_MININTERVAL", "5")
    exit_status = EXIT_INPUT_ERROR
    try:
        with _configure_workers(options.jobs, options.dask):
            return options.run(options) or 0
    except InputError as error:
        print_problems(error.problems)
    except BrokenPipeError:  # As in `turnlens check | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        remedy = "Check the path, the permissions and the free space, and close the file in Word or Excel."
        print(f"error: {error}\n  To fix: {remedy}", file=sys.stderr)
    except KeyboardInterrupt:
        print("\nStopped. Run the command again to resume from the last finished step.", file=sys.stderr)
        exit_status = EXIT_INTERRUPTED
    if options.run in (commands.run_analyze, commands.run_report, commands.run_pre_render):
        print_stale_notice(options.directory)
    return exit_status


@contextlib.contextmanager
def _configure_workers(job_count: int | None, dask_address: str | None) -> Iterator[None]:
    """Run every joblib loop in the block on `job_count` cores, or on the cluster at `dask_address`."""
    with contextlib.ExitStack() as stack:
        if dask_address:
            stack.enter_context(_connect_dask_client(dask_address))
        if job_count or dask_address:
            import joblib

            backend = "dask" if dask_address else "loky"
            stack.enter_context(joblib.parallel_config(backend=backend, n_jobs=job_count or -1))
        yield


def _connect_dask_client(address: str) -> Any:
    try:
        from dask.distributed import Client

        return Client(address, timeout=15)
    except ImportError:
        remedy = "Run `pip install 'dask[distributed]'`."
        problem = Problem(ProblemKind.MISSING_DEPENDENCY, "Dask is not installed.", remedy)
    except OSError, ValueError:
        remedy = "Give the address that `dask scheduler` prints, such as tcp://host:8786."
        problem = Problem(ProblemKind.INVALID_VALUE, f"No Dask scheduler answers at {address}.", remedy)
    raise InputError(problem)


class _VersionAction(argparse.Action):
    """Reads the package's metadata only when asked, which keeps `--help` fast."""

    @override
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("turnlens", version("turnlens"))
        parser.exit()


def _make_number_parser(minimum: int, convert: Callable[[str], float] = int) -> Callable[[str], float]:
    def parse_number(text: str) -> float:
        with contextlib.suppress(ValueError):
            if minimum <= (value := convert(text)) < math.inf:
                return value
        kind = "a whole number" if convert is int else "a number"
        raise argparse.ArgumentTypeError(f"must be {kind}, {minimum} or more; got {text!r}")

    return parse_number


def _parse_directory(text: str) -> Path:
    """Convert an argument to a path. The path of study.yml stands for its directory."""
    path = Path(text).expanduser()
    return path.parent if path.name == "study.yml" else path


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="turnlens",
        description="From interview transcripts to a paper on how one speaker's turns follow another's.",
        epilog="To try it: turnlens simulate demo, then turnlens report demo --quick",
        suggest_on_error=True,
    )
    parser.add_argument("--version", action=_VersionAction, nargs=0, help="show the version and exit")
    parser.set_defaults(run=None, jobs=None, dask=None)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    parse_count = _make_number_parser(1)

    def add_command(
        name: str,
        run: Callable[[argparse.Namespace], int | None],
        summary: str,
        directory_help: str = "the study's directory (default: this one)",
        creates_study: bool = False,
        supports_dask: bool = False,
    ) -> argparse.ArgumentParser:
        command = subparsers.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        if creates_study:
            command.add_argument("directory", type=Path, metavar="DIR", help="the new study's directory")
            return command
        command.add_argument(
            "directory", type=_parse_directory, nargs="?", default=Path(), metavar="DIR", help=directory_help
        )
        command.add_argument("--jobs", type=parse_count, metavar="N", help="cores to use (default: all)")
        if supports_dask:
            command.add_argument("--dask", metavar="ADDRESS", help="the scheduler of a Dask cluster to use")
        return command

    summary = "start a study, drafting study.yml from your files"
    init = add_command("init", commands.run_init, summary, creates_study=True)
    init.add_argument(
        "--from", dest="source", type=Path, metavar="TRANSCRIPTS", help="a directory, or a table"
    )
    init.add_argument(
        "--sessions", type=Path, metavar="SHEET", help="the conditions (default: search for them)"
    )

    summary = "make a study of simulated interviews"
    simulate = add_command("simulate", commands.run_simulate, summary, creates_study=True)
    simulate.add_argument("--seed", type=_make_number_parser(0), default=1, metavar="N", help="(default: 1)")
    effect_help = "strength of the planted coupling; 0 plants none (default: 1)"
    simulate.add_argument(
        "--effect", type=_make_number_parser(0, float), default=1.0, metavar="X", help=effect_help
    )
    simulate.add_argument("--sessions", type=parse_count, default=200, metavar="N", help="(default: 200)")

    summary = "list every problem in the inputs, and show each interview as it was read"
    add_command("check", commands.run_check, summary)
    add_command("align", commands.run_align, "time each word from the recordings", supports_dask=True)
    add_command("extract", commands.run_extract, "write each turn and its signals to results/")
    for name, run, summary in (
        ("analyze", commands.run_analyze, "write every table of results to results/"),
        ("report", commands.run_report, "write the report, the manuscript and the supplement to _output/"),
    ):
        command = add_command(name, run, summary, supports_dask=True)
        command.add_argument("--quick", action="store_true", help="a first look, marked as a draft")

    summary = "recompute the results from a supplement alone"
    archive_help = "a supplement archive, zipped or unpacked, or a study's directory (default: this one)"
    add_command("verify", commands.run_verify, summary, archive_help, supports_dask=True)

    summary = "estimate by simulation how many sessions and exchanges a study needs"
    power = add_command("power", commands.run_power, summary, supports_dask=True)
    for flag, convert, nargs, description in (
        ("--sessions", int, "+", "sample sizes to try (default: 60 100 160 240, and more with a pilot)"),
        ("--exchanges", int, "+", "mean lengths of a session to try (default: the pilot's, or 25 50)"),
        ("--effects", float, "+", "slopes to try, planted in one class (default: 0.1 0.2 0.3)"),
        ("--pairs", int, None, "signal pairs that carry the effect (default: the hypotheses, or 2)"),
        (
            "--positive-share",
            float,
            None,
            "share of sessions in the positive class (default: the sheet's, or 1/3)",
        ),
        ("--signals", int, None, "signals a speaker (default: the study's, or 8)"),
        ("--studies", int, None, "simulated studies for each design (default: 100)"),
    ):
        parse_value, metavar = (parse_count, "N") if convert is int else (_make_number_parser(0, float), "X")
        power.add_argument(flag, type=parse_value, nargs=nargs, metavar=metavar, help=description)
    power.add_argument("--task", metavar="NAME", help="the one task to plan for (default: each)")

    summary = "record the analysis settings, and write them up for a registry"
    add_command("preregister", commands.run_preregister, summary)

    # The hooks of _quarto.yml. Without `help`, they stay off the list of commands.
    subparsers.add_parser("pre-render").set_defaults(run=commands.run_pre_render, directory=Path())
    preview = subparsers.add_parser("serve-preview")
    preview.set_defaults(run=commands.run_serve_preview)
    for name, convert in (("directory", Path), ("host", str), ("port", int)):
        preview.add_argument(name, type=convert)
    return parser
