"""The stages of an analysis, in order: couplings, classifiers, description and the wide table."""

from dataclasses import replace

import pandas as pd

from ...stats.confounds import assess_classifier_tests
from ...stats.evaluation import evaluate
from ...stats.feature_extraction import measure
from ...stats.jobs import CheckpointStore
from ...stats.plan import MIN_CLASS_SIZE, Plan
from ...stats.sensitivity import check_rivals, make_empty_sensitivity_tables
from ...stats.tables import Tables, filter_by_task
from ..inputs import Extraction, build_task_labels
from ..study import Study
from .couplings import compute_coupling_tables
from .description import compute_description_tables, list_answers
from .session_codes import find_withheld_sessions
from .session_features import build_session_features


def run_stages(
    study: Study,
    extraction: Extraction,
    codes: dict[str, str],
    plan: Plan,
    resample_count: int,
    quick: bool,
    store: CheckpointStore | None,
) -> tuple[Tables, frozenset[str]]:
    """Compute every result table, and the sessions that shared counts by class leave out."""
    designs = {
        task: replace(design, sessions=_sort_by_code(design.sessions, codes))
        for task, design in extraction.designs.items()
    }
    tables = compute_coupling_tables(extraction, designs, resample_count, plan.seed, study.useful_slope)
    if classifier_tables := _run_classifiers(
        study, extraction, codes, tables["couplings"], plan, quick, store
    ):
        confounds = pd.concat([tables["confounds"], classifier_tables["confounds"]], ignore_index=True)
        tables |= classifier_tables | {"confounds": confounds}
    tables["primary"] = _select_primary_tests(study, tables)
    withheld_sessions = frozenset() if study.share_session_data else _collect_withheld_sessions(tables)
    answers = list_answers(extraction)
    tables |= compute_description_tables(
        extraction, designs, tables["coupling_samples"], answers, withheld_sessions
    )
    return tables | build_session_features(extraction, answers, tables), withheld_sessions


def _sort_by_code(table: pd.DataFrame, codes: dict[str, str]) -> pd.DataFrame:
    return table.sort_values("session", key=lambda sessions: sessions.map(codes), ignore_index=True)


def _run_classifiers(
    study: Study,
    extraction: Extraction,
    codes: dict[str, str],
    couplings: pd.DataFrame,
    plan: Plan,
    quick: bool,
    store: CheckpointStore | None,
) -> Tables:
    """Run the classifiers of each two-class task that has enough sessions of the length that they need."""
    if not study.binary_tasks:
        return {}
    labels = build_task_labels(study, extraction.sessions)
    labels = pd.concat(
        [_sort_by_code(rows, codes) for _, rows in labels.groupby("task", sort=False)], ignore_index=True
    )
    phases = {name: task.phases for name, task in study.binary_tasks.items()}
    tables = measure(extraction.signals, extraction.turns, labels, phases, plan, couplings)
    has_enough_groups = tables["samples"].groupby(["task", "label"])["group"].nunique() >= MIN_CLASS_SIZE
    class_counts = has_enough_groups.groupby("task").sum()
    tasks = {name: task for name, task in study.binary_tasks.items() if class_counts.get(name) == 2}
    if not tasks:
        return {}
    tables = {name: table.loc[table["task"].isin(tasks)] for name, table in tables.items()}
    phases = {name: phases[name] for name in tasks}
    tables |= evaluate(tables, plan, {name: task.human_accuracy for name, task in tasks.items()}, store)
    designs = {name: extraction.designs[name] for name in tasks}
    covariates = {name: design.sessions[["session", *design.covariates]] for name, design in designs.items()}
    omitted_covariates = {name: design.likely_covariates for name, design in designs.items()}
    tables |= assess_classifier_tests(tables, plan, covariates, omitted_covariates, store)
    if quick:
        return tables | make_empty_sensitivity_tables()
    return tables | check_rivals(extraction.signals, tables["samples"], phases, plan, store)


def _select_primary_tests(study: Study, tables: Tables) -> pd.DataFrame:
    """Select each task's primary test. Only a two-class task can have the classifier's."""
    rows = []
    for task in tables["coupling_test"]["task"]:
        test = study.primary_test if task in study.binary_tasks else "coupling"
        rows.append(filter_by_task(tables[f"{test}_test"], task).assign(test=test))
    return pd.concat([row[["task", "test", "p", "verdict"]] for row in rows], ignore_index=True)


def _collect_withheld_sessions(tables: Tables) -> frozenset[str]:
    samples = [tables["coupling_samples"]]
    if "exclusions" in tables:
        samples.append(tables["exclusions"].rename(columns={"label": "level"}))
    return frozenset().union(*map(find_withheld_sessions, samples))
