"""Figures of the coupling model: slopes with their intervals, and signed heat maps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ....stats.coupling.design import Direction, PredictorKind, TermKind
from ....stats.plan import ALPHA
from ...document.axes import SERIES_STYLES, wrap_label
from ...document.figure import BLUE, GREY, LIGHT_GREY, Figure
from ...document.formatting import capitalize_first, format_count, format_decimal
from ..coupling_findings import CouplingFindings, PairResult, select_effects
from ..task_results import PAIR_COLUMNS, TaskResults, describe_effect_pair, describe_pair
from .signals import draw_interval_series, draw_signal_grid

MAX_ANSWER_PAIRS = 3
MAX_MAP_PANELS = 3
MIN_COLOR_LIMIT_SE = 4  # The color scale spans at least this many standard errors, so noise stays light.


def build_answer_figure(task: TaskResults, findings: CouplingFindings) -> Figure | None:
    """Specify the Summary's figure: the slopes behind a finding or hypothesis, or else every effect.

    Without a finding, the largest few effects on their own would look like one.
    """
    if findings.verdict == "untested":
        return None
    if findings.significant or findings.hypotheses:
        pairs = findings.featured if findings.hypotheses else findings.significant
        return build_slopes_figure(task, findings, "answer", pairs[:MAX_ANSWER_PAIRS])
    effects = [pair.effect for pair in findings.family if pair.effect.lag == 1]
    columns = [*PAIR_COLUMNS, "level", "reference_level", "estimate", "ci_low", "ci_high"]
    data = pd.DataFrame(effects)[columns].sort_values("estimate", ignore_index=True)
    alt = (
        f"{format_count(len(data))} estimates with their intervals, in order from "
        f"{format_decimal(data['estimate'].min(), findings.digits)} to "
        f"{format_decimal(data['estimate'].max(), findings.digits)}."
    )
    options = {
        "y_label": _describe_effect(task, findings),
        "band": None if findings.kind is PredictorKind.NUMERIC else findings.test.useful_slope,
    }
    return Figure(f"{task.slug}-answer", draw_all_effects, data, alt, 1.8, options, narrow_height=2.2)


def draw_all_effects(canvas: Any, data: pd.DataFrame, y_label: str, band: float | None) -> None:
    """Draw every effect with its interval in order of size, over a band of ±`band`."""
    ax = canvas.subplots()
    if band:
        ax.axhspan(-band, band, color=LIGHT_GREY, alpha=0.6, linewidth=0)
    ax.axhline(0, color="black", linewidth=0.7)
    ax.vlines(data.index, data["ci_low"], data["ci_high"], color=BLUE, linewidth=0.8)
    ax.plot(data.index, data["estimate"], "o", color=BLUE, markersize=2.5)
    ax.set(xticks=[], xlabel="Pairs of signals, in order of the estimate", ylabel=wrap_label(y_label, 24))


def build_slopes_figure(
    task: TaskResults, findings: CouplingFindings, name: str, pairs: Sequence[PairResult]
) -> Figure | None:
    """Specify a dot plot of each class's slope for `pairs`, or of the effect if the task has no classes."""
    has_classes = findings.effect_kind is TermKind.DIFFERENCE
    data = pd.DataFrame([
        {
            "pair": capitalize_first(describe_effect_pair(pair.effect)),
            "is_significant": pair.effect.is_significant,
            "level": row.level or "",
            "estimate": row.estimate,
            "ci_low": row.ci_low,
            "ci_high": row.ci_high,
        }
        for pair in pairs
        for row in ([slope.row for slope in pair.slopes] if has_classes else [pair.effect])
    ])  # fmt: skip
    if data.empty:
        return None
    digits = 2 if has_classes else findings.digits
    texts = data["level"] + " " + data["estimate"].map(lambda value: format_decimal(value, digits))
    alt = "Dot plot with 95% intervals. " + " ".join(
        f"{pair}: {', '.join(rows.str.strip())}." for pair, rows in texts.groupby(data["pair"], sort=False)
    )
    is_slope = findings.kind is not PredictorKind.NUMERIC
    options = {
        "x_label": "Slope (left: opposite ways; right: together)"
        if is_slope
        else _describe_effect(task, findings),
        "title": capitalize_first(task.words.describe_direction(Direction.ADULT_TO_CHILD)),
    }
    if data["level"].nunique() > len(SERIES_STYLES):  # A legend could not tell the classes apart.
        data = data.loc[data["pair"].isin(data["pair"].unique()[: 1 if name == "answer" else 2])]
        data = data.assign(pair=data["pair"] + ": " + data["level"], level="", is_significant=False)
    row_count, class_count = data["pair"].nunique(), data["level"].nunique()
    height = min(0.75 + 0.25 * has_classes + row_count * max(0.3, 0.13 * class_count), 8)
    narrow_height = height + 0.25 + 0.1 * (row_count + class_count) if name == "answer" else None
    return Figure(f"{task.slug}-{name}", draw_slopes, data, alt, height, options, narrow_height=narrow_height)


