"""Model how much children say, and how often they say that they do not know.

Words an answer follow a Poisson regression, and don't-know answers a logistic one. Neither distribution
is assumed to hold: the standard errors are clustered by child, or by group, and the intervals use t with
one degree of freedom fewer than the clusters on the smaller side of the comparison.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import linalg, stats
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.tools.sm_exceptions import ModelWarning

from ...runtime.options import check_columns
from ..plan import ALPHA
from . import MIN_CELL_SIZE

_MIN_STANDARD_ERROR = 1e-6  # below it, identical answers would be tested on rounding error
_COUNTS = ["words", "dont_know", "yes_no"]
_RATES = {"words": "words_per_answer", "dont_know": "dont_know_rate", "yes_no": "yes_no_rate"}
_RATIOS = {"words": "rate_ratio", "dont_know": "odds_ratio"}
PRODUCTIVITY_COLUMNS = [
    *("level", "reference_level", "session_count", "answer_count"),
    *(f"{rate}{suffix}" for rate in _RATES.values() for suffix in ("", "_ci_low", "_ci_high")),
    *(f"{ratio}{suffix}" for ratio in _RATIOS.values() for suffix in ("", "_ci_low", "_ci_high", "_p")),
]


def describe_productivity(
    answers: pd.DataFrame, factor: str, reference: str | None = None, adjusted_for: Sequence[str] = ()
) -> pd.DataFrame:
    """Compare the length and the don't-know rate of answers between the levels of `factor`.

    Parameters
    ----------
    answers : DataFrame
        A row for each answer, with the columns session, cluster, words, dont_know and yes_no (Boolean),
        `factor` and `adjusted_for`.
    factor : str
        The categorical column to compare, such as the type of the question.
    reference : str, optional
        The level that ratios compare with. The default, and the substitute for a level of fewer than
        five sessions, is the level with the most answers.
    adjusted_for : sequence of str
        Numeric or categorical columns that the ratios are adjusted for. The rates are not adjusted.

    Returns
    -------
    DataFrame
        A row for each level of at least five sessions. An interval or ratio is missing unless the
        outcome occurs in at least five clusters of each level concerned.

    Examples
    --------
    >>> answers = pd.DataFrame({"session": [*range(5)] * 2, "words": [1, 2, 3, 2, 2, 6, 5, 7, 6, 6]})
    >>> answers = answers.assign(cluster=answers["session"], dont_know=False, yes_no=False)
    >>> answers["type"] = ["closed"] * 5 + ["open"] * 5
    >>> describe_productivity(answers, "type", "closed")["rate_ratio"].round(6).tolist()
    [nan, 3.0]
    """
    keys = ["session", "cluster", factor, *adjusted_for]
    check_columns("answers", answers, [*keys, *_COUNTS])
    # Sums within a session give the same estimates and cluster scores as single answers, in fewer rows.
    cells = answers.assign(answer_count=1).groupby(keys, observed=True, sort=False)
    cells = cells[[*_COUNTS, "answer_count"]].sum(min_count=1).reset_index().astype({factor: str})
    cells = cells.loc[cells.groupby(factor)["session"].transform("nunique") >= MIN_CELL_SIZE]
    answer_counts = cells.groupby(factor)["answer_count"].sum()
    if reference not in answer_counts and len(cells):
        reference = str(answer_counts.idxmax())
    rows = {}
    for level, level_cells in cells.groupby(factor):
        row = {"level": level, "reference_level": reference, "answer_count": answer_counts[level]}
        rows[level] = row | {"session_count": level_cells["session"].nunique()}
        for outcome in _RATES:
            rows[level] |= _estimate_rate(level_cells, outcome)
    for outcome in _RATIOS:
        for level, ratio in _estimate_ratios(cells, outcome, factor, str(reference), adjusted_for).items():
            rows[level] |= ratio
    return pd.DataFrame(list(rows.values()), columns=PRODUCTIVITY_COLUMNS)


def _estimate_rate(cells: pd.DataFrame, outcome: str) -> dict[str, float]:
    """Estimate the outcome's mean for an answer, with its interval."""
    name = _RATES[outcome]
    rate = {name: cells[outcome].sum(min_count=1) / cells["answer_count"].sum()}
    if not _is_estimable(cells, outcome):
        return rate
    fit = _fit_model(cells, outcome, pd.DataFrame({"intercept": 1.0}, cells.index)).iloc[0]
    margin = stats.t.isf(ALPHA / 2, cells["cluster"].nunique() - 1) * fit["standard_error"]
    low, high = _get_family(outcome).link.inverse(fit["estimate"] + np.array([-margin, margin]))
    return rate | {f"{name}_ci_low": low, f"{name}_ci_high": high}


