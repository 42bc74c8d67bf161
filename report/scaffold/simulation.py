"""`turnlens simulate`: create a study of simulated interviews."""

from pathlib import Path

from pydantic import ValidationError

from ...extract.problems import InputError, Problem, ProblemKind
from ..inputs.simulated_data import refresh_simulation
from ..study import Study, load_study, read_study
from ..study.schema import SimulationSettings
from ..study.validation_errors import convert_validation_errors
from ..study.yaml_loader import STUDY_FILE
from .writer import check_paths_unused, write_scaffold


def simulate_study(directory: Path | str, **parameters: float) -> Study:
    """Create a study directory of simulated interviews. `parameters` are fields of `SimulationSettings`."""
    directory = Path(directory)
    try:
        settings = SimulationSettings.model_validate(parameters)
    except ValidationError as error:
        errors = convert_validation_errors(error.errors())
        raise InputError(
            Problem(ProblemKind.INVALID_SETTING, message, "Give another value.") for _, message, _ in errors
        ) from None
    existing, _ = read_study(directory)
    if existing is None or existing.simulated != settings:  # With equal settings, an interrupted run resumes.
        check_paths_unused(directory, STUDY_FILE, "transcripts", "sessions.csv")
        write_scaffold(directory, "simulated.yml", **dict(settings))
    study = load_study(directory)
    refresh_simulation(study)
    return study
