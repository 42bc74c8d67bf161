"""Rank tests of whether a variable, such as length or age, is associated with a task's predictor."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from .plan import ALPHA, ANOVA_PERMUTATIONS, Plan
from .resampling import build_sample, compute_permutation_p, draw_permuted_labels, make_rng

type SessionValues = pd.Series | np.ndarray | list[Any]

COLUMNS = ["variable", "p", "flagged", "auc", "median_positive", "median_negative"]


def encode_variable(values: pd.Series) -> np.ndarray:
    """Encode numbers as ranks and other values as indicators, in centered [session, column] form."""
    if pd.api.types.is_numeric_dtype(values):
        columns = values.astype(float).rank().to_numpy()[:, None]
    else:
        codes, levels = pd.factorize(values)
        columns = codes[:, None] == np.arange(len(levels))
    return np.nan_to_num(columns - np.nanmean(columns, axis=0))


def _compute_basis(values: pd.Series) -> np.ndarray:
    """Compute an orthonormal basis of the encoded variable. It has no column if the variable is constant."""
    vectors, singular_values, _ = np.linalg.svd(encode_variable(values), full_matrices=False)
    return vectors[:, singular_values > 1e-8]


def compute_association_p(values: SessionValues, predictor: SessionValues) -> float:
    """Test the association of two variables, each numeric, Boolean or categorical.

    The statistic is (n - 1) times the sum of the squared canonical correlations of their ranks or
    indicators. By the variables' types that is the asymptotic Mann-Whitney, Kruskal-Wallis, Spearman
    or N - 1 chi-square test. Incomplete rows are dropped, and p is 1 if a variable is constant.

    >>> round(compute_association_p([1, 2, 3, 7, 8, 9], [0, 0, 0, 1, 1, 1]), 4)
    0.0495
    """
    rows = _drop_incomplete_rows(values, predictor)
    if len(rows) < 2:
        return 1.0
    correlations = _compute_basis(rows["value"]).T @ _compute_basis(rows["predictor"])
    return (
        float(chdtrc(correlations.size, (len(rows) - 1) * (correlations**2).sum()))
        if correlations.size
        else 1.0
    )


def check_balance(
    variables: pd.DataFrame,
    predictor: SessionValues,
    groups: SessionValues | None = None,
    seed: int = Plan.seed,
) -> pd.DataFrame:
    """Test each column of `variables`, whose rows are sessions, for association with `predictor`.

    `flagged` applies Bonferroni's correction over the columns. A predictor of 1 and 0 also gives
    each numeric column's `auc` and class medians, and, where sessions share `groups`, a permutation
    p that respects them. The result has a row for each column.

    >>> table = check_balance(pd.DataFrame({"age": [1, 2, 3, 7, 8, 9]}), [0, 0, 0, 1, 1, 1])
    >>> table[["variable", "flagged", "auc", "median_positive"]]
      variable  flagged  auc  median_positive
    0      age     True  1.0              8.0
    """
    is_binary = pd.Series(predictor).dropna().isin([0, 1, False, True]).all()
    results = []
    for name, values in variables.items():
        rows = _drop_incomplete_rows(values, predictor)
        result = {"variable": name, "p": compute_association_p(values, predictor)}
        if is_binary and rows["predictor"].nunique() == 2:
            labels = rows["predictor"].to_numpy(dtype=bool)
            if groups is not None and not pd.Series(groups).is_unique:
                result["p"] = _compute_grouped_p(rows["value"], labels, np.asarray(groups)[rows.index], seed)
            if pd.api.types.is_numeric_dtype(rows["value"]):
                result |= _describe_classes(rows["value"].astype(float), labels)
        results.append(result)
    table = pd.DataFrame(results, columns=COLUMNS)
    return table.assign(flagged=table["p"] * len(table) <= ALPHA)


def _drop_incomplete_rows(values: SessionValues, predictor: SessionValues) -> pd.DataFrame:
    columns = {"value": pd.Series(values).array, "predictor": pd.Series(predictor).array}
    return pd.DataFrame(columns).dropna().infer_objects()


def _compute_grouped_p(values: pd.Series, labels: np.ndarray, groups: np.ndarray, seed: int) -> float:
    permuted = draw_permuted_labels(
        build_sample(labels, groups), ANOVA_PERMUTATIONS, make_rng(seed, "balance")
    )
    all_labels = np.vstack([labels, permuted])
    r_squared = (
        ((all_labels @ _compute_basis(values)) ** 2).sum(axis=1) / all_labels.var(axis=1) / len(labels)
    )
    return float(compute_permutation_p(r_squared[0], r_squared[1:]))


def _describe_classes(values: pd.Series, labels: np.ndarray) -> dict[str, float]:
    return {
        "auc": (values.rank()[labels].mean() - (labels.sum() + 1) / 2) / (~labels).sum(),
        "median_positive": values[labels].median(),
        "median_negative": values[~labels].median(),
    }
