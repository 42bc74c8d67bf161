"""The between-session design: model matrices, the terms to estimate, groups and hypotheses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ...runtime.options import check_choice, check_columns

MIN_GROUPS_PER_CLASS = 5
MAX_CLASS_COUNT = 12
EXPECTED_SIGNS = {"positive": 1, "negative": -1}
_NUMERIC_DTYPES = ("integer", "floating", "mixed-integer-float", "decimal")


class Direction(StrEnum):
    ADULT_TO_CHILD = "adult_to_child"
    CHILD_TO_ADULT = "child_to_adult"


class PredictorKind(StrEnum):
    BINARY = "binary"
    CATEGORICAL = "categorical"
    NUMERIC = "numeric"
    PHASE_CONTRAST = "phase_contrast"
    NONE = "none"


class TermKind(StrEnum):
    MEAN = "mean"
    LEVEL = "level"
    DIFFERENCE = "difference"
    PREDICTOR = "predictor"
    COVARIATE = "covariate"


class Hypothesis(NamedTuple):
    """A lag-1 coupling from the signal `adult` to the signal `child`, with the sign of the task's effect."""

    adult: str
    child: str
    expected: Literal["positive", "negative"] | None = None


@dataclass(frozen=True, eq=False)
class Term:
    """One linear contrast of a model's coefficients."""

    name: str
    kind: TermKind
    contrast: np.ndarray
    subsets: np.ndarray  # [subset, session]: each needs MIN_GROUPS_PER_CLASS groups with a slope
    level: str | None = None
    reference_level: str | None = None
    at_mean_covariates: bool = False
    phase_weights: tuple[float, ...] | None = None  # replaces the model's


@dataclass(frozen=True)
class Model:
    """A regression across sessions, whose response is the sum of the phases' slopes by `phase_weights`."""

    matrix: np.ndarray  # [session, column], with the covariates last
    covariate_count: int
    terms: list[Term]
    phase_weights: tuple[float, ...] = (1.0,)


@dataclass(frozen=True)
class Design:
    """The sessions of one task. `models` starts with the overall mean and ends with the tested one."""

    kind: PredictorKind
    sessions: pd.Index
    groups: np.ndarray
    models: list[Model]
    effect_scale: float = 1.0  # the change in the predictor to which `useful_slope` applies

    @property
    def effect_kind(self) -> TermKind:
        special_kinds = {PredictorKind.NONE: TermKind.MEAN, PredictorKind.NUMERIC: TermKind.PREDICTOR}
        return special_kinds.get(self.kind, TermKind.DIFFERENCE)

    @property
    def effect_terms(self) -> list[Term]:
        return [term for term in self.models[-1].terms if term.kind is self.effect_kind]


def list_names(parameter: str, names: Iterable[str] | None) -> list[str]:
    """Return `names` as a list without repeats, refusing a bare string. None is empty."""
    if names is None:
        return []
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise ValueError(f"`{parameter}` must be a list of names, such as [{names!r}], not {names!r}.")
    return list(dict.fromkeys(names))


def check_phase_contrast(phase_contrast: Sequence[str]) -> list[str]:
    """Return the two phases of `phase_contrast`, or raise ValueError."""
    phases = list_names("phase_contrast", phase_contrast)
    if not len(phases) == len(phase_contrast) == 2:
        raise ValueError(f"`phase_contrast` must name two different phases, not {phase_contrast!r}.")
    return phases


def parse_hypotheses(hypotheses: Iterable[Any]) -> list[Hypothesis]:
    """Convert mappings, tuples or objects with `adult`, `child` and `expected` to hypotheses."""
    parsed = [_parse_hypothesis(hypothesis) for hypothesis in hypotheses or ()]
    for index, (adult, child, expected) in enumerate(parsed):
        check_choice("expected", expected, [*EXPECTED_SIGNS, None])
        if (adult, child) in [earlier[:2] for earlier in parsed[:index]]:
            raise ValueError(f"`hypotheses` names the pair adult={adult!r}, child={child!r} twice.")
    return parsed


def check_expected_signs(hypotheses: list[Hypothesis], kind: PredictorKind) -> None:
    """Raise ValueError if a hypothesis has a sign that the task cannot test."""
    if kind is PredictorKind.CATEGORICAL and any(hypothesis.expected for hypothesis in hypotheses):
        raise ValueError(
            "`hypotheses` has an `expected` sign, but three or more classes have no single difference. "
            "Leave `expected` out, or compare two classes."
        )


