"""The classifiers and their solvers. This package imports nothing else of `stats`."""
