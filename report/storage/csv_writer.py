"""Write tables as CSV files that Excel and R both read back unchanged."""

import codecs
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from .cache import compute_file_digest, load_or_compute
from .outputs import list_outputs, lock_study, write_outputs

_CHUNK_ROW_COUNT = 200_000
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def encode_csv(frame: pd.DataFrame) -> bytes:
    """Encode `frame` as a UTF-8 CSV in which no text can run as a formula."""
    return b"".join(_iterate_csv_chunks(frame))


def write_tables(results: Path, stage: str, key: str, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write all `tables` or none, and delete other tables of `stage`. Skip if `key` is unchanged."""
    directory = results.parent
    contents = {f"{results.name}/{name}.csv": _iterate_csv_chunks(table) for name, table in tables.items()}

    def compute_digests() -> dict[str, str]:
        return {path: compute_file_digest(directory / path) for path in contents}

    def write_files() -> dict[str, str]:
        write_outputs(directory, contents, remove=list_outputs(directory, tag=stage), tag=stage)
        return compute_digests()

    with lock_study(directory):
        load_or_compute(results, stage, key, write_files, lambda digests: digests == compute_digests())


def _iterate_csv_chunks(frame: pd.DataFrame) -> Iterator[bytes]:
    escaped, is_ascii = frame.copy(deep=False), all(str(name).isascii() for name in frame.columns)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        texts = [value for value in frame[name].unique() if isinstance(value, str)]
        is_ascii = is_ascii and all(map(str.isascii, texts))
        if any(text.startswith(_FORMULA_PREFIXES) for text in texts):
            escaped[name] = frame[name].astype(object).map(_escape_formula)
    # Excel needs the byte order mark for anything but ASCII, and some other readers mishandle it.
    yield b"" if is_ascii else codecs.BOM_UTF8
    escaped = escaped.rename(columns=_escape_formula)
    float_columns = dict.fromkeys(escaped.select_dtypes("float64"), object)
    for start in range(0, len(escaped) or 1, _CHUNK_ROW_COUNT):
        # As objects, floats take Python's formatting, which gives the same text as NumPy's and is faster.
        rows = escaped.iloc[start : start + _CHUNK_ROW_COUNT].astype(float_columns)
        yield rows.to_csv(index=False, header=not start, lineterminator="\n").encode()


def _escape_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_PREFIXES) else value
