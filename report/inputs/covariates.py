"""Recognize likely covariates by their column name, and type the sheet's covariates and predictors."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from ...extract.cells import parse_numbers
from ...extract.problems import Problem, ProblemKind, merge_repeated_problems
from ..study import Study

# Each characteristic, with the words that name it in a header. Earlier ones take precedence.
_LIKELY_COVARIATES = {
    "age": r"age|ageyrs|ageyears|agemos|agemonths|childage",
    "sex": r"sex|gender|female|male",
    "interviewer": r"interviewer|examiner|experimenter|investigator|tester|ra",
    "site": r"site|school|center|centre|clinic",
    "ethnicity": r"race|ethnicity",
    "socioeconomic status": r"ses|income",
    "verbal ability": r"iq|viq|ppvt|vocabulary",
}
_NON_VARIABLE_WORDS = r"notes?|comments?|date|text|question|utterance"
_CATEGORICAL_WORDS = "|".join(
    [
        *(_LIKELY_COVARIATES[name] for name in ("sex", "interviewer", "site", "ethnicity")),
        "diagnosis|condition|group|id|code",
    ]
)
_YEARS_AND_MONTHS = r"^(\d{1,2});(\d{1,2})(?:\.\d{0,2})?$"  # the notation of CHAT, such as 5;03.12
_MAX_CODE_COUNT = 5  # A predictor with at most this many integer values may be a set of category codes.


def _has_word(column: str, pattern: str) -> bool:
    return re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", column) is not None


def find_likely_covariates(columns: Iterable[str]) -> dict[str, str]:
    """Map each column whose name suggests a covariate to the characteristic that it measures.

    >>> find_likely_covariates(["child age (months)", "stage", "interviewer_id", "interviewer notes"])
    {'child age (months)': 'age', 'interviewer_id': 'interviewer'}
    """
    return {
        column: name
        for column in columns
        for name, pattern in reversed(_LIKELY_COVARIATES.items())
        if _has_word(column, pattern) and not _has_word(column, _NON_VARIABLE_WORDS)
    }


def select_new_covariates(columns: Iterable[str], existing_columns: Iterable[str]) -> list[str]:
    """Select the likely covariates among `columns` that measure something that no existing column does."""
    measured = find_likely_covariates(existing_columns).values()
    return [column for column, name in find_likely_covariates(columns).items() if name not in measured]


def parse_variable(cells: pd.Series, categorical: Iterable[str] = ()) -> pd.Series:
    """Convert a named column to floats if most of its values are numbers, and else keep it as strings.

    Empty cells become NaN. An age in years;months becomes months. A column in `categorical`, or one whose
    name suggests codes (such as `interviewer`), stays strings.

    >>> parse_variable(pd.Series(["5;03", "4;11.02", ""], name="age")).tolist()
    [63.0, 59.0, nan]
    """
    column, values = str(cells.name), cells.mask(cells == "")
    is_age = _has_word(column, _LIKELY_COVARIATES["age"])
    if column in categorical or (_has_word(column, _CATEGORICAL_WORDS) and not is_age):
        return values
    years, months = cells.str.extract(_YEARS_AND_MONTHS).astype(float).T.to_numpy()
    numbers = pd.Series(12 * years + months, cells.index, name=column)
    numbers = (
        numbers if numbers.count() > values.count() / 2 else parse_numbers(_remove_thousands_commas(cells))
    )
    return numbers if numbers.count() > values.count() / 2 else values


def _remove_thousands_commas(cells: pd.Series) -> pd.Series:
    """Remove the commas from a column of `900` and `1,200`. Beside `6`, `5,250` has a decimal comma."""
    has_comma = cells.str.contains(",")
    are_grouped = cells[has_comma].str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all()
    is_large = (
        parse_numbers(cells[~has_comma]).abs().max() >= 100 or cells[has_comma].str.contains(r",.*[,.]").any()
    )
    return cells.str.replace(",", "") if are_grouped and is_large else cells


def parse_variables(study: Study, sessions: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """Return `session` and the typed `columns` of the sessions table."""
    values = {column: parse_variable(sessions[column], study.categorical) for column in columns}
    return pd.DataFrame({"session": sessions["session"], **values})


def check_variables(study: Study, sessions: pd.DataFrame) -> list[Problem]:
    """Report text in a numeric covariate or predictor, and a predictor whose numbers may be codes."""
    return merge_repeated_problems(
        problem for column in study.variable_columns for problem in _check_variable(study, sessions[column])
    )


def _check_variable(study: Study, cells: pd.Series) -> Iterator[Problem]:
    column, values = str(cells.name), parse_variable(cells, study.categorical)
    remedy = f"If the values are categories, add `categorical: [{column}]` to study.yml."
    for line, cell in cells[cells.ne("") & values.isna()].items():
        message = f"`{cell}` in the column `{column}` is not a number in the form of the other values."
        line = int(str(line))
        yield Problem(
            ProblemKind.INVALID_VALUE,
            message,
            f"Correct it, or empty the cell. {remedy}",
            study.sessions.name,
            line if line > 0 else None,
        )
    may_be_codes = (
        values.dtype == float
        and 2 < values.nunique() <= _MAX_CODE_COUNT
        and values.dropna().mod(1).eq(0).all()
    )
    if may_be_codes and column not in study.covariates and column not in find_likely_covariates([column]):
        message = (
            f"The predictor `{column}` has {values.nunique()} integer values, and is treated as a number."
        )
        yield study.make_problem(ProblemKind.SUSPECT_VALUE, message, remedy, "tasks", warning=True)
