"""The format of preregistration.yml, which records the analysis settings in the syntax of study.yml."""

from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple

import yaml
from pydantic import BaseModel, ValidationError

from ...extract.files import make_input_error, read_text
from ...extract.problems import ProblemKind
from .schema import Study
from .validation_errors import find_unknown_keys
from .yaml_loader import MAX_FILE_SIZE_MB

PREREGISTRATION_FILE = "preregistration.yml"

# These locate and label the data, or format the documents. Every other setting is recorded.
_UNRECORDED_SETTINGS = {
    *("directory", "title", "authors", "manuscript", "roles", "simulated", "share_session_data"),
    *("transcripts", "columns", "speakers", "sessions", "session_column", "file_names"),
}
# Their directories may not exist yet, so only their use is recorded.
_SWITCH_SETTINGS = ("audio", "word_times", "external_validation")
_HEADER = """\
# The analysis settings of study.yml, as `turnlens preregister` recorded them.
# Keep this file unchanged beside study.yml: each report lists the departures from it.
"""


class _Record(BaseModel):
    format: Literal["1"]
    turnlens: str
    settings: dict[str, Any]


class Preregistration(NamedTuple):
    """The recorded settings, completed with the current values of the unrecorded ones."""

    study: Study
    version: str  # of turnlens


def dump_analysis_settings(study: Study) -> dict[str, Any]:
    """Dump the recorded settings as JSON values, with defaults filled in and without directory names."""
    settings = study.model_dump(mode="json", exclude=_UNRECORDED_SETTINGS)
    for name in settings:
        if isinstance(path := getattr(study, name), Path):
            settings[name] = "yes" if name in _SWITCH_SETTINGS else path.name
    tasks = {name: task.model_dump(mode="json", exclude_defaults=True) for name, task in study.tasks.items()}
    return settings | {"tasks": tasks}


def format_preregistration(study: Study) -> str:
    """Format the text of preregistration.yml. It has no date, which only a registry can attest."""
    record = {"format": 1, "turnlens": version("turnlens"), "settings": dump_analysis_settings(study)}
    return _HEADER + yaml.safe_dump(record, sort_keys=False, allow_unicode=True)


def load_preregistration(study: Study) -> Preregistration | None:
    """Load the preregistration.yml of `study`, if it has one. Raise InputError if it is invalid."""
    path, line = study.directory / PREREGISTRATION_FILE, None
    if not path.exists(follow_symlinks=False):
        return None
    text = read_text(path, MAX_FILE_SIZE_MB)
    try:
        # BaseLoader leaves every scalar a string, as in study.yml.
        record = _Record.model_validate(yaml.load(text, yaml.BaseLoader))
        planned = Study.model_validate(record.settings | {"directory": study.directory})
    except yaml.YAMLError as error:
        cause, mark = "it is not YAML", getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else None
    except ValidationError as error:
        detail = error.errors()[0]
        cause = f"`{'.'.join(map(str, detail['loc'])) or 'settings'}` is missing or invalid"
    else:
        unknown_keys = next(iter(find_unknown_keys(Study, record.settings)), None)
        if unknown_keys is None:
            unrecorded = {name: getattr(study, name) for name in _UNRECORDED_SETTINGS}
            return Preregistration(planned.model_copy(update=unrecorded), record.turnlens)
        cause = f"`{'.'.join(map(str, unknown_keys[0]))}` is not a setting"
    remedy = (
        "Restore the file that `turnlens preregister` wrote, or upgrade if a later release wrote it. "
        "If it is a file of your own, rename it."
    )
    message = f"This is not a valid record of analysis settings: {cause}."
    raise make_input_error(path, ProblemKind.UNREADABLE_FILE, message, remedy, line)
