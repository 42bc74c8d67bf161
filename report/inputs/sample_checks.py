"""Check each task's sample: its size, its sessions' lengths, and transcripts that are copies."""

from collections.abc import Iterator

import pandas as pd

from ...extract.duplicates import find_duplicate_transcripts
from ...extract.problems import Problem, ProblemKind
from ...stats.balance import check_balance
from ...stats.plan import FOLD_COUNT, MIN_CLASS_SIZE, compute_longest_lag, compute_minimum_exchanges
from ...stats.series import compute_session_lengths
from ..storage.cache import compute_fingerprint, load_or_compute
from ..study import Study
from ..study.string_matching import format_names, suggest_correction
from .designs import build_task_designs
from .labels import build_task_labels

_LENGTH_NAMES = {
    "exchanges": "exchanges",
    "adult_words": "the adult's words",
    "child_words": "the child's words",
}


def check_samples(study: Study, sessions: pd.DataFrame, turns: pd.DataFrame) -> list[Problem]:
    """Run every check that needs both the sessions table of `read_inputs` and the turns."""
    return [
        *check_duplicate_transcripts(study, sessions, turns),
        *check_task_samples(study, sessions, turns),
        *check_length_balance(study, sessions, turns),
        *build_task_designs(study, sessions, turns)[1],
    ]


def check_task_phases(study: Study, phases: list[str]) -> list[Problem]:
    """Report each phase that a task names and that is not among the transcripts' `phases`."""
    no_phases = "The transcripts mark no phases. Give markers under `phases`, or delete this line."
    return [
        study.make_problem(
            ProblemKind.UNKNOWN_PHASE,
            f"The task `{name}` uses the phase `{phase}`, which no transcript has.",
            suggest_correction(phase, phases) if phases else no_phases,
            *("tasks", name, "phase_contrast" if task.phase_contrast else "phases"),
        )
        for name, task in study.tasks.items()
        for phase in task.phase_contrast or task.phases or ()
        if phase not in phases
    ]


def check_duplicate_transcripts(study: Study, sessions: pd.DataFrame, turns: pd.DataFrame) -> list[Problem]:
    """Report each pair of listed sessions whose transcripts are copies, unless they share a `group`."""
    speech = turns[["session", "role", "text"]]
    pairs = load_or_compute(
        study.results, "duplicates", compute_fingerprint(speech), lambda: find_duplicate_transcripts(speech)
    )
    sources = turns.groupby("session")["source"].first()
    listed = sessions[sessions.index > 0]
    groups = dict(zip(listed["session"], listed[study.group or "session"], strict=True))
    remedy = "Remove one, or replace it with the right transcript. If both are meant, give them one `group`."
    return [
        Problem(
            ProblemKind.DUPLICATE_SESSION,
            f"The sessions `{first}` and `{second}` have the same transcript, or nearly so.",
            remedy,
            sources[second].rpartition(":")[0],
        )
        for first, second in pairs
        if first in groups and second in groups and groups[first] != groups[second]
    ]


def check_task_samples(study: Study, sessions: pd.DataFrame, turns: pd.DataFrame) -> list[Problem]:
    """Report sessions that are too short for `max_lag`, and classes that are too small for the folds."""
    return [
        problem
        for task, sample in _iterate_task_samples(study, sessions, turns)
        for problem in _check_session_lengths(study, task, sample) + _check_class_sizes(study, task, sample)
    ]


def check_length_balance(study: Study, sessions: pd.DataFrame, turns: pd.DataFrame) -> list[Problem]:
    """Warn of each binary task whose classes differ in length, before any short session is dropped."""
    problems = []
    for task, sample in _iterate_task_samples(study, sessions, turns):
        if _count_smallest_class(sample) < MIN_CLASS_SIZE:
            continue
        balance = check_balance(
            sample[list(_LENGTH_NAMES)], sample["label"].astype(int), sample["group"], study.seed
        )
        differences = [
            f"{_LENGTH_NAMES[row['variable']]} (median {row['median_positive']:g} against "
            f"{row['median_negative']:g}, AUC {max(row['auc'], 1 - row['auc']):.2f})"
            for row in balance[balance["flagged"]].to_dict("records")
        ]
        if differences:
            message = (
                f"In `{task}`, length alone tells the positive class from the "
                f"negative: {'; '.join(differences)}."
            )
            remedy = "F grows with length, so read the classifiers' scores against the length-only baseline."
            problems.append(
                study.make_problem(ProblemKind.LENGTH_CONFOUND, message, remedy, "tasks", task, warning=True)
            )
    return problems


