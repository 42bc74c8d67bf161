"""The schema of study.yml: every setting, with its type and default."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from ...extract.problems import Problem, ProblemKind
from ...stats.plan import LIMITS, EmptyTurns, Pairing, Plan
from .field_types import (
    CaseInsensitive,
    Identifier,
    Identifiers,
    ModelNames,
    NormalizedText,
    NormalizedTexts,
    OneOrMore,
    Rates,
    Settings,
    SpeakerLabels,
    StudyPath,
    Text,
    TextList,
    Texts,
)
from .string_matching import normalize_identifier, normalize_label
from .yaml_loader import STUDY_FILE, KeyPath, find_setting_line

Condition = Annotated[dict[NormalizedText, Annotated[Texts, Field(min_length=1)]], Field(min_length=1)]
QUESTION_TYPE = "question_type"


class TaskKind(StrEnum):
    """What a task compares. Only `BINARY` tasks have classifiers."""

    BINARY = "binary"
    PREDICTOR = "predictor"
    PHASE_CONTRAST = "phase_contrast"


class Hypothesis(Settings):
    """A pair of signals that is named in advance, with the expected sign of the task's effect."""

    adult: Identifier
    child: Identifier
    expected: Annotated[Literal["positive", "negative"], CaseInsensitive] | None = None


class TaskSettings(Settings):
    """One comparison: two classes of session, a predictor column, or two phases within each session.

    `positive` and `negative` map columns of the sessions sheet to the values that they accept.
    """

    positive: Condition = {}
    negative: Condition = {}
    predictor: NormalizedText | None = None
    phase_contrast: NormalizedTexts | None = None
    phases: Annotated[NormalizedTexts, Field(min_length=1)] | None = None
    hypotheses: Annotated[tuple[Hypothesis, ...], OneOrMore] = ()
    question: Text | None = None
    positive_name: Text | None = None
    negative_name: Text | None = None
    human_accuracy: Rates | None = None  # (positive, negative)

    @property
    def kind(self) -> TaskKind:
        """Return the kind of comparison."""
        if self.predictor:
            return TaskKind.PREDICTOR
        return TaskKind.BINARY if self.phase_contrast is None else TaskKind.PHASE_CONTRAST

    @property
    def conditions(self) -> dict[str, dict[str, tuple[str, ...]]]:
        """Return the conditions of a binary task by their setting's name."""
        return {"positive": self.positive, "negative": self.negative} if self.positive else {}

    @model_validator(mode="after")
    def _check_comparison(self) -> Self:
        if [
            bool(self.positive or self.negative),
            bool(self.predictor),
            self.phase_contrast is not None,
        ].count(True) != 1:
            raise ValueError(
                "it needs exactly one of `positive` with `negative`, `predictor` or `phase_contrast`"
            )
        if self.kind is TaskKind.BINARY:
            self._check_conditions()
        elif unused := sorted(self.model_fields_set & {"positive_name", "negative_name", "human_accuracy"}):
            raise ValueError(f"`{unused[0]}` applies only to a task with `positive` and `negative`")
        if self.phase_contrast is not None and (len(self.phase_contrast) != 2 or self.phases):
            raise ValueError("`phase_contrast` takes two different phases, and excludes `phases`")
        pairs = [(hypothesis.adult, hypothesis.child) for hypothesis in self.hypotheses]
        if len(set(pairs)) < len(pairs):
            raise ValueError("`hypotheses` names the same pair of signals twice")
        return self

    def _check_conditions(self) -> None:
        if not (self.positive and self.negative):
            raise ValueError(f"`{'negative' if self.positive else 'positive'}` is missing")
        # Conditions on different columns may still be disjoint, which only the sheet can show.
        if self.positive.keys() == self.negative.keys() and all(
            set(map(normalize_label, values)) & set(map(normalize_label, self.negative[column]))
            for column, values in self.positive.items()
        ):
            raise ValueError("`positive` and `negative` accept the same values")


