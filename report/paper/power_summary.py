"""The text and the plot of `turnlens power`."""

import textwrap
from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from ...stats.coupling.design import PredictorKind
from ...stats.power_population import Population
from ..document.figure import BLUE, GREEN, GREY, LIGHT_GREY, ORANGE, PURPLE, Figure
from ..pipeline.power import TARGET_COLUMNS, TaskPower

_SMALL_PILOT_SIZE = 60
_LINE_WIDTH = 100
_PLANTED_IN = {
    PredictorKind.BINARY: "in the positive class alone",
    PredictorKind.CATEGORICAL: "in the smallest class alone",
    PredictorKind.NUMERIC: "for every 2 SD of the predictor",
    PredictorKind.PHASE_CONTRAST: "in the second phase alone",
    PredictorKind.NONE: "in every session",
}


def format_power_summary(results: Mapping[str, TaskPower]) -> str:
    """Describe each task's simulation, and tabulate its power and the sessions that it needs."""
    sections = []
    for name, result in results.items():
        first = result.table.iloc[0]
        sentences = [
            f"{name}: power of the {first['test']} test, in {first['studies']} simulated studies a design "
            f"(standard error at most {result.table['mc_error'].max():.0%}).",
            _describe_effect(result.population, first["pairs"]),
            *_describe_signals(result.population),
            *_describe_sessions(result),
        ]
        sections += [textwrap.fill(" ".join(sentences), _LINE_WIDTH), _format_table(result.table)]
    return "\n\n".join([*sections, "Sessions are those in the task; recruit more to allow for exclusions."])


def _describe_effect(population: Population, pair_count: int) -> str:
    named = ", ".join(f"{pair.adult} to {pair.child}" for pair in population.hypotheses[:pair_count])
    pairs = named or f"{pair_count} random signal pair(s)"
    location = _PLANTED_IN[population.design.kind]
    return f"The effect is a slope on the standard scale, planted in {pairs}, {location}."


def _describe_signals(population: Population) -> Iterator[str]:
    if population.pilot is None:
        yield (
            f"There are no transcripts, so this assumes {len(population.signals)} independent Gaussian "
            "signals, sessions of equal length, no empty turns, and the same slope in every child. Real "
            "interviews usually give less power: add pilot transcripts for a figure to plan with."
        )
        return
    series = population.pilot.exchanges.series
    yield (
        f"Signals are resampled from this study's {len(series.sessions)} pilot sessions, with their lengths "
        f"(median {np.median(series.lengths):g} exchanges) and empty turns."
    )
    if len(series.sessions) < _SMALL_PILOT_SIZE:
        yield "A pilot of this size can put power 20 to 30 points too high or too low, so allow a margin."


def _describe_sessions(result: TaskPower) -> Iterator[str]:
    population, share = result.population, result.table["positive_share"].iloc[0]
    if not np.isnan(share):
        yield f"The positive class has {share:.0%} of the sessions."
    if not result.has_sheet:
        predictor = {
            PredictorKind.NUMERIC: "a normally distributed predictor, ",
            PredictorKind.CATEGORICAL: "three equal classes, ",
        }.get(population.design.kind, "")
        yield f"With no usable sessions sheet, it assumes {predictor}no groups and balanced covariates."
    if population.covariates and result.table["test"].iloc[0] == "coupling":
        yield f"It adjusts for {', '.join(population.covariates)}, as distributed in the sessions sheet."
    if population.group:
        yield f"A larger study has more values of {population.group}, each with as many sessions as now."


def _format_table(table: pd.DataFrame) -> str:
    keys = ["effect", "exchanges"]
    wide = table.pivot(index=keys, columns="sessions", values="power").map(
        "{:.0%}".format, na_action="ignore"
    )
    for target, column in TARGET_COLUMNS.items():
        wide[f"for {target:.0%}"] = [_format_requirement(curve, column) for _, curve in table.groupby(keys)]
    return wide.to_string(na_rep="")


def _format_requirement(curve: pd.DataFrame, column: str) -> str:
    required = curve[column].iloc[0]
    if pd.isna(required):
        return f"over {curve['sessions'].max()}"
    return f"{required} or fewer" if required == curve["sessions"].min() else str(required)


def make_power_figure(table: pd.DataFrame) -> Figure:
    """Specify the plot of power against sample size, with a row of panels for each task."""
    return Figure("power", _draw_power, table, "Power by sample size", 0.6 + 2.4 * table["task"].nunique())


def _draw_power(canvas: Any, table: pd.DataFrame) -> None:
    tasks = table.groupby("task", sort=False)
    grid = canvas.subplots(len(tasks), tasks["exchanges"].nunique().max(), sharey=True, squeeze=False)
    for row, (task, rows) in zip(grid, tasks, strict=True):
        for axes, (exchange_count, panel) in zip(row, rows.groupby("exchanges"), strict=True):
            styles = zip(cycle([BLUE, ORANGE, GREEN, PURPLE, GREY]), cycle("osD^v<>"), strict=False)
            for (effect, curve), (color, marker) in zip(panel.groupby("effect"), styles, strict=False):
                percentages = 100 * curve["power"], 100 * curve["mc_error"]
                axes.errorbar(
                    curve["sessions"],
                    *percentages,
                    color=color,
                    marker=marker,
                    markersize=4,
                    label=f"{effect:g}",
                )
            for target in TARGET_COLUMNS:
                axes.axhline(100 * target, color=LIGHT_GREY, linewidth=1, zorder=0)
            title = f"{textwrap.shorten(str(task), 30)}, {exchange_count} exchanges"
            axes.set(title=title, xlabel="Sessions", xlim=(0, None), ylim=(0, 103))
        row[0].set_ylabel("Power (%, ± 1 standard error)")
    canvas.legend(*grid[0, 0].get_legend_handles_labels(), title="Slope", loc="outside right center")
    canvas.suptitle("Power of the primary test in simulated studies")
