"""The inline results that authors can quote by name, as Markdown in APA style."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from ...stats.coupling.design import PredictorKind
from ..document.display_names import get_model_name
from ..document.formatting import (
    format_bounded,
    format_count,
    format_decimal,
    format_interval,
    format_p_relation,
    format_percent,
)
from ..document.jinja_environment import escape_markdown
from .coupling_findings import CouplingFindings
from .findings import ClassifierFindings
from .task_results import TaskResults, describe_effect_pair

type Formatter = Callable[..., str]


def _format_p(value: Any) -> str:
    return f"*p* {format_p_relation(value)}"


def _format_q(value: Any) -> str:
    return f"*q* {format_p_relation(value)}"


def _format_fixed(fixed_digits: int, value: Any, _digits: int = 2) -> str:
    """Format `value` to `fixed_digits` places, whatever number of places `format_interval` requests."""
    return format_decimal(value, fixed_digits)


def _format_share(value: Any, _digits: int = 2) -> str:
    return format_bounded(value, 4)


_format_weight = partial(_format_fixed, 3)


# table: (the columns that identify a row, the formatter of each quotable column)
INLINE_COLUMNS: dict[str, tuple[Sequence[str], dict[str, Formatter]]] = {
    "scores": (
        ["features", "model", "protocol", "metric"],
        {"estimate": format_bounded, "ci": format_bounded, "null_mean": format_bounded, "p_perm": _format_p},
    ),
    "comparisons": (["against", "model", "metric"], {"difference": format_bounded, "ci": format_bounded}),
    "baselines": (["baseline", "metric"], {"value": format_bounded}),
    "anova": (
        ["features", "feature"],
        {
            "f": format_decimal,
            "df2": format_count,
            "p": _format_p,
            "q": _format_q,
            "mean_positive": format_decimal,
            "mean_negative": format_decimal,
            "eta2": format_bounded,
            "eta2_ci": format_bounded,
            "omega2": format_bounded,
            "omega2_ci": format_bounded,
            "p_perm": _format_p,
            "p_family": _format_p,
            "hedges_g": format_decimal,
            "hedges_g_ci": format_decimal,
        },
    ),
    "coefficients": (
        ["protocol", "adult_signal", "child_signal"],
        {"weight": _format_weight, "ci": _format_weight, "share": format_percent},
    ),
    "selection": (["features", "model", "feature"], {"share": format_percent}),
    "coordination": (
        ["direction", "adult_signal", "child_signal"],
        {
            "real": _format_share,
            "pseudo": _format_share,
            "difference": _format_share,
            "ci": _format_share,
            "p": _format_p,
            "q": _format_q,
        },
    ),
    "diagnostics": (["check", "role", "signal"], {"share": format_percent}),
    "robustness": (["choice", "value", "model"], {"estimate": format_bounded, "ci": format_bounded}),
}


def build_classifier_results(task: TaskResults, findings: ClassifierFindings) -> dict[str, str]:
    """Format the classifier's test as `TASK.NAME`, and each table cell as `TASK.TABLE.ROW.COLUMN`."""
    test = findings.headline
    interval = format_interval(test.ci_low, test.ci_high)
    p_suffix = "" if test.p is None else f", {_format_p(test.p)}"
    results = {
        "result": f"AUC = {format_bounded(test.auc)}, 95% CI {interval}{p_suffix}",
        "auc": format_bounded(test.auc),
        "ci": interval,
        "p": _format_p(test.p),
        "model": escape_markdown(get_model_name(findings.model)),
        "verdict": findings.verdict,
        "ruled_out": format_bounded(findings.ruled_out),
        "n": format_count(findings.n),
        "n_positive": format_count(findings.n_positive),
        "n_negative": format_count(findings.n_negative),
    }
    if findings.strongest:
        results["strongest"] = escape_markdown(task.words.feature(findings.strongest.feature))
    for table, (keys, formatters) in INLINE_COLUMNS.items():
        results.update(_iterate_cells(table, task.select_rows(table), keys, formatters))
    return {f"{task.name}.{name}": text for name, text in results.items()}


def build_coupling_results(task: TaskResults, findings: CouplingFindings) -> dict[str, str]:
    """Format the coupling test as `TASK.coupling.NAME`, and each effect under its row's name."""
    test = findings.test
    format_effect = partial(_format_fixed, findings.digits)
    results = {
        "result": "not tested"
        if test.p is None
        else f"*N* = {format_count(test.session_count)}, {_format_p(test.p)}",
        "p": _format_p(test.p),
        "verdict": test.verdict,
        "n": format_count(test.session_count),
        "ruled_out": format_decimal(test.slope_bound),
    }
    if findings.strongest:
        row = findings.strongest.effect
        results["strongest"] = escape_markdown(describe_effect_pair(row))
        results["estimate"] = format_effect(row.estimate)
        results["ci"] = format_interval(row.ci_low, row.ci_high, format_effect)
        results["p_family"] = _format_p(row.p_family)

    effects = task.select_rows("coupling_effects")
    # Only three or more classes, or a categorical covariate, need levels to tell a term's rows apart.
    has_levels = effects["term_kind"].eq("covariate") | (
        effects["term_kind"].eq("difference") & (findings.kind is PredictorKind.CATEGORICAL)
    )
    term = effects["term"]
    if task.is_binary:
        term = term.mask(effects["term_kind"] == "level", term.map({"True": "positive", "False": "negative"}))
    effects = effects.assign(
        lag=effects["lag"].astype(str),
        term=term,
        level=effects["level"].where(has_levels),
        reference_level=effects["reference_level"].where(has_levels),
    )
    keys = ["direction", "adult_signal", "child_signal", "lag", "term", "level", "reference_level"]
    formatters = {
        "estimate": format_effect,
        "ci": format_effect,
        "raw_estimate": _format_weight,
        "raw_ci": _format_weight,
        "p": _format_p,
        "p_family": _format_p,
    }
    results.update(_iterate_cells("effects", effects, keys, formatters))
    return {f"{task.name}.coupling.{name}": text for name, text in results.items()}


def _iterate_cells(
    prefix: str, rows: pd.DataFrame, keys: Sequence[str], formatters: Mapping[str, Formatter]
) -> Iterator[tuple[str, str]]:
    """Yield each cell's name and text. A name in `formatters` that is not a column is an interval."""
    for row in rows.to_dict("records"):
        row_name = ".".join([prefix, *(row[key] for key in keys if isinstance(row[key], str) and row[key])])
        for column, formatter in formatters.items():
            bounds = (row.get(f"{column}_low"), row.get(f"{column}_high"))
            yield (
                f"{row_name}.{column}",
                formatter(row[column]) if column in row else format_interval(*bounds, formatter),
            )
