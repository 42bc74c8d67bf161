"""Summarize the sessions of each class, without a cell that describes fewer than five of them."""

import pandas as pd

from ...runtime.options import check_columns
from . import MIN_CELL_SIZE

PARTICIPANT_COLUMNS = ["level", "variable", "category", "session_count", "mean", "sd"]
# Any other category may be the name of a person or a site.
_IMPERSONAL_CATEGORIES = frozenset(
    {"f", "m", "female", "male", "girl", "boy", "woman", "man", "nonbinary", "non-binary", "other", "unknown"}
    | {"y", "n", "yes", "no", "true", "false", "low", "middle", "medium", "high", "younger", "older"}
)


def describe_participants(variables: pd.DataFrame, levels: pd.Series) -> pd.DataFrame:
    """Tabulate each class's size, and its mean or category counts of each variable.

    Parameters
    ----------
    variables : DataFrame
        A row for each session, with numeric or categorical columns.
    levels : Series
        Each session's class, with the index of `variables`.

    Returns
    -------
    DataFrame
        The row with no `variable` has the class's size. A suppressed cell is missing. Categories that
        may be names become "level 1", "level 2" and so on, from the most frequent.

    Examples
    --------
    >>> variables = pd.DataFrame({"age": [4, 5, 6, 7, 8]})
    >>> describe_participants(variables, pd.Series(["a"] * 5))["mean"].tolist()
    [nan, 6.0]
    """
    check_columns("variables", variables, ())
    numeric = variables.select_dtypes("number")
    categorical = {name: _recode_categories(variables[name]) for name in variables if name not in numeric}
    rows = []
    for level, sessions in levels.groupby(levels, observed=True).groups.items():
        rows.append({"level": level, "session_count": len(sessions)})
        for name in variables:
            key = {"level": level, "variable": name}
            if name in categorical:
                counts = _suppress_counts(categorical[name].loc[sessions].value_counts(sort=False))
                rows += [key | {"category": category, "session_count": n} for category, n in counts.items()]
                continue
            values = numeric[name].loc[sessions].dropna()
            summary = {"session_count": len(values), "mean": values.mean(), "sd": values.std()}
            rows.append(key | summary if len(values) >= MIN_CELL_SIZE else key)
    return pd.DataFrame(rows, columns=PARTICIPANT_COLUMNS).astype({"session_count": "Int64", "mean": float})


def _recode_categories(values: pd.Series) -> pd.Series:
    values = values.astype("str")
    categories = list(values.value_counts().index)
    if {category.casefold() for category in categories} <= _IMPERSONAL_CATEGORIES:
        return values.astype(pd.CategoricalDtype(categories))
    codes = {category: f"level {rank}" for rank, category in enumerate(categories, 1)}
    return values.map(codes).astype(pd.CategoricalDtype(list(codes.values())))


def _suppress_counts(counts: pd.Series) -> pd.Series:
    """Mask each small count, and the next smallest until none can be found from the class's size."""
    is_suppressed = counts < MIN_CELL_SIZE
    for category in counts.sort_values(kind="stable").index:
        if is_suppressed.any() and counts[is_suppressed].sum() < MIN_CELL_SIZE:
            is_suppressed[category] = True
    return counts.mask(is_suppressed)
