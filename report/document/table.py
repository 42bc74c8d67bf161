"""A format-independent table, which templates render as HTML, Typst and Word."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import pandas as pd

from .formatting import MISSING, format_bounded, format_interval

SORTABLE_ROW_COUNT = 8
LARGE_ROW_COUNT = 20
LINE_LENGTH = 100  # characters across a printed table
SYMBOLS = re.compile(r"(?<![\w-])(F|p|q|n|N|M|SD|df|g|R|C)(?![\w-])")


@dataclass(frozen=True)
class Cell:
    """A formatted cell. `detail` is a smaller second line, and `value` is the sort key."""

    text: str
    stars: str = ""
    bold: bool = False
    detail: str = ""
    value: float | None = None


@dataclass(frozen=True)
class Column:
    """A header, and the function that formats the values. Without a `style` they are text."""

    label: str
    style: Callable[[Any], str] | None = None

    @property
    def numeric(self) -> bool:
        """Return whether the column holds numbers."""
        return self.style is not None

    @property
    def runs(self) -> list[tuple[str, bool]]:
        """Split the label into runs, each with whether it is a statistical symbol, which APA italicises."""
        return [(piece, bool(i % 2)) for i, piece in enumerate(SYMBOLS.split(self.label)) if piece]

    def format_cell(self, value: Any) -> Cell:
        """Format `value`, unless it is a `Cell` already."""
        if isinstance(value, Cell):
            return value
        if self.style is None:
            return Cell(MISSING if pd.isna(value) else str(value))
        sortable = isinstance(value, Real) and not pd.isna(float(value))
        return Cell(self.style(value), value=float(value) if sortable else None)


@dataclass(frozen=True)
class Panel:
    """Rows under one heading that spans the table. A plain table is one panel with no heading."""

    heading: str
    rows: tuple[tuple[Cell, ...], ...]


@dataclass(frozen=True)
class Table:
    """Everything in a table but its title and note, which are prose and belong to the template.

    `data` is offered as the download. On paper, only the first `print_rows` rows are specs.
    """

    name: str
    columns: tuple[Column, ...]
    panels: tuple[Panel, ...]
    data: pd.DataFrame = field(compare=False, repr=False)
    print_rows: int | None = None

    @classmethod
    def from_frame(
        cls,
        name: str,
        frame: pd.DataFrame,
        columns: Mapping[str, Column | str],
        *,
        group_by: str | None = None,
        data: pd.DataFrame | None = None,
        print_rows: int | None = None,
    ) -> Table:
        """Build a table of `columns` of `frame`, with a panel for each value of `group_by`.

        A value that is already a `Cell` is used as it is; give plain `data` for the download then.
        """
        specs = {key: Column(spec) if isinstance(spec, str) else spec for key, spec in columns.items()}

        def build_panel(heading: Any, rows: pd.DataFrame) -> Panel:
            cells = [
                [column.format_cell(value) for value in rows[key].tolist()] for key, column in specs.items()
            ]
            return Panel(str(heading), tuple(zip(*cells, strict=True)))

        groups = frame.groupby(group_by, sort=False, dropna=False) if group_by else [("", frame)]
        panels = tuple(build_panel(heading, rows) for heading, rows in groups)
        return cls(name, tuple(specs.values()), panels, frame if data is None else data, print_rows)

    @property
    def n_rows(self) -> int:
        """Return the number of data rows."""
        return sum(len(panel.rows) for panel in self.panels)

    @property
    def is_sortable(self) -> bool:
        """Return whether the HTML table can be sorted."""
        return self.n_rows > SORTABLE_ROW_COUNT

    @property
    def large(self) -> bool:
        """Return whether the HTML table has a filter, and the printed one may break across pages."""
        return self.n_rows > LARGE_ROW_COUNT

    @property
    def printed(self) -> list[Panel]:
        """Return the panels, truncated to `print_rows` rows in all."""
        remaining_count, panels = self.print_rows or self.n_rows, []
        for panel in self.panels:
            if remaining_count > 0:
                panels.append(Panel(panel.heading, panel.rows[:remaining_count]))
            remaining_count -= len(panel.rows)
        return panels

    @property
    def cut(self) -> bool:
        """Return whether `printed` omits rows."""
        return self.print_rows is not None and self.n_rows > self.print_rows

    @property
    def widths(self) -> list[float]:
        """Return each column's share of the page width. Numbers and words stay whole, and long text wraps."""
        rows = [row for panel in self.printed for row in panel.rows]
        minima, maxima = [], []
        for index, column in enumerate(self.columns):
            cells = [row[index] for row in rows]
            lines = [cell.text + cell.stars for cell in cells]
            lines += [cell.detail[len(cell.detail) // 4 :] for cell in cells]  # Details use a smaller font.
            tokens = lines if column.numeric else [word for line in lines for word in line.split()]
            minima.append(min(max(map(len, [*tokens, *column.label.split(), "xxx"])), 28) + 2)
            maxima.append(max(minima[-1], min(max(map(len, [*lines, ""])), 70) + 2))
        free_width = max(LINE_LENGTH - sum(minima), 0)
        growth = min(free_width / max(sum(maxima) - sum(minima), 1), 1)
        sizes = [low + growth * (high - low) for low, high in zip(minima, maxima, strict=True)]
        return [size / sum(sizes) for size in sizes]


def format_interval_cells(
    frame: pd.DataFrame, column: str, style: Callable[..., str] = format_bounded, digits: int = 2
) -> pd.Series:
    """Build cells that show each estimate with its interval, and sort by the estimate."""
    prefix = f"{column}_" if f"{column}_ci_low" in frame else ""
    cells = []
    for value, low, high in frame[[column, f"{prefix}ci_low", f"{prefix}ci_high"]].to_numpy(dtype=float):
        bounds = "" if pd.isna(low) else f" {format_interval(low, high, style, digits)}"
        cells.append(Cell(MISSING) if pd.isna(value) else Cell(style(value, digits) + bounds, value=value))
    return pd.Series(cells, frame.index, dtype=object)
