"""The verdict on each task's classifier test, after checking what else separates its classes."""

from collections.abc import Mapping
from enum import StrEnum
from functools import partial

import numpy as np
import pandas as pd

from ..runtime.options import check_choice, check_columns
from .balance import check_balance, encode_variable
from .feature_sets import FEATURE_SETS
from .jobs import CheckpointStore, run_jobs, split_into_batches
from .plan import ALPHA, CONDITIONAL_PERMUTATIONS, PRIMARY_FEATURES, Plan, check_plan
from .resampling import Sample, compute_permutation_p
from .scoring.cross_validation import compute_null_best_auc, compute_null_scores, make_permuted_models
from .scoring.task_features import build_task_features, check_feature_tables
from .tables import Tables, filter_by_task, stack_tables, stack_tasks

LENGTH_COLUMNS = [feature.id for feature in FEATURE_SETS["length"].list_features((), 0)]
EMPTY_TURN_COLUMNS = ["adult_empty_share", "child_empty_share", "untestable_share"]
# The ridge penalty only keeps the propensity model finite where a variable separates the classes.
PROPENSITY_PENALTY = 0.01


class ConfoundKind(StrEnum):
    """The values of `kind` in the table `confounds`."""

    LENGTH = "length"
    EMPTY_TURNS = "empty_turns"
    EXCLUSION = "exclusion"
    COVARIATE = "covariate"
    OMITTED_COVARIATE = "omitted_covariate"


def assess_classifier_tests(
    tables: Tables,
    plan: Plan,
    covariates: Mapping[str, pd.DataFrame] | None = None,
    omitted_covariates: Mapping[str, pd.DataFrame] | None = None,
    store: CheckpointStore | None = None,
) -> Tables:
    """Give each task's classifier test a verdict: clear, confounded, null, uncertain or untested.

    Length, empty turns, exclusion and each covariate are tested for a difference between the
    classes. If the classifier test rejects and a variable is flagged, the test is repeated with
    conditional permutations, which preserve the association of the labels with the flagged
    variables. The verdict is `confounded` unless that test rejects too.

    Parameters
    ----------
    tables : dict of DataFrame
        The results of `measure` and of `evaluate`, together.
    plan : Plan
        The settings that they were made with.
    covariates : mapping, optional
        For a task, a DataFrame with the column `session` and one for each covariate.
    omitted_covariates : mapping, optional
        The same, for likely covariates that the study does not name.
    store : mapping, optional
        Holds finished jobs, so that an interrupted call resumes.

    Returns
    -------
    dict of DataFrame
        `classifier_test`, with the added columns verdict, cause, reason and p_adjusted; and
        `confounds`, with a row for each variable that was checked.

    Examples
    --------
    >>> from turnlens.stats import Plan, evaluate, make_example_tables, measure
    >>> plan = Plan(max_lag=1, models=("gnb",), permutations=19, repeats=1)
    >>> tables = measure(*make_example_tables(), {}, plan)
    >>> tables |= evaluate(tables, plan)
    >>> assess_classifier_tests(tables, plan)["classifier_test"]["verdict"].item()
    'clear'
    """
    check_plan(plan)
    check_feature_tables("tables", tables)
    for name, columns in (("classifier_test", ["p", "auc"]), ("session_summaries", ["analyzed"])):
        check_columns(f"tables[{name!r}]", tables.get(name), ["task", *columns])
    for name, by_name in (("covariates", covariates), ("omitted_covariates", omitted_covariates)):
        for task, table in (by_name or {}).items():
            check_choice(name, task, tables["session_summaries"]["task"].unique())
            check_columns(f"{name}[{task!r}]", table, ["session"])
    by_task = {}
    for task in tables["classifier_test"]["task"]:
        variables = (covariates or {}).get(task), (omitted_covariates or {}).get(task)
        by_task[task] = _assess_task(tables, task, plan, *variables, store)
    return stack_tasks(by_task)


def _assess_task(
    tables: Tables,
    task: str,
    plan: Plan,
    covariates: pd.DataFrame | None,
    omitted: pd.DataFrame | None,
    store: CheckpointStore | None,
) -> Tables:
    test_table = filter_by_task(tables["classifier_test"], task)
    test = test_table.iloc[0]
    confounds = tabulate_confounds(tables, task, plan.seed, covariates, omitted)
    explains, is_exclusion = (
        confounds["flagged"] & (test["p"] <= ALPHA),
        confounds["kind"] == ConfoundKind.EXCLUSION,
    )
    p_adjusted = np.nan
    if len(keys := confounds.loc[explains & ~is_exclusion, ["kind", "variable"]].to_numpy()):
        variables = _collect_variables(tables, task, covariates, omitted)
        flagged = [variables[kind][name] for kind, name in keys]
        p_adjusted = _compute_adjusted_p(tables, task, test["auc"], flagged, plan, store)
    exclusion_bias = compute_exclusion_bias(filter_by_task(tables["session_summaries"], task))
    explains &= np.where(is_exclusion, test["auc"] - exclusion_bias <= test["null_95"], p_adjusted > ALPHA)
    verdict = _select_verdict(test, bool(explains.any()), filter_by_task(tables["granger"], task), plan)
    return {
        "classifier_test": test_table.assign(**verdict, p_adjusted=p_adjusted),
        "confounds": confounds.assign(test="classifier", explains=explains)[["test", *confounds, "explains"]],
    }


