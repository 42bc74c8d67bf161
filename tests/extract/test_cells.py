import pandas as pd
import pytest
from turnlens.extract.cells import mask_missing


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("yes NA n/a . #N/A -99 -99.0 none", "yes none"),
        ("4 5 99 999 -9", "4 5"),
        ("60 99 104 999", "60 99 104"),
        ("-9 -3 2", "-9 -3 2"),
        ("998 999 1000", "998 999 1000"),
    ],
)
def test_a_number_is_a_missing_value_code_only_if_it_is_far_from_the_column(cells, expected):
    assert " ".join(mask_missing(pd.Series(cells.split()))).split() == expected.split()
