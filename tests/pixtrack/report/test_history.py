import pytest

from pixtrack.model.commit import Commit
from pixtrack.model.curve import Remainder
from pixtrack.model.step import Finding, Step
from pixtrack.report.history import describe_finding
from tests.pixtrack.support.cases import case


@pytest.mark.parametrize(("left", "words"), [(20, "all of it"), (15, "+50.0%"), (10, "none of it")])
def test_a_regression_says_how_much_of_it_remains(left, words):
    step = Step(case().id, "a", "b", "confirmed", 10, 21, 2, 1.9, 2.1)
    line = describe_finding(Finding(step, False, Remainder(left, left, left == 10, None)), Commit("b", "Change"))
    assert line == f"confirmed: {case()} +100% at b Change; {words} remains"
