"""From a study to its tables of results."""

import uuid
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from ...runtime.options import check_boolean, check_choice
from ...stats.classifiers.models import MODELS, get_model_name
from ...stats.plan import Plan
from ...stats.tables import Tables
from ..inputs import Extraction, attach_dataframes, extract_study
from ..inputs.extraction import raise_on_errors
from ..inputs.sample_checks import check_task_samples
from ..storage.cache import compute_fingerprint, load_or_compute
from ..storage.checkpoint_store import CheckpointStore
from ..storage.csv_writer import write_tables
from ..storage.outputs import lock_study
from ..study import Study
from .external_validation import compute_external_tables, load_second_cohort
from .session_codes import assign_session_codes
from .warnings import collect_warnings

DRAFT_PERMUTATIONS = 39  # Enough for p = .025.
DRAFT_SECONDARY_PERMUTATIONS = 19
# The settings that only change the report's wording, and so reuse every cached table.
_PRESENTATION_SETTINGS = {"title", "authors", "roles", "manuscript", "planned_sample_size"}
_TASK_PRESENTATION_SETTINGS = {"question", "positive_name", "negative_name"}


@dataclass(frozen=True)
class Analysis:
    """A study's results.

    Attributes
    ----------
    tables : dict of DataFrame
        The tables of results/, with the real session ids. A study with no two-class task has no
        classifier tables.
    codes : dict
        The code under which each session is shared.
    withheld_sessions : frozenset
        The excluded sessions that no shared count by class may include.
    key : str
        A hash that changes whenever the results can.
    """

    study: Study
    plan: Plan
    quick: bool
    extraction: Extraction
    tables: Tables
    codes: dict[str, str]
    withheld_sessions: frozenset[str]
    warnings: list[str]
    key: str


def make_plan(study: Study, quick: bool = False, **changes: Any) -> Plan:
    """Build the settings that will run. A draft has no trees, fewer permutations and no weight intervals."""
    check_boolean("quick", quick)
    names = [field.name for field in fields(Plan)]
    for name in changes:
        check_choice("changes", name, names)
    plan = Plan(**study.model_dump(include=set(names)) | changes)
    if not quick:
        return plan
    models = tuple(model for model in plan.models if not isinstance(model, str) or MODELS[model].is_fast)
    permutations = min(plan.permutations, DRAFT_PERMUTATIONS)
    secondary_permutations = min(plan.secondary_permutations, DRAFT_SECONDARY_PERMUTATIONS)
    plan = replace(
        plan, permutations=permutations, secondary_permutations=secondary_permutations, weight_draws=0
    )
    permuted_models = tuple(name for name in plan.permuted_model_names if name in map(get_model_name, models))
    return replace(plan, models=models, permuted_models=permuted_models) if models else plan


def analyze(
    study: Study,
    quick: bool = False,
    *,
    utterances: pd.DataFrame | None = None,
    sessions: pd.DataFrame | None = None,
    **changes: Any,
) -> Analysis:
    """Extract and analyse a study, reusing what is cached, and write its tables to results/.

    Parameters
    ----------
    study : Study
        What `load_study` returns.
    quick : bool
        Whether to make a draft. The coupling model's test is the same in a draft.
    utterances, sessions : DataFrame, optional
        Tables to use in place of the study's transcripts and of its sessions sheet.
    **changes
        Fields of `turnlens.stats.Plan` that replace the study file's, such as `models`.

    Returns
    -------
    Analysis
        Its `tables` are those of docs/tables.md.

    Raises
    ------
    InputError
        If an input is invalid, or a result would replace a file of the user's.

    Examples
    --------
    >>> from turnlens.report.study import load_study
    >>> analyze(load_study("my-study"), quick=True).tables["primary"]["test"].unique().tolist()
    ['coupling']
    """
    study = attach_dataframes(study, utterances=utterances, sessions=sessions)
    plan = make_plan(study, quick, **changes)
    resample_count = changes.get("permutations", study.permutations)
    # A user's classifier can change without changing its parameters, so its results are never reused.
    is_cacheable = all(isinstance(model, str) for model in plan.models)
    stage = "draft" if quick else "analysis"
    with lock_study(study.directory):
        extraction = extract_study(study)
        planned_study = study.model_copy(update={"max_lag": plan.max_lag})
        raise_on_errors(check_task_samples(planned_study, extraction.sessions, extraction.turns))
        codes = assign_session_codes(extraction.turns, extraction.sessions["session"])
        excluded = {**dict.fromkeys(_PRESENTATION_SETTINGS, True)}
        settings = study.model_dump(exclude=excluded | {"tasks": {"__all__": _TASK_PRESENTATION_SETTINGS}})
        nonce = None if is_cacheable else uuid.uuid4()
        second_cohort = load_second_cohort(study, extraction)
        second_key = second_cohort and second_cohort.extraction.key
        key = compute_fingerprint(
            extraction.key, second_key, repr(settings), plan, resample_count, quick, nonce
        )

        def compute_tables() -> tuple[Tables, frozenset[str]]:
            from .stages import run_stages  # A cached run needs neither numba nor statsmodels.

            store = CheckpointStore(study.results, f"{stage}-steps")
            tables, withheld_sessions = run_stages(
                study, extraction, codes, plan, resample_count, quick, store if is_cacheable else None
            )
            store.drop_unused()
            if second_cohort:
                tables |= compute_external_tables(
                    second_cohort, extraction.designs, tables, plan, resample_count
                )
            return tables, withheld_sessions

        tables, withheld_sessions = load_or_compute(study.results, stage, key, compute_tables)
        tables = {"sessions": extraction.sessions, **tables}
        code_table = pd.DataFrame(codes.items(), columns=["session", "code"])
        write_tables(study.results, "analysis-files", key, {**tables, "codes": code_table})
    warnings = collect_warnings(study, extraction, tables)
    return Analysis(study, plan, quick, extraction, tables, codes, withheld_sessions, warnings, key)
