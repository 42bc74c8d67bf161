"""Figures of the Granger features that differ between two classes."""

from typing import Any

import numpy as np
import pandas as pd

from ....stats.plan import ALPHA, PRIMARY_FEATURES
from ...document.axes import SERIES_STYLES, draw_intervals, set_row_labels, wrap_label
from ...document.display_names import get_signal_name
from ...document.figure import GREY, Figure
from ...document.formatting import capitalize_first, format_count, format_decimal
from ..findings import ClassifierFindings
from ..task_results import PAIR_COLUMNS, TaskResults, describe_pairs

MAX_PLOTTED_WEIGHTS = 12
MIN_AGGREGATE_SIZE = 5  # sessions behind each kernel of a density curve, unless session data are shared
MIN_F_COLOR_LIMIT = 15  # keeps a grid of chance results light


def build_anova_figure(task: TaskResults, findings: ClassifierFindings) -> Figure | None:
    """Specify a heat map of the ANOVA F for each pair of signals."""
    if findings.strongest is None or findings.published is None:
        return None
    columns = [*PAIR_COLUMNS, "lag", "f", "df1", "df2", "p", "q", "p_perm", "p_family"]
    data = task.select_rows("anova", features=PRIMARY_FEATURES)[columns]
    data = data.assign(passed=data["p"] < findings.published.p_max)
    alt = (
        f"Grid of ANOVA F values for each {task.words.adult} signal and {task.words.child} signal. "
        f"The largest is {format_decimal(findings.strongest.f, 1)}, "
        f"for {task.words.feature(findings.strongest.feature)}."
    )
    options = {"adult": task.words.adult, "child": task.words.child}
    height = min(1.3 + 0.34 * data["adult_signal"].nunique(), 8)
    return Figure(f"{task.slug}-pairs", draw_anova_grid, data, alt, height, options)


def draw_anova_grid(canvas: Any, data: pd.DataFrame, adult: str, child: str) -> None:
    """Draw each pair's F and lag, shaded if the pair passed the screening threshold."""
    shade = data["f"].where(data["passed"])
    limit = np.nanmax(shade[np.isfinite(shade)].to_numpy(), initial=MIN_F_COLOR_LIMIT)
    cells = data.assign(
        shade=shade.clip(upper=limit),
        text=[
            format_decimal(f, 1)
            + ("" if pd.isna(f) else f"{'*' if p_family <= ALPHA else ''}\nlag {lag:.0f}")
            for f, p_family, lag in data[["f", "p_family", "lag"]].to_numpy()
        ],
    )
    signals = list(data["adult_signal"].unique())
    mesh = draw_signal_grid(canvas.subplots(), cells, signals, (adult, child), "Blues", (0, limit))
    canvas.colorbar(mesh, label="ANOVA F", fraction=0.04, pad=0.02)


def draw_signal_grid(
    ax: Any,
    cells: pd.DataFrame,
    signals: list[str],
    roles: tuple[str, str],
    colormap: str,
    limits: tuple[float, float],
) -> Any:
    """Draw the columns `shade` and `text` of `cells` in an adult-by-child grid, and return the mesh."""
    rows, columns = (cells[name].map(signals.index).to_numpy() for name in PAIR_COLUMNS)
    shades = np.full((len(signals), len(signals)), np.nan)
    shades[rows, columns] = cells["shade"]
    mesh = ax.pcolormesh(
        shades, cmap=colormap, vmin=limits[0], vmax=limits[1], edgecolors="white", linewidth=1
    )
    for row, column, shade, text in zip(rows, columns, cells["shade"], cells["text"], strict=True):
        color = GREY if pd.isna(shade) else "white" if abs(shade) > 0.6 * limits[1] else "black"
        ax.text(
            column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=7, color=color, in_layout=False
        )
    labels = [capitalize_first(get_signal_name(name)) for name in signals]
    for axis, role in zip((ax.yaxis, ax.xaxis), roles, strict=True):
        axis.set_ticks(np.arange(len(signals)) + 0.5, labels)
        axis.set_label_text(f"{capitalize_first(role)}’s signal")
    ax.tick_params(length=0)
    ax.tick_params("x", rotation=25, labelrotation_mode="xtick")
    ax.set_ylim(len(signals), 0)
    ax.spines[:].set_visible(False)
    return mesh


def draw_interval_series(
    ax: Any, data: pd.DataFrame, row_labels: pd.Series, series_labels: pd.Series
) -> None:
    """Draw each `estimate` with its interval, in a row for each of `row_labels`, offset by series."""
    row_indices, labels = pd.factorize(row_labels)
    series_indices, names = pd.factorize(series_labels)
    for index, name in enumerate(names):
        is_member = series_indices == index
        offset = 0.7 * ((index + 0.5) / len(names) - 0.5)
        label = wrap_label(capitalize_first(name), 22)
        draw_intervals(ax, row_indices[is_member] + offset, data.loc[is_member], "estimate", index, label)
    set_row_labels(ax, list(labels))


