"""The descriptive tables and figure: who took part, what was asked, and how much was answered."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from ...stats.description import MIN_CELL_SIZE
from ..document.axes import draw_intervals, set_row_labels
from ..document.display_names import get_signal_name
from ..document.figure import Figure
from ..document.formatting import (
    MISSING,
    capitalize_first,
    format_count,
    format_decimal,
    format_percent,
)
from ..document.table import Column, Table, format_interval_cells
from ..results.deidentification import DeidentifiedResults
from .task_results import DisplayTerms, TaskResults

QUESTION_TYPE_NAMES = {
    "invitation": "Invitation",
    "wh": "Wh- question",
    "option_posing": "Option-posing",
    "suggestive": "Suggestive",
    "non_question": "Not a question",
}


class QuestionRatio(NamedTuple):
    """The length of answers to one type of question, against the reference type."""

    level: str
    reference_level: str
    rate_ratio: float
    rate_ratio_ci_low: float
    rate_ratio_ci_high: float


@dataclass(frozen=True)
class Description:
    """What the descriptive section shows. An element that has no rows is None."""

    participants: Table | None
    question_types: Table | None
    productivity: Table | None
    confusion: Table | None
    figure: Figure | None
    ratios: list[QuestionRatio]
    kappa: float | None
    kappa_turn_count: int
    has_lab_codes: bool
    has_class_ratios: bool
    has_categories: bool
    withheld_count: int
    minimum_cell_size: int = MIN_CELL_SIZE


def build_description(results: DeidentifiedResults, tasks: Sequence[TaskResults]) -> Description:
    """Build the descriptive section from the description tables of `results`."""
    tables, words = results.tables, DisplayTerms.from_results(results)
    class_names = {
        (task.name, level): name
        for task in tasks
        if task.spec is not None and task.spec.positive
        for level, name in (("True", task.positive), ("False", task.negative))
    }

    def label_classes(name: str) -> pd.DataFrame:
        """Add each row's `panel` and `label`, and put the positive class first."""
        table = tables[name]
        keys = zip(table["task"].str.strip(), table["level"], strict=True)
        labels = [capitalize_first(str(class_names.get(key, key[1]))) for key in keys]
        panels = table["task"].map(capitalize_first) if results.tasks else ""
        order = pd.DataFrame({"task": pd.factorize(table["task"])[0], "is_other": table["level"] != "True"})
        return table.assign(panel=panels, label=labels).loc[
            order.sort_values(["task", "is_other"], kind="stable").index
        ]

    by_type = _sort_by_type(tables["productivity"])
    by_class = label_classes("class_productivity")
    agreement = tables["question_agreement"].iloc[0]
    ratios = by_type.dropna(subset="rate_ratio").loc[by_type["level"] != "non_question"]
    return Description(
        participants=_build_participants_table(label_classes("participants"), words),
        question_types=_build_question_types_table(label_classes("question_types")),
        productivity=_build_productivity_table(by_type, by_class),
        confusion=_build_confusion_table(tables["question_confusion"]),
        figure=_build_productivity_figure(by_type),
        ratios=[QuestionRatio(*row) for row in ratios[list(QuestionRatio._fields)].to_numpy()],
        kappa=None if pd.isna(agreement["kappa"]) else float(agreement["kappa"]),
        kappa_turn_count=int(agreement["turn_count"]),
        has_lab_codes=results.settings["question_codes"] == "own",
        has_class_ratios=len(by_class) > 0,
        has_categories=bool(tables["participants"]["category"].notna().any()),
        withheld_count=len(results.withheld_sessions),
    )


def _sort_by_type(table: pd.DataFrame) -> pd.DataFrame:
    ranks = {name: rank for rank, name in enumerate(QUESTION_TYPE_NAMES)}
    table = table.sort_values("level", key=lambda levels: levels.map(ranks), ignore_index=True)
    return table.assign(label=table["level"].map(QUESTION_TYPE_NAMES))


def _tabulate_rows(
    name: str, rows: list[dict[str, Any]], columns: Mapping[str, Column | str], data: pd.DataFrame
) -> Table | None:
    if not rows:
        return None
    download = data.drop(columns=["panel", "label"], errors="ignore")
    frame = pd.DataFrame(rows, columns=["panel", *columns])
    return Table.from_frame(name, frame, columns, group_by="panel", data=download)


