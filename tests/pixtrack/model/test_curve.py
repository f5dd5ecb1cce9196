import pytest

from pixtrack.model.curve import CurvePoint, Remainder, remainder_of


@pytest.mark.parametrize(
    ("values", "steps", "expected"),
    [
        ([10, 20, 15], [2], Remainder(15, 15, False, None)),
        ([10, 20, 19.5, 20.5, 19.4], [], Remainder(20, 20, False, None)),
        ([10, 20, 40], [2], Remainder(20, 40, False, None)),
        ([10, 20, 11, 19], [2, 3], Remainder(11, 19, True, 2)),
        ([10, 20, 15, 8], [2, 3], Remainder(10, 8, True, 3)),
        ([10, *(20 * 0.98**n for n in range(40)), 9, 9, 9], [], Remainder(10, 9, True, None)),
    ],
    ids=["half", "scatter", "a second step", "fixed, then another rise", "fixed in two goes", "a slow recovery"],
)
def test_what_remains_of_a_step_from_10_to_20(values, steps, expected):
    curve = [CurvePoint(place, str(place), value, 0) for place, value in enumerate(values)]
    assert remainder_of(curve, 1, 10, 20, {place: values[place] for place in steps}) == expected


def test_where_higher_is_better_a_rise_takes_a_regression_back():
    curve = [CurvePoint(place, str(place), value, 0) for place, value in enumerate([20, 10, 14, 19])]
    assert remainder_of(curve[:3], 1, 20, 10, {2: 14}) == Remainder(14, 14, False, None)
    assert remainder_of(curve, 1, 20, 10, {2: 14, 3: 19}) == Remainder(19, 19, True, 3)
