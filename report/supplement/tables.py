"""The supplement's tables for one task. Downloads hold the columns that a page has no room for."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from ...stats.coupling.design import Direction, TermKind
from ...stats.tables import filter_by_task
from ..document import display_names
from ..document.display_names import get_model_name, get_signal_name
from ..document.formatting import (
    capitalize_first,
    format_bounded,
    format_count,
    format_decimal,
    format_p_value,
    format_percent,
)
from ..document.table import Cell, Column, Table, format_interval_cells
from ..results.deidentification import DeidentifiedResults

MAX_PRINTED_EFFECT_ROWS = 64
MAX_PRINTED_SELECTION_ROWS = 30
_P_COLUMNS = {"p": Column("p", format_p_value), "q": Column("q", format_p_value)}
_EFFECT_SIZES = {
    "eta2": ("η²", format_bounded),
    "omega2": ("ω²", format_bounded),
    "hedges_g": ("g", format_decimal),
}


@dataclass(frozen=True)
class TaskTables:
    """Builds the tables of the task `name`. A table that the run did not compute has no rows.

    `results` holds the published tables only, and `slug` names the task in labels and downloads.
    """

    results: DeidentifiedResults
    name: str
    slug: str

    def build_tested_effects(self, direction: str) -> Table:
        """Build the task's effect on each pair of signals in `direction`, at every lag."""
        data = self._select_rows("coupling_effects").query("direction == @direction")
        effect_kinds = ["difference", "predictor"] if self.name in self.results.tasks else ["mean"]
        data = data[data["term_kind"].isin(effect_kinds)]
        name = "coupling-effects" if direction == Direction.ADULT_TO_CHILD else "reverse-effects"
        return self._build_effects(name, data, {"lag": Column("Lag", format_count)})

    def build_other_effects(self) -> Table:
        """Build the class, phase and mean slopes and the covariates' effects at lag 1, adult to child."""
        data = self._select_rows("coupling_effects").query("term_kind in ['mean', 'level', 'covariate']")
        is_shown = (data["direction"] == Direction.ADULT_TO_CHILD) & (data["lag"] == 1)
        return self._build_effects("slopes", data[is_shown], {}, data)

    def build_session_anova(self) -> Table:
        """Build the ANOVA of the features that are not Granger tests."""
        data = self._select_rows("anova").query("features not in ['single-lag', 'multi-lag']")
        rows = data.assign(
            panel=data["features"].map(_format_feature_set), feature=self._format_features(data)
        )
        return self._build_anova("anova-static", rows, {"feature": "Feature"}, data)

    def build_granger_anova(self) -> Table:
        """Build the ANOVA of every Granger feature, with the best lag of each pair in bold."""
        anova = self._select_rows("anova")
        data = anova.query("features == 'multi-lag'")
        is_best = data["feature"].isin(anova.query("features == 'single-lag'")["feature"])
        lags: list[Any] = [
            Cell(format_count(lag), bold=bold, value=lag)
            for lag, bold in zip(data["lag"], is_best, strict=True)
        ]
        columns = self._get_signal_columns() | {"lag": Column("Lag", str)}
        return self._build_anova("anova-granger", _format_signals(data).assign(lag=lags), columns, data)

    def build_search(self) -> Table:
        """Build the published protocol's grid, with the reported score of each model in bold."""
        data = self._select_rows("search")
        reported = self._select_rows("scores").query("protocol == 'published'")
        key = ["features", "model", "setting", "p_max"]
        reported_keys = set(reported[key].fillna("").itertuples(index=False, name=None))
        rows = []
        for features, grid in data.fillna({"setting": ""}).groupby("features", sort=False):
            panel = {"panel": _format_feature_set(features)}
            sizes = grid.groupby("p_max")["n_features"].first()
            rows.append(panel | {"row": "features kept"} | {str(p): Cell(str(n)) for p, n in sizes.items()})
            for (model, setting), points in grid.groupby(["model", "setting"], sort=False):
                row: dict[str, Any] = {
                    "row": ", ".join(filter(None, [get_model_name(str(model)), str(setting)]))
                }
                for p_max, f1 in zip(points["p_max"], points["f1"], strict=True):
                    is_reported = (features, model, setting, p_max) in reported_keys
                    row[str(p_max)] = Cell(format_bounded(f1), bold=is_reported, value=f1)
                rows.append(panel | row)
        thresholds = {str(p): Column(format_bounded(p), str) for p in data["p_max"].unique()}
        return self._build_table(
            "search", pd.DataFrame(rows), {"row": "Model and setting", **thresholds}, data
        )

    def build_folds(self) -> Table:
        """Build the AUC and F1 of each fold, with a row for each cross-validation."""
        data = self._select_rows("folds")
        run_key = ["features", "protocol", "model", "repeat"]
        wide = data.pivot(index=run_key, columns="fold", values=["auc", "f1"])
        scores = {
            f"{display_names.METRICS[metric]} {fold}": wide[metric, fold]
            for metric, fold in wide.columns.tolist()
        }
        rows = data[run_key].drop_duplicates().merge(pd.DataFrame(scores).reset_index())
        rows = rows.sort_values("protocol", kind="stable")
        rows = rows.assign(
            panel=rows["features"].map(_format_feature_set) + ", " + rows["protocol"] + " protocol",
            model=rows["model"].map(get_model_name),
        )
        columns = {"model": "Model", "repeat": Column("Repeat", format_count)}
        return self._build_table(
            "folds", rows, columns | {s: Column(s, format_bounded) for s in scores}, data
        )

    def build_robustness(self) -> Table:
        """Build the nested AUC under each alternative choice."""
        data = self._select_rows("robustness")
        rows = data.assign(
            choice=data["choice"].astype(str).str.replace("_", " "),
            value=data["value"].astype(str).str.replace("_", " "),
            model=data["model"].map(get_model_name),
            estimate=format_interval_cells(data, "estimate"),
        )
        columns = {"choice": "Choice", "value": "Set to", "model": "Model"}
        scores = {"sessions": Column("n", format_count), "estimate": Column("AUC [95% CI]", str)}
        return self._build_table("robustness", rows, columns | scores, data)

    def build_selection(self) -> Table:
        """Build the share of folds in which each model used each pair of signals, at whichever lag."""
        data = self._select_rows("selection")
        selected = data.query("features == 'single-lag'")
        pairs = self._select_rows("anova").query("features == 'multi-lag'")[
            ["feature", *self._get_signal_columns()]
        ]
        # A fold uses at most one lag of a pair, so the lags' shares add up.
        shares = selected.merge(pairs).pivot_table("share", list(self._get_signal_columns()), "model", "sum")
        shares = shares.reindex(columns=selected["model"].unique()).fillna(0).clip(upper=1)
        rows = shares.loc[shares.mean(axis=1).sort_values(ascending=False, kind="stable").index].reset_index()
        models = {
            model: Column(capitalize_first(get_model_name(model)), format_percent) for model in shares.columns
        }
        columns = self._get_signal_columns() | models
        return self._build_table(
            "selection", _format_signals(rows), columns, data, MAX_PRINTED_SELECTION_ROWS
        )

    def build_coordination(self) -> Table:
        """Build the comparison of real dyads with pseudo-dyads for every pair of signals."""
        data = self._select_rows("coordination")
        rows = _format_signals(data).assign(
            panel=data["direction"].map(self._format_direction),
            difference=format_interval_cells(data, "difference", digits=4),
        )
        columns = self._get_signal_columns() | {
            "real": Column("Real", partial(format_bounded, digits=4)),
            "pseudo": Column("Pseudo", partial(format_bounded, digits=4)),
            "difference": Column("Difference [95% CI]", str),
        }
        return self._build_table("pseudo-dyads", rows, columns | _P_COLUMNS, data)

    def build_diagnostics(self) -> Table:
        """Build the share of series that each check of the Granger tests' assumptions flagged."""
        data = self._select_rows("diagnostics")
        series = [
            f"{getattr(self.results.roles, role)} {get_signal_name(signal)}"
            for role, signal in data[["role", "signal"]].to_numpy()
        ]
        checks = display_names.DIAGNOSTICS
        shares = data.assign(series=series).pivot(index="series", columns="check", values="share")
        rows = shares.reindex(list(dict.fromkeys(series)), columns=list(checks)).reset_index(names="series")
        columns = {check: Column(label, format_percent) for check, label in checks.items()}
        return self._build_table("diagnostics", rows, {"series": "Series", **columns}, data)

    def _build_effects(
        self, name: str, effects: pd.DataFrame, columns: dict[str, Any], data: pd.DataFrame | None = None
    ) -> Table:
        rows = _format_signals(effects).assign(
            panel=[self._describe_term(row) for row in effects.to_dict("records")],
            estimate=format_interval_cells(effects, "estimate", format_decimal, 3),
        )
        columns = self._get_signal_columns() | columns
        columns |= {
            "estimate": Column("Estimate [95% CI]", str),
            "p": Column("p", format_p_value),
            "p_family": Column("Corrected p", format_p_value),
        }
        return self._build_table(
            name, rows, columns, effects if data is None else data, MAX_PRINTED_EFFECT_ROWS
        )

    def _describe_term(self, row: dict[Any, Any]) -> str:
        task = self.results.tasks.get(self.name)
        names = {"True": "positive class", "False": "negative class"} if task and task.positive else {}
        level, reference = (names.get(row[column], row[column]) for column in ("level", "reference_level"))
        match row["term_kind"]:
            case TermKind.MEAN:
                return "Mean slope"
            case TermKind.LEVEL:
                return f"Slope: {level}"
            case TermKind.DIFFERENCE:
                return f"Difference: {level} less {reference}"
            case _ if pd.isna(level):
                return f"Change for one unit of {row['term']}"
            case _:
                return f"Difference by {row['term']}: {level} less {reference}"

    def _build_anova(
        self, name: str, rows: pd.DataFrame, columns: dict[str, Any], data: pd.DataFrame
    ) -> Table:
        columns = columns | {
            "df2": Column("df", format_count),
            "f": Column("F", format_decimal),
            **_P_COLUMNS,
        }
        columns["p_family"] = Column("Corrected p", format_p_value)
        for size, (label, style) in _EFFECT_SIZES.items():
            rows = rows.assign(**{size: format_interval_cells(data, size, style)})
            columns[size] = Column(f"{label} [95% CI]", str)
        return self._build_table(name, rows, columns, data)

    def _build_table(
        self,
        name: str,
        rows: pd.DataFrame,
        columns: dict[str, Any],
        data: pd.DataFrame,
        print_rows: int | None = None,
    ) -> Table:
        group_by = "panel" if "panel" in rows else None
        return Table.from_frame(
            f"{self.slug}-{name}", rows, columns, group_by=group_by, data=data, print_rows=print_rows
        )

    def _select_rows(self, name: str) -> pd.DataFrame:
        return filter_by_task(self.results.tables[name], self.name)

    def _get_signal_columns(self) -> dict[str, Any]:
        return {f"{role}_signal": f"{capitalize_first(name)} signal" for role, name in self.results.roles}

    def _format_features(self, rows: pd.DataFrame) -> list[str]:
        features, roles = self.results.features, self.results.roles
        return [
            display_names.format_feature(features[name], roles.adult, roles.child) for name in rows["feature"]
        ]

    def _format_direction(self, direction: str) -> str:
        roles = self.results.roles
        return capitalize_first(display_names.describe_direction(direction, roles.adult, roles.child))


def _format_feature_set(name: Any) -> str:
    return capitalize_first(display_names.FEATURE_SETS[name])


def _format_signals(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{name: rows[name].map(get_signal_name) for name in ("adult_signal", "child_signal")})
