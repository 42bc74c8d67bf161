"""The tables of the coupling model: effects, their own units, hypotheses and robustness."""

from collections.abc import Sequence

import pandas as pd

from ....stats.coupling.design import PredictorKind, TermKind
from ...document.formatting import MISSING, capitalize_first, format_decimal, format_interval, format_p_value
from ...document.table import Cell, Column, Table, format_interval_cells
from ..coupling_findings import CouplingFindings, PairResult, select_effects
from ..rows import EffectRow, read_rows
from ..task_results import TaskResults, describe_effect_pair, describe_pairs

MIN_ROW_COUNT = 5
MAX_PRINTED_ROWS = 12
OUTCOME_LABELS = {
    "supported": "Supported",
    "contradicted": "Opposite sign",
    "unsupported": "Not supported",
    "untested": "Not tested",
}
VARIANT_LABELS = {
    "as_planned": "As planned",
    "without_turn_covariates": "Without turn covariates",
    "without_covariates": "Without covariates",
}
_P_COLUMN = Column("Corrected p", format_p_value)


def build_effects_table(
    task: TaskResults, findings: CouplingFindings, name: str, pairs: Sequence[PairResult]
) -> Table | None:
    """Tabulate the significant effects of `pairs`, the hypotheses', and at least `MIN_ROW_COUNT` rows.

    The download has every pair at lag 1, and the later lags that the task's p tests.
    """
    if not pairs:
        return None
    first = pairs[0].effect
    significant_count = sum(pair.effect.is_significant for pair in pairs)
    row_count = (
        len(pairs) if findings.hypotheses and first.in_family else max(significant_count, MIN_ROW_COUNT)
    )
    digits = findings.digits if first.term_kind == findings.effect_kind else 2
    has_comparisons = findings.kind is PredictorKind.CATEGORICAL and first.term_kind == TermKind.DIFFERENCE

    rows = []
    for pair in pairs[:row_count]:
        effect, slopes = pair.effect, {slope.row.level: slope.row for slope in pair.slopes}
        rows.append({
            "pair": capitalize_first(describe_effect_pair(effect)),
            "comparison": _describe_comparison(effect.level, effect.reference_level),
            "level": _build_cell(slopes.get(effect.level)),
            "reference_level": _build_cell(slopes.get(effect.reference_level)),
            "effect": _build_cell(effect, digits),
            "own_units": _build_own_units_cell(effect),
            "unit": task.words.describe_slope_unit(*effect.signals),
            "p_family": effect.p_family,
        })  # fmt: skip
    columns: dict[str, Column | str] = {
        "pair": capitalize_first(task.words.describe_direction(first.direction))
    }
    if has_comparisons:
        columns["comparison"] = "Classes"
    if first.term_kind == TermKind.DIFFERENCE:
        headers = ("first", "second") if has_comparisons else (first.level, first.reference_level)
        columns |= {
            key: Column(f"Slope, {header}", str)
            for key, header in zip(("level", "reference_level"), headers, strict=True)
        }
    columns["effect"] = Column(_get_effect_header(first), str)
    if first.term_kind != TermKind.DIFFERENCE:
        columns |= {"own_units": Column("In own units", str), "unit": "Unit"}
    columns["p_family"] = _P_COLUMN

    data = select_effects(task)
    data = data.loc[data["direction"] == first.direction]
    data = data.loc[data["lag"].eq(1) | data["in_family"]]
    data = data.loc[data["term_kind"].eq(TermKind.MEAN) == (first.term_kind == TermKind.MEAN)]
    return Table.from_frame(
        f"{task.slug}-{name}", pd.DataFrame(rows), columns, data=data, print_rows=MAX_PRINTED_ROWS
    )


def build_own_units_table(task: TaskResults, findings: CouplingFindings) -> Table | None:
    """Tabulate each class's slope for the featured pairs, in the signals' own units."""
    if findings.effect_kind is not TermKind.DIFFERENCE or not findings.featured:
        return None
    rows = []
    for pair in findings.featured:
        labels = {
            "pair": capitalize_first(describe_effect_pair(pair.effect)),
            "unit": task.words.describe_slope_unit(*pair.effect.signals),
        }
        rows.append(
            labels | {f"Slope, {slope.row.level}": _build_own_units_cell(slope.row) for slope in pair.slopes}
        )
    frame = pd.DataFrame(rows)
    columns = {
        "pair": capitalize_first(task.words.describe_direction("adult_to_child")),
        "unit": "Unit",
        **{header: Column(header, format_decimal) for header in frame.columns[2:]},
    }
    data = pd.DataFrame([slope.row for pair in findings.featured for slope in pair.slopes])
    return Table.from_frame(f"{task.slug}-own-units", frame, columns, data=data)


