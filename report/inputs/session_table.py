"""Read the sessions sheet: one row for each session, with its values spelt as in the study file."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from ...extract.cells import mask_missing
from ...extract.problems import InputError, Problem, ProblemKind, merge_repeated_problems
from ...extract.readers.columns import find_columns, list_expected_columns
from ...extract.readers.utterance import forward_fill
from ...extract.tables import normalize_column_name, read_sheets
from ...extract.words import normalize_name
from ...extract.workbook import UNCALCULATED_FORMULA
from ..study import Study
from ..study.string_matching import find_closest_match, format_names, normalize_label, suggest_correction
from .covariates import find_likely_covariates

_LETTER_SYNONYMS = {"y": "yes", "n": "no"}
_DIGIT_SYNONYMS = {"1": "yes", "0": "no"}
_SUMMARY_ROW = r"(grand )?(total|sum|mean|average|count)s?:?"
_SURVEY_SUBHEADERS = {"response", "open-ended response", ""}
_TRIAL_RESPONSES = ["survey preview", "survey test", "spam"]  # in the Status column of Qualtrics
_MAX_TYPO_COUNT = 2  # A value on at most this many rows, and close to a task's value, is a misspelling.


def read_session_table(
    study: Study, optional_columns: Collection[str] = ()
) -> tuple[pd.DataFrame | None, list[Problem]]:
    """Read `session`, the columns that the study uses and any likely covariates, indexed by line number.

    The table is None if it is unusable, or if the study needs no column other than `optional_columns`.
    """
    required = [column for column in study.sheet_columns if column not in optional_columns]
    if not required and not (study.sheet_columns and study.sessions.is_file()):
        return None, []
    if not study.sessions.is_file():
        remedy = "Set `sessions` to the CSV or Excel sheet that holds each session's conditions."
        message = f"There is no file {study.sessions}."
        return None, [study.make_problem(ProblemKind.MISSING_FILE, message, remedy, "sessions")]
    try:
        table, id_column = _read_worksheet(study, required)
        sheet = _select_columns(study, table, id_column)
    except InputError as error:
        return None, error.problems
    # REDCap exports a row for each event and repeated instrument.
    if study.sessions == study.transcripts or any(column.startswith("redcap_") for column in table.columns):
        sheet, problems = _collapse_sessions(study, sheet)
    else:
        sheet, problems = _deduplicate_sessions(sheet, study.sessions.name)
    if sheet.empty:
        remedy = "Add a row for each session, with its conditions."
        return None, [
            *problems,
            Problem(ProblemKind.UNREADABLE_FILE, "The sheet lists no session.", remedy, study.sessions.name),
        ]
    for column in study.condition_values:
        problems += _check_condition_values(study, sheet[column])
    return sheet, problems


def drop_export_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the rows that a survey tool or database adds: further headers, previews and footers."""
    if table.empty:
        return table
    first_row = table.iloc[0]
    is_export_row = table.iloc[:, 0].str.startswith('{"ImportId"')
    # A row of labels repeats some headers in other spelling, such as `Start Date` under `StartDate`.
    repeat_count = sum(
        normalize_column_name(cell) == normalize_column_name(str(name)) for name, cell in first_row.items()
    )
    labels = set(first_row.str.casefold())
    if repeat_count >= 2 or is_export_row.iloc[:2].any() or labels <= _SURVEY_SUBHEADERS:
        is_export_row.iloc[0] = True
    if {"status", "progress"} <= set(table.columns):
        is_export_row |= table["status"].str.casefold().isin(_TRIAL_RESPONSES)
    if table.shape[1] > 1:
        is_note = table.iloc[:, 1:].eq("").all(axis=1) & table.iloc[:, 0].str.count(" ").ge(2)
        is_export_row |= is_note[::-1].cummin()[::-1]
    return table[~is_export_row]


def normalize_values(values: pd.Series, accepted: list[str]) -> pd.Series:
    """Give each value one spelling: that in `accepted`, or else its most frequent one in the column.

    A missing-value code becomes an empty string, unless `accepted` has it.
    """
    values = values.str.replace(r"\s+", " ", regex=True).str.strip()
    accepted_keys = set(map(normalize_label, accepted))
    observed_keys = {value: normalize_label(value) for value in values.unique()}
    values = values.where(values.map(observed_keys).isin(accepted_keys), mask_missing(values))
    observed = [value for value in values.value_counts().index if value]
    synonyms = _get_boolean_synonyms({observed_keys[value] for value in observed}, accepted_keys)
    keys = {
        value: synonyms.get(normalize_label(value), normalize_label(value))
        for value in [*accepted, *observed]
    }
    spellings = {keys[value]: value for value in reversed([*accepted, *observed])}
    return values.map({"": ""} | {value: spellings[key] for value, key in keys.items()}).astype(str)


