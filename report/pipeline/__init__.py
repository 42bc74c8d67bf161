"""From a study to its result tables."""

from .analysis import Analysis, analyze, make_plan

__all__ = ["Analysis", "analyze", "make_plan"]
