"""Select each task's sessions, predictor and covariates, and check that its model can be estimated."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...extract.problems import Problem, ProblemKind
from ...stats.balance import check_balance
from ...stats.plan import MIN_CLASS_SIZE
from ..study import Hypothesis, Study, TaskKind, TaskSettings
from ..study.string_matching import format_names
from .covariates import find_likely_covariates, parse_variable, parse_variables
from .labels import compute_labels

ALL_SESSIONS = "all"  # the name of the one design of a study with no tasks
_MIN_RESIDUAL_DEGREES = 3
_MIN_SESSIONS_FOR_SLOPE = 2 * MIN_CLASS_SIZE


@dataclass(frozen=True)
class TaskDesign:
    """The arguments of one task's coupling model.

    Attributes
    ----------
    kind : TaskKind or None
        None for the design of a study with no tasks.
    sessions : DataFrame
        The included sessions: `session`, and the columns `predictor`, `covariates` and `group`. A numeric
        column is float, a categorical one str, and a binary task's predictor bool. Nothing is missing.
    predictor, group : str or None
        Columns of `sessions`. A phase contrast has no predictor.
    covariates : tuple of str
        The study's covariates, less those that are constant or redundant in this task.
    phases : tuple of str or None
        The phases to analyse; None for the whole interview, and for a phase contrast.
    phase_contrast : tuple of str or None
        The first and the second phase.
    hypotheses : tuple of Hypothesis
    exclusions : DataFrame
        The other sessions: `session`, `stage`, a `reason` that quotes no value, and any `predictor`.
    likely_covariates : DataFrame
        `session` and the likely covariates that the study does not adjust for. Never write or share these.
    omitted_covariates : tuple of str
        The names of the columns of `likely_covariates` that are associated with the predictor.
    """

    kind: TaskKind | None
    sessions: pd.DataFrame
    predictor: str | None
    group: str | None
    covariates: tuple[str, ...]
    phases: tuple[str, ...] | None
    phase_contrast: tuple[str, ...] | None
    hypotheses: tuple[Hypothesis, ...]
    exclusions: pd.DataFrame
    likely_covariates: pd.DataFrame
    omitted_covariates: tuple[str, ...]


def build_task_designs(
    study: Study, sessions: pd.DataFrame, turns: pd.DataFrame
) -> tuple[dict[str, TaskDesign], list[Problem]]:
    """Build every task's design from the sessions table of `read_inputs`, with its errors and warnings."""
    exchanges = turns.loc[turns["exchange"].notna(), ["session", "phase"]].drop_duplicates()
    designs, problems = {}, []
    for name, task in study.tasks.items() or [(ALL_SESSIONS, None)]:
        designs[name], task_problems = _build_design(study, name, task, sessions, exchanges)
        problems += task_problems
    return designs, list(dict.fromkeys(problems))


def _build_design(
    study: Study, name: str, task: TaskSettings | None, sessions: pd.DataFrame, exchanges: pd.DataFrame
) -> tuple[TaskDesign, list[Problem]]:
    covariates = [column for column in study.covariates if task and column != task.predictor]
    table = parse_variables(study, sessions, covariates)
    predictor = _get_predictor(study, task, sessions)
    phase_sets = (
        [[phase] for phase in task.phase_contrast] if task and task.phase_contrast else [task and task.phases]
    )
    has_exchanges = [
        sessions["session"].isin(
            exchanges["session"][exchanges["phase"].isin(phases)] if phases else exchanges["session"]
        )
        for phases in phase_sets
    ]
    stages = {
        "conditions": (
            sessions.index < 0 if predictor is None else predictor.isna(),
            "in neither class of this task"
            if task and task.kind is TaskKind.BINARY
            else "no value in the sessions sheet",
        ),
        "transcript": (~np.all(has_exchanges, axis=0), "no whole exchange in the task's phases"),
        "covariates": (table[covariates].isna().any(axis=1), "no value for a covariate"),
    }
    stage = pd.Series(
        np.select([is_excluded for is_excluded, _ in stages.values()], list(stages), ""),
        sessions.index,
        dtype=str,
    )
    exclusions = sessions[["session"]].assign(
        stage=stage, reason=stage.map({key: reason for key, (_, reason) in stages.items()})
    )
    is_binary = predictor is not None and predictor.dtype == "Int64"
    exclusions["predictor"] = (
        predictor.astype("boolean") if predictor is not None and is_binary else predictor
    )
    problems = list(_check_missing_covariates(study, table.loc[stage == "covariates"]))

    table = table.loc[stage == ""]
    if study.group and study.group not in table:
        table[study.group] = sessions[study.group]
    likely = _select_likely_covariates(study, task, sessions).loc[table.index]
    omitted: list[str] = []
    if predictor is not None:
        predictor = predictor[table.index].astype(bool if is_binary else predictor.dtype)
        table[predictor.name] = predictor
        balance = check_balance(
            likely.drop(columns="session"), predictor, table[study.group] if study.group else None
        )
        omitted = balance["variable"][balance["flagged"].astype(bool)].tolist()
    if task and (
        size_problems := _check_sample_size(study, name, task, table, predictor, "covariates" in set(stage))
    ):
        problems += size_problems
    elif predictor is None or predictor.nunique() > 1:  # `check_task_samples` reports an empty class
        covariates, covariate_problems = _select_covariates(study, name, table[covariates], predictor)
        problems += covariate_problems + _make_omission_warnings(study, name, omitted)
    design = TaskDesign(
        kind=task and task.kind,
        sessions=table.reset_index(drop=True),
        predictor=None if predictor is None else str(predictor.name),
        group=study.group,
        covariates=tuple(covariates),
        phases=task and task.phases,
        phase_contrast=task and task.phase_contrast,
        hypotheses=task.hypotheses if task else (),
        exclusions=exclusions.loc[stage != ""].reset_index(drop=True),
        likely_covariates=likely.reset_index(drop=True),
        omitted_covariates=tuple(omitted),
    )
    return design, problems


