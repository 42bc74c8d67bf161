"""The results tables split by task, and the study's display names for roles and classes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...extract.signals import get_signal_unit
from ...stats.feature_sets import Feature
from ..document import display_names
from ..document.formatting import capitalize_first, format_count
from ..results.deidentification import DeidentifiedResults
from ..study import TaskSettings
from .rows import EffectRow

MAX_CLASS_NAME_LENGTH = 40
PAIR_COLUMNS = ["adult_signal", "child_signal"]
WITHHELD_LABEL = "withheld"
DESCRIPTIVE_TASK = "all"  # the value of `task` in a study without tasks


@dataclass(frozen=True)
class DisplayTerms:
    """The nouns for the two roles and for a session. Templates know it as `words`."""

    adult: str
    child: str
    session: str
    features: Mapping[str, Feature] = field(repr=False)
    norms: frozenset[str] = field(repr=False)

    @classmethod
    def from_results(cls, results: DeidentifiedResults) -> Self:
        """Read the terms from the study's `roles`."""
        adult, child = results.roles.adult.strip(), results.roles.child.strip()
        session = "interview" if "interview" in adult.casefold() else "conversation"
        return cls(adult, child, session, results.features, frozenset(results.tables["coverage"]["signal"]))

    def feature(self, feature_id: str) -> str:
        """Describe a feature with both roles. Study templates call this method by name."""
        return display_names.format_feature(self.features[feature_id], self.adult, self.child)

    def describe_direction(self, direction: str) -> str:
        """Describe a value of the `direction` column with both roles."""
        return display_names.describe_direction(direction, self.adult, self.child)

    def get_unit(self, signal: str, plural: bool = True) -> str:
        """Return the unit of `signal`, such as `seconds` or `word a second`."""
        noun, separator, rest = get_signal_unit(signal).partition(" ")
        unit = "rating point{}" if signal in self.norms else noun.removesuffix("s") + "{}" + separator + rest
        return unit.format("s" * plural)

    def describe_slope_unit(self, predictor: str, response: str) -> str:
        """Describe the unit of a slope from the signal `predictor` to the signal `response`."""
        return f"{self.get_unit(response)} per {self.get_unit(predictor, plural=False)}"

    def describe_variant(self, choice: str, value: str) -> str:
        """Describe a row of the `robustness` table."""
        return {
            "as_planned": "As planned",
            "max_lag": f"Maximum lag of {value}",
            "pairing": f"Lag 1 is the {'turn answered' if value == 'answered' else 'previous exchange'}",
            "empty_turns": "Empty turns as missing" if value == "missing" else "Empty turns as 0",
            "log_f": "Logarithm of F" if value == "yes" else "F without its logarithm",
            "rated_words_only": "Human ratings only",
            "direction": f"Reversed: {self.child} → {self.adult}",
        }[choice]