class Author(Settings):
    """An author of the report. A bare string is the name."""

    name: Text
    affiliation: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Speakers(Settings):
    """The transcripts' speaker labels, by role."""

    adult: SpeakerLabels = ()
    child: SpeakerLabels = ()
    ignore: SpeakerLabels = ()


class Roles(Settings):
    """The display names of the two roles."""

    adult: Text = "interviewer"
    child: Text = "child"


class SimulationSettings(Settings):
    """The parameters of a simulated study."""

    seed: int = Field(1, ge=0)
    effect: float = Field(1.0, ge=0)
    sessions: int = Field(200, ge=1, le=100_000)


class QuestionCodes(Settings):
    """A transcript column of a lab's question codes, and the codes of each question type."""

    column: NormalizedText
    invitation: TextList = ()
    wh: TextList = ()
    option_posing: TextList = ()
    suggestive: TextList = ()
    non_question: TextList = ()

    @property
    def mapping(self) -> dict[str, str]:
        """Return the question type of each normalized code."""
        return dict(self._list_codes())

    def _list_codes(self) -> list[tuple[str, str]]:
        return [(normalize_label(code), name) for name, codes in self if name != "column" for code in codes]

    @model_validator(mode="after")
    def _check_codes(self) -> Self:
        if not self.mapping:
            raise ValueError("it maps no code to a question type")
        for code, name in self._list_codes():
            if self.mapping[code] != name:
                raise ValueError(f"the code `{code}` is under both `{name}` and `{self.mapping[code]}`")
        return self


class ManuscriptSettings(Settings):
    """The options of the APA manuscript. `tables` and `figures` are labels; None selects the default."""

    running_head: Annotated[Text, Field(max_length=50)] | None = None
    keywords: TextList = ()
    masked: bool = False
    author_note: Text | None = None
    tables: TextList | None = None
    figures: TextList | None = None


def _make_plan_field(name: str) -> Any:
    """Make an integer field with the default and the limits of the `Plan` field `name`."""
    minimum, maximum = LIMITS[name]
    return Field(getattr(Plan, name), ge=minimum, le=maximum)


