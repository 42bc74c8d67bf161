"""Content fingerprints, and a checksummed cache of computed values under `results/.cache`."""

import contextlib
import dataclasses
import hashlib
import pickle
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ...extract.atomic import write_atomically, write_text
from ...runtime.checksum import add_checksum, verify_checksum
from ...runtime.fingerprint import compute_package_fingerprint

CACHE_DIRECTORY = ".cache"
# A stage's entry, a checkpoint, or the temporary file of either.
_ENTRY_NAME = re.compile(r".+\.pickle|\.?[0-9a-f]{32}")
_RECORDING_DIGESTS = "recordings"  # Slow to recompute, and free of words and ids.


def load_or_compute[T](
    results: Path,
    stage: str,
    key: str,
    compute: Callable[[], T],
    is_valid: Callable[[T], bool] = lambda _: True,
) -> T:
    """Return the cached value of `stage` if it has this `key` and `is_valid`; else compute and cache it."""
    path = results / CACHE_DIRECTORY / f"{stage}.pickle"
    with contextlib.suppress(KeyError):
        if is_valid(value := read_entry(path, key)):
            return value
    value = compute()
    create_cache_directory(results)
    write_entry(path, key, value)
    return value


def read_entry(path: Path, key: str) -> Any:
    """Read a cache entry. Raise KeyError if it is absent, modified, or from another `key` or other code."""
    with contextlib.suppress(OSError):
        if payload := verify_checksum(path.read_bytes(), key + compute_package_fingerprint()):
            return pickle.loads(payload)
    raise KeyError(key)


def write_entry(path: Path, key: str, value: Any) -> None:
    """Write a cache entry with a checksum of `value`, `key` and the whole package."""
    payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(add_checksum(payload, key + compute_package_fingerprint()))


def create_cache_directory(results: Path) -> None:
    """Create the cache directory, and keep `results` out of git unless it has a .gitignore already."""
    (results / CACHE_DIRECTORY).mkdir(parents=True, exist_ok=True)
    if not (results / ".gitignore").exists():
        write_text(results / ".gitignore", "*\n")


def clear_cache(results: Path) -> None:
    """Delete every cache entry that can hold a session's words or id."""
    for path in list((results / CACHE_DIRECTORY).rglob("*")):
        if _ENTRY_NAME.fullmatch(path.name) and path.parent.name != _RECORDING_DIGESTS and path.is_file():
            path.unlink()


def compute_fingerprint(*parts: Any) -> str:
    """Hash settings, tables and arrays, nested in any way. A Path stands for its files' content."""
    state = hashlib.sha256()
    for chunk in _iterate_chunks(parts):
        state.update(len(chunk).to_bytes(8) + chunk)
    return state.hexdigest()


def compute_digest(files: Iterable[Path]) -> str:
    """Return one file's SHA-256, or for several the SHA-256 of their sorted digests, one per line."""
    digests = sorted(map(compute_file_digest, files))
    if len(digests) == 1:
        return digests[0]
    return hashlib.sha256("".join(f"{digest}\n" for digest in digests).encode()).hexdigest()


def compute_file_digest(path: Path) -> str:
    """Return the SHA-256 of a file, or "unreadable". The reader that needs the file reports the cause."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def list_files(path: Path, skip: Collection[Path] = ()) -> list[Path]:
    """List the files at or under `path`, except hidden files, Office's lock files and those in `skip`."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    return [
        file
        for entry in sorted(path.glob("[!.]*"), key=lambda entry: entry.name)
        if not entry.name.startswith("~$") and entry not in skip
        if not (entry.is_symlink() and entry.is_dir())  # A linked directory can form a cycle.
        for file in list_files(entry, skip)
    ]


def _iterate_chunks(part: Any) -> Iterator[bytes]:
    yield type(part).__name__.encode() if not isinstance(part, Path) else b"Path"
    if isinstance(part, Path):
        for file in list_files(part):
            yield file.as_posix().removeprefix(part.as_posix()).encode(errors="replace")
            yield compute_file_digest(file).encode()
    elif isinstance(part, pd.DataFrame):
        yield repr(list(part.dtypes.astype(str).items())).encode()
        yield pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes() if part.size else b""
    elif isinstance(part, pd.Series):
        yield from _iterate_chunks(part.to_frame())
    elif isinstance(part, np.ndarray):
        yield from _iterate_chunks(
            (part.shape, part.dtype.str, part.tolist() if part.dtype == object else part.tobytes())
        )
    elif isinstance(part, BaseModel):
        yield from _iterate_chunks(dict(part))
    elif dataclasses.is_dataclass(part):
        yield from _iterate_chunks(
            {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
        )
    elif isinstance(part, Mapping):
        yield from _iterate_chunks(list(part.items()))
    elif isinstance(part, set | frozenset):
        yield from _iterate_chunks(sorted(part))
    elif isinstance(part, list | tuple):
        yield str(len(part)).encode()
        for item in part:
            yield from _iterate_chunks(item)
    elif hasattr(part, "get_params"):  # An estimator's repr is abridged.
        yield from _iterate_chunks(
            part.get_params(deep=False) if not isinstance(part, type) else part.__qualname__
        )
    else:
        yield part if isinstance(part, bytes) else repr(part).encode()