@dataclass(frozen=True)
class TaskResults:
    """One task's rows of each table.

    `slug` names the task in cross-references, and `positive` and `negative` name a two-class task's classes.
    No output may show the class of a session in `withheld_sessions`.
    """

    name: str
    slug: str
    spec: TaskSettings
    positive: str
    negative: str
    words: DisplayTerms
    withheld_sessions: frozenset[str] = field(repr=False)
    tables: Mapping[str, pd.DataFrame] = field(repr=False)

    @property
    def is_binary(self) -> bool:
        return bool(self.spec.positive)

    @property
    def has_classifier(self) -> bool:
        """Whether the classifiers ran, which takes two classes with enough long sessions."""
        return len(self.tables.get("classifier_test", ())) > 0

    def replace_class_names(self, levels: pd.Series) -> pd.Series:
        """Replace the levels `True` and `False` of a two-class task by its classes' display names."""
        names = {"True": self.positive, "False": self.negative} if self.is_binary else {}
        return levels.astype("str").replace(names)

    def list_sessions(self, test: Literal["coupling", "classifier"]) -> pd.DataFrame:
        """List each session's `class_name`, `exchanges`, and the `stage` at which `test` excluded it."""
        if test == "coupling":
            sessions = self.select_rows("coupling_samples")
            levels = sessions["level"]
        else:
            sessions = pd.concat(
                [self.select_rows("samples"), self.select_rows("exclusions")], ignore_index=True
            )
            levels = sessions["label"].map({1: "True", 0: "False"})
        is_withheld = levels.notna() & sessions["session"].isin(self.withheld_sessions)
        # The positive class comes first, and withheld sessions last.
        order = pd.DataFrame({"withheld": is_withheld, "other": levels != "True", "level": levels})
        sessions = sessions.assign(
            class_name=self.replace_class_names(levels).mask(is_withheld, WITHHELD_LABEL)
        )
        return sessions.loc[
            order.sort_values(list(order.columns)).index, ["session", "class_name", "exchanges", "stage"]
        ]

    def select_rows(self, table: str, **filters: Any) -> pd.DataFrame:
        """Return the rows of `table` in which each column of `filters` has the given value."""
        frame = self.tables[table]
        matches = [frame[column].to_numpy() == value for column, value in filters.items()]
        return frame.loc[np.all(matches, axis=0)] if matches else frame


def split_by_task(results: DeidentifiedResults) -> list[TaskResults]:
    """Split every table that has a `task` column by the study's tasks, or by `DESCRIPTIVE_TASK`."""
    tasks = results.tasks or {DESCRIPTIVE_TASK: TaskSettings.model_construct()}
    slugs = display_names.build_task_slugs(tasks)
    task_tables = {name: table for name, table in results.tables.items() if "task" in table}
    return [
        TaskResults(
            name.strip(),
            slugs[name],
            task,
            *_get_class_names(task),
            DisplayTerms.from_results(results),
            results.withheld_sessions,
            {key: table.loc[table["task"] == name] for key, table in task_tables.items()},
        )
        for name, task in tasks.items()
    ]


def count_classes(sessions: pd.DataFrame) -> dict[str, int]:
    """Count the rows of `TaskResults.list_sessions` in each class, in their order."""
    return {str(name): len(rows) for name, rows in sessions.groupby("class_name", sort=False)}


def format_class_counts(sessions: pd.DataFrame) -> str:
    """Format `count_classes` as in `15 truthful, 16 concealing`."""
    return ", ".join(f"{format_count(count)} {name}" for name, count in count_classes(sessions).items())


def describe_effect_pair(row: EffectRow) -> str:
    """Describe the predicting and the responding signal of `row`, and its lag unless that is 1."""
    return describe_pair(*row.signals) + (f", lag {row.lag}" if row.lag > 1 else "")


def describe_pair(adult_signal: str, child_signal: str) -> str:
    """Describe a pair of signals without the roles, for use under a heading that names them."""
    return " → ".join(map(display_names.get_signal_name, (adult_signal, child_signal)))


def describe_pairs(rows: pd.DataFrame) -> list[str]:
    """Return a capitalized label for each row's `adult_signal` and `child_signal`."""
    return [
        capitalize_first(pair)
        for pair in map(describe_pair, rows["adult_signal"], rows["child_signal"], strict=True)
    ]


def format_condition(condition: Mapping[str, tuple[str, ...]]) -> str:
    """Format a class's condition as `column = value or value and ...`."""
    return " and ".join(f"{column} = {' or '.join(values)}" for column, values in condition.items())


def _get_class_names(task: TaskSettings) -> tuple[str, str]:
    """Return the authors' names for the two classes, or else their distinguishing conditions if short."""
    positive, negative = (
        format_condition({key: values for key, values in own.items() if other.get(key) != values} or own)
        for own, other in ((task.positive, task.negative), (task.negative, task.positive))
    )
    if max(len(positive), len(negative)) > MAX_CLASS_NAME_LENGTH:
        positive, negative = "positive", "negative"
    return (task.positive_name or positive).strip(), (task.negative_name or negative).strip()
