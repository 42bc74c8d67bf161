"""Derive question types, signals and turn covariates from a lab's own columns of the turns."""

import re

import pandas as pd

from ...extract.problems import InputError, Problem, ProblemKind
from ...extract.questions import classify_questions
from ...extract.turns import CODE_PREFIX
from ..study import Study
from ..study.schema import QUESTION_TYPE
from ..study.string_matching import format_names, normalize_identifier, normalize_label
from .session_table import normalize_values

AUTOMATIC_QUESTION_TYPE = "automatic_question_type"
_MAX_CATEGORY_COUNT = 12  # each category is a signal, and the number of pairs grows with their square


def add_question_types(
    study: Study, turns: pd.DataFrame, is_english: bool
) -> tuple[pd.DataFrame, list[Problem]]:
    """Add `question_type` to the adult's turns, from `question_codes` or else from `classify_questions`.

    With `question_codes`, the latter is added as `automatic_question_type`. It needs English text.
    """
    adult = turns[turns["role"] == "adult"]
    automatic = pd.Series(
        list(map(str, classify_questions(adult["text"]))) if is_english else None, adult.index, dtype=str
    )
    if study.question_codes is None:
        return turns.assign(**{QUESTION_TYPE: automatic}), []
    codes, mapping = adult[CODE_PREFIX + study.question_codes.column], study.question_codes.mapping
    types = codes.map({code: mapping.get(normalize_label(code)) for code in codes.unique()}).astype(str)
    turns = turns.assign(**{QUESTION_TYPE: types, AUTOMATIC_QUESTION_TYPE: automatic})
    unmapped = codes[types.isna() & codes.ne("")]
    if unmapped.empty and types.notna().any():
        return turns, []
    message = (
        f"`question_codes` gives no type to {int(types.isna().sum())} of {len(types)} adult turns. "
        f"Codes that it lacks: {format_names(unmapped.value_counts().index) or 'none; the cells are empty'}."
    )
    remedy = (
        "Add each code under its question type. Turns without a type are left out of the analyses by type."
    )
    problem = study.make_problem(
        ProblemKind.UNMAPPED_CODE, message, remedy, "question_codes", warning=bool(types.notna().any())
    )
    if problem.severity == "error":
        raise InputError(problem)
    return turns, [problem]


def get_turn_variables(study: Study, turns: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the question type and the lab's columns by the name that selects them, with NaN if missing."""
    variables = {QUESTION_TYPE: turns[QUESTION_TYPE]}
    for column in study.code_columns:
        values, name = turns[CODE_PREFIX + column], normalize_identifier(column)
        if values.dtype != float:
            values = normalize_values(values, []).replace("", None)
        # Mapped codes take precedence over their source column, if that is named `question_type`.
        if not (name == QUESTION_TYPE and study.question_codes and column == study.question_codes.column):
            variables[name] = values
    return variables


def encode_signals(study: Study, name: str, values: pd.Series, roles: pd.Series) -> pd.DataFrame:
    """Encode a turn variable as signals: itself if numeric, and else an indicator for each category."""
    if values.dtype == float:
        return values.to_frame(name)
    categories = sorted(values.dropna().unique())
    if not 0 < len(categories) <= _MAX_CATEGORY_COUNT:
        message = (
            f"`{name}` has {len(categories)} different values ({format_names(categories, 4)}), "
            f"and a signal needs 1 to {_MAX_CATEGORY_COUNT}."
        )
        remedy = f"Correct or merge its values, or list the `signals` without `{name}`."
        raise InputError(study.make_problem(ProblemKind.INVALID_VALUE, message, remedy, "turn_columns"))
    # In a column with one value, such as a tick, an empty cell of a coded role means no.
    is_coded = values.notna() if len(categories) > 1 else values.notna().groupby(roles).transform("any")
    suffixes = ["_".join(re.findall(r"[^\W_]+", category.casefold())) for category in categories]
    if not all(suffixes) or len(set(suffixes)) < len(suffixes):  # as with the codes + and -
        suffixes = [f"{suffix}_{number}".lstrip("_") for number, suffix in enumerate(suffixes, 1)]
    return pd.DataFrame(
        {
            f"{name}_{suffix}": values.eq(category).astype(float).where(is_coded)
            for suffix, category in zip(suffixes, categories, strict=True)
        }
    )


def build_turn_covariates(
    study: Study, turns: pd.DataFrame, variables: dict[str, pd.Series]
) -> pd.DataFrame | None:
    """Build each exchange's covariates from the adult's turn, or the child's if only that is coded."""
    if not study.turn_covariates:
        return None
    variables = {"word_count": turns["words"].astype(float)} | variables
    columns = {}
    for name in study.turn_covariates:
        values = variables[name].where(turns["exchange"].notna())
        if values.isna().all():
            message = f"`turn_covariates` names `{name}`, for which no exchange has a value."
            remedy = "Remove it. Question types are coded only in English, or from `question_codes`."
            raise InputError(
                study.make_problem(ProblemKind.INVALID_SETTING, message, remedy, "turn_covariates")
            )
        is_adult = turns["role"] == "adult"
        columns[name] = values.where(is_adult) if values[is_adult].notna().any() else values
    return (
        pd.DataFrame(columns).groupby([turns["session"], turns["exchange"]], sort=False).first().reset_index()
    )


def remove_code_prefixes(turns: pd.DataFrame) -> pd.DataFrame:
    """Give the lab's columns their own names, with the suffix `_code` if turnlens uses that name."""
    names = {
        column: column.removeprefix(CODE_PREFIX) for column in turns.columns if column.startswith(CODE_PREFIX)
    }
    return turns.rename(
        columns={column: f"{name}_code" if name in turns else name for column, name in names.items()}
    )
