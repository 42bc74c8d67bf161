"""Load the study that `external_validation` names, and apply the first cohort's results to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from ...extract.duplicates import find_shared_transcripts
from ...extract.problems import InputError, Problem, ProblemKind
from ...stats.plan import Plan
from ...stats.tables import Tables, filter_by_task, stack_tables
from ..inputs import Extraction, TaskDesign, build_task_labels, extract_study
from ..study import Study, TaskKind, load_study
from ..study.string_matching import format_names, normalize_label
from .session_codes import assign_session_codes

SETTING = "external_validation"


@dataclass(frozen=True)
class SecondCohort:
    """The second study, with the first one's tasks and covariates, and its extracted data."""

    study: Study
    extraction: Extraction


def load_second_cohort(study: Study, extraction: Extraction) -> SecondCohort | None:
    """Read the second cohort, or return None if `study` names none.

    The second study.yml says how to read its files, and may define the classes of a task in its own
    sheet's terms. Every analysis setting comes from `study`. Raise InputError if the cohorts share a
    transcript, or were measured differently.
    """
    if study.external_validation is None:
        return None
    try:
        second = load_study(study.external_validation)
        if not (problems := list(_compare_settings(study, second))):
            tasks = {
                name: task.model_copy(update=second.tasks[name].conditions) if name in second.tasks else task
                for name, task in study.tasks.items()
            }
            categorical = tuple(dict.fromkeys([*second.categorical, *study.categorical]))
            second = second.model_copy(
                update={"tasks": tasks, "covariates": study.covariates, "categorical": categorical}
            )
            cohort = SecondCohort(second, extract_study(second))
            if not (problems := list(_compare_data(study, extraction, cohort.extraction))):
                return cohort
    except InputError as error:
        prefix = f"In the second cohort ({study.external_validation}): "
        problems = [replace(problem, message=prefix + problem.message) for problem in error.problems]
    raise InputError(problems)


def _make_mismatch(study: Study, subject: str, first: object, second: object) -> Problem:
    message = f"The cohorts differ in {subject}: {first} in this study, and {second} in the second cohort."
    remedy = "Give both study files the same setting. Results apply only to data that were measured alike."
    return study.make_problem(ProblemKind.INVALID_SETTING, message, remedy, SETTING)


def _compare_settings(study: Study, second: Study) -> Iterator[Problem]:
    def describe_settings(cohort: Study) -> dict[str, object]:
        return {
            "`norms`": "own norms" if cohort.norms else "the default norms",
            "`predict_norms`": "yes" if cohort.predict_norms else "no",
            "`turn_covariates`": ", ".join(sorted(cohort.turn_covariates)) or "none",
            "`simulated`": "simulated data" if cohort.simulated else "real data",
        }

    second_settings = describe_settings(second)
    for subject, value in describe_settings(study).items():
        if value != second_settings[subject]:
            yield _make_mismatch(study, subject, value, second_settings[subject])
    for name in study.tasks.keys() & second.tasks.keys():
        task, other = study.tasks[name], second.tasks[name]
        if task.kind is not other.kind:
            yield _make_mismatch(study, f"the kind of the task `{name}`", task.kind, other.kind)
        elif task.kind is TaskKind.BINARY and (
            task.positive == other.negative or task.negative == other.positive
        ):
            yield _make_mismatch(study, f"the `positive` class of `{name}`", task.positive, other.positive)


def _compare_data(study: Study, first: Extraction, second: Extraction) -> Iterator[Problem]:
    digests = [cohort.input_hashes.query("kind == 'norms'")["sha256"].tolist() for cohort in (first, second)]
    if digests[0] != digests[1]:
        yield _make_mismatch(study, "`norms`", f"the contents of {study.norms}", "other contents")
    signals = [sorted(cohort.signals.dropna(subset="value")["signal"].unique()) for cohort in (first, second)]
    if signals[0] != signals[1]:
        yield _make_mismatch(study, "`signals`", *(", ".join(names) for names in signals))
    if pairs := find_shared_transcripts(first.turns, second.turns):
        names = format_names(f"{first_id} (there {second_id})" for first_id, second_id in pairs)
        message = (
            f"The second cohort has the same transcript as this study, or a lightly edited copy, for {names}."
        )
        remedy = "Keep each transcript in one cohort only. A replication needs interviews that are new."
        yield study.make_problem(ProblemKind.DUPLICATE_SESSION, message, remedy, SETTING)


def compute_external_tables(
    cohort: SecondCohort, designs: dict[str, TaskDesign], tables: Tables, plan: Plan, resample_count: int
) -> Tables:
    """Apply the first cohort's result `tables` to `cohort`. `designs` are the first cohort's."""
    from ...stats.confounds import tabulate_confounds
    from ...stats.coupling.comparison import compare_couplings
    from ...stats.external_validation import SCORE_COLUMNS, validate_classifiers, validate_couplings
    from ...stats.feature_extraction import measure

    extraction, results, effects, rows = cohort.extraction, {}, {}, {}
    for task, design in extraction.designs.items():
        results[task,] = result = compare_couplings(
            extraction.signals,
            _match_class_spellings(design, designs[task]),
            design.predictor,
            design.covariates,
            design.group,
            resample_count,
            plan.seed,
            phases=design.phases,
            phase_contrast=design.phase_contrast,
            turn_covariates=extraction.turn_covariates,
        )
        second_effects = result.effects.iloc[:0] if result.verdict == "untested" else result.effects
        effects[task,] = validate_couplings(filter_by_task(tables["coupling_effects"], task), second_effects)
        rows[task] = {
            "task": task,
            "first_session_count": filter_by_task(tables["coupling_test"], task)["session_count"].item(),
            "session_count": result.test["session_count"].item(),
            "has_omitted_covariates": bool(design.omitted_covariates),
            "is_imbalanced": False,
        }

    scores = pd.DataFrame(columns=SCORE_COLUMNS)
    if "classifier_test" in tables:
        labels = build_task_labels(cohort.study, extraction.sessions)
        codes = assign_session_codes(extraction.turns, extraction.sessions["session"])
        labels = labels.sort_values("session", key=lambda sessions: sessions.map(codes), kind="stable")
        phases = {name: task.phases for name, task in cohort.study.binary_tasks.items()}
        couplings = stack_tables({key: result.couplings for key, result in results.items()}, ["task"])
        second = measure(extraction.signals, extraction.turns, labels, phases, plan, couplings)
        scores = validate_classifiers(tables, second, plan)
        for task in scores["task"].unique():
            design = extraction.designs[task]
            covariates = design.sessions[["session", *design.covariates]]
            confounds = tabulate_confounds(second, task, plan.seed, covariates, design.likely_covariates)
            rows[task]["is_imbalanced"] = confounds["flagged"].any()
    return {
        "external_validation": scores,
        "external_couplings": stack_tables(effects, ["task"]),
        "external_cohorts": pd.DataFrame(rows.values()),
    }


def _match_class_spellings(design: TaskDesign, first_design: TaskDesign) -> pd.DataFrame:
    """Return the sessions of `design`, with each class spelled as in the first cohort."""
    sessions, column = design.sessions, design.predictor
    if column is None or not pd.api.types.is_string_dtype(sessions[column]):
        return sessions
    spellings = {normalize_label(str(name)): name for name in first_design.sessions[column].unique()}
    return sessions.assign(
        **{column: sessions[column].map(lambda name: spellings.get(normalize_label(str(name)), name))}
    )
