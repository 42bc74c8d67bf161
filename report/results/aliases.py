"""Replacements for values of the sessions sheet that can name a person."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from ..study.schema import Study, TaskSettings
from ..study.string_matching import normalize_label

type Aliases = dict[str, dict[str, str]]  # column or task -> value -> alias

UNLISTED_VALUE = "other"
_PERSON_COLUMN = re.compile("interviewer|examiner|experimenter|investigator|tester|teacher|therapist|name")


def build_condition_aliases(study: Study) -> Aliases:
    """Build aliases for the conditions that list sessions, groups or speakers.

    Values that the same classes accept get the same alias, so that no alias stands for one child.
    """
    classes = [condition for task in study.tasks.values() for condition in task.conditions.values()]
    aliases = {}
    for column, values in study.condition_values.items():
        if _is_identifying(study, column, values):
            memberships = pd.Series([str([v in c.get(column, ()) for c in classes]) for v in values])
            indices, _ = pd.factorize(memberships)
            aliases[column] = {value: f"#{index + 1}" for value, index in zip(values, indices, strict=True)}
    return aliases


def build_predictor_aliases(study: Study, samples: pd.DataFrame) -> Aliases:
    """Build aliases, by task, for the levels in `coupling_samples` of each predictor that may hold names."""
    aliases = {}
    for name, task in study.tasks.items():
        if task.predictor:
            # The aliases sort as the levels do, which keeps the sign of each difference.
            levels = sorted(samples.loc[samples["task"] == name, "level"].dropna().unique())
            if _PERSON_COLUMN.search(task.predictor) or _is_identifying(study, task.predictor, levels):
                aliases[name] = dict(zip(levels, encode_levels(pd.Series(levels), "#"), strict=True))
    return aliases


def replace_task_values(task: TaskSettings, aliases: Aliases) -> TaskSettings:
    """Return `task` with `aliases` applied to its conditions."""

    def replace_values(column: str, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({aliases[column][value] for value in values})) if column in aliases else values

    conditions = {
        setting: {column: replace_values(column, values) for column, values in condition.items()}
        for setting, condition in task.conditions.items()
    }
    return task.model_copy(update=conditions)


def select_conditions(sheet: pd.DataFrame, study: Study, aliases: Aliases) -> pd.DataFrame:
    """Select the columns that define classes. A value that no task names may be a note, and is replaced."""
    columns = {}
    for column, values in study.condition_values.items():
        replacements = aliases.get(column, dict(zip(values, values, strict=True))) | {"": ""}
        columns[column] = sheet[column].map(replacements).fillna(UNLISTED_VALUE)
    return pd.DataFrame({"session": sheet["session"]} | columns).assign(session=sheet["session"])


def replace_levels(table: pd.DataFrame, aliases: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """Apply each task's predictor `aliases` to the text cells of that task's rows."""
    if not aliases or "task" not in table:
        return table
    table = table.copy()
    text_columns = table.select_dtypes(exclude=["number", "bool"]).columns.drop("task", errors="ignore")
    for task, replacements in aliases.items():
        rows = table["task"] == task
        table.loc[rows, text_columns] = table.loc[rows, text_columns].replace(dict(replacements))
    return table


def encode_levels(values: pd.Series, prefix: str) -> pd.Series:
    """Number the distinct `values` in order of first appearance, as in `G01`."""
    indices, levels = pd.factorize(values)
    codes = [f"{prefix}{index + 1:0{len(str(len(levels)))}}" for index in indices]
    return pd.Series(codes, values.index, dtype="str").where(values.notna())


def _is_identifying(study: Study, column: str, values: Collection[str]) -> bool:
    if column in ("session", study.session_column, study.group):
        return True
    labels = {normalize_label(value) for value in values}
    roles = (study.speakers.adult, study.speakers.child)
    return len(labels) > 1 and any(labels <= set(map(normalize_label, role)) for role in roles)
