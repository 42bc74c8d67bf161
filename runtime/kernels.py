"""The numba decorator of every compiled kernel.

numba's `cache=True` notices changes to the kernel's own file only, trusts whatever it reads back, and
raises at import if it finds no writable directory. This module is the only user of `numba.core.caching`.
"""

import contextlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, override

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from .checksum import add_checksum, verify_checksum
from .fingerprint import compute_module_fingerprint


def compile_kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]:
    """Return a decorator that compiles a function with `numba.njit` and caches the machine code.

    The cache is keyed by the function's module and all modules that it imports, directly or not.
    Without a writable cache directory, each process compiles the function on its first call.

    Parameters
    ----------
    **options
        Options of `numba.njit`, such as `fastmath` and `error_model`.

    Returns
    -------
    callable
        The decorator.
    """

    def decorate_function(function: F) -> F:
        dispatcher: Any = numba.njit(**options)(function)
        with contextlib.suppress(RuntimeError, OSError):  # No writable directory, or no source file.
            dispatcher._cache = _KernelCache(function)
        return dispatcher

    return decorate_function


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        fingerprint = compute_module_fingerprint(Path(inspect.getfile(function)))
        self._cache_file = _ChecksummedCacheFile(self.cache_path, self._impl.filename_base, fingerprint)


class _ChecksummedCacheFile(IndexDataCacheFile):
    """Stores each entry with its key and checksum, so that a modified or misindexed one is a miss."""

    @override
    def load(self, key: Any) -> Any:
        entry = super().load(key)
        return entry[1] if entry and entry[0] == key else None

    @override
    def save(self, key: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs a recompilation only.
            super().save(key, (key, data))

    @override
    def _load_index(self) -> dict[Any, str]:
        return self._read_entry(self._index_path) or {}

    @override
    def _save_index(self, overloads: dict[Any, str]) -> None:
        self._write_entry(self._index_path, overloads)

    @override
    def _load_data(self, name: str) -> Any:
        return self._read_entry(self._data_path(name))

    @override
    def _save_data(self, name: str, data: Any) -> None:
        self._write_entry(self._data_path(name), data)

    def _read_entry(self, path: str) -> Any:
        with contextlib.suppress(OSError):
            payload = verify_checksum(Path(path).read_bytes(), self._source_stamp + self._version)
            return payload and pickle.loads(payload)
        return None

    def _write_entry(self, path: str, value: Any) -> None:
        with self._open_for_write(path) as file:
            file.write(add_checksum(self._dump(value), self._source_stamp + self._version))
