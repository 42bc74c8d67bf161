"""The tables of classification scores, with the source article's stars and bold type."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from ....stats.plan import LOWER_IS_BETTER, PRIMARY_FEATURES
from ...document.display_names import METRICS, get_model_name
from ...document.formatting import (
    capitalize_first,
    format_bounded,
    format_count,
    format_decimal,
    format_interval,
    format_p_value,
)
from ...document.table import Cell, Column, Table, format_interval_cells
from ..task_results import TaskResults

METRIC_HEADERS = {
    "auc": "AUC",
    "balanced_accuracy": "Bal. acc.",
    "f1": "F1",
    "accuracy": "Acc.",
    "precision": "Prec.",
    "false_omission_rate": "FOR",
    "positive_accuracy": "Pos. acc.",
    "negative_accuracy": "Neg. acc.",
}
STARRED_METRICS = ("f1", "accuracy", "precision", "false_omission_rate")
PROTOCOL_HEADINGS = {
    "nested": "Nested protocol (headline), with 95% intervals",
    "published": "Published protocol (optimistic), with the mean on shuffled labels",
}
COMPARISON_LABELS = {
    "static-nonempty": "static features, without empty turns",
    "static": "static features, as published",
    "length": "length alone",
}
TESTED_METRICS = {"nested": "auc", "published": "f1"}
BASELINE_LABELS = {
    "sigma": "σ (guessing, M + 2 SD)",
    "h0": "h0 (human, M)",
    "h1": "h1 (human, M + 1 SD)",
    "h2": "h2 (human, M + 2 SD)",
}
format_score = partial(format_bounded, digits=3)


@dataclass(frozen=True)
class SelectedSettings:
    """The screening threshold and the model settings that the published protocol selected."""

    p_max: float
    n_features: int
    settings: list[tuple[str, str]]  # (model, description of its setting)
    unshuffled: list[str]  # models without a permutation test


def get_stars(metric: str, value: float, baselines: pd.DataFrame) -> str:
    """Return one star if `value` exceeds the baseline sigma and two for h2, as in the source article."""
    if metric not in STARRED_METRICS:
        return ""
    rows = zip(baselines["baseline"], baselines["metric"], baselines["value"], strict=True)
    sign = _get_metric_sign(metric)
    exceeded = {name for name, key, threshold in rows if key == metric and sign * (value - threshold) > 0}
    return "**" if "h2" in exceeded else "*" if "sigma" in exceeded else ""


def build_scores_table(task: TaskResults, features: str) -> Table | None:
    """Tabulate each model's scores on the feature set `features`, with a panel for each protocol."""
    scores, baselines = task.select_rows("scores", features=features), task.select_rows("baselines")
    if scores.empty:
        return None
    rows = []
    for protocol, heading in PROTOCOL_HEADINGS.items():
        panel = scores.loc[scores["protocol"] == protocol]
        signed = (panel["estimate"] * panel["metric"].map(_get_metric_sign).astype(float)).round(3)
        panel = panel.assign(is_best=signed == signed.groupby(panel["metric"]).transform("max"))
        for model, model_rows in panel.groupby("model", sort=False):
            cells = {row.metric: _build_score_cell(row, baselines) for row in model_rows.itertuples()}
            p = model_rows.loc[model_rows["metric"] == TESTED_METRICS[protocol], "p_perm"].item()
            rows.append(
                {"panel": heading, "model": capitalize_first(get_model_name(str(model))), **cells, "p": p}
            )
    columns = {
        "model": "Model",
        **{metric: Column(header, format_score) for metric, header in METRIC_HEADERS.items()},
        "p": Column("p", format_p_value),
    }
    return Table.from_frame(
        f"{task.slug}-{features}", pd.DataFrame(rows), columns, group_by="panel", data=scores
    )


