"""The tables that describe the sample: conditions, session lengths and the norms' coverage."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd

from ...document.display_names import get_signal_name
from ...document.formatting import (
    MISSING,
    capitalize_first,
    format_count,
    format_decimal,
    format_p_value,
    format_percent,
    format_quantity,
)
from ...document.table import Column, Table, format_interval_cells
from ..task_results import WITHHELD_LABEL, DisplayTerms, TaskResults, format_class_counts

MISSING_LEVEL_LABEL = "not given"


@dataclass(frozen=True)
class ConditionCounts:
    """Three frames with a row for each combination of the conditions' values."""

    values: pd.DataFrame  # a column for each condition
    session_counts: pd.Series
    class_counts: pd.DataFrame  # a column for each task, with its analysed sessions by class as text

    def to_frame(self) -> pd.DataFrame:
        """Join the three frames under distinct column names."""
        values = self.values.add_prefix("condition ").assign(sessions=self.session_counts)
        return values.join(self.class_counts.add_prefix("task "))


def count_conditions(
    sessions: pd.DataFrame, samples: Mapping[str, pd.DataFrame], withheld_sessions: Collection[str]
) -> ConditionCounts:
    """Count the sessions in each combination of conditions. Withheld sessions form one combination.

    `samples` holds, by task name, the rows of `TaskResults.list_sessions` that its primary test analysed.
    """
    conditions = sessions.set_index("session").replace("", MISSING_LEVEL_LABEL)
    is_withheld = conditions.index.isin(list(withheld_sessions))
    conditions.loc[is_withheld] = WITHHELD_LABEL
    if conditions.columns.empty:  # The classes are lists of sessions.
        conditions = conditions.assign(sessions="all")
    combination = conditions.groupby([is_withheld, *conditions.columns], dropna=False).ngroup()
    values = conditions.groupby(combination).first()
    class_counts = {name: _format_class_counts(rows, combination) for name, rows in samples.items()}
    return ConditionCounts(
        values, combination.value_counts(), pd.DataFrame(class_counts, values.index).fillna("")
    )


def build_conditions_table(counts: ConditionCounts, samples: Mapping[str, pd.DataFrame]) -> Table:
    """Tabulate `counts`, with a row of totals."""
    data = counts.to_frame()
    total = dict.fromkeys(data, "") | {data.columns[0]: "All", "sessions": data["sessions"].sum()}
    total |= {f"task {name}": format_count(len(rows)) for name, rows in samples.items()}
    columns: dict[str, Column | str] = {
        f"condition {name}": capitalize_first(str(name)) for name in counts.values
    }
    columns["sessions"] = Column("N", format_count)
    columns |= {f"task {name}": f"Analysed in {name}" for name in samples}
    rows = pd.concat([data.replace("", MISSING), pd.DataFrame([total])])
    return Table.from_frame("conditions", rows, columns, data=data)


def build_coverage_table(coverage: pd.DataFrame, words: DisplayTerms) -> Table | None:
    """Tabulate the share of each role's words that has a rating on each norm."""
    if coverage.empty:
        return None
    role_names = {"adult": words.adult, "child": words.child}
    shares = coverage[["rated", "predicted", "missed"]].div(coverage["tokens"], axis=0)
    rows = shares.assign(
        role=[
            f"{capitalize_first(role_names[role])} ({format_quantity(token_count, 'word')})"
            for role, token_count in zip(coverage["role"], coverage["tokens"], strict=True)
        ],
        signal=coverage["signal"].map(get_signal_name).map(capitalize_first),
    )
    columns = {"signal": "Norm", "rated": Column("Rated by people", format_percent)}
    if coverage["predicted"].any():
        columns["predicted"] = Column("Predicted", format_percent)
    columns["missed"] = Column("No rating", format_percent)
    return Table.from_frame("coverage", rows, columns, group_by="role", data=coverage)


def build_length_table(task: TaskResults) -> Table | None:
    """Tabulate the ANOVA of each length feature between the two classes."""
    data = task.select_rows("anova", features="length").drop(
        columns=["role", "signal", "adult_signal", "child_signal", "lag"]
    )
    if data["p"].isna().all():
        return None
    rows = data.assign(
        feature=data["feature"].map(task.words.feature).map(capitalize_first),
        hedges_g=format_interval_cells(data, "hedges_g", format_decimal),
    )
    format_mean = partial(format_decimal, digits=1)
    columns = {
        "feature": "Measure",
        "mean_positive": Column(f"M, {task.positive}", format_mean),
        "mean_negative": Column(f"M, {task.negative}", format_mean),
        "f": Column(f"F(1, {format_count(data['df2'].max())})", format_decimal),
        "p_perm": Column("p", format_p_value),
        "hedges_g": Column("g [95% CI]", format_decimal),
    }
    return Table.from_frame(f"{task.slug}-length-by-class", rows, columns, data=data)


def _format_class_counts(sessions: pd.DataFrame, combination: pd.Series) -> pd.Series:
    """Format the class sizes of `sessions` within each combination, or their number if they have no class."""
    groups = sessions.groupby(sessions["session"].map(combination))
    return pd.Series(
        {key: format_class_counts(rows) or format_count(len(rows)) for key, rows in groups}, dtype="str"
    )