def _get_boolean_synonyms(observed: set[str], accepted: set[str]) -> dict[str, str]:
    """Map Y, N, 1 and 0 to yes and no, unless the column suggests another coding, such as 1 and 2."""
    synonyms = _LETTER_SYNONYMS | _DIGIT_SYNONYMS
    vocabulary = {*synonyms, "yes", "no"}
    if not (accepted or observed) <= vocabulary or len({synonyms.get(key, key) for key in accepted}) < len(
        accepted
    ):
        return {}
    return _LETTER_SYNONYMS if any(key.isdigit() for key in observed - vocabulary) else synonyms


def _read_worksheet(study: Study, required: list[str]) -> tuple[pd.DataFrame, str]:
    """Return the one worksheet that has the `required` columns, and its column of ids."""
    is_transcript_table = study.sessions == study.transcripts
    id_column, transcript_columns = (
        study.session_column,
        list_expected_columns(study.columns) if is_transcript_table else [],
    )
    expected = {id_column, *required}
    sheets = read_sheets(study.sessions, [*expected, *study.sheet_columns, *transcript_columns])
    _check_single_worksheet(study.sessions, sheets, expected)
    table = max(sheets.values(), key=lambda sheet: len(expected.intersection(sheet.columns)))
    if is_transcript_table:
        id_column = find_columns(table.columns, study.columns).get("session", id_column)
    if absent := [column for column in (id_column, *required) if column not in table]:
        raise InputError(_make_missing_column_error(study, column, list(table.columns)) for column in absent)
    if is_transcript_table:
        return table.assign(**{id_column: forward_fill(table[id_column].tolist())}), id_column
    return drop_export_rows(table), id_column


def _check_single_worksheet(path: Path, sheets: dict[str, pd.DataFrame], columns: set[str]) -> None:
    if len(matching := [name for name, sheet in sheets.items() if columns <= set(sheet.columns)]) > 1:
        message = f"The sheets {format_names(matching)} all have the columns that the study uses."
        remedy = "Put every session on one sheet, and hide or delete the others."
        raise InputError(Problem(ProblemKind.AMBIGUOUS_LAYOUT, message, remedy, path.name))


def _select_columns(study: Study, table: pd.DataFrame, id_column: str) -> pd.DataFrame:
    used = [column for column in study.sheet_columns if column in table]
    if "session" in used and id_column != "session":
        message = (
            f"The column `session` of {study.sessions.name} cannot be used, "
            f"since the ids are in `{id_column}`."
        )
        remedy = "Rename that column, for example to `visit`."
        raise InputError(
            study.make_problem(
                ProblemKind.INVALID_SETTING, message, remedy, *_find_setting_path(study, "session")
            )
        )
    for column in (id_column, *used):
        if len(lines := table.index[table[column] == UNCALCULATED_FORMULA]):
            message = f"The column `{column}` has a formula with no stored value."
            remedy = "Open the workbook in Excel or LibreOffice, and save it."
            raise InputError(
                Problem(ProblemKind.INVALID_VALUE, message, remedy, study.sessions.name, lines[0])
            )
    likely = [column for column in find_likely_covariates(table.columns) if column != id_column]
    values = {
        column: normalize_values(table[column], study.condition_values.get(column, []))
        for column in dict.fromkeys([*used, *likely])
        if column != "session"
    }
    sheet = pd.DataFrame({"session": table[id_column].str.strip(), **values})
    return sheet[~sheet["session"].str.fullmatch(_SUMMARY_ROW, case=False)]


def _make_missing_column_error(study: Study, column: str, columns: list[str]) -> Problem:
    message = f"{study.sessions.name} has no column `{column}`."
    remedy = suggest_correction(column, columns)
    return study.make_problem(ProblemKind.MISSING_COLUMN, message, remedy, *_find_setting_path(study, column))


def _find_setting_path(study: Study, column: str, value: str | None = None) -> tuple[str, ...]:
    """Return the key path at which study.yml first names `column`, or its `value`."""
    for name, task in study.tasks.items():
        for side, condition in task.conditions.items():
            if column in condition and value in (None, *condition[column]):
                return ("tasks", name, side, column)
        if column == task.predictor and value is None:
            return ("tasks", name, "predictor")
    if column in study.covariates:
        return ("covariates",)
    return ("group",) if column == study.group else ("session_column",)


