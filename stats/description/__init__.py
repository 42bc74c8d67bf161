"""Descriptive statistics: who took part, what was asked, and how much was answered."""

# No shared cell describes fewer sessions than this.
MIN_CELL_SIZE = 5
