"""The audit's warnings, in words that quote no file and no transcript."""

from collections import Counter

import pandas as pd

from ...stats.plan import ALPHA
from ...stats.tables import Tables
from ..inputs import Extraction
from ..study import Study

_QUALITY_MEASURES = {"share": "share of turns placed", "fit": "fit"}


def collect_warnings(study: Study, extraction: Extraction, tables: Tables) -> list[str]:
    """List the input warnings by kind, and what limits the tests."""
    warnings = [
        f"Input check: {kind} ({count} {'warning' if count == 1 else 'warnings'})."
        for kind, count in Counter(problem.kind for problem in extraction.problems).items()
    ]
    classified_tasks = set(tables["samples"]["task"]) if "samples" in tables else set()
    warnings += [
        f"Task {task}: too few sessions are long enough for the Granger tests, so it has no classifiers."
        for task in study.binary_tasks
        if task not in classified_tasks
    ]
    if classified_tasks:
        warnings += _describe_missing_granger_tests(tables["granger"])
        warnings += collect_alignment_warnings(extraction.alignment, tables["samples"])
        if tables["classifier_test"]["permutations"].min() == 0:
            warnings.append("No model had a permutation test, so the classifier is untested.")
    resample_count = int(tables["coupling_test"]["resample_count"].min())
    if 1 / (1 + resample_count) > ALPHA:
        warnings.append(f"With {resample_count} permutations, no test can reach p = {ALPHA}.")
    return warnings


def collect_alignment_warnings(quality: pd.DataFrame | None, samples: pd.DataFrame) -> list[str]:
    """Warn of each task in which one class was aligned worse, which could pass for a difference in timing."""
    if quality is None:
        return []
    from ...stats.balance import check_balance

    quality = quality.assign(share=quality["placed"] / quality["turns"])
    measures = quality.pivot(index="session", columns="role", values=list(_QUALITY_MEASURES))
    warnings = []
    for task, rows in samples.groupby("task", sort=False):
        frame = measures.reindex(rows["session"]).reset_index(drop=True)
        names = [_QUALITY_MEASURES[name] for name in frame.columns.get_level_values(0)]
        labels = rows["label"].astype(bool).reset_index(drop=True)
        is_flagged = check_balance(frame.set_axis(range(len(names)), axis=1), labels)["flagged"]
        if unequal := dict.fromkeys(name for name, flagged in zip(names, is_flagged, strict=True) if flagged):
            warnings.append(
                f"Task {task}: the classes differ in how well they were aligned ({' and '.join(unequal)}). "
                "A finding that rests on speaking rate or latency may come from the recordings."
            )
    return warnings


def _describe_missing_granger_tests(granger: pd.DataFrame) -> list[str]:
    return [
        f"Task {task}: {count:,} of {len(reasons):,} Granger tests could not be made ({reason}). "
        "Classifiers use the training fold's median in their place."
        for task, reasons in granger.groupby("task", sort=False)["reason"]
        for reason, count in reasons.value_counts().items()
    ]
