import numpy as np
import pandas as pd
import pytest
from turnlens.report.pipeline.warnings import collect_alignment_warnings


def collect_warnings(size, **columns):
    """The first `size` sessions are positive, and the other `size` negative."""
    sessions = [f"s{number}" for number in range(2 * size)]
    samples = pd.DataFrame({"task": "t", "session": sessions, "label": np.repeat([1, 0], size)})
    quality = pd.DataFrame({"session": sessions, "role": "child", "turns": 50, "placed": 50, "fit": np.nan})
    return collect_alignment_warnings(
        pd.concat([quality.assign(**columns), quality.assign(role="adult")]), samples
    )


# Classes that do not overlap have an asymptotic Mann-Whitney p of .021 for 4 and .009 for 5, against .05 / 4.
@pytest.mark.parametrize(("column", "name"), [("fit", "(fit)"), ("placed", "(share of turns placed)")])
def test_classes_that_were_aligned_unequally_are_named(column, name):
    assert collect_warnings(4, **{column: np.arange(8)}) == []
    (warning,) = collect_warnings(5, **{column: np.arange(10)})
    assert warning.startswith(f"Task t: the classes differ in how well they were aligned {name}.")


def test_equal_or_unknown_quality_gives_no_warning():
    assert collect_warnings(10) == []
    assert collect_warnings(10, fit=np.tile(np.arange(10), 2)) == []
    assert collect_warnings(10, fit=[*range(10), *[np.nan] * 10]) == []