def _deduplicate_sessions(sheet: pd.DataFrame, file: str) -> tuple[pd.DataFrame, list[Problem]]:
    """Keep each id's first row, and report rows with a repeated id or none."""
    has_id = sheet["session"] != ""
    message, remedy = "This row has no session id, so it is not used.", "Add the id, or delete the row."
    problems = [
        Problem(ProblemKind.UNMATCHED_SESSION, message, remedy, file, line, "warning")
        for line in sheet.index[~has_id & sheet.ne("").any(axis=1)]
    ]
    sheet = sheet[has_id]
    keys = sheet["session"].map(normalize_label)
    first_lines = dict(zip(keys[::-1], keys.index[::-1], strict=True))
    remedy = (
        "Keep one row a session. If this table holds the transcripts too, "
        "name it under `transcripts` as well."
    )
    for line in keys.index[keys.duplicated()]:
        message = f"Session `{sheet['session'][line]}` is also on line {first_lines[keys[line]]}."
        problems.append(Problem(ProblemKind.DUPLICATE_SESSION, message, remedy, file, line))
    return sheet[~keys.duplicated()], merge_repeated_problems(problems)


def merge_session_rows(table: pd.DataFrame, ids: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Merge the rows of each id into its first, with each column's first non-empty value.

    The second table marks, in the shape of `table`, the cells that conflict with that value.
    """
    table, keys = table[ids != ""], ids[ids != ""].map({id_: normalize_label(id_) for id_ in ids.unique()})
    merged = table.mask(table == "").groupby(keys).transform("first").fillna("")
    return merged[~keys.duplicated()], table.ne("") & table.ne(merged)


def _collapse_sessions(study: Study, sheet: pd.DataFrame) -> tuple[pd.DataFrame, list[Problem]]:
    """Reduce a long table to a row for each session, and report used columns that vary within one."""
    merged, is_conflict = merge_session_rows(sheet, sheet["session"])
    varying = [column for column in sheet.columns[1:] if is_conflict[column].any()]
    problems = [
        Problem(
            ProblemKind.INVALID_VALUE,
            f"The column `{column}` has more than one value for session `{sheet['session'][line]}`.",
            f"Give all rows of a session the same `{column}`.",
            study.sessions.name,
            line,
        )
        for column in varying
        if column in study.sheet_columns
        for line in is_conflict.index[is_conflict[column]]
    ]
    unusable = [column for column in varying if column not in study.sheet_columns]
    return merged.drop(columns=unusable), merge_repeated_problems(problems)


def _check_condition_values(study: Study, values: pd.Series) -> Iterator[Problem]:
    column = str(values.name)
    accepted, counts = study.condition_values[column], values.value_counts()
    observed = [str(value) for value in counts.index if value]
    unused = [value for value in observed if value not in accepted]
    absent = [value for value in accepted if value not in counts]
    for value in absent:
        message = f"No session in {study.sessions.name} has `{value}` in the column `{column}`."
        remedy = suggest_correction(value, unused or observed)
        yield study.make_problem(
            ProblemKind.UNKNOWN_VALUE, message, remedy, *_find_setting_path(study, column, value)
        )
    if not absent and column not in study.variable_columns:
        # Where the tasks name only `no`, a `yes` is expected.
        unexpected = [value for value in unused if normalize_label(value) not in ("yes", "no")]
        for value in [*unexpected, *([""] if "" in counts else [])]:
            yield _make_unused_value_problem(
                study.sessions, column, value, values.index[values == value], accepted
            )


def _make_unused_value_problem(
    path: Path, column: str, value: str, lines: pd.Index, accepted: list[str]
) -> Problem:
    match = find_closest_match(value, accepted) if value and len(lines) <= _MAX_TYPO_COUNT else None
    location = f" (lines {format_names(lines).replace('`', '')})" if len(lines) > 1 else ""
    if match and re.sub(r"\d", "", normalize_name(match)) != re.sub(r"\d", "", normalize_name(value)):
        message = f"`{value}` in the column `{column}` is not a value that any task names{location}."
        remedy = f"Did you mean `{match}`? To leave the session out, empty the cell."
        return Problem(ProblemKind.INVALID_VALUE, message, remedy, path.name, lines[0])
    content = f"holds `{value}`, which no task names," if value else "is empty"
    message = f"The column `{column}` {content} for {len(lines)} session(s){location}."
    remedy = (
        f"If they belong in a class, give them one of {format_names(accepted)}. Otherwise nothing is needed."
    )
    return Problem(ProblemKind.UNUSED_CONDITION, message, remedy, path.name, lines[0], "warning")
