"""Fingerprints of the installed source code, for use in cache keys."""

import ast
import functools
import hashlib
import platform
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_PACKAGE_ROOT = Path(__file__).parents[1]
_SUBPACKAGES = ("extract", "report", "runtime", "stats")
_SOURCE_SUFFIXES = {".py", ".pyi", ".yml"}


@functools.cache
def compute_package_fingerprint() -> str:
    """Hash the source of the whole package, the Python version and the versions of the dependencies."""
    paths = [path for name in _SUBPACKAGES for path in (_PACKAGE_ROOT / name).rglob("*")]
    sources = [path for path in paths if path.suffix in _SOURCE_SUFFIXES]
    return _hash_sources(sources, platform.python_version(), *_list_dependency_versions())


@functools.cache
def compute_module_fingerprint(path: Path) -> str:
    """Hash the module at `path` and every module that it reaches through relative imports."""
    visited, pending = set[Path](), {path}
    while pending:
        visited |= pending
        pending = {imported for module in pending for imported in _list_imported_files(module)} - visited
    return _hash_sources(visited)


def _hash_sources(paths: Iterable[Path], *versions: str) -> str:
    digests = [hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(paths)]
    return hashlib.sha256("\n".join([*digests, *versions]).encode()).hexdigest()


@functools.cache
def _list_imported_files(path: Path) -> list[Path]:
    targets = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            targets += [module, *(module / alias.name for alias in node.names)]
    candidates = [
        file
        for target in targets
        for file in (target.with_suffix(".py"), target / "__init__.py", target / "__init__.pyi")
    ]
    return [file for file in candidates if file.is_file()]


def _list_dependency_versions() -> Iterator[str]:
    from importlib.metadata import distributions

    for package in distributions(name="turnlens"):
        for requirement in package.requires or []:
            if "extra ==" not in requirement:
                name = re.split(r"[^\w.-]", requirement)[0]
                yield from (f"{name} {installed.version}" for installed in distributions(name=name))
        return
