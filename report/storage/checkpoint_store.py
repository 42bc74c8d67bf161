"""Checkpoints of a long run, kept on disk so that an interrupted run resumes."""

import contextlib
from pathlib import Path
from typing import Any

from .cache import CACHE_DIRECTORY, compute_fingerprint, read_entry, write_entry


class CheckpointStore:
    """The store of `stats.jobs`, with one checksummed cache entry per key."""

    def __init__(self, results: Path, stage: str) -> None:
        self._directory = results / CACHE_DIRECTORY / stage
        self._used_paths: set[Path] = set()

    def get(self, key: str, /) -> Any:
        """Return the value stored under `key`, or None."""
        with contextlib.suppress(KeyError):
            return read_entry(self._get_path(key), key)
        return None

    def __setitem__(self, key: str, value: Any, /) -> None:
        write_entry(self._get_path(key), key, value)

    def drop_unused(self) -> None:
        """Delete the entries that this instance neither read nor wrote."""
        for path in set(self._directory.glob("*")) - self._used_paths:
            path.unlink(missing_ok=True)

    def _get_path(self, key: str) -> Path:
        path = self._directory / compute_fingerprint(key)[:32]
        self._used_paths.add(path)
        return path