def build_density_figure(
    task: TaskResults, findings: ClassifierFindings, share_session_data: bool
) -> Figure | None:
    """Specify each class's density of the strongest feature, with ticks only if `share_session_data`."""
    strongest = findings.strongest
    if strongest is None:
        return None
    tests = task.select_rows(
        "granger", adult_signal=strongest.adult_signal, child_signal=strongest.child_signal, lag=strongest.lag
    )
    tests = task.select_rows("samples").merge(tests[["session", "f"]]).dropna(subset="f")
    classes = {1: task.positive, 0: task.negative}
    values = {name: tests.loc[tests["label"] == label, "f"].to_numpy() for label, name in classes.items()}
    aggregate_size = 1 if share_session_data else MIN_AGGREGATE_SIZE
    if any(len(class_values) < aggregate_size for class_values in values.values()):
        return None
    feature = task.words.feature(strongest.feature)
    means = (
        f"{format_decimal(class_values.mean())} in the {name} class" for name, class_values in values.items()
    )
    alt = f"Density curves of the Granger F for {feature}. The mean is {' and '.join(means)}."
    ticks = (
        {name: class_values.tolist() for name, class_values in values.items()} if share_session_data else {}
    )
    data = estimate_densities(values, aggregate_size)
    return Figure(
        f"{task.slug}-densities", draw_densities, data, alt, 2.5, {"feature": feature, "ticks": ticks}
    )


def estimate_densities(values: dict[str, np.ndarray], aggregate_size: int) -> pd.DataFrame:
    """Estimate each class's density of a non-negative feature with Gaussian kernels.

    Each kernel is centered on the mean of at least `aggregate_size` adjacent values (microaggregation),
    so that neither a peak nor the end of the axis marks one session's value.
    """
    blocks = {name: np.array_split(np.sort(x), len(x) // aggregate_size) for name, x in values.items()}
    centers = {
        name: np.array([block.mean() for block in parts for _ in block]) for name, parts in blocks.items()
    }
    bandwidths = {name: max(x.std() * len(x) ** -0.2, 0.01) for name, x in values.items()}  # Scott's rule
    grid = np.linspace(0, max(centers[name].max() + 2 * bandwidths[name] for name in values), 200)
    curves = []
    for name, bandwidth in bandwidths.items():
        # Kernels are reflected at 0, below which the feature has no mass.
        distances = (grid[:, None] - np.r_[centers[name], -centers[name]]) / bandwidth
        density = 2 * np.exp(-(distances**2) / 2).mean(axis=1) / (bandwidth * np.sqrt(2 * np.pi))
        curves.append(
            pd.DataFrame({"class": name, "sessions": len(values[name]), "f": grid, "density": density})
        )
    return pd.concat(curves)


def draw_densities(canvas: Any, data: pd.DataFrame, feature: str, ticks: dict[str, list[float]]) -> None:
    """Draw each class's density curve, above the session values in `ticks`."""
    ax = canvas.subplots()
    for index, (name, rows) in enumerate(data.groupby("class", sort=False)):
        style, class_ticks = SERIES_STYLES[index], ticks.get(str(name), [])
        label = wrap_label(
            f"{capitalize_first(str(name))} (n = {format_count(rows['sessions'].iloc[0])})", 40
        )
        ax.plot(rows["f"], rows["density"], **style | {"marker": ""}, label=label)
        ax.fill_between(rows["f"], rows["density"], color=style["color"], alpha=0.12, linewidth=0)
        heights = np.full(len(class_ticks), 0.07 - 0.045 * index)
        ax.plot(
            class_ticks, heights, "|", color=style["color"], markersize=5, transform=ax.get_xaxis_transform()
        )
    top = ax.get_ylim()[1]
    ax.set(
        xlabel=wrap_label(f"Granger F: {feature}", 90),
        ylabel="Density",
        ylim=(-0.12 * top if ticks else 0, top),
    )
    ax.legend()


def build_weights_figure(task: TaskResults) -> Figure | None:
    """Specify a dot plot of the linear SVM's largest nested weights."""
    nested = task.select_rows("coefficients", protocol="nested")
    if nested.empty:
        return None
    data = nested.sort_values("weight", key=abs, ascending=False, kind="stable").head(MAX_PLOTTED_WEIGHTS)
    data = data.assign(pair=describe_pairs(data))
    alt = (
        "The linear SVM's largest weights, as dots on either side of 0. "
        f"The largest is {format_decimal(data['weight'].iloc[0], 3)}, for {data['pair'].iloc[0]}."
    )
    options = {
        "x_label": f"Weight (left: {task.negative}; right: {task.positive})",
        "y_label": f"{capitalize_first(task.words.adult)} → {task.words.child}",
    }
    data = data.sort_values("weight", ascending=False, kind="stable")
    return Figure(f"{task.slug}-weights", draw_weights, data, alt, 0.9 + 0.17 * max(len(data), 5), options)


def draw_weights(canvas: Any, data: pd.DataFrame, x_label: str, y_label: str) -> None:
    """Draw each pair's weight with its interval."""
    ax = canvas.subplots()
    draw_intervals(ax, np.arange(len(data)), data, "weight")
    ax.axvline(0, color="black", linewidth=0.7)
    ax.set(xlabel=wrap_label(x_label, 60), ylabel=wrap_label(y_label, 25))
    set_row_labels(ax, list(data["pair"]))
