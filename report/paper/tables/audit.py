"""The tables of the report's Audit section."""

import dataclasses
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...document.display_names import EXCLUSION_STAGES, get_signal_name
from ...document.formatting import (
    MINUS,
    MISSING,
    capitalize_first,
    format_count,
    format_decimal,
    format_percent,
)
from ...document.table import Cell, Column, Table
from ...results.deidentification import DeidentifiedResults
from ..task_results import WITHHELD_LABEL, TaskResults, format_class_counts, split_by_task

CLASS_NAMES = {1: "positive", 0: "negative"}
TEST_LABELS = {"coupling": "coupling model", "classifier": "classifiers"}


@dataclass(frozen=True)
class ExclusionGroup:
    """The sessions that one task excluded for one reason. Study templates use the field names."""

    task: str
    reason: str
    side: str  # the class, or "" for neither
    session: list[str]  # the sessions' codes


def build_audit_context(results: DeidentifiedResults, cross_check: pd.DataFrame) -> dict[str, Any]:
    """Build the variable `audit` of `supplement/audit.md`."""
    tasks = split_by_task(results)
    has_classifier = any(task.has_classifier for task in tasks)
    return {
        "flow": build_flow_table(tasks, len(results.tables["sessions"])),
        "exclusions": group_exclusions(results) if has_classifier else [],
        "missing": build_missing_values_table(results) if has_classifier else None,
        "tests": build_test_status_table(results) if has_classifier else None,
        "alignment": build_alignment_table(results),
        "settings": build_settings_table(results),
        "inputs": build_input_hashes_table(results.published.input_hashes),
        "recomputed": build_cross_check_table(cross_check),
        "disagreements": list(cross_check["result"][~cross_check["agrees"].astype(bool)]),
    }


def build_flow_table(tasks: Sequence[TaskResults], recruited_count: int) -> Table:
    """Count the sessions at each step from recruitment to each test, each step independently."""
    rows = []
    for task in tasks:
        for test in ("coupling", "classifier") if task.has_classifier else ("coupling",):
            sessions = task.list_sessions(test)
            steps = {
                "Recruited": sessions,
                **{
                    f"Left out: {label}": sessions[sessions["stage"] == stage]
                    for stage, label in EXCLUSION_STAGES.items()
                },
                "Analysed": sessions[sessions["stage"].isna()],
            }
            rows += [
                {
                    "analysis": f"{capitalize_first(task.name)}: {TEST_LABELS[test]}",
                    "step": step,
                    "sessions": recruited_count if step == "Recruited" else len(members),
                    "classes": format_class_counts(members) or MISSING,
                }
                for step, members in steps.items()
                if len(members) or step == "Analysed"
            ]
    columns = {"step": "Step", "sessions": Column("n", format_count), "classes": "By class"}
    return Table.from_frame("audit-flow", pd.DataFrame(rows), columns, group_by="analysis")


def group_exclusions(results: DeidentifiedResults) -> list[ExclusionGroup]:
    """Group the excluded sessions by task, reason and class. Codes and classes need `share_session_data`."""
    excluded = results.tables["exclusions"]
    excluded = excluded.assign(side=excluded["label"].map(CLASS_NAMES).fillna(""))
    if not results.share_session_data:
        excluded = excluded.assign(side="", session=WITHHELD_LABEL)
    groups = excluded.groupby(["task", "reason", "side"], sort=False)["session"].agg(list).reset_index()
    return [ExclusionGroup(*row) for row in groups.to_numpy()]


def build_missing_values_table(results: DeidentifiedResults) -> Table:
    """Count missing, imputed and empty turns by class. Series without any appear in the download only."""
    gaps = results.tables["gaps"].merge(results.tables["samples"][["task", "session", "label"]])
    kinds = ["missing", "filled", "empty"]
    totals = (
        gaps.groupby(["task", "role", "signal", "label"], sort=False)[["turns", *kinds]].sum().reset_index()
    )
    rows = []
    for (task, role, signal), series in totals.groupby(["task", "role", "signal"], sort=False):
        if series[kinds].any(axis=None):
            row = {
                "task": task,
                "series": f"{getattr(results.roles, str(role))} {get_signal_name(str(signal))}",
            }
            for counts in series.to_dict("records"):
                row |= {
                    f"{kind} {counts['label']}": _build_share_cell(counts[kind], counts["turns"])
                    for kind in kinds
                }
            rows.append(row)
    columns = {
        f"{kind} {label}": Column(f"{kind.capitalize()}, {class_name}", str)
        for kind in kinds
        for label, class_name in CLASS_NAMES.items()
    }
    frame = pd.DataFrame(rows, columns=["task", "series", *columns])
    return Table.from_frame(
        "audit-missing", frame, {"series": "Series", **columns}, group_by="task", data=totals
    )


