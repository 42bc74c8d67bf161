"""Run the coupling model for each task, with its robustness variants."""

from functools import cache

import numpy as np
import pandas as pd

from ...stats.coupling.comparison import CouplingResult, pool_couplings
from ...stats.coupling.slopes import estimate_session_slopes
from ...stats.feature_extraction import filter_by_phases
from ...stats.series import compute_session_lengths
from ...stats.tables import Tables, stack_tables, stack_tasks
from ..inputs import Extraction, TaskDesign

type Phases = tuple[str, ...] | None


def compute_coupling_tables(
    extraction: Extraction,
    designs: dict[str, TaskDesign],
    resample_count: int,
    seed: int,
    useful_slope: float,
) -> Tables:
    """Fit and test each design, and repeat it without its covariates of either kind."""

    @cache
    def estimate_slopes(phases: Phases, phase_contrast: Phases, is_adjusted: bool) -> pd.DataFrame:
        turn_covariates = extraction.turn_covariates if is_adjusted else None
        return estimate_session_slopes(
            extraction.signals, phases=phases, phase_contrast=phase_contrast, turn_covariates=turn_covariates
        )

    def fit_model(
        design: TaskDesign, covariates: tuple[str, ...], is_adjusted: bool = True
    ) -> CouplingResult:
        return pool_couplings(
            estimate_slopes(design.phases, design.phase_contrast, is_adjusted),
            design.sessions,
            design.predictor,
            covariates,
            design.group,
            resample_count,
            seed,
            phase_contrast=design.phase_contrast,
            hypotheses=design.hypotheses,
            useful_slope=useful_slope,
            omitted_covariates=design.omitted_covariates,
        )

    by_task = {}
    for task, design in designs.items():
        variants = {"as_planned": fit_model(design, design.covariates)}
        if extraction.turn_covariates is not None:
            variants["without_turn_covariates"] = fit_model(design, design.covariates, is_adjusted=False)
        if design.covariates:
            variants["without_covariates"] = fit_model(design, ())
        result = variants["as_planned"]
        by_task[task] = {
            "couplings": result.couplings,
            "coupling_effects": result.effects,
            "coupling_test": result.test,
            "hypotheses": result.hypotheses,
            "coupling_robustness": _tabulate_variants(variants),
            "coupling_samples": _tabulate_sample(extraction, design, result),
            "coupling_covariates": _tabulate_covariates(design),
            "confounds": _tabulate_omitted_covariates(design, result),
        }
    return stack_tasks(by_task)


def _tabulate_sample(extraction: Extraction, design: TaskDesign, result: CouplingResult) -> pd.DataFrame:
    """List every recruited session, with its class and the `stage` at which it left the model, if any."""
    included = design.sessions.set_index("session")
    turns = filter_by_phases(extraction.turns, design.phase_contrast or design.phases)
    slopes = result.couplings.query("direction == 'adult_to_child' and lag == 1")
    # A phase contrast needs one pair's slope in both phases.
    phase_counts = slopes.groupby(["session", "adult_signal", "child_signal"], observed=True).size()
    is_complete = phase_counts >= (2 if design.phase_contrast else 1)
    has_slope = included.index.isin(phase_counts.index[is_complete].unique("session"))
    predictor = included[design.predictor] if design.predictor else pd.Series(np.nan, included.index)
    is_numeric = pd.api.types.is_float_dtype(predictor)
    sample = pd.DataFrame(
        {
            "level": pd.Series(np.nan if is_numeric else predictor, included.index).astype("str"),
            "predictor": predictor if is_numeric else np.nan,
            "group": included[design.group] if design.group else included.index,
            "exchanges": compute_session_lengths(turns)["exchanges"].reindex(included.index, fill_value=0),
            "stage": pd.Series("no_slope", included.index).mask(has_slope),
        }
    )
    # A value that no included session has may be a note, and is no class.
    levels = design.exclusions["predictor"].astype("str")
    excluded = design.exclusions[["session", "stage"]].assign(
        level=levels.where(levels.isin(sample["level"]))
    )
    sample = pd.concat([sample.reset_index(), excluded], ignore_index=True)
    return sample.astype({"exchanges": "Int64"})


def _tabulate_covariates(design: TaskDesign) -> pd.DataFrame:
    """List each session's covariates: a number as `value`, and a category as `level`."""
    table = design.sessions.set_index("session")[list(design.covariates)]
    rows = [
        (session, name, np.nan, value) if isinstance(value, str) else (session, name, value, None)
        for name, values in table.items()
        for session, value in values.items()
    ]
    table = pd.DataFrame(rows, columns=["session", "covariate", "value", "level"])
    return table.astype({"value": float, "level": "str"})


def _tabulate_variants(variants: dict[str, CouplingResult]) -> pd.DataFrame:
    """Stack each variant's lag-1 effects from adult to child, if there are two variants to compare."""
    effects = {
        (name,): result.effects.query("direction == 'adult_to_child' and lag == 1").assign(task_p=result.p)
        for name, result in variants.items()
    }
    table = stack_tables(effects, ["variant"])
    return table if len(variants) > 1 else table.iloc[:0]


def _tabulate_omitted_covariates(design: TaskDesign, result: CouplingResult) -> pd.DataFrame:
    names = pd.Series(design.omitted_covariates, dtype="str")
    table = pd.DataFrame({"test": "coupling", "kind": "omitted_covariate", "variable": names})
    return table.assign(p=np.nan, flagged=True, explains=result.verdict == "confounded")