def _parse_hypothesis(hypothesis: Any) -> Hypothesis:
    try:
        if isinstance(hypothesis, Mapping):
            return Hypothesis(**hypothesis)
        if isinstance(hypothesis, tuple | list):
            return Hypothesis(*hypothesis)
        return Hypothesis(hypothesis.adult, hypothesis.child, hypothesis.expected)
    except (TypeError, AttributeError) as error:
        message = "`hypotheses` must be a list of {adult: SIGNAL, child: SIGNAL, expected: SIGN}"
        raise ValueError(f"{message}, but it holds {hypothesis!r}.") from error


def build_design(
    sessions: pd.DataFrame,
    predictor: str | None,
    covariates: Iterable[str] = (),
    group: str | None = None,
    phase_contrast: Sequence[str] | None = None,
) -> Design:
    """Validate the named columns and build the models. A session with no predictor value is left out."""
    covariates = list_names("covariates", covariates)
    for parameter, name in (("predictor", predictor), ("group", group)):
        if not isinstance(name, str | None):
            raise ValueError(f"`{parameter}` must be the name of a column, not {type(name).__name__}.")
    if predictor is not None and phase_contrast is not None:
        raise ValueError(f"`phase_contrast` needs `predictor` to be None, not {predictor!r}.")
    check_columns("sessions", sessions, ["session", *filter(None, [predictor, group]), *covariates])
    if (is_repeated := sessions["session"].duplicated()).any():
        raise ValueError(f"`sessions` lists session {sessions['session'][is_repeated].tolist()[0]!r} twice.")
    table = sessions if predictor is None else sessions.dropna(subset=predictor)
    if table.empty:
        raise ValueError(f"`sessions` has no row{f' with a value of {predictor!r}' if predictor else ''}.")
    for name in filter(None, [predictor, group, *covariates]):
        _check_complete(table, name)

    everyone = np.ones((1, len(table)), dtype=bool)
    mean = Term("mean", TermKind.MEAN, np.ones(1), everyone, at_mean_covariates=True)
    mean_model = Model(np.ones((len(table), 1)), 0, [mean])
    groups = np.arange(len(table)) if group is None else pd.factorize(table[group])[0]
    design = Design(PredictorKind.NONE, pd.Index(table["session"]), groups, [mean_model])
    if phase_contrast is not None:
        design = _add_phase_contrast(design, check_phase_contrast(phase_contrast))
    elif predictor is not None:
        _check_variation(table[predictor], "predictor")
        add_predictor = _add_numeric_predictor if _is_numeric(table[predictor]) else _add_classes
        design = add_predictor(design, table[predictor])

    model = base_model = design.models[-1]
    for index, name in enumerate(covariates):
        _check_variation(table[name], "covariate")
        model = _add_covariate(model, table[name], name)
        _check_identifiable(model, base_model, covariates[: index + 1], predictor)
    return replace(design, models=[*design.models[:-1], model])


def _is_numeric(column: pd.Series) -> bool:
    return infer_dtype(column) in _NUMERIC_DTYPES


def _check_complete(table: pd.DataFrame, name: str) -> None:
    column = table[name]
    is_missing = ~np.isfinite(column.astype(float)) if _is_numeric(column) else column.isna()
    if is_missing.any():
        raise ValueError(
            f"The column {name!r} is missing or infinite for {is_missing.sum()} of {len(table)} sessions, "
            f"first for {table['session'][is_missing].tolist()[0]!r}. Fill it in, or omit those sessions."
        )


def _check_variation(column: pd.Series, role: str) -> None:
    if column.nunique() < 2:
        raise ValueError(f"The {role} {column.name!r} is constant: every session has the same value.")


