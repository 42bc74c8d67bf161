"""Named tidy tables, the form in which every step returns its results."""

from collections.abc import Mapping

import pandas as pd

type Tables = dict[str, pd.DataFrame]


def filter_by_task(table: pd.DataFrame, task: str) -> pd.DataFrame:
    """Select the rows of one task."""
    return table.loc[table["task"] == task]


def stack_tables(parts: Mapping[tuple, pd.DataFrame], key_columns: list[str]) -> pd.DataFrame:
    """Concatenate `parts`, with each key as the first columns. At least one part, even empty, is required."""
    nonempty = {key: part for key, part in parts.items() if len(part)} or parts
    keyed = [part.assign(**dict(zip(key_columns, key, strict=True))) for key, part in nonempty.items()]
    table = pd.concat(keyed, ignore_index=True)
    return table.loc[:, [*key_columns, *table.columns.drop(key_columns)]]


def stack_tasks(by_task: Mapping[str, Tables]) -> Tables:
    """Concatenate the tasks' tables of each name, with `task` as the first column."""
    return {
        name: stack_tables({(task,): tables[name] for task, tables in by_task.items()}, ["task"])
        for name in next(iter(by_task.values()))
    }