def get_selected_settings(task: TaskResults, features: str) -> SelectedSettings | None:
    """Return what the published protocol selected for the feature set `features`."""
    scores = task.select_rows("scores", features=features, protocol="published", metric="f1")
    if scores.empty:
        return None
    p_max = scores["p_max"].iloc[0]
    tuned = scores.loc[scores["setting"].fillna("") != ""]
    return SelectedSettings(
        p_max=p_max,
        n_features=task.select_rows("search", features=features, p_max=p_max)["n_features"].iloc[0],
        settings=list(zip(tuned["model"], tuned["setting"].map(_format_setting), strict=True)),
        unshuffled=list(scores.loc[scores["null_mean"].isna(), "model"]),
    )


def build_baselines_table(tasks: Iterable[TaskResults]) -> Table:
    """Tabulate the guessing and human baselines, with a panel for each task."""
    data = pd.concat([task.select_rows("baselines") for task in tasks])
    wide = data.pivot_table(
        index=["task", "baseline"], columns="metric", values="value", sort=False
    ).reset_index()
    wide = wide.assign(
        task=wide["task"].map(capitalize_first), baseline=wide["baseline"].map(BASELINE_LABELS)
    )
    columns = {
        "baseline": "Baseline",
        **{metric: Column(METRIC_HEADERS[metric], format_score) for metric in STARRED_METRICS},
    }
    return Table.from_frame("baselines", wide, columns, group_by="task", data=data)


def build_comparisons_table(task: TaskResults) -> Table | None:
    """Tabulate the paired differences between the Granger features' scores and other feature sets'."""
    data = task.select_rows("comparisons")
    if data.empty:
        return None
    metrics = ("auc", "balanced_accuracy", "f1")
    cells = format_interval_cells(data, "difference")
    cells.index = pd.MultiIndex.from_frame(data[["against", "model", "metric"]])
    rows = [
        {"against": f"Granger features minus {label}", "model": capitalize_first(get_model_name(model))}
        | {metric: cells[against, model, metric] for metric in metrics}
        for against, label in COMPARISON_LABELS.items()
        for model in data.loc[data["against"] == against, "model"].unique()
    ]
    columns = {
        "model": "Model",
        **{
            metric: Column(f"{capitalize_first(METRICS[metric])} [95% CI]", format_bounded)
            for metric in metrics
        },
    }
    return Table.from_frame(
        f"{task.slug}-differences", pd.DataFrame(rows), columns, group_by="against", data=data
    )


def build_confusion_table(task: TaskResults, model: str) -> Table | None:
    """Tabulate the nested predictions of `model` by actual class, averaged over the repeats."""
    predictions = task.select_rows("predictions", features=PRIMARY_FEATURES, model=model, protocol="nested")
    if predictions.empty:
        return None
    repeat_count = predictions["repeat"].nunique()
    counts = pd.crosstab(predictions["label"].astype(int), predictions["predicted"].astype(int))
    counts = counts.reindex(index=[1, 0], columns=[1, 0], fill_value=0) / repeat_count
    data = pd.DataFrame(
        {"actual": [task.positive, task.negative], "called_positive": counts[1], "called_negative": counts[0]}
    ).assign(total=counts.sum(axis=1))
    format_mean = partial(format_decimal, digits=int(repeat_count > 1))
    columns = {
        "actual": "Actual class",
        "called_positive": Column(f"Classified as {task.positive}", format_mean),
        "called_negative": Column(f"Classified as {task.negative}", format_mean),
        "total": Column("n", format_count),
    }
    return Table.from_frame(f"{task.slug}-confusion", data, columns)


def _build_score_cell(row: Any, baselines: pd.DataFrame) -> Cell:
    if row.protocol == "nested":
        interval = "" if pd.isna(row.ci_low) else format_interval(row.ci_low, row.ci_high, digits=3)
        return Cell(format_score(row.estimate), bold=row.is_best, detail=interval)
    null_mean = "" if pd.isna(row.null_mean) else f"({format_score(row.null_mean)})"
    return Cell(
        format_score(row.estimate), get_stars(row.metric, row.estimate, baselines), row.is_best, null_mean
    )


def _get_metric_sign(metric: str) -> int:
    return -1 if metric in LOWER_IS_BETTER else 1


def _format_setting(text: str) -> str:
    if text == "gini":
        return "Gini impurity"
    return text.replace("C=", "C = ").replace(", balanced", " with balanced class weights")