def _get_predictor(study: Study, task: TaskSettings | None, sessions: pd.DataFrame) -> pd.Series | None:
    if task and task.predictor:
        return parse_variable(sessions[task.predictor], study.categorical)
    if task and task.kind is TaskKind.BINARY:
        # The sheet's column names are lowercase, so `Label` cannot collide with one.
        return compute_labels(task, sessions).rename(
            "Label" if "label" in (*study.covariates, study.group) else "label"
        )
    return None


def _select_likely_covariates(
    study: Study, task: TaskSettings | None, sessions: pd.DataFrame
) -> pd.DataFrame:
    """Select the likely covariates that measure nothing that the task compares or adjusts for."""
    likely = find_likely_covariates(sessions.columns)
    compared = [*task.positive, *task.negative, task.predictor] if task else []
    covered = {likely.get(column or "") for column in (*study.covariates, *compared)}
    columns = [column for column, name in likely.items() if name not in covered and column != study.group]
    return parse_variables(study, sessions, columns)


def _check_missing_covariates(study: Study, incomplete: pd.DataFrame) -> Iterator[Problem]:
    for column in incomplete.columns[1:]:
        if len(ids := incomplete["session"][incomplete[column].isna()]):
            message = (
                f"The covariate `{column}` is missing for {len(ids)} session(s), "
                f"which are left out of the coupling model: {format_names(ids, 5)}."
            )
            remedy = f"Fill in the values, or remove `{column}` from `covariates`."
            line = int(ids.index[0]) if study.sessions.is_file() else 0
            yield Problem(
                ProblemKind.MISSING_COVARIATE,
                message,
                remedy,
                study.sessions.name,
                line if line > 0 else None,
                "warning",
            )


def _check_sample_size(
    study: Study,
    name: str,
    task: TaskSettings,
    table: pd.DataFrame,
    predictor: pd.Series | None,
    has_missing: bool,
) -> list[Problem]:
    """Check the included sessions. `check_task_samples` covers a binary task with no missing covariate."""
    units = table[study.group or "session"]
    unit = f"value(s) of `{study.group}`" if study.group else "usable session(s)"
    message, remedy = None, "Add sessions, or delete the task."
    if predictor is None:
        if units.nunique() < MIN_CLASS_SIZE:
            message = f"`{name}` has {units.nunique()} {unit} with both phases, and needs {MIN_CLASS_SIZE}."
    elif task.kind is TaskKind.BINARY:
        if has_missing and min(units[predictor].nunique(), units[~predictor].nunique()) < MIN_CLASS_SIZE:
            message = (
                f"Without the sessions that lack a covariate, a class of `{name}` "
                f"has under {MIN_CLASS_SIZE} {unit}."
            )
            remedy = "Fill in the missing values, or remove that column from `covariates`."
    elif predictor.nunique() < 2:
        message = f"The predictor `{task.predictor}` of `{name}` has fewer than two values."
    elif predictor.dtype == float:
        if units.nunique() < _MIN_SESSIONS_FOR_SLOPE:
            message = (
                f"`{name}` has {units.nunique()} {unit}; a numeric predictor needs {_MIN_SESSIONS_FOR_SLOPE}."
            )
    elif small := [
        value for value, size in units.groupby(predictor).nunique().items() if size < MIN_CLASS_SIZE
    ]:
        message = (
            f"In `{name}`, each class needs {MIN_CLASS_SIZE} {unit}. These have fewer: {format_names(small)}."
        )
        remedy = "Correct a misspelt value, merge the class with another, or empty its cells to leave it out."
    return [study.make_problem(ProblemKind.SMALL_SAMPLE, message, remedy, "tasks", name)] if message else []


