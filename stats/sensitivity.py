"""The sensitivity checks that need turn-level signals: pseudo-dyads, assumptions and robustness."""

from functools import partial

import pandas as pd

from . import coordination, diagnostics, robustness
from .feature_extraction import Phases, build_planned_series, check_labels, check_phases, filter_by_phases
from .jobs import CheckpointStore, run_jobs
from .plan import Plan, check_plan
from .resampling import build_sample
from .tables import Tables, stack_tables

_KEY_COLUMNS = {"coordination": ["task"], "diagnostics": ["task"], "robustness": ["task", "choice", "value"]}


def check_rivals(
    signals: pd.DataFrame,
    samples: pd.DataFrame,
    phases: Phases,
    plan: Plan,
    store: CheckpointStore | None = None,
) -> Tables:
    """Run the pseudo-dyad test, the checks of assumptions and the robustness analyses of every task.

    Parameters
    ----------
    signals : DataFrame
        The table that `measure` takes.
    samples : DataFrame
        The table of that name from `measure`.
    phases : mapping
        For a task, the phases that it uses. The default is all.
    plan : Plan
        The settings.
    store : mapping, optional
        Holds finished jobs, so that an interrupted call resumes.

    Returns
    -------
    dict of DataFrame
        `coordination`, `diagnostics` and `robustness`.

    Examples
    --------
    >>> from turnlens.stats import Plan, make_example_tables
    >>> signals, _, labels = make_example_tables()
    >>> tables = check_rivals(signals, labels, {}, Plan(max_lag=1, models=("gnb",), repeats=1))
    >>> tables["robustness"]["choice"].unique().tolist()
    ['as_planned', 'max_lag', 'pairing', 'empty_turns', 'log_f', 'direction']
    """
    check_plan(plan)
    check_labels("samples", samples)
    check_phases(phases, signals, samples["task"].unique())
    jobs = {}
    for task, rows in samples.groupby("task", sort=False):
        task_signals = filter_by_phases(signals, phases.get(str(task)))
        series = build_planned_series(task_signals, pd.Index(rows["session"]), plan)
        sample = build_sample(rows["label"], rows["group"])
        jobs["coordination", task] = partial(coordination.compare_pseudo_dyads, series, sample, plan)
        jobs["diagnostics", task] = partial(diagnostics.tabulate_diagnostics, series, plan)
        for change, variant in robustness.build_variants(task_signals, series, plan).items():
            jobs["robustness", task, *change] = partial(robustness.score_variant, variant, sample)
    results = run_jobs("Sensitivity checks", jobs, store)
    return {
        name: stack_tables({key[1:]: part for key, part in results.items() if key[0] == name}, keys)
        for name, keys in _KEY_COLUMNS.items()
    }


def make_empty_sensitivity_tables() -> Tables:
    """Make the tables of `check_rivals` with no rows, for a draft."""
    columns = {
        "coordination": ["direction", *coordination.COLUMNS],
        "diagnostics": diagnostics.COLUMNS,
        "robustness": robustness.COLUMNS,
    }
    return {name: pd.DataFrame(columns=[*keys, *columns[name]]) for name, keys in _KEY_COLUMNS.items()}
