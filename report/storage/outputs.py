"""Write and delete files under `results/` and `_output/` without ever losing a file of the user's.

Each of the two directories has a manifest with the SHA-256 of every file that turnlens wrote there.
A file is replaced or deleted only while its content matches that record.
"""

import contextlib
import json
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import TypedDict

import filelock

from ...extract.atomic import write_text
from ...extract.problems import InputError, Problem, ProblemKind
from .cache import CACHE_DIRECTORY, compute_file_digest, create_cache_directory
from .unrecorded_outputs import find_unrecorded_outputs

RESULTS_DIRECTORY = "results"
OUTPUT_DIRECTORY = "_output"
_ROOTS = (RESULTS_DIRECTORY, OUTPUT_DIRECTORY)
_MANIFEST = ".turnlens-manifest.json"
_STAGING_DIRECTORY = ".turnlens-staging"


class _Record(TypedDict):
    sha256: list[str]  # Holds the old and the new digest while the file is being replaced.
    tag: str


@contextlib.contextmanager
def lock_study(directory: Path) -> Iterator[None]:
    """Hold the re-entrant lock of the study in `directory`, waiting until any other run has released it."""
    results = directory.resolve() / RESULTS_DIRECTORY
    create_cache_directory(results)
    lock = filelock.FileLock(results / CACHE_DIRECTORY / "study.lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        print(f"Waiting for another turnlens run on {directory} to finish.", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        if lock.lock_counter == 1:
            _recover_directories(directory)
        yield
    finally:
        lock.release()


def check_outputs(directory: Path, paths: Iterable[str]) -> None:
    """Raise InputError that names each of `paths` that exists and does not hold what turnlens wrote."""
    with lock_study(directory):
        records = _read_manifests(directory)
        conflicts = [
            _describe_conflict(path, is_edited=path in records)
            for path in paths
            if (directory / path).exists(follow_symlinks=False) and not _is_intact(directory, path, records)
        ]
    if conflicts:
        raise InputError(conflicts)


def list_outputs(directory: Path, pattern: str = "**", tag: str | None = None) -> list[str]:
    """List the existing recorded files that match the glob `pattern` and, if given, have this `tag`."""
    return [
        path
        for path, record in _read_manifests(directory).items()
        if PurePosixPath(path).full_match(pattern) and tag in (None, record["tag"])
    ]


def write_outputs(
    directory: Path,
    contents: Mapping[str, bytes | Iterable[bytes]],
    remove: Collection[str] = (),
    tag: str = "",
) -> None:
    """Write all of `contents` or none of it, under the study's lock.

    Parameters
    ----------
    directory : Path
        The study directory.
    contents : mapping
        The bytes of each file, whole or in chunks, by a path such as "results/anova.csv".
    remove : collection of str
        Glob patterns. Other files that match are deleted, if they hold what turnlens wrote.
    tag : str
        A label for the written files, by which `list_outputs` can select them.

    Raises
    ------
    InputError
        If a path in `contents` holds a file of the user's. Nothing is changed.
    """
    with lock_study(directory), contextlib.ExitStack() as stack:
        check_outputs(directory, contents)
        stack.callback(_delete_staging_directories, directory)
        staged = {path: _stage_file(directory, path, content) for path, content in contents.items()}
        check_outputs(directory, contents)  # Staging can take seconds, in which the user may save a file.
        records = _read_manifests(directory)
        written = {path: _Record(sha256=[compute_file_digest(staged[path])], tag=tag) for path in staged}
        matches = {path for pattern in remove for path in list_outputs(directory, pattern)} - set(written)
        obsolete = [path for path in matches if _is_intact(directory, path, records)]

        pending = {
            path: _Record(sha256=record["sha256"] + records.get(path, record)["sha256"], tag=tag)
            for path, record in written.items()
        }
        _write_manifests(directory, records | pending)
        for path, staged_file in staged.items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            staged_file.replace(directory / path)
        for path in obsolete:
            (directory / path).unlink()
            del records[path]
        _write_manifests(directory, records | written)


def _is_intact(directory: Path, path: str, records: Mapping[str, _Record]) -> bool:
    return path in records and compute_file_digest(directory / path) in records[path]["sha256"]


def _describe_conflict(path: str, is_edited: bool) -> Problem:
    cause = "was changed after turnlens wrote it" if is_edited else "was not written by turnlens"
    message = f"This file {cause}, and the command would replace it. It is untouched."
    remedy = "Move or rename the file, or delete it if you do not need it. Then run the command again."
    return Problem(ProblemKind.OUTPUT_CONFLICT, message, remedy, path)


def _stage_file(directory: Path, path: str, content: bytes | Iterable[bytes]) -> Path:
    """Write `content` to the file system of `path`, so that it can be renamed into position."""
    root, *parts = PurePosixPath(path).parts
    if root not in _ROOTS or ".." in parts:
        raise ValueError(f"An output's path must be under one of {_ROOTS}, got {path!r}.")
    staged_file = directory.joinpath(root, _STAGING_DIRECTORY, *parts)
    staged_file.parent.mkdir(parents=True, exist_ok=True)
    with staged_file.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)
    return staged_file


def _delete_staging_directories(directory: Path) -> None:
    for root in _ROOTS:
        shutil.rmtree(directory / root / _STAGING_DIRECTORY, ignore_errors=True)


def _recover_directories(directory: Path) -> None:
    """Delete what a killed run had staged, and record the outputs of a release that kept no manifest."""
    _delete_staging_directories(directory)
    for root in _ROOTS:
        if (directory / root).is_dir() and not (directory / root / _MANIFEST).exists():
            records = {
                path: _Record(sha256=[compute_file_digest(directory / root / path)], tag=tag)
                for path, tag in find_unrecorded_outputs(directory / root).items()
            }
            write_text(directory / root / _MANIFEST, json.dumps(records))


def _read_manifests(directory: Path) -> dict[str, _Record]:
    """Read the records of existing files. With a damaged manifest, every file counts as the user's."""
    records: dict[str, _Record] = {}
    for root in _ROOTS:
        with contextlib.suppress(FileNotFoundError, ValueError, TypeError):
            manifest = dict(json.loads((directory / root / _MANIFEST).read_bytes()))
            records |= {f"{root}/{path}": record for path, record in manifest.items()}
    return {path: record for path, record in records.items() if (directory / path).exists()}


def _write_manifests(directory: Path, records: Mapping[str, _Record]) -> None:
    for root in _ROOTS:
        prefix = f"{root}/"
        manifest = {path.removeprefix(prefix): records[path] for path in records if path.startswith(prefix)}
        text, path = json.dumps(manifest, indent=1, sort_keys=True), directory / root / _MANIFEST
        if (directory / root).is_dir() and not (path.exists() and path.read_bytes() == text.encode()):
            write_text(path, text)
