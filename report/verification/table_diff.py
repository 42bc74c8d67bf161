"""Cell-by-cell comparison of an archived table with its recomputation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..results.schema import load_schema

# The last digits differ between processors.
RELATIVE_TOLERANCE = 1e-6
ABSOLUTE_TOLERANCE = 1e-12


def find_differences(name: str, archived: pd.DataFrame, recomputed: pd.DataFrame) -> Iterator[str]:
    """Yield a line for each row that only one table has, and each cell of `recomputed` that differs.

    Rows are matched by the key of the schema's table `name`. A line begins with the row's key.
    """
    schema = load_schema()[name]
    archived, recomputed = _index_by_key(archived, schema.key), _index_by_key(recomputed, schema.key)

    def format_key(row: Any) -> str:
        pairs = zip(schema.key, row, strict=False)
        return f"[{', '.join(f'{column}={value}' for column, value in pairs if value)}]"

    for row in archived.index.difference(recomputed.index):
        yield f"{format_key(row)}: this row is in the archive, but should not be"
    for row in recomputed.index.difference(archived.index):
        yield f"{format_key(row)}: this row is missing from the archive"
    common_rows = archived.index.intersection(recomputed.index)
    archived, recomputed = archived.loc[common_rows], recomputed.loc[common_rows]
    for column in recomputed.columns.intersection(list(schema.columns)).drop(schema.key):
        for index in np.flatnonzero(~_compare_values(archived[column], recomputed[column])).tolist():
            actual, expected = (_format_value(table[column].iloc[index]) for table in (archived, recomputed))
            yield f"{format_key(common_rows[index])} {column}: archived {actual}, recomputed {expected}"


def _index_by_key(table: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Index `table` by its key as text, so that neither row order nor dtypes matter."""
    levels = pd.DataFrame({column: _convert_to_text(table[column]) for column in key})
    return table.set_index(pd.MultiIndex.from_frame(levels.assign(_copy=levels.groupby(key).cumcount())))


def _convert_to_text(values: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(values):
        values = values.map("{:.15g}".format, na_action="ignore")
    return values.astype(object).where(values.notna(), "").astype(str)


def _compare_values(archived: pd.Series, recomputed: pd.Series) -> np.ndarray:
    if not pd.api.types.is_numeric_dtype(recomputed.infer_objects()):
        return (_convert_to_text(archived) == _convert_to_text(recomputed)).to_numpy()
    actual = pd.to_numeric(archived, errors="coerce").to_numpy(float, na_value=np.nan)
    expected = recomputed.to_numpy(float, na_value=np.nan)
    is_close = np.isclose(actual, expected, RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE)
    return is_close | (archived.isna() & recomputed.isna()).to_numpy()


def _format_value(value: Any) -> str:
    return "nothing" if pd.isna(value) else f"{value:.9g}" if isinstance(value, float) else str(value)