def _collect_variables(
    tables: Tables, task: str, covariates: pd.DataFrame | None, omitted: pd.DataFrame | None
) -> dict[str, pd.DataFrame]:
    """Collect each kind's variables, with a row for each analysed session in the order of analysis."""
    summaries = filter_by_task(tables["session_summaries"], task)
    sources = {
        ConfoundKind.LENGTH: summaries[["session", *LENGTH_COLUMNS]],
        ConfoundKind.EMPTY_TURNS: summaries[["session", *EMPTY_TURN_COLUMNS]],
        ConfoundKind.COVARIATE: covariates,
        ConfoundKind.OMITTED_COVARIATE: omitted,
    }
    sessions = filter_by_task(tables["samples"], task)["session"]
    return {
        kind.value: table.set_index("session").reindex(sessions)
        for kind, table in sources.items()
        if table is not None
    }


def tabulate_confounds(
    tables: Tables, task: str, seed: int, covariates: pd.DataFrame | None, omitted: pd.DataFrame | None
) -> pd.DataFrame:
    """Test each variable for a class difference. Lengths are tested before exclusion as well as after."""
    summaries = filter_by_task(tables["session_summaries"], task).set_index("session")

    def check_variables(variables: pd.DataFrame) -> pd.DataFrame:
        rows = summaries.loc[variables.index]
        return check_balance(variables, rows["label"], rows["group"], seed)[["variable", "p", "flagged"]]

    variables = _collect_variables(tables, task, covariates, omitted)
    variables[ConfoundKind.EXCLUSION.value] = (~summaries["analyzed"]).to_frame("excluded")
    parts = {(kind,): check_variables(table) for kind, table in variables.items()}
    before = check_variables(summaries.loc[summaries["exchanges"] > 0, LENGTH_COLUMNS])
    after = parts[ConfoundKind.LENGTH,]
    parts[ConfoundKind.LENGTH,] = before.where(before["p"] < after["p"], after)
    return stack_tables(parts, ["kind"])


def compute_exclusion_bias(summaries: pd.DataFrame) -> float:
    """Compute the most that unequal exclusion can add to an AUC of .5.

    One class keeps an excess share q of its sessions. At worst the classifier ranks all of those
    correctly, which adds q / 2: a trimming bound, which assumes that the classes lose the same kind of
    session otherwise.
    """
    retained_shares = summaries.groupby("label")["analyzed"].mean()
    return float(1 - retained_shares.min() / retained_shares.max()) / 2


def _compute_adjusted_p(
    tables: Tables, task: str, auc: float, flagged: list[pd.Series], plan: Plan, store: CheckpointStore | None
) -> float:
    """Compute the classifier test's p under permutations that are conditional on the `flagged` variables."""
    features = build_task_features(tables, task, plan)
    arguments = features.matrices[PRIMARY_FEATURES], features.sample, make_permuted_models(plan), plan.seed
    log_odds = _fit_propensity(flagged, features.sample)
    batches = split_into_batches(min(plan.permutations, CONDITIONAL_PERMUTATIONS))
    jobs = {batch: partial(compute_null_scores, *arguments, batch, log_odds=log_odds) for batch in batches}
    scores = np.concatenate(list(run_jobs("Conditional permutations", jobs, store).values()))
    return float(compute_permutation_p(auc, compute_null_best_auc(scores)))


def _fit_propensity(variables: list[pd.Series], sample: Sample) -> np.ndarray:
    """Fit each session's log odds of the positive class, by logistic regression on `variables`."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    design = np.hstack([encode_variable(values) for values in variables])
    # Labels are also permuted within groups, so the association within groups gets its own coefficients.
    group_means = pd.DataFrame(design).groupby(sample.groups).transform("mean")
    design = scale(np.hstack([design, group_means]))
    return (
        LogisticRegression(alpha=PROPENSITY_PENALTY, solver="newton-cholesky")
        .fit(design, sample.labels)
        .decision_function(design)
    )


def _select_verdict(
    test: pd.Series, is_explained: bool, granger: pd.DataFrame, plan: Plan
) -> dict[str, str | None]:
    """Select the verdict and, if there was no test, the cause and the commonest reason for missing F."""
    cause = reason = None
    if granger["f"].isna().all():
        cause, reason = "no_granger_test", granger["reason"].mode()[0]
    elif 1 / (1 + test["permutations"]) > ALPHA:
        cause = "too_few_permutations" if test["permutations"] else "no_permutations"
    if cause:
        verdict = "untested"
    elif test["p"] <= ALPHA:
        verdict = "confounded" if is_explained else "clear"
    else:
        verdict = "null" if test["ci_high"] < plan.useful_auc else "uncertain"
    return {"verdict": verdict, "cause": cause, "reason": reason}