def build_test_status_table(results: DeidentifiedResults) -> Table:
    """Count by class the Granger tests that were made, and those that failed for each reason."""
    tests = results.tables["granger"].merge(results.tables["samples"][["task", "session", "label"]])
    counts = tests.fillna({"reason": "made"}).groupby(["task", "reason", "label"], sort=False).size()
    totals = counts.unstack("label", fill_value=0).reindex(columns=list(CLASS_NAMES))
    totals = totals.rename(columns=CLASS_NAMES).reset_index()
    cells: dict[str, Any] = {
        name: list(
            map(_build_share_cell, totals[name], totals.groupby("task")[name].transform("sum"), strict=True)
        )
        for name in CLASS_NAMES.values()
    }
    frame = totals.assign(reason=totals["reason"].map(capitalize_first), **cells)
    columns = {"reason": "Granger tests", **{name: Column(name.capitalize(), str) for name in cells}}
    return Table.from_frame("audit-tests", frame, columns, group_by="task", data=totals)


def build_alignment_table(results: DeidentifiedResults) -> Table:
    """Tabulate the quality of the word times by role and class."""
    quality = results.tables["alignment"]
    frame = quality.assign(
        label=quality["label"].map(CLASS_NAMES), role=quality["role"].map(dict(results.roles))
    )
    columns = {
        "role": "Role",
        "label": "Class",
        **{name: Column(name.capitalize(), format_count) for name in ("sessions", "corrected", "turns")},
        "share": Column("Placed", lambda share: format_percent(share, 1)),
        "fit": Column("Fit", format_decimal),
    }
    frame = frame.sort_values(["role", "label"], ascending=False)
    return Table.from_frame("audit-alignment", frame, columns, group_by="task", data=quality)


def build_settings_table(results: DeidentifiedResults) -> Table:
    """Tabulate every setting of the analysis that may be shared."""
    settings = (
        dataclasses.asdict(results.plan)
        | {"permuted_models": results.plan.permuted_model_names}
        | results.settings
    )
    for name, task in results.tasks.items():
        settings[f"{name}: phases"] = task.phases or "all"
        optional = task.model_dump(
            include={"predictor", "phase_contrast", "human_accuracy"}, exclude_none=True
        )
        settings |= {f"{name}: {setting}": value for setting, value in optional.items()}
    if results.simulated:
        settings |= {f"simulated: {name}": value for name, value in results.simulated}
    frame = pd.DataFrame({"setting": list(settings), "value": list(map(_format_value, settings.values()))})
    return Table.from_frame("audit-settings", frame, {"setting": "Setting", "value": "Value"})


def build_input_hashes_table(hashes: pd.DataFrame) -> Table:
    """Tabulate the SHA-256 digest of each kind of input, with spaces so that it can wrap."""
    frame = hashes.assign(sha256=[" ".join(textwrap.wrap(digest, 16)) for digest in hashes["sha256"]])
    columns = {"kind": "Input", "files": Column("Files", format_count), "sha256": "SHA-256"}
    return Table.from_frame("audit-inputs", frame, columns, data=hashes)


def build_cross_check_table(cross_check: pd.DataFrame) -> Table:
    """Tabulate the agreement of a sample of results with their recomputation by other software."""
    columns = {
        "result": "Result",
        "software": "Recomputed by",
        "compared": Column("Numbers", format_count),
        "largest_difference": Column("Largest difference", _format_scientific),
        "tolerance": Column("Allowed", _format_scientific),
        "agrees": Column("Agrees", _format_value),
    }
    return Table.from_frame("audit-recomputed", cross_check, columns)


def _build_share_cell(count: int, total: int) -> Cell:
    text = f"{format_count(count)} ({format_percent(count / total, 1)})" if count else "0"
    return Cell(text, value=count / total)


def _format_scientific(value: float) -> str:
    return f"{value:.0e}".replace("e-0", "e-").replace("-", MINUS) if value else "0"


def _format_value(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "none"
    return "none" if value is None else str(value)
