"""The tables of Granger features: SVM weights, selection rates, pseudo-dyads and diagnostics."""

from functools import partial

from ....stats.plan import PRIMARY_FEATURES
from ...document.display_names import DIAGNOSTICS, get_signal_name
from ...document.formatting import (
    capitalize_first,
    format_bounded,
    format_count,
    format_decimal,
    format_p_value,
    format_percent,
)
from ...document.table import Column, Table, format_interval_cells
from ..findings import sum_diagnostics, sum_selection_shares
from ..task_results import PAIR_COLUMNS, TaskResults, describe_pairs

MAX_PRINTED_WEIGHTS = 20
MAX_STABILITY_ROWS = 8


def build_weights_table(task: TaskResults) -> Table | None:
    """Tabulate the linear SVM's weight for each pair of signals, by descending absolute nested weight."""
    data = task.select_rows("coefficients")
    if data.empty:
        return None
    cells = format_interval_cells(data, "weight", format_decimal, 3)
    nested, published = (
        data.assign(cell=cells).loc[data["protocol"] == protocol].set_index(PAIR_COLUMNS)
        for protocol in ("nested", "published")
    )
    rows = nested.join(published["cell"].rename("published"), how="outer").reset_index()
    rows = rows.sort_values("weight", key=abs, ascending=False, kind="stable").fillna({"share": 0})
    rows[PAIR_COLUMNS] = rows[PAIR_COLUMNS].map(get_signal_name).map(capitalize_first)
    columns = {
        "adult_signal": capitalize_first(task.words.adult),
        "child_signal": capitalize_first(task.words.child),
        "cell": Column("Nested [95% CI]", format_decimal),
        "share": Column("Folds", format_percent),
        "published": Column("Published [95% CI]", format_decimal),
    }
    return Table.from_frame(f"{task.slug}-weights", rows, columns, data=data, print_rows=MAX_PRINTED_WEIGHTS)


def build_stability_table(task: TaskResults, model: str) -> Table | None:
    """Tabulate the pairs that `model` selected most often, and the pair that differs most between classes."""
    shares = sum_selection_shares(task, model)
    effects = task.select_rows("anova", features=PRIMARY_FEATURES).dropna(subset="p")
    effects = effects.filter(regex="^(task$|adult_signal|child_signal|lag|hedges_g|eta2|p$|p_family)")
    if shares.empty or effects.empty:
        return None
    data = effects.merge(shares, how="left").fillna({"share": 0})
    data = data.sort_values(["share", "p"], ascending=[False, True], kind="stable", ignore_index=True)
    is_frequent = (data.index < MAX_STABILITY_ROWS) & data["share"].gt(0)
    rows = data.loc[is_frequent | (data.index == data["p"].idxmin())]
    rows = rows.assign(
        pair=describe_pairs(rows),
        hedges_g=format_interval_cells(rows, "hedges_g", format_decimal),
        eta2=format_interval_cells(rows, "eta2"),
    )
    columns = {
        "pair": f"{capitalize_first(task.words.adult)} → {task.words.child}",
        "share": Column("Folds", format_percent),
        "lag": Column("Lag", format_count),
        "hedges_g": Column("g [95% CI]", format_decimal),
        "eta2": Column("η² [95% CI]", format_bounded),
        "p_family": Column("Corrected p", format_p_value),
    }
    return Table.from_frame(f"{task.slug}-stability", rows, columns, data=data)


def build_coordination_table(task: TaskResults) -> Table | None:
    """Tabulate the mean partial R² of actual partners and of pseudo-dyads, in each direction."""
    rows = task.select_rows("coordination", adult_signal="all", child_signal="all").dropna(
        subset="difference"
    )
    if rows.empty:
        return None
    rows = rows.assign(
        direction=rows["direction"].map(task.words.describe_direction).map(capitalize_first),
        difference=format_interval_cells(rows, "difference", format_bounded, 4),
    )
    format_share = partial(format_bounded, digits=4)
    columns = {
        "direction": "Direction",
        "real": Column("Actual partners", format_share),
        "pseudo": Column("Swapped partners", format_share),
        "difference": Column("Difference [95% CI]", format_share),
        "p": Column("p", format_p_value),
    }
    return Table.from_frame(f"{task.slug}-coordination", rows, columns, data=task.select_rows("coordination"))


def build_diagnostics_table(task: TaskResults) -> Table | None:
    """Tabulate how often each assumption of the Granger tests was flagged."""
    totals = sum_diagnostics(task)
    if totals.empty:
        return None
    columns = {
        "check": "Check",
        "tested": Column("Tested", format_count),
        "share": Column("Flagged", format_percent),
    }
    rows = totals.assign(check=totals["check"].map(DIAGNOSTICS))
    return Table.from_frame(f"{task.slug}-checks", rows, columns, data=task.select_rows("diagnostics"))
