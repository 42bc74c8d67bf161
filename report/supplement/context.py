"""The variables of the supplement's template."""

from typing import Any

import pandas as pd

from ...stats.tables import filter_by_task
from ..document.display_names import EXCLUSION_STAGES, build_task_slugs
from ..document.formatting import capitalize_first, format_count
from ..document.table import Column, Table
from ..results.deidentification import DeidentifiedResults
from .checklists import build_checklist_table
from .tables import TaskTables


def build_supplement_context(results: DeidentifiedResults) -> dict[str, Any]:
    """Build the variables that the supplement's template needs beyond the report's."""
    slugs = build_task_slugs(list(results.tables["coupling_test"]["task"]))
    listings = [TaskTables(results.published, name, slug) for name, slug in slugs.items()]
    columns = {
        "item": "Item",
        "asks": "Asks for",
        "where": "Where it is met",
        "authors_supply": "Authors supply",
    }
    return {
        "exclusions": build_exclusion_table(results),
        "listings": listings,
        "classifier_listings": [task for task in listings if task.name in results.classifier_tasks],
        "checklists": {
            standard: Table.from_frame(str(standard).lower(), items, columns)
            for standard, items in build_checklist_table(results.tables).groupby("standard")
        },
    }


def build_exclusion_table(results: DeidentifiedResults) -> Table:
    """Count the sessions that each analysis of each task left out, by stage and without their classes."""
    recruited_count = len(results.tables["sessions"])
    rows = []
    for task, sample in results.tables["coupling_samples"].groupby("task", sort=False):
        stages = {"coupling model": sample["stage"].dropna()}
        if task in results.classifier_tasks:
            stages["classifiers"] = filter_by_task(results.tables["exclusions"], str(task))["stage"]
        for analysis, excluded in stages.items():
            counts = {
                "Recruited": recruited_count,
                **{f"Left out: {EXCLUSION_STAGES[str(s)]}": n for s, n in excluded.value_counts().items()},
                "Analysed": recruited_count - len(excluded),
            }
            rows += [(task, analysis, step, count) for step, count in counts.items()]
    data = pd.DataFrame(rows, columns=["task", "analysis", "step", "sessions"])
    panel = (data["task"] + ": " + data["analysis"] if results.tasks else data["analysis"]).map(
        capitalize_first
    )
    columns = {"step": "Step", "sessions": Column("n", format_count)}
    return Table.from_frame("exclusions", data.assign(panel=panel), columns, group_by="panel", data=data)
