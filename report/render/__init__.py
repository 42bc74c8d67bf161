"""From a study to the documents under `_output/`."""

from .build import render_study

__all__ = ["render_study"]
