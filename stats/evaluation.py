"""Everything that follows from session-level features, for every two-class task of a study."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..runtime.options import check_choice
from .classifiers.models import LINEAR_SVM, make_models
from .feature_sets import FEATURE_SETS, GRANGER_KEYS, PROTOCOLS
from .jobs import CheckpointStore, run_jobs, split_into_batches
from .one_way_anova import anova
from .plan import PRIMARY_FEATURES, Plan, check_plan
from .scoring.baseline_scores import HumanAccuracy, baselines, check_human_accuracy
from .scoring.coefficients import COLUMNS, tabulate_coefficients
from .scoring.cross_validation import compute_null_scores, make_permuted_models, run_repeats
from .scoring.protocols import CrossValidationRun
from .scoring.score_tables import ResultKey, build_score_tables
from .scoring.task_features import (
    TaskFeatures,
    build_task_features,
    check_feature_tables,
    tabulate_features,
)
from .tables import Tables, stack_tables, stack_tasks


class _RealLabelsKey(NamedTuple):
    features: str
    protocol: str


class _PermutationsKey(NamedTuple):
    features: str
    batch: range


type _JobKey = _RealLabelsKey | _PermutationsKey


def evaluate(
    tables: Tables,
    plan: Plan,
    human_accuracy: Mapping[str, HumanAccuracy] | None = None,
    store: CheckpointStore | None = None,
) -> Tables:
    """Run the ANOVA, baselines, classifiers and permutation tests of every task.

    Results depend on the order of `samples`, and not on the names of sessions, groups or tasks.

    Parameters
    ----------
    tables : dict of DataFrame
        `samples`, `granger` and `features`, as `measure` returns them.
    plan : Plan
        The settings.
    human_accuracy : mapping, optional
        For each task that gets a simulated human, the argument of that name of `baselines`.
    store : mapping, optional
        Holds finished jobs, so that an interrupted call resumes.

    Returns
    -------
    dict of DataFrame
        `anova`, `baselines`, `coefficients`, `scores`, `folds`, `predictions`, `permutations`,
        `search`, `selection`, `comparisons`, `classifier_test` and `primary_null`.

    Examples
    --------
    >>> from turnlens.stats import Plan, make_example_tables, measure
    >>> plan = Plan(max_lag=1, models=("gnb",), permutations=19, repeats=1)
    >>> tables = measure(*make_example_tables(), {}, plan)
    >>> evaluate(tables, plan)["classifier_test"][["task", "model", "p"]]
          task model     p
    0  example   gnb  0.05
    """
    check_plan(plan)
    check_feature_tables("tables", tables)
    tasks = {name: build_task_features(tables, name, plan) for name in tables["samples"]["task"].unique()}
    human_accuracy = human_accuracy or {}
    for name, accuracy in human_accuracy.items():
        check_choice("human_accuracy", name, tasks)
        check_human_accuracy(accuracy)
    jobs = {(name, key): job for name, task in tasks.items() for key, job in _build_jobs(task, plan).items()}
    results = run_jobs("Fitting and permuting", jobs, store)
    summaries = {}
    for name, task in tasks.items():
        task_results = {key: result for (task_name, key), result in results.items() if task_name == name}
        summaries[name] = partial(_tabulate_task, task, task_results, plan, human_accuracy.get(name))
    tables = stack_tasks(run_jobs("Intervals", summaries))
    return tables


def _build_jobs(task: TaskFeatures, plan: Plan) -> dict[_JobKey, Callable[[], Any]]:
    models, permuted_models = make_models(plan.models, plan.seed), make_permuted_models(plan)
    jobs: dict[_JobKey, Callable[[], Any]] = {}
    for name, matrix in task.matrices.items():
        for protocol in FEATURE_SETS[name].protocols:
            jobs[_RealLabelsKey(name, protocol)] = partial(
                run_repeats, matrix, task.sample, models, plan, protocol
            )
    for name, matrix in task.matrices.items():
        count = (
            plan.permutations
            if name == PRIMARY_FEATURES
            else min(plan.permutations, plan.secondary_permutations)
        )
        for batch in split_into_batches(count if permuted_models else 0):
            arguments = matrix, task.sample, permuted_models, plan.seed, batch, FEATURE_SETS[name].protocols
            jobs[_PermutationsKey(name, batch)] = partial(compute_null_scores, *arguments)
    return jobs


def _collect_results(
    results: Mapping[_JobKey, Any], plan: Plan
) -> tuple[dict[ResultKey, list[CrossValidationRun]], dict[ResultKey, np.ndarray]]:
    """Collect the runs on the real labels, and the null scores as [permutation, metric]."""
    runs, batches = {}, defaultdict(list)
    for key, result in results.items():
        if isinstance(key, _RealLabelsKey):
            runs |= {
                ResultKey(key.features, model, key.protocol): repeats for model, repeats in result.items()
            }
        else:
            for protocol_index, protocol in enumerate(FEATURE_SETS[key.features].protocols):
                for model_index, model in enumerate(plan.permuted_model_names):
                    batches[ResultKey(key.features, model, protocol)].append(
                        result[:, protocol_index, model_index]
                    )
    return runs, {key: np.concatenate(scores) for key, scores in batches.items()}


def _tabulate_task(
    task: TaskFeatures, results: Mapping[_JobKey, Any], plan: Plan, human_accuracy: HumanAccuracy
) -> Tables:
    runs, null_scores = _collect_results(results, plan)
    weights = {}
    for protocol in PROTOCOLS:
        svm_runs = runs.get(ResultKey(PRIMARY_FEATURES, LINEAR_SVM.name, protocol))
        weights[protocol,] = (
            tabulate_coefficients(task, svm_runs, protocol, plan)
            if svm_runs
            else pd.DataFrame(columns=COLUMNS)
        )
    labels = task.sample.labels
    return {
        "anova": _tabulate_anova(task, plan),
        "baselines": baselines(int(labels.sum()), int((~labels).sum()), human_accuracy, plan.seed),
        "coefficients": stack_tables(weights, ["protocol"]),
        **build_score_tables(task, runs, null_scores, plan),
    }


def _tabulate_anova(task: TaskFeatures, plan: Plan) -> pd.DataFrame:
    """Tabulate each set's ANOVA. A pair's best lag keeps its q and p_family from the family of all lags."""
    parts, results = {}, {}
    for name, matrix in task.matrices.items():
        if (key := matrix.values.tobytes()) not in results:  # The Granger sets share their values.
            results[key] = anova(
                pd.DataFrame(matrix.values), task.sample.labels, task.sample.groups, plan.seed
            )
        part = tabulate_features(task.features[name]).join(results[key].drop(columns="feature"))
        if FEATURE_SETS[name].selects_lag:
            part = part.loc[
                part.fillna({"p": 2}).groupby(GRANGER_KEYS[:2], sort=False)["p"].idxmin().to_numpy()
            ]
        parts[name,] = part
    return stack_tables(parts, ["features"]).astype(
        {"lag": "Int64"} | dict.fromkeys(["role", "signal", *GRANGER_KEYS[:2]], "str")
    )
