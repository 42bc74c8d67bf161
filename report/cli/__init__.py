"""The `turnlens` command."""

from .parser import main

__all__ = ["main"]
