"""One task's sessions and feature sets, as matrices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...runtime.options import check_columns
from ..feature_sets import FEATURE_SETS, GRANGER_KEYS, Feature, GrangerFeature
from ..plan import MIN_CLASS_SIZE, Plan
from ..resampling import Sample, build_sample
from ..tables import Tables, filter_by_task
from .feature_selection import FeatureMatrix

_REQUIRED_COLUMNS = {
    "samples": ["label", "group"],
    "granger": [*GRANGER_KEYS, "f"],
    "features": ["features", "feature", "value"],
}


@dataclass(frozen=True)
class TaskFeatures:
    """A task's matrix for each feature set, with the feature that each column holds."""

    sessions: pd.Index
    sample: Sample
    matrices: dict[str, FeatureMatrix]
    features: dict[str, Sequence[Feature]]


def build_granger_matrix(f: np.ndarray, plan: Plan, selects_lag: bool = True) -> FeatureMatrix:
    """Build a feature matrix from F as [session, ...], where the lag varies fastest."""
    values = f.reshape(len(f), -1)
    return FeatureMatrix(np.log1p(values) if plan.log_f else values, plan.max_lag if selects_lag else 1)


def build_task_features(
    tables: Tables, task: str, plan: Plan, signals: Sequence[str] | None = None
) -> TaskFeatures:
    """Build a task's matrices from the tables `samples`, `granger` and `features`.

    A feature set with no rows there is skipped. `signals` fixes the order of the columns.
    """
    samples, granger, values = (
        filter_by_task(tables[name], task) for name in ("samples", "granger", "features")
    )
    sessions = pd.Index(samples["session"])
    sample = build_sample(samples["label"].astype(float), samples["group"])
    if not sample.has_enough_groups():
        negative_count, positive_count = sample.count_groups_by_class()
        raise ValueError(
            f"Task {task!r} needs {MIN_CLASS_SIZE} sessions of each class, in different groups; "
            f"got {positive_count} positive and {negative_count} negative."
        )
    if (lag := granger["lag"].max()) != plan.max_lag:
        raise ValueError(
            f"The table `granger` must end at the plan's `max_lag` of {plan.max_lag}; got {lag}."
        )

    signals = signals or list(granger["adult_signal"].unique())
    tests = pd.MultiIndex.from_product([signals, signals, range(1, plan.max_lag + 1)], names=GRANGER_KEYS)
    f = _build_value_matrix(granger, "f", sessions, tests)
    matrices, features = {}, {}
    for name, feature_set in FEATURE_SETS.items():
        features[name] = feature_set.list_features(signals, plan.max_lag)
        if isinstance(features[name][0], GrangerFeature):
            matrices[name] = build_granger_matrix(f, plan, feature_set.selects_lag)
        elif len(rows := values.loc[values["features"] == name]):
            ids = pd.MultiIndex.from_arrays([[feature.id for feature in features[name]]], names=["feature"])
            matrices[name] = FeatureMatrix(_build_value_matrix(rows, "value", sessions, ids))
    return TaskFeatures(sessions, sample, matrices, features)


def tabulate_features(features: Sequence[Feature]) -> pd.DataFrame:
    """Tabulate each feature's id, with the signals and lag that it refers to."""
    rows = [{"feature": feature.id} | vars(feature) for feature in features]
    table = pd.DataFrame(rows, columns=["feature", "role", "signal", *GRANGER_KEYS])
    return table.assign(role=table["role"].where(table["signal"].notna()))


def _build_value_matrix(
    rows: pd.DataFrame, value: str, sessions: pd.Index, columns: pd.MultiIndex
) -> np.ndarray:
    matrix = np.full((len(sessions), len(columns)), np.nan)
    row = sessions.get_indexer(pd.Index(rows["session"]))
    column = columns.get_indexer(pd.MultiIndex.from_frame(rows.loc[:, columns.names]))
    is_known = (row >= 0) & (column >= 0)
    matrix[row[is_known], column[is_known]] = rows[value].to_numpy(dtype=float)[is_known]
    return matrix


def check_feature_tables(name: str, tables: Tables) -> None:
    """Raise ValueError unless the parameter `name` holds the tables that `build_task_features` reads."""
    for table, columns in _REQUIRED_COLUMNS.items():
        check_columns(f"{name}[{table!r}]", tables.get(table), ["task", "session", *columns])
    if tables["samples"].empty:
        raise ValueError(
            f"`{name}['samples']` must have sessions; got none. The table `exclusions` gives the reasons."
        )