def draw_slopes(canvas: Any, data: pd.DataFrame, x_label: str, title: str) -> None:
    """Draw a row for each pair of signals, with a series for each class."""
    ax = canvas.subplots()
    is_narrow = canvas.get_figwidth() < 4
    labels = data["pair"] + np.where(data["is_significant"], "*", "")
    draw_interval_series(ax, data, labels.str.replace(" → ", " →\n") if is_narrow else labels, data["level"])
    ax.axvline(0, color="black", linewidth=0.7)
    for boundary in np.arange(labels.nunique() - 1) + 0.5:
        ax.axhline(boundary, color=LIGHT_GREY, linewidth=0.5)
    ax.set_xlabel(wrap_label(x_label, 30 if is_narrow else 60))
    ax.locator_params("x", nbins=5)
    ax.set_title(title, color=GREY, fontsize=8, loc="left")
    if data["level"].nunique() > 1:
        canvas.legend(loc="outside lower center", ncols=2 if is_narrow else 4)


def build_map_figure(
    task: TaskResults, findings: CouplingFindings, signals: list[str], name: str, term_kind: TermKind
) -> Figure | None:
    """Specify an adult-by-child heat map of the lag-1 terms of `term_kind`.

    Three or more classes get a panel for each of the `MAX_MAP_PANELS` comparisons with the smallest p.
    """
    data = select_effects(task)
    data = data.loc[
        (data["direction"] == Direction.ADULT_TO_CHILD)
        & (data["lag"] == 1)
        & (data["term_kind"] == term_kind)
    ]
    if data.empty:
        return None
    is_effect = term_kind is findings.effect_kind
    data = data.assign(panel=(data["level"] + " − " + data["reference_level"]).fillna(""))
    panels = data.sort_values("p", kind="stable")["panel"].unique()[:MAX_MAP_PANELS]
    data = data.loc[data["panel"].isin(panels)]
    digits = findings.digits if is_effect else 2
    alt = f"Heat map of {task.words.adult} signals (rows) by {task.words.child} signals (columns)."
    ordered = data.sort_values("estimate")
    for extreme, row in (("lowest", ordered.iloc[0]), ("highest", ordered.iloc[-1])):
        pair = describe_pair(*row[PAIR_COLUMNS])
        alt += f" The {extreme} value is {format_decimal(row['estimate'], digits)}, for {pair}."
    options = {
        "signals": signals,
        "roles": (task.words.adult, task.words.child),
        "label": _describe_effect(task, findings) if is_effect else "Mean slope",
        "digits": digits,
    }
    height = (
        min(1.2 + 0.26 * len(signals), 8)
        if len(panels) == 1
        else min(0.8 + len(panels) * (0.35 + 0.22 * len(signals)), 8.3)
    )
    return Figure(f"{task.slug}-{name}", draw_map, data, alt, height, options)


def draw_map(
    canvas: Any, data: pd.DataFrame, signals: list[str], roles: tuple[str, str], label: str, digits: int
) -> None:
    """Draw each estimate on a color scale that is symmetric about 0."""
    limit = max(data["estimate"].abs().max(), MIN_COLOR_LIMIT_SE * data["standard_error"].median())
    stars = np.where(data["p_family"] <= ALPHA, "*", "")
    cells = data.assign(
        shade=data["estimate"], text=data["estimate"].map(lambda value: format_decimal(value, digits)) + stars
    )
    panels = cells.groupby("panel", sort=False)
    axes = canvas.subplots(panels.ngroups, squeeze=False, sharex=True)[:, 0]
    for ax, (title, rows) in zip(axes, panels, strict=True):
        draw_signal_grid(ax, rows, signals, roles, "RdBu", (-limit, limit))
        ax.set_title(capitalize_first(str(title)) if panels.ngroups > 1 else "")
        ax.label_outer()
        ax.set_ylabel("")
    canvas.supylabel(f"{capitalize_first(roles[0])}’s signal", fontsize="medium")
    canvas.colorbar(axes[0].collections[0], ax=axes, label=wrap_label(label, 36), fraction=0.04, pad=0.02)


def _describe_effect(task: TaskResults, findings: CouplingFindings) -> str:
    if findings.kind is PredictorKind.NONE:
        return "Mean slope"
    if findings.kind is PredictorKind.NUMERIC:
        return f"Change in slope per unit of {task.spec.predictor}"
    if findings.kind is PredictorKind.CATEGORICAL or findings.strongest is None:
        return "Difference in slope"
    effect = findings.strongest.effect
    return f"Difference in slope: {effect.level} − {effect.reference_level}"