def _check_identifiable(
    model: Model, base_model: Model, covariates: list[str], predictor: str | None
) -> None:
    """Raise ValueError if the covariates, with an intercept, span a contrast of the predictor."""
    predictor_rank = base_model.matrix.shape[1] - 1
    controls = np.column_stack([np.ones(len(model.matrix)), model.matrix[:, predictor_rank + 1 :]])
    if np.linalg.matrix_rank(model.matrix) < np.linalg.matrix_rank(controls) + predictor_rank:
        others = f", together with {covariates[:-1]}," if covariates[:-1] else ""
        raise ValueError(
            f"The covariate {covariates[-1]!r}{others} determines the predictor {predictor!r}, so their "
            "effects cannot be separated. Remove it from `covariates`; if it holds numbers as text, "
            "convert it."
        )


def _add_classes(design: Design, column: pd.Series) -> Design:
    classes = pd.Categorical(column).remove_unused_categories()
    names = [str(name) for name in classes.categories]
    if len(names) > MAX_CLASS_COUNT:
        raise ValueError(
            f"The predictor {column.name!r} has {len(names)} classes; the limit is {MAX_CLASS_COUNT}. "
            "Merge classes, or give it as numbers."
        )
    members, unit = np.arange(len(names))[:, None] == classes.codes, np.eye(len(names))
    terms = [
        Term(name, TermKind.LEVEL, unit[index], members[[index]], name, at_mean_covariates=True)
        for index, name in enumerate(names)
    ]
    terms += [
        Term("difference", TermKind.DIFFERENCE, unit[j] - unit[i], members[[i, j]], names[j], names[i])
        for i, j in combinations(range(len(names)), 2)
    ]
    kind = PredictorKind.BINARY if len(names) == 2 else PredictorKind.CATEGORICAL
    return replace(design, kind=kind, models=[*design.models, Model(members.T.astype(float), 0, terms)])


def _add_numeric_predictor(design: Design, column: pd.Series) -> Design:
    model = _add_covariate(replace(design.models[0], terms=[]), column, str(column.name))
    model = replace(model, covariate_count=0, terms=[replace(model.terms[0], kind=TermKind.PREDICTOR)])
    # Two standard deviations correspond to the difference between two equal classes.
    scale = 2 * float(column.astype(float).std())
    return replace(design, kind=PredictorKind.NUMERIC, models=[*design.models, model], effect_scale=scale)


def _add_phase_contrast(design: Design, phases: list[str]) -> Design:
    mean_model, (first, second) = design.models[0], map(str, phases)
    mean = mean_model.terms[0]
    terms = [
        replace(mean, name=first, kind=TermKind.LEVEL, level=first, phase_weights=(1.0, 0.0)),
        replace(mean, name=second, kind=TermKind.LEVEL, level=second, phase_weights=(0.0, 1.0)),
        replace(mean, name="difference", kind=TermKind.DIFFERENCE, level=second, reference_level=first),
    ]
    models = [
        replace(mean_model, phase_weights=(0.5, 0.5)),
        replace(mean_model, terms=terms, phase_weights=(-1.0, 1.0)),
    ]
    return replace(design, kind=PredictorKind.PHASE_CONTRAST, models=models)


def _add_covariate(model: Model, column: pd.Series, name: str) -> Model:
    """Append a standardized column, or an indicator for each category but the most frequent."""
    padding = np.zeros(model.matrix.shape[1])
    if _is_numeric(column):
        values = column.to_numpy(dtype=float)
        columns = ((values - values.mean()) / values.std())[None]
        subsets = np.array([np.ones(len(values), dtype=bool), values != column.mode().iloc[0]])
        terms = [Term(name, TermKind.COVARIATE, np.append(padding, 1 / values.std()), subsets)]
    else:
        # Levels are numbered by frequency, so that no result holds a value of the sessions table.
        codes = pd.factorize(column)[0]
        members = np.argsort(-np.bincount(codes), kind="stable")[:, None] == codes
        columns, unit = members[1:], np.eye(len(members))[:, 1:]
        terms = [
            Term(
                name,
                TermKind.COVARIATE,
                np.append(padding, unit[i]),
                members[[0, i]],
                f"level {i + 1}",
                "level 1",
            )
            for i in range(1, len(members))
            if members[i].sum() >= MIN_GROUPS_PER_CLASS
        ]
    earlier = [replace(term, contrast=np.pad(term.contrast, (0, len(columns)))) for term in model.terms]
    matrix, covariate_count = np.column_stack([model.matrix, columns.T]), model.covariate_count + len(columns)
    return replace(model, matrix=matrix, covariate_count=covariate_count, terms=earlier + terms)
