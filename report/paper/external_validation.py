"""The external validation section: the first and the second cohort side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from ...stats.feature_sets import FEATURE_SETS
from ...stats.plan import ALPHA
from ..document.display_names import get_model_name
from ..document.formatting import (
    capitalize_first,
    format_bounded,
    format_count,
    format_decimal,
    format_p_value,
)
from ..document.table import Column, Table, format_interval_cells
from .rows import IntervalRow, read_first_row, read_rows
from .task_results import TaskResults, describe_pairs


@dataclass(frozen=True)
class ExternalScoreRow(IntervalRow):
    """A row of `external_validation`."""

    model: str
    estimate: float
    first_estimate: float
    p_perm: float | None
    n_positive: int
    n_negative: int


@dataclass(frozen=True)
class CohortRow:
    """A row of `external_cohorts`."""

    first_session_count: int
    session_count: int
    has_omitted_covariates: bool
    is_imbalanced: bool


@dataclass(frozen=True)
class TaskValidation:
    """One task's results in the second cohort. `outcome_counts` counts its hypotheses by outcome."""

    task: TaskResults
    cohorts: CohortRow
    outcome_counts: dict[str, int]
    headline: ExternalScoreRow | None
    is_above_chance: bool


@dataclass(frozen=True)
class ExternalValidation:
    """What the section shows. A table that has no rows is None."""

    tasks: list[TaskValidation]
    couplings: Table | None
    scores: Table | None


def build_external_validation(tasks: Sequence[TaskResults]) -> ExternalValidation | None:
    """Build the section's variables, or return None if the study has no second cohort."""
    if not any("external_cohorts" in task.tables for task in tasks):
        return None
    return ExternalValidation(
        [_summarize_task(task) for task in tasks], _build_couplings_table(tasks), _build_scores_table(tasks)
    )


def _summarize_task(task: TaskResults) -> TaskValidation:
    [cohorts] = read_rows(CohortRow, task.select_rows("external_cohorts"))
    headline = read_first_row(
        ExternalScoreRow, task.select_rows("external_validation", is_headline=True, metric="auc")
    )
    counts = task.select_rows("external_couplings")["outcome"].value_counts()
    is_above_chance = headline is not None and headline.p_perm is not None and headline.p_perm <= ALPHA
    return TaskValidation(
        task, cohorts, {str(key): count for key, count in counts.items()}, headline, is_above_chance
    )


def _build_couplings_table(tasks: Sequence[TaskResults]) -> Table | None:
    parts = []
    for task in tasks:
        if len(rows := task.select_rows("external_couplings")):
            contrast = (
                task.replace_class_names(rows["level"])
                + " less "
                + task.replace_class_names(rows["reference_level"])
            )
            heading = (capitalize_first(task.name) + ": " + contrast).fillna(capitalize_first(task.name))
            parts.append(rows.assign(heading=heading))
    if not parts:
        return None
    rows = pd.concat(parts, ignore_index=True)
    cells = rows.assign(
        pair=describe_pairs(rows),
        first=_format_first_cohort(rows, format_decimal),
        second=format_interval_cells(rows, "estimate", format_decimal),
        outcome=rows["outcome"].map(capitalize_first),
    )
    words = tasks[0].words
    columns = {
        "pair": capitalize_first(f"{words.adult} → {words.child}"),
        "lag": Column("Lag", format_count),
        "first": Column("First cohort", format_decimal),
        "second": Column("Second cohort", format_decimal),
        "p_family": Column("Adjusted p", format_p_value),
        "outcome": "Outcome",
    }
    return Table.from_frame(
        "external-validation", cells, columns, group_by="heading", data=rows.drop(columns="heading")
    )


def _build_scores_table(tasks: Sequence[TaskResults]) -> Table | None:
    """Show the AUC of each task's headline model on every feature set. The download has every score."""
    scores = pd.concat([task.select_rows("external_validation") for task in tasks], ignore_index=True)
    if scores.empty:
        return None
    rows = scores.query("metric == 'auc'")
    rows = rows.merge(rows.loc[rows["is_headline"], ["task", "model"]])
    cells = rows.assign(
        heading=rows["task"].map(capitalize_first) + ": " + rows["model"].map(get_model_name),
        features=[capitalize_first(FEATURE_SETS[name].label) for name in rows["features"]],
        first=_format_first_cohort(rows, format_bounded),
        second=format_interval_cells(rows, "estimate"),
    )
    columns = {
        "features": "Features",
        "first": Column("First cohort, nested", format_bounded),
        "second": Column("Second cohort", format_bounded),
        "p_perm": Column("p", format_p_value),
    }
    return Table.from_frame("external-scores", cells, columns, group_by="heading", data=scores)


def _format_first_cohort(rows: pd.DataFrame, style: Callable[..., str]) -> pd.Series:
    first = rows.filter(like="first_").rename(columns=lambda name: name.removeprefix("first_"))
    return format_interval_cells(first, "estimate", style)