def _iterate_task_samples(
    study: Study, sessions: pd.DataFrame, turns: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each binary task's labelled sessions that have a transcript, with their lengths."""
    labels = build_task_labels(study, sessions).dropna(subset="label")
    for name, task in study.binary_tasks.items():
        lengths = compute_session_lengths(turns[turns["phase"].isin(task.phases)] if task.phases else turns)
        lengths = lengths.reindex(turns["session"].unique(), fill_value=0)
        yield name, labels[labels["task"] == name].join(lengths, "session", how="inner")


def _filter_by_lag(sample: pd.DataFrame, lag: int) -> pd.DataFrame:
    return sample[sample["exchanges"] >= compute_minimum_exchanges(lag)]


def _count_class_groups(sample: pd.DataFrame, label: int) -> int:
    """Count a class's groups, each of which must stay within one fold."""
    return sample["group"][sample["label"] == label].nunique()


def _count_smallest_class(sample: pd.DataFrame) -> int:
    return min(_count_class_groups(sample, 1), _count_class_groups(sample, 0))


def _check_session_lengths(study: Study, task: str, sample: pd.DataFrame) -> list[Problem]:
    required = compute_minimum_exchanges(study.max_lag)
    short = sample[sample["exchanges"] < required].sort_values("exchanges", ascending=False)
    if short.empty:
        return []
    positive_count = int(short["label"].sum())
    message = (
        f"In `{task}`, {len(short)} of {len(sample)} sessions are too short for max_lag {study.max_lag} "
        f"and are left out of the Granger tests and classifiers ({positive_count} positive, "
        f"{len(short) - positive_count} negative): {format_names(short['session'], 5)}. "
        f"That lag needs {required} exchanges, and the median is {sample['exchanges'].median():g}."
    )
    lags = [lag for lag in dict.fromkeys(map(compute_longest_lag, short["exchanges"])) if lag]
    options = ", ".join(f"`max_lag: {lag}` keeps {len(_filter_by_lag(sample, lag))}" for lag in lags)
    no_option = (
        f"No lag keeps a session of under {compute_minimum_exchanges(1)} exchanges. Was each read whole?"
    )
    remedy = f"{options}. Choose before you see any result." if lags else no_option
    return [study.make_problem(ProblemKind.SHORT_SESSIONS, message, remedy, "max_lag", warning=True)]


def _check_class_sizes(study: Study, task: str, sample: pd.DataFrame) -> list[Problem]:
    """Report small classes. If only the classifiers lack sessions, and are not primary, that is a warning."""
    unit = f"value(s) of `{study.group}`" if study.group else "usable session(s)"
    lags = [
        lag
        for lag in range(1, study.max_lag)
        if _count_smallest_class(_filter_by_lag(sample, lag)) >= MIN_CLASS_SIZE
    ]
    remedy = f"Set `max_lag: {lags[-1]}`." if lags else "Add sessions, widen the class, or delete the task."
    has_primary_test = (
        study.primary_test == "coupling"
        and _count_smallest_class(sample[sample["exchanges"] > 0]) >= MIN_CLASS_SIZE
    )
    if has_primary_test:
        remedy = f"The primary test runs, and the classifiers are skipped. {remedy if lags else ''}".strip()
    return [
        study.make_problem(
            ProblemKind.SMALL_SAMPLE,
            f"The {side} class of `{task}` has {size} {unit}; {FOLD_COUNT} folds "
            f"need at least {MIN_CLASS_SIZE}.",
            remedy,
            *("tasks", task, side),
            warning=has_primary_test,
        )
        for side, label in (("positive", 1), ("negative", 0))
        if (size := _count_class_groups(_filter_by_lag(sample, study.max_lag), label)) < MIN_CLASS_SIZE
    ]
