"""Interpret the text of table cells: missing-value codes and numbers."""

import numpy as np
import pandas as pd

MISSING_CODES = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "#null!", ".", "-", "--", "–", "—", "?"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!"}
)
_MISSING_NUMBERS = (-99, -999, -9999)
# These can be real values, so they are codes only where the rest of the column is far from them.
_HIGH_SENTINELS = (99, 999, 9999)
_LOW_SENTINEL = -9
_SENTINEL_RATIO = 5


def parse_numbers(cells: pd.Series) -> pd.Series:
    """Parse cells as finite floats, with a decimal point or comma. Any other cell becomes NaN.

    >>> parse_numbers(pd.Series(["2,5", "−1", "five", ""])).tolist()
    [2.5, -1.0, nan, nan]
    """
    text = cells.str.normalize("NFKC").str.replace(",", ".").str.replace("−", "-")
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def mask_missing(cells: pd.Series) -> pd.Series:
    """Replace the missing-value codes of SPSS, R, Stata and Excel in one column with empty strings.

    >>> mask_missing(pd.Series(["4", "NA", ".", "-99", "999", "7"])).tolist()
    ['4', '', '', '', '', '7']
    """
    values = pd.Series(cells.unique(), dtype=str)
    numbers = parse_numbers(values)
    is_missing = values.str.strip().str.casefold().isin(MISSING_CODES) | numbers.isin(_MISSING_NUMBERS)
    ordinary = numbers[~numbers.isin([*_MISSING_NUMBERS, *_HIGH_SENTINELS, _LOW_SENTINEL])]
    is_missing |= numbers.isin(_HIGH_SENTINELS) & (numbers > _SENTINEL_RATIO * ordinary.abs().max())
    is_missing |= numbers.eq(_LOW_SENTINEL) & (ordinary.min() >= 0)
    return cells.mask(cells.isin(values[is_missing]), "")
