"""The figures that precede the results: an illustration of coupling, and the tree of conditions."""

from typing import Any

import numpy as np
import pandas as pd

from ...document.axes import SERIES_STYLES, wrap_label
from ...document.figure import BLUE, GREY, Figure
from ...document.formatting import capitalize_first, format_count, format_quantity
from ..tables.sample import ConditionCounts
from ..task_results import DisplayTerms

ILLUSTRATION_EXCHANGE_COUNT = 16


def build_illustration(words: DisplayTerms) -> Figure:
    """Specify three orders of one simulated child series: coupled positively, negatively and not at all."""
    rng = np.random.default_rng(1)
    adult = rng.permutation(np.linspace(-0.4, 0.4, ILLUSTRATION_EXCHANGE_COUNT))
    following = 0.8 * adult + rng.normal(0, 0.07, ILLUSTRATION_EXCHANGE_COUNT)
    permutations = (rng.permutation(following) for _ in range(100))
    data = pd.DataFrame(
        {
            "exchange": np.arange(1, ILLUSTRATION_EXCHANGE_COUNT + 1),
            "simulated_adult": adult,
            "following": following,
            "opposing": np.sort(following)[::-1][following.argsort().argsort()],
            "not_following": min(permutations, key=lambda series: abs(series @ adult)),
        }
    )
    alt = (
        f"Simulated illustration in three line charts. In the first, the {words.child}'s line rises and "
        f"falls with the {words.adult}'s. In the second it moves the opposite way, and in the third "
        "independently."
    )
    return Figure("idea", draw_illustration, data, alt, 2.2, {"adult": words.adult, "child": words.child})


def draw_illustration(canvas: Any, data: pd.DataFrame, adult: str, child: str) -> None:
    """Draw the adult's series with each child series."""
    titles = {"following": "Together", "opposing": "Opposite ways", "not_following": "No link"}
    panels = canvas.subplots(1, len(titles), sharey=True)
    for ax, (series, title) in zip(panels, titles.items(), strict=True):
        for style, column, label in zip(
            SERIES_STYLES, ("simulated_adult", series), (adult, child), strict=False
        ):
            ax.plot(
                data["exchange"],
                data[column],
                **style,
                markersize=2.5,
                linewidth=1,
                label=capitalize_first(label),
            )
        ax.set(title=f"{title} (simulated)", xlabel="Exchange")
    panels[0].set_ylabel("Signal in the turn")
    canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def build_outcome_tree(counts: ConditionCounts, words: DisplayTerms) -> Figure:
    """Specify a tree that divides the sessions by each condition in turn."""
    data = counts.to_frame()
    branches = [
        f"{', '.join(f'{name} {value}' for name, value in row.items())}: {format_count(count)}"
        for (_, row), count in zip(counts.values.iterrows(), data["sessions"], strict=True)
    ]
    alt = f"Tree that divides {format_quantity(data['sessions'].sum(), words.session)} by condition."
    alt += f" {capitalize_first('; '.join(branches))}."
    height = min(0.4 + len(data) * max(0.55, 0.2 * len(counts.class_counts.columns)), 8)
    options = {
        "root": f"All {words.session}s",
        "conditions": list(counts.values),
        "tasks": list(counts.class_counts),
    }
    return Figure("outcomes", draw_outcome_tree, data, alt, height, options)


def draw_outcome_tree(
    canvas: Any, data: pd.DataFrame, root: str, conditions: list[str], tasks: list[str]
) -> None:
    """Draw a level for each of `conditions`, and each leaf's analysed sessions in `tasks`."""
    ax = canvas.subplots()
    box = {"boxstyle": "round,pad=0.35", "facecolor": "#EAF3FA", "edgecolor": BLUE}

    def draw_subtree(rows: pd.DataFrame, depth: int, label: str) -> float:
        y = float(np.mean(rows.index.to_numpy()))
        text = f"{wrap_label(label, 60 // (len(conditions) + 1))}\nn = {format_count(rows['sessions'].sum())}"
        ax.text(depth, y, text, ha="center", va="center", bbox=box)
        if depth < len(conditions):
            for value, branch in rows.groupby(f"condition {conditions[depth]}", sort=False):
                branch_y = draw_subtree(branch, depth + 1, capitalize_first(f"{conditions[depth]}: {value}"))
                ax.plot(
                    depth + np.array([0, 0.5, 0.5, 1]), [y, y, branch_y, branch_y], color=GREY, linewidth=0.8
                )
        return y

    draw_subtree(data.reset_index(drop=True), 0, root)
    for index, row in enumerate(data.to_dict("records")):
        lines = [
            wrap_label(capitalize_first(f"{task}: {text}"), 34)
            for task in tasks
            if (text := row[f"task {task}"])
        ]
        ax.text(len(conditions) + 0.55, index, "\n".join(lines) or "Not analysed", va="center", fontsize=8)
    ax.set(xlim=(-0.5, 1.5 * (len(conditions) + 1) - 0.5), ylim=(len(data) - 0.5, -0.5))
    ax.set_axis_off()
