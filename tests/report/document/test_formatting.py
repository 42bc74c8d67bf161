import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.report.document import formatting as numbers


@pytest.mark.parametrize(
    ("style", "value", "expected"),
    [
        (numbers.format_count, 12345, "12,345"),
        (numbers.format_decimal, -0.416, "−0.42"),
        (numbers.format_decimal, -0.001, "0.00"),
        (numbers.format_decimal, math.inf, "∞"),
        (numbers.format_bounded, -0.416, "−.42"),
        (numbers.format_bounded, 0.999, "1.00"),
        (numbers.format_bounded, 10.5, "10.50"),
        (numbers.format_p_value, 0.0009, "< .001"),
        (numbers.format_p_value, 0.001, ".001"),
        (numbers.format_p_value, 1, "> .999"),
        (numbers.format_p_relation, 0.05, "= .050"),
        (numbers.format_p_relation, 0, "< .001"),
        (numbers.format_percent, 0.004, "< 1%"),
        (numbers.format_percent, 0.995, "> 99%"),
        (numbers.format_percent, 1, "100%"),
        (numbers.format_percent, 0, "0%"),
        (numbers.pluralize_noun, "child", "children"),
        (numbers.pluralize_noun, "witness", "witnesses"),
        (numbers.pluralize_noun, "attorney", "attorneys"),
        (numbers.format_list, "abc", "a, b, and c"),
        (numbers.format_list, "ab", "a and b"),
    ],
)
def test_apa_style(style, value, expected):
    assert style(value) == expected


@pytest.mark.parametrize("missing", [None, math.nan, pd.NA])
def test_a_missing_value_is_a_dash(missing):
    styles = [
        numbers.format_count,
        numbers.format_decimal,
        numbers.format_bounded,
        numbers.format_p_value,
        numbers.format_percent,
    ]
    assert {style(missing) for style in styles} | {numbers.format_interval(missing, 1)} == {"—"}


@given(st.floats(-1, 1), st.integers(1, 4))
def test_writing_a_number_only_rounds_it(value, digits):
    assert float(numbers.format_bounded(value, digits).replace("−", "-")) == round(value, digits)