def build_hypotheses_table(task: TaskResults, findings: CouplingFindings) -> Table | None:
    """Tabulate each hypothesis with its expected sign, estimate, interval and outcome."""
    data = select_effects(task, "hypotheses")
    if data.empty:
        return None
    rows = data.assign(
        pair=describe_pairs(data),
        comparison=list(map(_describe_comparison, data["level"], data["reference_level"], strict=True)),
        expected=data["expected"].fillna("either").map(capitalize_first),
        estimate=format_interval_cells(data, "estimate", format_decimal, findings.digits),
        outcome=data["outcome"].map(OUTCOME_LABELS),
    )
    columns = {
        "pair": capitalize_first(task.words.describe_direction("adult_to_child")),
        **({"comparison": "Classes"} if findings.kind is PredictorKind.CATEGORICAL else {}),
        "expected": "Expected sign",
        "estimate": Column("Estimate [95% CI]", format_decimal),
        "p_family": _P_COLUMN,
        "outcome": "Outcome",
    }
    return Table.from_frame(f"{task.slug}-hypotheses", rows, columns, data=data)


def build_robustness_table(task: TaskResults, findings: CouplingFindings) -> Table | None:
    """Tabulate, under each variant, the effects and mean slopes that are significant under any."""
    data = select_effects(task, "coupling_robustness")
    if len(findings.variants) < 2:
        return None
    rows_by_key: dict[tuple, dict[str, EffectRow]] = {}
    for variant, row in zip(data["variant"], read_rows(EffectRow, data), strict=True):
        if row.in_family or row.term_kind == TermKind.MEAN:
            rows_by_key.setdefault((row.term_kind, row.pair_key, row.level, row.reference_level), {})[
                variant
            ] = row

    table_rows = []
    for term_kind in dict.fromkeys([findings.effect_kind, TermKind.MEAN]):
        candidates = [variants for key, variants in rows_by_key.items() if key[0] == term_kind]
        candidates.sort(key=lambda variants: min(row.p for row in variants.values()))
        significant_count = sum(
            any(row.is_significant for row in variants.values()) for variants in candidates
        )
        digits = findings.digits if term_kind is findings.effect_kind else 2
        for variants in candidates[: min(max(significant_count, 3), MAX_PRINTED_ROWS)]:
            first = next(iter(variants.values()))
            label = capitalize_first(describe_effect_pair(first))
            if findings.kind is PredictorKind.CATEGORICAL and first.level:
                label += f" ({_describe_comparison(first.level, first.reference_level)})"
            cells = {
                variant: _build_cell(row, digits, is_starred=row.is_significant)
                for variant, row in variants.items()
            }
            table_rows.append({"panel": _get_effect_header(first), "pair": label, **cells})
    if not table_rows:
        return None
    columns = {
        "pair": capitalize_first(task.words.describe_direction("adult_to_child")),
        **{variant: Column(VARIANT_LABELS[variant], format_decimal) for variant in findings.variants},
    }
    frame = pd.DataFrame(table_rows, columns=["panel", *columns])
    return Table.from_frame(f"{task.slug}-coupling-robustness", frame, columns, group_by="panel", data=data)


def _get_effect_header(row: EffectRow) -> str:
    if row.term_kind == TermKind.PREDICTOR:
        return f"Change in slope per unit of {row.term}"
    return "Mean slope" if row.term_kind == TermKind.MEAN else "Difference"


def _describe_comparison(level: str | None, reference_level: str | None) -> str:
    return MISSING if pd.isna(level) else f"{level} − {reference_level}"


def _build_cell(row: EffectRow | None, digits: int = 2, *, is_starred: bool = False) -> Cell:
    if row is None:
        return Cell(MISSING)
    interval = format_interval(row.ci_low, row.ci_high, format_decimal, digits)
    return Cell(format_decimal(row.estimate, digits), "*" * is_starred, detail=interval, value=row.estimate)


def _build_own_units_cell(row: EffectRow) -> Cell:
    return _build_cell(row.raw, row.raw.digits if row.raw else 2)
