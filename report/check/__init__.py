"""The `check` command: find the problems in a study's inputs, and show each interview as it was read."""
