import math

import pytest

from pixtrack.model.quantity import change, quantity


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (1.5e-3, "seconds", "1.50 ms"),
        (0.99996, "seconds", "1.00 s"),
        (2.5e-10, "seconds", "0.25 ns"),
        (1234.5, "seconds", "1235 s"),
        (0, "bytes", "0 B"),
        (1152, "bytes", "1.13 KiB"),
        (-40960, "bytes", "-40.0 KiB"),
        (7, "objects", "7"),
        (12345.6, "objects", "12,346"),
        (9130050.771, "objects", "9.13e+6"),
        (1.234e-7, "largest error", "1.23e-7"),
        (math.inf, "seconds", "inf"),
        (math.nan, "objects", "nan"),
    ],
)
def test_a_quantity_has_three_figures_in_the_unit_that_suits_it(value, unit, text):
    assert quantity(value, unit) == text


@pytest.mark.parametrize(
    ("ratio", "text"),
    [(1.034, "+3.4%"), (0.5, "-50.0%"), (0.9999, "+0.0%"), (2, "+100%"), (12.34, "12.3x"), (1.26e7, "1.26e+7x")],
)
def test_a_change_has_three_figures(ratio, text):
    assert change(ratio) == text
