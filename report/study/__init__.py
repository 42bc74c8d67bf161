"""The study file: its schema, and loading it with a line number for every error."""

from .loading import load_study, read_study
from .schema import Hypothesis, Study, TaskKind, TaskSettings

__all__ = ["Hypothesis", "Study", "TaskKind", "TaskSettings", "load_study", "read_study"]
