"""Delete the words and ids that turnlens derived from an input, once that input is changed or removed."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from ...extract.atomic import write_text
from .cache import CACHE_DIRECTORY, clear_cache, compute_file_digest
from .outputs import RESULTS_DIRECTORY, list_outputs, lock_study, write_outputs

_INPUT_RECORD = Path(RESULTS_DIRECTORY, CACHE_DIRECTORY, "inputs.json")


def track_inputs(directory: Path, files: Iterable[Path]) -> None:
    """Record `files` as the source of the study's session data, first deleting data from other sources."""
    with lock_study(directory):
        digests = {_get_record_key(directory, file): compute_file_digest(file) for file in files}
        recorded = _read_record(directory)
        if recorded is None or not recorded.items() <= digests.items():
            _delete_session_data(directory)
        for key in (recorded or {}).keys() - digests.keys():
            if Path(key).is_relative_to(
                _INPUT_RECORD.parent
            ):  # A copy of a DataFrame that is no longer used.
                (directory / key).unlink(missing_ok=True)
        if recorded != digests:
            write_text(directory / _INPUT_RECORD, json.dumps(digests))


def delete_outdated_session_data(directory: Path) -> None:
    """Delete the derived session data if a tracked input was changed or removed. Needs no study.yml."""
    with lock_study(directory):
        recorded = _read_record(directory)
        if recorded is None or any(compute_file_digest(directory / key) != recorded[key] for key in recorded):
            _delete_session_data(directory)
            write_text(directory / _INPUT_RECORD, "{}")


def _get_record_key(directory: Path, file: Path) -> str:
    """Return a relative path where there is one, so that a copied study refers to its own files."""
    return os.fspath(file.relative_to(directory) if file.is_relative_to(directory) else file)


def _read_record(directory: Path) -> dict[str, str] | None:
    with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads((directory / _INPUT_RECORD).read_bytes()))
    return None


def _delete_session_data(directory: Path) -> None:
    tables = list_outputs(directory, f"{RESULTS_DIRECTORY}/*.csv")
    # A table that study.yml names as an input may be the user's only copy of it.
    settings = b"".join(path.read_bytes() for path in directory.glob("study.yml")).replace(b"\\", b"/")
    session_tables = [
        path for path in tables if _has_session_column(directory / path) and path.encode() not in settings
    ]
    write_outputs(directory, {}, remove=[*session_tables, f"{RESULTS_DIRECTORY}/parsed/*"])
    clear_cache(directory / RESULTS_DIRECTORY)


def _has_session_column(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return "session" in file.readline().strip().split(",")
