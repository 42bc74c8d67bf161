"""The layout of a supplement archive, and reading one that is zipped, unpacked or zipped again."""

import hashlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from ...extract.problems import InputError, Problem, ProblemKind
from ..results.schema import load_schema

ARCHIVE_FORMAT = 2
ARCHIVE_NAME = "supplement.zip"
PRIVATE_ARCHIVE_NAME = "supplement-private.zip"
MANIFEST_NAME = "study.json"
CHECKSUMS_NAME = "SHA256SUMS"
MAX_UNPACKED_BYTES = 2 * 1024**3  # A study of 2,000 sessions has about a tenth of this.
# In order of preference, relative to the directory that the user names.
_SEARCH_PATHS = (
    MANIFEST_NAME,
    f"results/{PRIVATE_ARCHIVE_NAME}",
    PRIVATE_ARCHIVE_NAME,
    ARCHIVE_NAME,
    f"_output/{ARCHIVE_NAME}",
    f"supplement/{MANIFEST_NAME}",
)
# These columns hold the authors' own names, which may look like numbers, as in the task `007`.
_TEXT_COLUMNS = (
    *("task", "session", "group", "signal", "adult_signal", "child_signal", "feature", "setting"),
    *("phase", "term", "level", "reference_level", "covariate", "variable"),
)
# Format 1 had no coupling model, and its primary test was the classifier's.
_FORMAT_1_FILE_STEMS = {"classifier_test": "primary", "primary": None}


@dataclass(frozen=True)
class SupplementArchive:
    """The files of an archive by relative path, its parsed manifest, and the `path` that it was read from."""

    files: dict[str, bytes]
    manifest: dict[str, Any]
    path: Path

    @property
    def has_session_data(self) -> bool:
        """Return whether the archive was written with its session-level tables, as format 1 always was."""
        return self.manifest.get("session_data", True)

    def get_table_path(self, name: str) -> str | None:
        """Return the path of the table that today's schema calls `name`, or None if it was never written."""
        stem = _FORMAT_1_FILE_STEMS.get(name, name) if self.manifest["format"] == 1 else name
        path = f"tables/{stem}.csv"
        return path if path in self.files or path in self._read_checksums() else None

    def read_table(self, name: str, required_columns: Collection[str] = ()) -> pd.DataFrame:
        """Read the table `name`, and undo the escaping of formulas. Its key columns are always required."""
        path = self.get_table_path(name) or f"tables/{name}.csv"
        if path not in self.files:
            raise make_archive_error(f"{path} is missing.")
        try:
            table = pd.read_csv(
                io.BytesIO(self.files[path]),
                dtype=dict.fromkeys(_TEXT_COLUMNS, str),
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
            )
        except ValueError as error:
            raise make_archive_error(f"{path} is not a CSV file in UTF-8.") from error
        for column in [*load_schema()[name].key, *required_columns]:
            if column not in table:
                raise make_archive_error(f"{path} has no column `{column}`.")
        for column in table.columns.intersection(list(_TEXT_COLUMNS)):
            table[column] = table[column].str.replace(r"^'(?=[-=+@\t\r])", "", regex=True)
        return table

    def find_changed_files(self) -> list[str]:
        """List the files that are missing or fail their checksum. Git's CRLF line endings do not count."""
        checksums = self._read_checksums()
        if not checksums:
            return [CHECKSUMS_NAME]

        def is_intact(path: str) -> bool:
            content = self.files.get(path, b"")
            variants = (content, content.replace(b"\r\n", b"\n"))
            return any(hashlib.sha256(variant).hexdigest() == checksums.get(path) for variant in variants)

        table_paths = [path for name in load_schema() if (path := f"tables/{name}.csv") in self.files]
        return [path for path in dict.fromkeys([*checksums, *table_paths]) if not is_intact(path)]

    def _read_checksums(self) -> dict[str, str]:
        text = self.files.get(CHECKSUMS_NAME, b"").decode(errors="replace")
        return {path: digest for digest, path in re.findall(r"(?m)^(\w{64})  (.+?)\r?$", text)}


def read_archive(path: Path) -> SupplementArchive:
    """Read the archive at `path`: a zip, its unpacked directory, or a study or output directory."""
    candidates = [path, *(path / relative_path for relative_path in _SEARCH_PATHS)]
    source = next(filter(Path.is_file, candidates), None)
    if source is None:
        remedy = (
            f"Name a {ARCHIVE_NAME} that `turnlens report` wrote without --quick, or its study directory."
        )
        raise InputError(Problem(ProblemKind.MISSING_FILE, f"There is no supplement at {path}.", remedy))
    files = _read_directory(source.parent) if source.name == MANIFEST_NAME else _read_zip(source)
    try:
        manifest = json.loads(files[MANIFEST_NAME])
        is_newer = manifest["format"] > ARCHIVE_FORMAT
    except (KeyError, TypeError, ValueError) as error:
        raise make_archive_error(f"{MANIFEST_NAME} is missing or was not written by turnlens.") from error
    if is_newer:
        message = f"A later turnlens wrote this archive, in format {manifest['format']}."
        raise InputError(Problem(ProblemKind.UNSUPPORTED_FORMAT, message, "Upgrade turnlens."))
    return SupplementArchive(files, manifest, source)


def make_archive_error(message: str) -> InputError:
    """Make the error for an archive that is damaged."""
    remedy = "Use a fresh copy of the archive, which no spreadsheet program has saved."
    return InputError(Problem(ProblemKind.UNREADABLE_FILE, message, remedy))


def _read_directory(directory: Path) -> dict[str, bytes]:
    paths = [path for name in (".", "tables", "figures") for path in (directory / name).glob("*.*")]
    paths = [path for path in [*paths, directory / CHECKSUMS_NAME] if path.is_file()]
    _check_size(sum(path.stat().st_size for path in paths))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def _read_zip(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()))
            manifests = [name for name in archive.namelist() if PurePosixPath(name).name == MANIFEST_NAME]
            root = min(manifests, key=len, default="").removesuffix(MANIFEST_NAME)
            return {name.removeprefix(root): archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise make_archive_error(f"{path.name} is not a zip file that can be read.") from error


def _check_size(byte_count: int) -> None:
    if byte_count > MAX_UNPACKED_BYTES:
        message = f"The archive unpacks to over {MAX_UNPACKED_BYTES // 1024**3} GB, the limit of `verify`."
        raise InputError(
            Problem(ProblemKind.LIMIT_EXCEEDED, message, "Check that it is a turnlens supplement.")
        )