class Study(Settings):
    """The validated, frozen contents of study.yml, which docs/study-file.md describes.

    `directory` holds study.yml. All paths are absolute. Create one with `load_study`.
    """

    directory: Path
    title: Text = "Untitled study"
    authors: Annotated[tuple[Author, ...], OneOrMore] = ()
    manuscript: ManuscriptSettings = ManuscriptSettings()
    simulated: SimulationSettings | None = None
    share_session_data: bool = Field(default_factory=lambda values: values.get("simulated") is not None)

    transcripts: StudyPath = Field(Path("transcripts"), validate_default=True)
    columns: dict[Identifier, Text] = {}
    turn_columns: NormalizedTexts = ()
    question_codes: QuestionCodes | None = None
    speakers: Speakers = Speakers()
    roles: Roles = Roles()
    phases: dict[NormalizedText, Texts] | StudyPath | None = None
    backchannels: NormalizedTexts | None = None
    audio: StudyPath | None = None
    word_times: StudyPath | None = None

    sessions: StudyPath = Field(Path("sessions.csv"), validate_default=True)
    session_column: NormalizedText = "session"
    file_names: Annotated[str, Field(pattern=r"^[^{}]*\{session\}[^{}]*$")] = "{session}"
    group: NormalizedText | None = None
    covariates: NormalizedTexts = ()
    categorical: NormalizedTexts = ()
    tasks: dict[Text, TaskSettings] = {}

    norms: StudyPath | None = None
    predict_norms: bool = Field(default_factory=lambda values: values.get("norms") is None)
    signals: Annotated[Identifiers, Field(min_length=1)] | None = None

    primary_test: Annotated[Literal["coupling", "classifier"], CaseInsensitive] = "coupling"
    turn_covariates: Identifiers = ()
    useful_slope: float = Field(0.1, gt=0)
    planned_sample_size: Annotated[int, Field(ge=1)] | None = None
    external_validation: StudyPath | None = None

    max_lag: int = _make_plan_field("max_lag")
    pairing: Annotated[Pairing, CaseInsensitive] = Plan.pairing
    empty_turns: Annotated[EmptyTurns, CaseInsensitive] = Plan.empty_turns
    log_f: bool = Plan.log_f
    models: Annotated[ModelNames, Field(min_length=1)] = Plan.models
    permuted_models: ModelNames | None = Plan.permuted_models
    repeats: int = _make_plan_field("repeats")
    forest_repeats: int = _make_plan_field("forest_repeats")
    permutations: int = _make_plan_field("permutations")
    secondary_permutations: int = _make_plan_field("secondary_permutations")
    useful_auc: float = Field(Plan.useful_auc, gt=0.5, lt=1)
    seed: int = _make_plan_field("seed")

    _lines: dict[KeyPath, int] = PrivateAttr(default_factory=dict)

    @field_validator("simulated", mode="before")
    @classmethod
    def _expand_boolean(cls, value: Any) -> Any:
        return {"yes": {}, "no": None}.get(normalize_label(str(value)), value)

    @field_validator("tasks")
    @classmethod
    def _normalize_value_spellings(cls, tasks: dict[str, TaskSettings]) -> dict[str, TaskSettings]:
        spellings: dict[tuple[str, str], str] = {}
        for task in tasks.values():
            for condition in task.conditions.values():
                for column, values in condition.items():
                    condition[column] = tuple(
                        spellings.setdefault((column, normalize_label(value)), value) for value in values
                    )
        return tasks

    @property
    def results(self) -> Path:
        """Return the directory of the result tables."""
        return self.directory / "results"

    @property
    def input_paths(self) -> dict[str, Path]:
        """Return the configured input files and directories by setting name."""
        names = ("transcripts", "sessions", "norms", "phases", "audio", "word_times")
        return {name: path for name in names if isinstance(path := getattr(self, name), Path)}

    @property
    def binary_tasks(self) -> dict[str, TaskSettings]:
        """Return the two-class tasks, for which the classifiers run."""
        return {name: task for name, task in self.tasks.items() if task.kind is TaskKind.BINARY}

    @property
    def condition_values(self) -> dict[str, list[str]]:
        """Return, for each column in a task's condition, the values that the tasks accept."""
        accepted: dict[str, list[str]] = {}
        for task in self.tasks.values():
            for condition in task.conditions.values():
                for column, values in condition.items():
                    accepted[column] = list(dict.fromkeys([*accepted.get(column, []), *values]))
        return accepted

    @property
    def variable_columns(self) -> list[str]:
        """Return the sheet's columns that enter a model: the predictors and the covariates."""
        predictors = [task.predictor for task in self.tasks.values() if task.predictor]
        return list(dict.fromkeys([*predictors, *self.covariates]))

    @property
    def sheet_columns(self) -> list[str]:
        """Return every column of the sessions sheet that the study uses, except the id."""
        return list(
            dict.fromkeys([*self.condition_values, *self.variable_columns, *filter(None, [self.group])])
        )

    @property
    def code_columns(self) -> list[str]:
        """Return the lab's own transcript columns, which are kept with each turn."""
        question_column = [self.question_codes.column] if self.question_codes else []
        return list(dict.fromkeys([*self.turn_columns, *question_column]))

    @property
    def categorical_columns(self) -> list[str]:
        """Return the columns whose values are category codes even if they are numbers."""
        return [*self.categorical, *([self.question_codes.column] if self.question_codes else [])]

    @property
    def turn_covariate_choices(self) -> list[str]:
        """Return the names that `turn_covariates` accepts."""
        return [QUESTION_TYPE, "word_count", *map(normalize_identifier, self.code_columns)]

    def make_problem(
        self, kind: ProblemKind, message: str, remedy: str, *keys: str | int, warning: bool = False
    ) -> Problem:
        """Make a problem located at the line of study.yml that sets the key path `keys`."""
        line = find_setting_line(self._lines, *keys)
        return Problem(kind, message, remedy, STUDY_FILE, line, "warning" if warning else "error")