def compute_rank(*variables: pd.Series) -> int:
    """Compute the rank of the design matrix of `variables`, not counting the intercept."""
    if not variables or variables[0].empty:
        return 0
    matrix = pd.get_dummies(pd.concat(variables, axis=1, ignore_index=True)).to_numpy(dtype=float)
    matrix = matrix - matrix[0]
    return int(np.linalg.matrix_rank(matrix / np.abs(matrix).max(axis=0).clip(1e-300), tol=1e-8))


def _select_covariates(
    study: Study, name: str, covariates: pd.DataFrame, predictor: pd.Series | None
) -> tuple[list[str], list[Problem]]:
    """Drop constant and redundant covariates with a warning, and report any that prevent estimation."""
    problems = []

    def report_problem(column: str, description: str, remedy: str, warning: bool = False) -> None:
        message = f"In `{name}`, the covariate `{column}` {description}."
        problems.append(
            study.make_problem(ProblemKind.UNUSABLE_COVARIATE, message, remedy, "covariates", warning=warning)
        )

    predictors = [] if predictor is None else [predictor]
    selected: dict[str, pd.Series] = {}
    # Finer categories come first, so that `site` is dropped where `interviewer` is nested in it.
    for column in sorted(covariates.columns, key=lambda column: -covariates[column].nunique()):
        values, remedy = covariates[column], f"Remove `{column}` from `covariates`."
        others = f"the covariate(s) {format_names(selected)}"
        if values.dtype != float and values.nunique() > len(values) / 2:
            description = (
                f"has {values.nunique()} categories in {len(values)} sessions, "
                "which is too many to adjust for"
            )
            report_problem(
                column, description, f"Merge categories, or write the values as numbers. Or: {remedy}"
            )
            continue
        rank, joint_rank = compute_rank(values), compute_rank(values, *selected.values())
        added_rank = joint_rank - compute_rank(*selected.values())
        if rank == 0:
            report_problem(column, "is constant, so it is not used", remedy, warning=True)
        elif added_rank == 0:
            report_problem(column, f"is determined by {others}, so it is not used", remedy, warning=True)
        elif added_rank < rank:
            report_problem(column, f"is partly determined by {others}", remedy)
        elif predictor is not None and is_confounded(predictor, values):
            description = "determines the class or predictor, so the effects of the two cannot be separated"
            report_problem(column, description, f"{remedy} Any finding may then be due to `{column}`.")
        elif len(values) - 1 - joint_rank - compute_rank(*predictors) < _MIN_RESIDUAL_DEGREES:
            report_problem(column, f"is one too many for {len(values)} sessions", remedy)
        elif predictor is not None and is_confounded(predictor, values, *selected.values()):
            report_problem(column, f"determines the class or predictor, together with {others}", remedy)
        else:
            selected[column] = values
    return [column for column in covariates.columns if column in selected], problems


def is_confounded(predictor: pd.Series, *covariates: pd.Series) -> bool:
    """Return whether the predictor is collinear with `covariates`, or two classes do not overlap on one."""
    if predictor.dtype != float and predictor.nunique() == 2 and covariates[0].dtype == float:
        ranges = covariates[0].groupby(predictor).agg(["min", "max"])
        if ranges["min"].max() > ranges["max"].min():
            return True
    return compute_rank(predictor, *covariates) < compute_rank(predictor) + compute_rank(*covariates)


def _make_omission_warnings(study: Study, name: str, omitted: list[str]) -> list[Problem]:
    return [
        study.make_problem(
            ProblemKind.OMITTED_COVARIATE,
            f"In `{name}`, `{column}` differs by class or predictor, and is not among the `covariates`.",
            f"Add `{column}` to `covariates`. Otherwise the verdict says that it may explain a finding.",
            *("tasks", name),
            warning=True,
        )
        for column in omitted
    ]