def _build_participants_table(table: pd.DataFrame, words: DisplayTerms) -> Table | None:
    headers = {
        "exchanges": "Exchanges",
        "adult_words": capitalize_first(f"{words.adult} words"),
        "child_words": capitalize_first(f"{words.child} words"),
    }
    columns: dict[str, Column | str] = {"label": "Class", "count": Column("n", format_count)}
    rows = []
    for (panel, label), summary in table.groupby(["panel", "label"], sort=False):
        row = {"panel": panel, "label": label, "count": summary["session_count"].iloc[0]}
        for variable, cells in summary.groupby("variable", sort=False):
            key, header = (
                f"variable:{variable}",
                headers.get(str(variable), capitalize_first(get_signal_name(str(variable)))),
            )
            if cells["category"].notna().any():
                counts = zip(cells["category"], cells["session_count"].map(format_count), strict=True)
                shown_counts = [f"{category}: {count}" for category, count in counts if count != MISSING]
                columns[key], row[key] = header, "; ".join(shown_counts) or MISSING
            else:
                mean, sd = cells[["mean", "sd"]].iloc[0]
                digits = 0 if variable in headers else 1 if sd >= 1 else 2
                text = f"{format_decimal(mean, digits)} ({format_decimal(sd, digits)})"
                columns[key], row[key] = header, MISSING if pd.isna(mean) else text
        rows.append(row)
    return _tabulate_rows("participants", rows, columns, table)


def _build_question_types_table(table: pd.DataFrame) -> Table | None:
    types = [name for name in QUESTION_TYPE_NAMES if name in set(table["question_type"])]
    rows = []
    for (panel, label, phase), cells in table.groupby(["panel", "label", "phase"], sort=False, dropna=False):
        row = {
            "panel": panel,
            "label": label,
            "phase": capitalize_first(phase) if isinstance(phase, str) else "All",
        }
        for name, count, share in cells[["question_type", "turn_count", "share"]].dropna().to_numpy():
            row[name] = f"{format_count(count)} ({format_percent(share)})"
        if cells["turn_count"].notna().any():
            rows.append(row)
    columns = {"label": "Class", "phase": "Phase"} | {name: QUESTION_TYPE_NAMES[name] for name in types}
    return _tabulate_rows("question-types", rows, columns, table)


def _build_productivity_table(by_type: pd.DataFrame, by_class: pd.DataFrame) -> Table | None:
    by_class = by_class.assign(panel=by_class["panel"] + ", by class")
    table = pd.concat([by_type.assign(panel="By question type"), by_class], ignore_index=True)
    is_reference = table["level"] == table["reference_level"]
    cells = table.assign(
        **{
            ratio: format_interval_cells(table, ratio, format_decimal).mask(is_reference, "reference")
            for ratio in ("rate_ratio", "odds_ratio")
        }
    )
    columns = {
        "label": "Answers",
        "answer_count": Column("n", format_count),
        "words_per_answer": Column("Words an answer", lambda value: format_decimal(value, 1)),
        "rate_ratio": Column("Rate ratio", str),
        "dont_know_rate": Column("Don’t know", lambda value: format_percent(value, 1)),
        "odds_ratio": Column("Odds ratio", str),
        "yes_no_rate": Column("Bare yes or no", format_percent),
    }
    return _tabulate_rows("productivity", cells.to_dict("records"), columns, table)  # pyright: ignore


def _build_confusion_table(table: pd.DataFrame) -> Table | None:
    matrix = table.pivot(index="lab_type", columns="automatic_type", values="turn_count")
    types = [name for name in QUESTION_TYPE_NAMES if name != "suggestive"]
    matrix = _sort_by_type(matrix.reindex(columns=types).fillna(0).reset_index(names="level"))
    columns = {"label": "Our code"} | {
        name: Column(QUESTION_TYPE_NAMES[name], format_count) for name in types
    }
    return _tabulate_rows("question-agreement", matrix.assign(panel="").to_dict("records"), columns, table)  # pyright: ignore


def _build_productivity_figure(by_type: pd.DataFrame) -> Figure | None:
    if by_type.empty:
        return None
    data = by_type.filter(regex="^(label|words_per_answer|dont_know_rate)")
    means = zip(data["label"], data["words_per_answer"], strict=True)
    alt = "Mean words an answer: " + "; ".join(f"{label} {format_decimal(mean, 1)}" for label, mean in means)
    return Figure("productivity", _draw_productivity, data, f"{alt}.", height=2.2, narrow_height=3.8)


def _draw_productivity(canvas: Any, data: pd.DataFrame) -> None:
    formatters: dict[str, tuple[str, Callable[[float], str]]] = {
        "words_per_answer": ("Words an answer", "{:g}".format),
        "dont_know_rate": ("“Don’t know” answers", lambda share: f"{100 * share:g}%"),
    }
    rates = [rate for rate in formatters if data[rate].notna().any()]
    shape = (1, len(rates)) if canvas.get_figwidth() > canvas.get_figheight() else (len(rates), 1)
    for axes, rate in zip(canvas.subplots(*shape, sharey=True, squeeze=False).flat, rates, strict=True):
        rows = data.rename(columns=lambda name, rate=rate: name.removeprefix(f"{rate}_"))
        draw_intervals(axes, range(len(data)), rows, rate)
        set_row_labels(axes, list(data["label"]))
        title, format_tick = formatters[rate]
        axes.set(xlabel=title, xlim=(0, None))
        axes.xaxis.set_major_formatter(lambda value, _, format_tick=format_tick: format_tick(value))