def _estimate_ratios(
    cells: pd.DataFrame, outcome: str, factor: str, reference: str, adjusted_for: Sequence[str]
) -> dict[str, dict[str, float]]:
    """Estimate each level's rate or odds ratio against `reference`, in one model."""
    by_level = {str(level): rows for level, rows in cells.groupby(factor) if _is_estimable(rows, outcome)}
    levels = [level for level in by_level if level != reference]
    if reference not in by_level or not levels:
        return {}
    cells = cells.loc[cells[factor].isin(by_level)]
    indicators = pd.get_dummies(cells[factor], dtype=float)[levels]
    covariates = pd.get_dummies(cells[[*adjusted_for]].assign(intercept=1.0), dtype=float)
    # An orthonormal basis of the covariates has full rank, whichever of them are redundant.
    basis = pd.DataFrame(linalg.orth(covariates), cells.index) * len(cells) ** 0.5
    design = pd.concat([indicators, basis], axis=1)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return {}
    fits, name, ratios = _fit_model(cells, outcome, design), _RATIOS[outcome], {}
    for level in levels:
        estimate, standard_error = fits.loc[level].to_numpy(dtype=float)
        df = min(by_level[side]["cluster"].nunique() for side in (level, reference)) - 1
        margin = stats.t.isf(ALPHA / 2, df) * standard_error
        ratios[level] = {
            name: np.exp(estimate),
            f"{name}_ci_low": np.exp(estimate - margin),
            f"{name}_ci_high": np.exp(estimate + margin),
            f"{name}_p": 2 * stats.t.sf(abs(estimate) / max(standard_error, _MIN_STANDARD_ERROR), df),
        }
    return ratios


def _is_estimable(cells: pd.DataFrame, outcome: str) -> bool:
    """Return whether the outcome occurs, and a binary one also fails to, in at least five clusters."""
    conditions = [cells[outcome] > 0] + [cells[outcome] < cells["answer_count"]] * (outcome != "words")
    return all(cells["cluster"][condition].nunique() >= MIN_CELL_SIZE for condition in conditions)


def _get_family(outcome: str) -> families.Family:
    return families.Poisson() if outcome == "words" else families.Binomial()


def _fit_model(cells: pd.DataFrame, outcome: str, design: pd.DataFrame) -> pd.DataFrame:
    """Fit the outcome's regression on `design`, and return each estimate with its clustered error."""
    totals = cells["answer_count"].to_numpy(dtype=float)
    model = GLM(
        cells[outcome].to_numpy() / totals, design.to_numpy(), _get_family(outcome), var_weights=totals
    )
    clusters = pd.factorize(cells["cluster"])[0]
    with warnings.catch_warnings(action="ignore", category=ModelWarning), np.errstate(all="ignore"):
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": clusters, "use_correction": False})
        # statsmodels' own correction also counts rows, which would make it depend on the summing.
        standard_errors = fit.bse * np.sqrt((clusters.max() + 1) / clusters.max())
    return pd.DataFrame({"estimate": fit.params, "standard_error": standard_errors}, design.columns)
