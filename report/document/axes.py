"""Axis formatting and series styles that the figures share."""

import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd

from .figure import BLUE, GREEN, ORANGE, PURPLE
from .formatting import format_bounded

# Marker and line differ along with colour, so that series stay distinct in greyscale.
SERIES_STYLES = (
    {"color": BLUE, "marker": "o", "linestyle": "-"},
    {"color": ORANGE, "marker": "s", "linestyle": "--"},
    {"color": GREEN, "marker": "^", "linestyle": ":"},
    {"color": PURPLE, "marker": "D", "linestyle": "-."},
)


def format_score_axis(axis: Any) -> None:
    """Format ticks without the leading zero, for a score that cannot exceed 1."""
    axis.set_major_formatter(lambda value, _: format_bounded(value))


def draw_intervals(
    ax: Any, positions: Any, rows: pd.DataFrame, value: str, series: int = 0, label: str = ""
) -> None:
    """Draw a marker at each row's `value` on a line from `ci_low` to `ci_high`."""
    style = SERIES_STYLES[series % len(SERIES_STYLES)]
    ax.hlines(positions, rows["ci_low"], rows["ci_high"], color=style["color"], linewidth=1.3)
    ax.plot(rows[value], positions, **style | {"linestyle": "none"}, markersize=4, label=label)


def set_row_labels(ax: Any, labels: Sequence[str]) -> None:
    """Label the rows of `ax`, with row 0 at the top."""
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def wrap_label(text: str, width: int) -> str:
    """Wrap `text` at `width` characters, and truncate it after three lines."""
    return textwrap.fill(text, width, max_lines=3, placeholder="…")
