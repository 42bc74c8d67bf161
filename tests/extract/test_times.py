from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from turnlens.extract.problems import InputError
from turnlens.extract.times import parse_time_column


def parse_cells(*cells):
    seconds, errors = parse_time_column(
        pd.Series(cells, range(2, 2 + len(cells)), name="start"), Path("t.csv")
    )
    return seconds.tolist(), [error.line for error in errors]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["83.5", "83.5 s", "8.35e1", "1:23.5", "00:01:23,500", "[0:01:23.5]", "#00:01:23-5#"], [83.5] * 7),
        (["1m 23s", "1 minute 23 seconds", "00.01.23"], [83] * 3),
        (["00:01:23:15", "00;01;24;27"], [83.5, 84.9]),
        (["0,5", "1,234", "1.005,125"], [0.5, 1.234, 1005.125]),
        (["0.5", "1,234", "1,005.125"], [0.5, 1234, 1005.125]),
        (["1.234", "2.345", "3,5"], [1.234, 2.345, 3.5]),
        (["1,250", "12,500"], [1.25, 12.5]),
        (["12:59:59 PM", "1:00:01 PM", "12:01 AM"], [46799, 46801, 60]),
        (["", "NA", "-", "-99", "-0.5"], [np.nan] * 4 + [-0.5]),
    ],
)
def test_spellings_of_a_time(cells, expected):
    np.testing.assert_equal(parse_cells(*cells), (expected, []))


@pytest.mark.parametrize("cell", ["inf", "1.2.3", "#REF!", "0O:12"])
def test_an_invalid_time_is_missing_and_reported_at_its_line(cell):
    np.testing.assert_equal(parse_cells("1", cell, "3"), ([1, np.nan, 3], [3]))


def test_an_ambiguous_comma_is_refused():
    with pytest.raises(InputError, match="line 3.*decimal comma"):
        parse_cells("987", "1,234")
