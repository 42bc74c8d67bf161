"""Assign each session its class in each binary task."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ...extract.problems import Problem, ProblemKind, merge_repeated_problems
from ..study import Study, TaskKind, TaskSettings
from ..study.string_matching import format_names


def build_task_labels(study: Study, sessions: pd.DataFrame) -> pd.DataFrame:
    """Build the table of labels that `turnlens.stats.measure` takes.

    Parameters
    ----------
    study : Study
    sessions : DataFrame
        `Extraction.sessions`.

    Returns
    -------
    DataFrame
        A row for each binary task and session: `task`, `session`, `label` (1, 0, or missing for neither
        class) and `group` (the session's id if the study has no `group`).
    """
    groups = sessions[study.group or "session"]
    tables = [
        pd.DataFrame(
            {
                "task": name,
                "session": sessions["session"],
                "label": compute_labels(task, sessions),
                "group": groups,
            }
        )
        for name, task in study.binary_tasks.items()
    ]
    return (
        pd.concat(tables, ignore_index=True)
        if tables
        else pd.DataFrame(columns=["task", "session", "label", "group"])
    )


def compute_labels(task: TaskSettings, sessions: pd.DataFrame) -> pd.Series:
    """Return 1, 0 or NA for each row of `sessions` in a binary task."""
    labels = pd.Series(pd.NA, index=sessions.index, dtype="Int64")
    return labels.mask(_match_condition(sessions, task.negative), 0).mask(
        _match_condition(sessions, task.positive), 1
    )


def check_labels(study: Study, sheet: pd.DataFrame) -> list[Problem]:
    """Report rows of `sheet`, indexed by line, that are in both classes, or in a task but in no group."""
    problems = []
    is_used = pd.Series(not study.tasks, index=sheet.index)
    for name, task in study.tasks.items():
        if task.kind is not TaskKind.BINARY:
            is_used |= sheet[task.predictor].ne("") if task.predictor in sheet else True
            continue
        positive, negative = _match_condition(sheet, task.positive), _match_condition(sheet, task.negative)
        is_used |= positive | negative
        if len(both := sheet["session"][positive & negative]):
            message = f"In `{name}`, {len(both)} session(s) meet both conditions: {format_names(both, 3)}."
            remedy = "Add a column on which `positive` and `negative` differ."
            problems.append(study.make_problem(ProblemKind.INVALID_SETTING, message, remedy, "tasks", name))
    return problems + merge_repeated_problems(_check_groups(study, sheet[is_used]))


def _check_groups(study: Study, sheet: pd.DataFrame) -> Iterator[Problem]:
    for line in sheet.index[sheet[study.group] == ""] if study.group else []:
        message = (
            f"Session `{sheet['session'][line]}` has no group: the column "
            f"`{study.group}` is empty or a missing-value code."
        )
        remedy = "Give its group, or a value of its own if it shares speakers with no other session."
        yield Problem(ProblemKind.INVALID_VALUE, message, remedy, study.sessions.name, line)


def _match_condition(sessions: pd.DataFrame, condition: Mapping[str, tuple[str, ...]]) -> pd.Series:
    return (
        sessions[list(condition)]
        .isin({column: list(values) for column, values in condition.items()})
        .all(axis=1)
    )
