"""Read and check a study's data files, and turn them into the tables that the analysis starts from."""

from .dataframes import attach_dataframes
from .designs import TaskDesign
from .extraction import Extraction, extract_study
from .labels import build_task_labels

__all__ = ["Extraction", "TaskDesign", "attach_dataframes", "build_task_labels", "extract_study"]
