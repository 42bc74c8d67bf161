"""`turnlens verify`: comparison of an archive with its checksums and with its recomputed results."""

import importlib.metadata
from dataclasses import dataclass
from pathlib import Path

from ...extract.problems import InputError
from ..document.formatting import format_list, format_quantity
from ..results.deidentification import SOFTWARE
from ..results.schema import load_schema
from .archive_reader import (
    CHECKSUMS_NAME,
    PRIVATE_ARCHIVE_NAME,
    SupplementArchive,
    make_archive_error,
    read_archive,
)
from .recomputation import CHANGED_METHODS, Recomputation, recompute_results
from .table_diff import find_differences

MAX_LISTED_DIFFERENCES = 20  # For each table. One changed input can change thousands of results.


@dataclass(frozen=True)
class Verification:
    """The `differences` of each recomputed table, by name, and the files that fail their checksum."""

    archive: SupplementArchive
    recomputations: list[Recomputation]
    differences: dict[str, list[str]]
    changed_files: list[str]

    @property
    def difference_count(self) -> int:
        """Return the number of differing cells, rows and files."""
        return sum(map(len, self.differences.values())) + len(self.changed_files)


def verify_archive(path: Path) -> int:
    """Print the checks of the archive at `path`. Return the exit status: 1 if anything differs."""
    verification = check_archive(read_archive(path))
    print(*format_verification(verification), sep="\n")
    return int(verification.difference_count > 0)


def check_archive(archive: SupplementArchive) -> Verification:
    """Recompute what `archive` allows, and compare. Raise InputError if its tables cannot be analyzed."""
    changed_files = archive.find_changed_files()
    try:
        recomputations = list(recompute_results(archive))
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f" Changed since it was written: {format_list(changed_files)}." if changed_files else ""
        raise make_archive_error(
            f"The analysis cannot be rerun from this archive ({error}).{cause}"
        ) from error
    differences = {}
    for name, expected, _ in recomputations:
        archived = archive.read_table(name, expected.columns.intersection(list(load_schema()[name].columns)))
        file_name = Path(archive.get_table_path(name) or name).name
        differences[name] = [f"{file_name} {line}" for line in find_differences(name, archived, expected)]
    return Verification(archive, recomputations, differences, changed_files)


def format_verification(verification: Verification) -> list[str]:
    """Format the lines that say what was recomputed, what was not, what differs, and the outcome."""
    archive = verification.archive
    lines = [f"Checking {archive.path}"]
    for source in dict.fromkeys(recomputation.source for recomputation in verification.recomputations):
        lines.append(f"Recomputed from {source}:")
        for name, expected, _ in (each for each in verification.recomputations if each.source == source):
            count = len(verification.differences[name])
            outcome = format_quantity(count, "difference") if count else "the same"
            lines.append(f"  {name}: {format_quantity(len(expected), 'row')}, {outcome}")
    lines += _describe_unchecked_results(verification)

    for differences in verification.differences.values():
        lines += differences[:MAX_LISTED_DIFFERENCES]
        if omitted := differences[MAX_LISTED_DIFFERENCES:]:
            lines.append(f"  and {len(omitted):,} more like these")
    lines += [f"{path} is missing or does not match {CHECKSUMS_NAME}" for path in verification.changed_files]
    if not verification.difference_count:
        scope = "" if archive.has_session_data else " in part"
        return [
            *lines,
            f"Verified{scope}: nothing that was checked differs.",
        ]
    if versions := _list_other_versions(archive):
        lines.append(f"Versions can change results. The archive was made with {format_list(versions)}.")
    return [*lines, f"Not verified: {format_quantity(verification.difference_count, 'difference')}."]


def _describe_unchecked_results(verification: Verification) -> list[str]:
    archive = verification.archive
    names = format_list(
        name
        for name in load_schema()
        if archive.get_table_path(name) and name not in verification.differences
    )
    if archive.has_session_data:
        lines = [f"Not recomputed, since they need the transcripts or the sessions sheet: {names}."]
    else:
        lines = [
            f"Not recomputed, since this archive holds aggregates only: {names}, and other columns.",
            f"  To rerun the analysis, ask the authors for {PRIVATE_ARCHIVE_NAME}.",
        ]
    for name, columns in CHANGED_METHODS.get(archive.manifest["format"], {}).items():
        release = archive.manifest.get("versions", {}).get("turnlens", "0.1.0")
        lines.append(
            f"Not recomputed, since the method has changed: {format_list(columns)} of {name}. "
            f"turnlens {release} can recompute them."
        )
    return [*lines, "Every file is checked against its checksum. The report and figures are not redrawn."]


def _list_other_versions(archive: SupplementArchive) -> list[str]:
    """List the archive's package versions that differ from the installed ones."""
    versions = archive.manifest.get("versions", {})
    return [
        f"{package} {versions[package]}"
        for package in SOFTWARE
        if package in versions and versions[package] != importlib.metadata.version(package)
    ]
