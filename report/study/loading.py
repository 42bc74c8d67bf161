"""Load study.yml, and check the settings that depend on each other."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from ...extract.problems import InputError, Problem, ProblemKind
from .schema import Study
from .string_matching import format_names, normalize_identifier, suggest_correction
from .validation_errors import SettingError, convert_validation_errors, find_unknown_keys
from .yaml_loader import STUDY_FILE, find_setting_line, read_yaml_document

# Without these, checking the data would report errors that the user does not have.
_ESSENTIAL_SETTINGS = {"transcripts", "sessions", "speakers", "simulated"}
_COLUMN_FIELDS = ("session", "speaker", "text", "phase", "start", "end", "duration", "adult", "child")


def load_study(directory: Path | str = ".") -> Study:
    """Load and validate a study file. The data files that it names need not exist yet.

    Parameters
    ----------
    directory : Path or str
        The study directory, or its study.yml.

    Returns
    -------
    Study
        The settings, with defaults filled in and absolute paths.

    Raises
    ------
    InputError
        With every error in the file, each with its line.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     _ = Path(directory, "study.yml").write_text("max_lag: 2")
    ...     study = load_study(directory)
    >>> study.max_lag, study.primary_test
    (2, 'coupling')
    """
    study, problems = read_study(directory)
    if problems or study is None:
        raise InputError(problems)
    return study


def read_study(directory: Path | str) -> tuple[Study | None, list[Problem]]:
    """Read a study file, and return its errors instead of raising them.

    Parameters
    ----------
    directory : Path or str
        The study directory, or its study.yml.

    Returns
    -------
    study : Study or None
        The study with defaults for its invalid settings; None if the data cannot be checked without them.
    problems : list of Problem
        The errors, ordered by line.

    Raises
    ------
    InputError
        If the file is not YAML.
    """
    directory = Path(directory).expanduser().resolve()
    directory = directory.parent if directory.name == STUDY_FILE else directory
    if not (directory / STUDY_FILE).is_file():
        remedy = "Name the study's directory, or start one with `turnlens init DIR --from TRANSCRIPTS`."
        return None, [Problem(ProblemKind.MISSING_FILE, f"There is no {STUDY_FILE} in {directory}.", remedy)]
    document = read_yaml_document(directory / STUDY_FILE)
    errors = list(find_unknown_keys(Study, document.values))
    values = {normalize_identifier(key): value for key, value in document.values.items()}
    values["directory"] = directory
    try:
        study = Study.model_validate(values)
        errors += _check_references(study)
    except ValidationError as error:
        details = [detail for detail in error.errors() if detail["type"] != "default_factory_not_called"]
        errors += convert_validation_errors(details)
        invalid = {detail["loc"][0] for detail in details}
        valid_values = {key: value for key, value in values.items() if key not in invalid}
        study = None if invalid & _ESSENTIAL_SETTINGS else Study.model_validate(valid_values)
    if study is not None:
        study._lines = document.lines
        if path_errors := list(_check_input_locations(study)):
            study, errors = None, errors + path_errors
    problems = document.problems + [
        Problem(
            ProblemKind.INVALID_SETTING, message, remedy, STUDY_FILE, find_setting_line(document.lines, *keys)
        )
        for keys, message, remedy in errors
    ]
    return study, sorted(problems, key=lambda problem: problem.line or 0)


def _check_references(study: Study) -> Iterator[SettingError]:
    """Yield an error for each value that refers to nothing, and would otherwise be ignored."""
    for field in study.columns:
        if field not in _COLUMN_FIELDS:
            message = f"`{field}` is not a setting under `columns`."
            yield SettingError(("columns", field), message, suggest_correction(field, _COLUMN_FIELDS))
    for model in study.permuted_models or ():
        if model not in study.models:
            message = (
                f"`permuted_models` names `{model}`, which is not in `models` ({format_names(study.models)})."
            )
            remedy = f"Add `{model}` to `models`, or remove it from `permuted_models`."
            yield SettingError(("permuted_models",), message, remedy)
    for name in study.turn_covariates:
        if name not in study.turn_covariate_choices:
            message = f"`turn_covariates` names `{name}`, which is neither built in nor in `turn_columns`."
            yield SettingError(
                ("turn_covariates",), message, suggest_correction(name, study.turn_covariate_choices)
            )
    typed_columns = [*study.variable_columns, *study.code_columns]
    for name in study.categorical:
        if name not in typed_columns:
            message = f"`categorical` names `{name}`, which is not a covariate, a predictor or a turn column."
            yield SettingError(("categorical",), message, suggest_correction(name, typed_columns))
    if study.external_validation and study.external_validation.resolve() in (
        study.directory,
        study.directory / STUDY_FILE,
    ):
        message = "`external_validation` names this study itself."
        yield SettingError(("external_validation",), message, "Name the directory of a second study.")


def _check_input_locations(study: Study) -> Iterator[SettingError]:
    """Yield an error for each input in a directory that is shared or rewritten."""
    for setting, path in study.input_paths.items():
        path = path.resolve()
        if path.is_relative_to((study.directory / "_output").resolve()):
            reason = "_output/, which is the directory that you share"
        elif path == study.results.resolve() or path.is_relative_to((study.results / "parsed").resolve()):
            reason = "results/, where turnlens writes its own files"
        elif path == (study.results / "sessions.csv").resolve():
            reason = "results/, where turnlens writes its own sessions.csv"
        else:
            continue
        remedy = f"Move it elsewhere in the study directory, and correct `{setting}`."
        yield SettingError((setting,), f"`{setting}` names {path}. That is in {reason}.", remedy)
