"""Propose a study's tasks, covariates, group and `max_lag` from its sessions sheet and session lengths."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from ...stats.plan import MIN_CLASS_SIZE, Plan, compute_minimum_exchanges
from ..inputs.covariates import find_likely_covariates, parse_variable
from ..inputs.designs import compute_rank, is_confounded
from ..inputs.session_table import normalize_values
from ..study.string_matching import normalize_label

_DESCRIPTIVE_HEADER = re.compile(
    r"\b(consent|notes?|name|by|researcher|teacher|coder|transcriber|finished|progress|redcap|complete|language)\b"
)
_CLASS_HEADER = re.compile(r"\b(diagnosis|dx|group|condition|arm)\b")
_GROUP_HEADER = re.compile(
    r"(target[ _])?(quad|family|dyad|pair|twin|household|child|participant|subject)[ _]?(id|no|code)?"
)
_POSITIVE_VALUES = ("yes", "1")
_NEGATIVE_VALUE = re.compile(r"(no|non|not|un|n|0|control|td|typ|typical)\b|(non|un)\w{4}")
_DRAFTED_COVARIATES = ("age", "sex", "interviewer", "site")
_MAX_CLASS_COUNT = 6
_MAX_MISSING_FRACTION = 0.1  # of a drafted covariate, since each missing value excludes a session
_SESSIONS_PER_TERM = 5  # of the drafted covariates
_MIN_RETAINED_FRACTION = 0.9  # by a drafted lag, of the sessions that lag 1 retains


class TaskDraft(NamedTuple):
    """A task on one column. `classes` has each value's count; of two, the positive class is first."""

    name: str
    column: str
    classes: list[tuple[str, int]]
    class_names: list[str]
    is_enabled: bool


def draft_tasks(table: pd.DataFrame, headers: Mapping[str, str]) -> list[TaskDraft]:
    """Draft a task for each column with two classes, and a `predictor` task for each with a few more."""
    columns = find_binary_columns(table)
    enabled = select_task_columns(columns)
    for column in table.columns:
        counts = table[column][table[column] != ""].value_counts()
        is_categorical = parse_variable(table[column]).dtype != float and not _is_descriptive(column)
        if is_categorical and 2 < len(counts) <= _MAX_CLASS_COUNT and counts.min() >= MIN_CLASS_SIZE:
            columns[column] = counts
            enabled = enabled or [column] * bool(_CLASS_HEADER.search(column.replace("_", " ")))
    drafts = []
    for column, counts in columns.items():
        name = _make_task_name(headers.get(column) or column)
        classes = [(str(value), count) for value, count in counts.items()]
        drafts.append(
            TaskDraft(
                name, column, classes, _make_class_names(name, counts.index.tolist()), column in enabled
            )
        )
    return drafts


def find_binary_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Find the columns with two classes, each with its value counts, the positive class first."""
    columns = {}
    for column in table.columns:
        cells = table[column][table[column] != ""]
        counts = cells.value_counts()
        if {normalize_label(value) for value in counts.index[:2]} <= {"yes", "no", "y", "n"}:
            counts = normalize_values(cells, ["yes", "no"]).value_counts()
        # A rare third value is a misspelling, which `check` reports.
        if len(counts) >= 2 and counts.iloc[2:].sum() <= len(cells) / 10 and (counts.iloc[2:] <= 2).all():
            columns[column] = counts[
                sorted(counts.index[:2], key=lambda value: _rank_class(value, counts[value]))
            ]
    return columns


def select_task_columns(columns: dict[str, pd.Series]) -> list[str]:
    """Select the columns whose tasks are enabled. Each task adds a primary test, so demographics are not."""
    candidates = [name for name in columns if not _is_descriptive(name)]
    return [name for name in candidates if columns[name].min() >= MIN_CLASS_SIZE] or candidates


def _is_descriptive(column: str) -> bool:
    return bool(find_likely_covariates([column]) or _DESCRIPTIVE_HEADER.search(column.replace("_", " ")))


def _rank_class(value: str, count: int) -> tuple[bool, bool, int, str]:
    key = normalize_label(value)
    return key not in _POSITIVE_VALUES, _NEGATIVE_VALUE.match(key) is not None, count, key


def _make_task_name(header: str) -> str:
    """Lowercase a header, except for acronyms: `Has ASD?` gives `has ASD`."""
    name = " ".join(header.split())
    return re.sub(
        r"[^\W_]+", lambda word: word[0].lower() if word[0].istitle() else word[0], name.rstrip("?: ") or name
    )


def _make_class_names(task_name: str, values: list[str]) -> list[str]:
    """Make the classes' display names: `disclosed` and `not disclosed`, or `SLI` and `TD`."""
    name = task_name.replace("_", " ")
    if [normalize_label(value) for value in values] in (["yes", "no"], ["1", "0"]):
        return [name, f"not {name}"]
    return [value if len(value) > 1 and not value[0].isdigit() else f"{name} {value}" for value in values]


def select_covariates(table: pd.DataFrame, tasks: list[TaskDraft], group: str | None) -> list[str]:
    """Select a column each for age, sex, interviewer and site, if every enabled task can adjust for it."""
    likely = find_likely_covariates(table.columns)
    predictors = [table[task.column].where(table[task.column] != "") for task in tasks if task.is_enabled]
    selected: dict[str, pd.Series] = {}
    for name in _DRAFTED_COVARIATES:
        columns = [column for column in likely if likely[column] == name and column != group]
        for column in sorted(columns, key=lambda column: -table[column].nunique()):
            values = parse_variable(table[column])
            is_parsed = values.count() == table[column].ne("").sum()
            if (
                is_parsed
                and values.isna().mean() <= _MAX_MISSING_FRACTION
                and _can_adjust([values, *selected.values()], predictors)
            ):
                selected[column] = values
                break
    return list(selected)


def _can_adjust(covariates: list[pd.Series], predictors: list[pd.Series]) -> bool:
    """Return whether the first covariate can join the others in the model of each predictor."""
    complete = pd.concat(covariates, axis=1).dropna()
    for predictor in predictors or [None]:
        rows = complete if predictor is None else complete[predictor[complete.index].notna()]
        new, *others = (rows[column] for column in rows.columns)
        rank = compute_rank(new, *others)
        if not 0 < compute_rank(new) == rank - compute_rank(*others) or rank * _SESSIONS_PER_TERM > len(rows):
            return False
        if predictor is not None and is_confounded(predictor[rows.index], new, *others):
            return False
    return True


def find_group_columns(table: pd.DataFrame) -> list[str]:
    """Find the complete columns whose values repeat, and are numerous enough to fill the folds."""
    columns = []
    for name in table.columns:
        max_count = len(table) - 1 if _GROUP_HEADER.fullmatch(name) else len(table) / 2
        is_candidate = MIN_CLASS_SIZE <= table[name].nunique() <= max_count and table[name].ne("").all()
        columns += [name] if is_candidate and not re.search(r"(?<![a-z])age|date", name) else []
    return columns


def select_group_column(candidates: list[str]) -> str | None:
    """Select a column whose name says that its sessions share people, who would leak across folds."""
    return next((name for name in candidates if _GROUP_HEADER.fullmatch(name)), None)


def select_max_lag(exchanges: pd.Series) -> int:
    """Select the default `max_lag`, or the largest one that retains enough sessions of these lengths."""
    retained = {
        lag: (exchanges >= compute_minimum_exchanges(lag)).sum() for lag in range(1, Plan.max_lag + 1)
    }
    return (
        max(lag for lag in retained if retained[lag] >= _MIN_RETAINED_FRACTION * retained[1])
        if retained[1]
        else 1
    )
