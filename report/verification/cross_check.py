"""The audit's comparison of a seeded sample of results with statsmodels, pingouin and scikit-learn."""

import warnings

import numpy as np
import pandas as pd

from ..pipeline.analysis import Analysis
from ..results.deidentification import DeidentifiedResults
from ..storage.cache import load_or_compute

COLUMNS = ["result", "software", "compared", "largest_difference", "tolerance", "agrees"]


def run_cross_check(analysis: Analysis, results: DeidentifiedResults) -> pd.DataFrame:
    """Return a shareable row for each kind of result, from the cache if possible. A draft gets no rows."""
    if results.quick:
        return pd.DataFrame(columns=COLUMNS)
    return load_or_compute(
        analysis.study.results, "audit", results.key, lambda: compare_with_reference(analysis, results)
    )


def compare_with_reference(analysis: Analysis, results: DeidentifiedResults) -> pd.DataFrame:
    """Compare `results` with the reference implementation, so that an error in deidentification shows too."""
    from .reference_implementation import Comparison, generate_comparisons

    def encode_sessions(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(session=table["session"].map(analysis.codes))

    signals, turn_covariates = analysis.extraction.signals, analysis.extraction.turn_covariates
    inputs = encode_sessions(signals), None if turn_covariates is None else encode_sessions(turn_covariates)
    with warnings.catch_warnings(action="ignore"):
        comparisons = pd.DataFrame(generate_comparisons(results, *inputs), columns=Comparison._fields)
    actual, reference = (
        comparisons[name].to_numpy(float, na_value=np.nan) for name in ("actual", "reference")
    )
    is_equal = (actual == reference) | (np.isnan(actual) & np.isnan(reference))
    with np.errstate(invalid="ignore"):
        error = np.nan_to_num(abs(actual - reference) / np.maximum(abs(reference), 1), nan=np.inf)
    groups = comparisons.assign(error=np.where(is_equal, 0, error)).groupby(
        ["result", "software"], sort=False
    )
    table = groups.agg(
        compared=("error", "size"), largest_difference=("error", "max"), tolerance=("tolerance", "max")
    )
    return table.assign(agrees=table["largest_difference"] <= table["tolerance"]).reset_index()
