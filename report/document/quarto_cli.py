"""Locate and run the `quarto` command, whether or not its environment is activated."""

import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ...extract.problems import InputError, Problem, ProblemKind

_MINIMUM_VERSION = (1, 9)
_EXPORT_STATEMENT = re.compile(r'^\s*export (\w+)="?([^"\n]*)', re.MULTILINE)
# An enclosing `quarto render` sets these for its own project.
_PROJECT_VARIABLES = ("QUARTO_PROJECT_", "QUARTO_PROFILE", "QUARTO_DOCUMENT_")
_INSTALL_REMEDY = (
    "Run `pip install --upgrade quarto-cli` or `conda install -c conda-forge quarto`, "
    "or get it from quarto.org."
)


def run_quarto(
    *arguments: str, directory: Path | None = None, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    """Run `quarto` with `arguments` in `directory`, and capture its output."""
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    executable = shutil.which("quarto", path=search_path)
    if executable is None:
        message = "Quarto, which typesets the report, is not installed."
        raise InputError(Problem(ProblemKind.MISSING_DEPENDENCY, message, _INSTALL_REMEDY))
    environment = {key: value for key, value in os.environ.items() if not key.startswith(_PROJECT_VARIABLES)}
    environment |= _read_activation_variables(Path(executable)) | {"PATH": search_path, "NO_COLOR": "1"}
    with tempfile.TemporaryDirectory(prefix="turnlens-") as temporary_home:
        if not (Path.home().is_dir() and os.access(Path.home(), os.W_OK)):  # Quarto needs a cache.
            environment["HOME"] = temporary_home
        return subprocess.run(
            [executable, *arguments],
            cwd=directory,
            env=environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )


@functools.cache
def get_quarto_version() -> str:
    """Return Quarto's version. Raise InputError if Quarto is missing, does not start, or is too old."""
    process = run_quarto("--version")
    version = process.stdout.strip()
    if tuple(map(int, re.findall(r"\d+", version))) >= _MINIMUM_VERSION:
        return version
    required = ".".join(map(str, _MINIMUM_VERSION))
    message = f"Quarto {required} or later is needed; `quarto --version` gave: {version or process.stderr}"
    raise InputError(Problem(ProblemKind.MISSING_DEPENDENCY, message.strip(), _INSTALL_REMEDY))


def _read_activation_variables(executable: Path) -> dict[str, str]:
    """Read the variables through which conda-forge's Quarto finds its parts. Only activation sets them."""
    scripts = executable.resolve().parents[1] / "etc" / "conda" / "activate.d"
    paths = [*scripts.glob("deno*.sh"), *scripts.glob("quarto.sh")]
    return dict(pair for path in paths for pair in _EXPORT_STATEMENT.findall(path.read_text("utf-8")))
