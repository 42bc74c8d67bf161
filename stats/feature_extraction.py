"""From turn-level signals to each task's sessions and their features."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..runtime.options import check_choice, check_columns
from .feature_sets import GRANGER_KEYS, ROLES, SlopeFeature, list_static_features
from .granger_causality import tabulate_granger_tests
from .plan import Plan, check_plan, compute_minimum_exchanges
from .resampling import build_sample
from .scoring.metrics import compute_nanmean
from .series import (
    SessionSeries,
    build_session_series,
    compute_session_lengths,
    count_fillable_gaps,
    find_empty_turns,
)
from .tables import Tables, filter_by_task, stack_tables, stack_tasks

type Phases = Mapping[str, Collection[str] | None]


def measure(
    signals: pd.DataFrame,
    turns: pd.DataFrame,
    labels: pd.DataFrame,
    phases: Phases,
    plan: Plan,
    couplings: pd.DataFrame | None = None,
) -> Tables:
    """Select each task's sessions, and compute their features.

    A session with fewer than 3 x max_lag + 6 complete exchanges in the task's phases is excluded
    from the task, for every feature set alike. A static feature is a speaker's mean signal over
    the complete exchanges; `static-nonempty` omits empty turns from it. The length features count
    those exchanges and each speaker's words.

    Parameters
    ----------
    signals : DataFrame
        The table that `granger` takes. A `rated_words` of 0 marks an empty turn.
    turns : DataFrame
        Has the columns session, exchange, role and words.
    labels : DataFrame
        Has the columns task, session, label (1, 0, or missing for neither class) and group. Its
        order is the order of analysis.
    phases : mapping
        For a task, the values of the column `phase` that it uses. The default is all.
    plan : Plan
        The settings.
    couplings : DataFrame, optional
        The sessions' slopes from `compare_couplings`, with a column `task`. Those from adult to child
        at lag 1 become the feature set `signed`.

    Returns
    -------
    dict of DataFrame
        `samples`, `exclusions`, `gaps`, `granger`, `features` and `session_summaries`.

    Examples
    --------
    >>> from turnlens.stats import Plan, make_example_tables
    >>> signals, turns, labels = make_example_tables()
    >>> measure(signals, turns, labels, {}, Plan())["samples"].head(1)
          task session  label group  exchanges
    0  example      s0      1    s0         25
    """
    check_plan(plan)
    check_labels("labels", labels)
    check_phases(phases, signals, labels["task"].unique())
    if couplings is not None:
        check_columns("couplings", couplings, ("task", "session", "direction", *GRANGER_KEYS, "slope"))
    by_task = {}
    for task, rows in labels.groupby("task", sort=False):
        task_signals, task_turns = (
            filter_by_phases(table, phases.get(str(task))) for table in (signals, turns)
        )
        slopes = None if couplings is None else filter_by_task(couplings, str(task))
        by_task[str(task)] = _measure_task(task_signals, task_turns, rows, plan, slopes)
    return stack_tasks(by_task)


def check_labels(name: str, labels: pd.DataFrame) -> None:
    """Raise ValueError unless the parameter `name` has one validly labelled row for a task and session."""
    check_columns(name, labels, ("task", "session", "label", "group"))
    if labels.empty:
        raise ValueError(f"`{name}` must have at least one row; got none.")
    build_sample(labels["label"].dropna())
    for task, session in labels.loc[labels.duplicated(["task", "session"]), ["task", "session"]].to_numpy():
        raise ValueError(
            f"`{name}` must have one row for a task and session; got two for {task!r}, {session!r}."
        )


def check_phases(phases: Phases, signals: pd.DataFrame, tasks: Iterable[str]) -> None:
    """Raise ValueError unless `phases` maps some of `tasks` to phases that occur in `signals`."""
    if not isinstance(phases, Mapping):
        raise ValueError(f"`phases` must map task names to lists of phases; got {phases!r}.")
    for task, names in phases.items():
        if names is None:
            continue
        check_choice("phases", task, map(str, tasks))
        check_columns("signals", signals, ["phase"])
        if isinstance(names, str):
            raise ValueError(f"`phases[{task!r}]` must be a list of phases or None; got {names!r}.")
        for name in names:
            check_choice(f"phases[{task!r}]", name, signals["phase"].dropna().unique().tolist())


def filter_by_phases(table: pd.DataFrame, phases: Collection[str] | None) -> pd.DataFrame:
    """Select the rows in `phases`, or all rows if it is None."""
    return table if phases is None else table.loc[table["phase"].isin(list(phases))]


def build_planned_series(signals: pd.DataFrame, sessions: pd.Index, plan: Plan) -> SessionSeries:
    """Build the series of `sessions`, treating empty turns as `plan.empty_turns` says."""
    if plan.empty_turns == "missing":
        signals = signals.assign(value=signals["value"].mask(find_empty_turns(signals)))
    return build_session_series(signals).select_sessions(sessions)


def _measure_task(
    signals: pd.DataFrame,
    turns: pd.DataFrame,
    labels: pd.DataFrame,
    plan: Plan,
    couplings: pd.DataFrame | None,
) -> Tables:
    series = build_planned_series(signals, pd.Index(labels["session"]), plan)
    sessions = labels[["session", "label", "group"]].assign(exchanges=series.lengths)
    minimum = compute_minimum_exchanges(plan.max_lag)
    stages = {
        "conditions": (sessions["label"].isna(), "in neither class of this task"),
        "transcript": (sessions["exchanges"] == 0, "no whole exchange in the task's phases"),
        "length": (sessions["exchanges"] < minimum, f"fewer than {minimum} exchanges in the task's phases"),
    }
    stage = pd.Series(np.select([test for test, _ in stages.values()], list(stages), ""), sessions.index)
    reasons = {name: reason for name, (_, reason) in stages.items()}
    exclusions = sessions[["session", "label"]].assign(stage=stage, reason=stage.map(reasons))
    samples = sessions.loc[stage == ""].astype({"label": int})

    series = series.select_sessions(pd.Index(samples["session"]))
    is_empty = find_empty_turns(signals)
    empty = build_session_series(signals.assign(value=is_empty)).select_sessions(series.sessions)
    nonempty = replace(series, values=np.where(empty.values == 1, np.nan, series.values))
    lengths = compute_session_lengths(turns).reindex(pd.Index(sessions["session"]), fill_value=0)
    granger = tabulate_granger_tests(series, plan.max_lag, plan.pairing)
    features = {
        ("static",): _compute_means(series),
        ("length",): lengths.loc[series.sessions].melt(var_name="feature", ignore_index=False).reset_index(),
        ("static-nonempty",): _compute_means(nonempty),
    }
    if couplings is not None:
        features["signed",] = _select_slopes(couplings, series.sessions)
    summaries = labels[["session", "label", "group"]].assign(analyzed=stage == "").dropna(subset="label")
    return {
        "samples": samples,
        "exclusions": exclusions.loc[stage != ""],
        "gaps": _tabulate_gaps(series, empty),
        "granger": granger,
        "features": stack_tables(features, ["features"]),
        "session_summaries": summaries.astype({"label": int}).join(
            lengths.join(_compute_missing_shares(nonempty, granger)), "session"
        ),
    }


def _select_slopes(couplings: pd.DataFrame, sessions: pd.Index) -> pd.DataFrame:
    rows = couplings.loc[couplings["session"].isin(sessions)].query(
        "direction == 'adult_to_child' and lag == 1"
    )
    ids = [SlopeFeature(*pair).id for pair in zip(rows["adult_signal"], rows["child_signal"], strict=True)]
    return pd.DataFrame({"session": rows["session"], "feature": ids, "value": rows["slope"]})


def _compute_missing_shares(nonempty: SessionSeries, granger: pd.DataFrame) -> pd.DataFrame:
    """Compute each role's share of values that are empty or missing, and the share of tests with no F."""
    shares = nonempty.sum_by_session(np.isnan(nonempty.values)).mean(axis=2) / nonempty.lengths[:, None]
    table = pd.DataFrame(shares, nonempty.sessions, [f"{role}_empty_share" for role in ROLES])
    return table.assign(untestable_share=granger["f"].isna().groupby(granger["session"]).mean())


def _list_series_keys(series: SessionSeries) -> pd.DataFrame:
    levels = [series.sessions, list(ROLES), series.signals]
    return pd.MultiIndex.from_product(levels, names=["session", "role", "signal"]).to_frame(index=False)


def _tabulate_gaps(series: SessionSeries, empty: SessionSeries) -> pd.DataFrame:
    counts = {
        "turns": series.sum_by_session(np.ones_like(series.values)),
        "missing": series.sum_by_session(np.isnan(series.values)),
        "filled": count_fillable_gaps(series),
        "empty": empty.sum_by_session(empty.values == 1),
    }
    return _list_series_keys(series).assign(
        **{name: count.ravel().astype(int) for name, count in counts.items()}
    )


def _compute_means(series: SessionSeries) -> pd.DataFrame:
    ids = [feature.id for feature in list_static_features(list(series.signals))]
    keys = pd.MultiIndex.from_product([series.sessions, ids], names=["session", "feature"])
    means = np.ravel([compute_nanmean(values, axis=2) for values in series.split_sessions()])
    return keys.to_frame(index=False).assign(value=means)
