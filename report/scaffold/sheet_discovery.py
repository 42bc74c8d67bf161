"""Find the table that holds each session's conditions, and infer how its ids name the transcripts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import pandas as pd

from ...extract.problems import InputError
from ...extract.readers.columns import find_columns, list_expected_columns
from ...extract.readers.utterance import forward_fill
from ...extract.tables import read_sheets, read_table
from ..inputs.session_matching import match_ids, strip_leading_zeros
from ..inputs.session_table import drop_export_rows, merge_session_rows, normalize_values
from .task_inference import find_binary_columns, select_task_columns

_ID_HEADER = re.compile(r"session|\bid\b|_id|participant|subject|child|case|file|interview|code|name")
_MIN_UNIQUE_FRACTION = 0.8  # of the cells of a column of ids


@dataclass(frozen=True)
class SheetCandidate:
    """A possible sessions sheet. `table` has its other columns, indexed by the name of the transcript."""

    path: Path
    table: pd.DataFrame
    session_column: str = "session"
    file_names: str = "{session}"
    headers: Mapping[str, str] = field(default_factory=dict)  # each column's spelling in the file


def find_sheet_candidates(paths: Iterable[Path], sessions: list[str]) -> Iterator[SheetCandidate]:
    """Yield, for each file in which a column names transcripts, its best-scoring candidate."""
    for path in paths:
        try:
            tables = read_sheets(path).values()
        except InputError:
            continue
        if candidates := [
            candidate
            for table in tables
            for candidate in _iterate_candidates(path, drop_export_rows(table), sessions)
        ]:
            yield max(candidates, key=score_candidate)


def find_embedded_sheet(path: Path, columns: Mapping[str, str]) -> Iterator[SheetCandidate]:
    """Yield the transcript table as a sheet, if it has columns that are constant within sessions."""
    table = read_table(path, list_expected_columns(columns))
    fields = find_columns(table.columns, columns)
    if "session" not in fields:
        return
    ids = pd.Series(forward_fill(table[fields["session"]].tolist()), table.index)
    values = _normalize_columns(
        table.drop(columns=[name for role, name in fields.items() if role not in ("adult", "child")])
    )
    merged, is_conflict = merge_session_rows(values, ids)
    # A tick on some turns has one value within each session, and also between them.
    labels = [name for name in merged if not is_conflict[name].any() and len(set(merged[name]) - {""}) > 1]
    if labels:
        yield SheetCandidate(
            path,
            merged[labels].set_axis(ids[merged.index]),
            fields["session"],
            headers=table.attrs["headers"],
        )


def score_candidate(candidate: SheetCandidate) -> tuple[object, ...]:
    """Return a sort key. A column of row numbers can match as many files as the ids, so the header counts."""
    weight = 2 if _ID_HEADER.search(candidate.session_column) else 1
    binary_columns = find_binary_columns(candidate.table)
    has_task = bool(select_task_columns(binary_columns))
    return has_task, bool(binary_columns), weight * len(candidate.table), candidate.file_names == "{session}"


def _normalize_columns(table: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: normalize_values(cells, []) for name, cells in table.items()}, table.index)


def _iterate_candidates(path: Path, table: pd.DataFrame, sessions: list[str]) -> Iterator[SheetCandidate]:
    for column in table.columns:
        cells = table[column][table[column] != ""]
        ids = cells.drop_duplicates()
        if len(ids) < _MIN_UNIQUE_FRACTION * len(cells) and "redcap_" not in " ".join(table.columns):
            continue
        for pattern in ("{session}", *_infer_name_patterns(ids, sessions)):
            if matched := match_ids(ids, sessions, pattern):
                rows, _ = merge_session_rows(table, table[column])
                rows = rows[rows[column].isin(matched)]
                values = _normalize_columns(rows.drop(columns=column)).set_axis(rows[column].map(matched))
                yield SheetCandidate(path, values, column, pattern, table.attrs["headers"])


def _infer_name_patterns(ids: Iterable[str], sessions: list[str]) -> list[str]:
    """Return the most frequent patterns in which file names contain ids, such as `Interview {session}_*`."""
    known_ids, counts = set(map(strip_leading_zeros, ids)), Counter[str]()
    for name in sessions[:: max(len(sessions) // 30, 1)]:
        boundaries = [0, *(part.end() for part in re.finditer(r"\d+|[^\W\d_]+|.", name))]
        for start, end in combinations(boundaries, 2):
            prefix, id_, suffix = name[:start], name[start:end], name[end:]
            if id_ == id_.strip() and strip_leading_zeros(id_) in known_ids and not set("{}") & set(name):
                prefixes = [prefix, *(["*" + prefix[-1]] if prefix and not prefix[-1].isalnum() else [])]
                suffixes = [suffix, *([suffix[0] + "*"] if suffix and not suffix[0].isalnum() else [])]
                counts.update(f"{left}{{session}}{right}" for left in prefixes for right in suffixes)
    return [pattern for pattern, _ in counts.most_common(4)]
