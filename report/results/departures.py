"""Comparison of a study's settings with its preregistration.yml, in terms that are safe to share."""

from importlib.metadata import version
from typing import Any, NamedTuple

from ..study import Study
from ..study.preregistration import dump_analysis_settings, load_preregistration
from ..study.string_matching import normalize_label
from .aliases import build_condition_aliases, replace_task_values

# Their values quote the transcripts or name a file.
_PRIVATE_SETTINGS = ("phases", "backchannels", "question_codes", "norms")
_DISPLAY_SETTINGS = ("question", "positive_name", "negative_name")
_ORDERED_SETTINGS = ("phase_contrast", "human_accuracy")
_UNSET = "not set"


class Departure(NamedTuple):
    """A difference from the record. `planned` equals `actual` if the values are withheld."""

    setting: str
    planned: str
    actual: str
    task: str | None = None


class PreregistrationComparison(NamedTuple):
    """The departures, and the names of the tasks that are new, changed, or recorded but absent."""

    departures: list[Departure]
    added_tasks: list[str]
    changed_tasks: list[str]
    removed_tasks: list[str]

    @property
    def exploratory_tasks(self) -> list[str]:
        return self.added_tasks + self.changed_tasks


def compare_with_preregistration(
    study: Study, session_count: int | None = None
) -> PreregistrationComparison | None:
    """List the departures of `study` and its `session_count`. Return None without a preregistration.yml."""
    if (preregistration := load_preregistration(study)) is None:
        return None
    planned = preregistration.study
    planned_values, actual_values = _flatten_settings(planned), _flatten_settings(study)
    planned_texts, actual_texts = describe_settings(planned), describe_settings(study)
    common_tasks = {None, *(planned.tasks.keys() & study.tasks.keys())}
    departures = [
        Departure(name, planned_texts.get((task, name), _UNSET), actual_texts.get((task, name), _UNSET), task)
        for task, name in actual_values | planned_values
        if task in common_tasks
        and _canonicalize_value(planned_values.get((task, name)), name)
        != _canonicalize_value(actual_values.get((task, name)), name)
    ]
    if session_count is not None and planned.planned_sample_size not in (None, session_count):
        departures.append(Departure("sample size", f"{planned.planned_sample_size:,}", f"{session_count:,}"))
    if preregistration.version != version("turnlens"):
        departures.append(Departure("turnlens version", preregistration.version, version("turnlens")))
    return PreregistrationComparison(
        departures,
        added_tasks=[name for name in study.tasks if name not in planned.tasks],
        changed_tasks=list(dict.fromkeys(departure.task for departure in departures if departure.task)),
        removed_tasks=[name for name in planned.tasks if name not in study.tasks],
    )


def describe_settings(study: Study) -> dict[tuple[str | None, str], str]:
    """Describe each recorded setting by (task or None, name), withholding values that can name a person."""
    return {
        (task, name): "set by the authors"
        if task is None and name in _PRIVATE_SETTINGS and value is not None
        else _describe_value(value)
        for (task, name), value in _flatten_settings(deidentify_tasks(study)).items()
    }


def deidentify_tasks(study: Study) -> Study:
    """Return `study` with aliases for the condition values that list sessions, groups or speakers."""
    aliases = build_condition_aliases(study)
    tasks = {name: replace_task_values(task, aliases) for name, task in study.tasks.items()}
    return study.model_copy(update={"tasks": tasks})


def _flatten_settings(study: Study) -> dict[tuple[str | None, str], Any]:
    settings = dump_analysis_settings(study)
    groups = {None: settings} | settings.pop("tasks")
    return {
        (task, name): value
        for task, values in groups.items()
        for name, value in values.items()
        if name not in _DISPLAY_SETTINGS
    }


def _canonicalize_value(value: Any, setting: str) -> Any:
    """Remove the differences that do not affect the analysis: letter case and the order of a set."""
    match value:
        case dict():
            return sorted((key, repr(_canonicalize_value(item, setting))) for key, item in value.items())
        case list():
            items = [repr(_canonicalize_value(item, setting)) for item in value]
            return items if setting in _ORDERED_SETTINGS else sorted(items)
        case str():
            return normalize_label(value)
    return value


def _describe_value(value: Any) -> str:
    match value:
        case None:
            return _UNSET
        case bool():
            return "yes" if value else "no"
        case {"adult": str(adult), "child": str(child)}:
            return f"{adult} → {child} ({value.get('expected', 'either sign')})"
        case dict():
            return " and ".join(f"{column} = {' or '.join(values)}" for column, values in value.items())
        case list():
            return ", ".join(map(_describe_value, value)) or "none"
    return str(value)
