import pytest

from pixtrack.history.checker import status_of
from pixtrack.history.suspects import suspects
from pixtrack.model.case import cases_of
from pixtrack.model.result import Result
from pixtrack.model.verdict import Judgement, Verdict
from tests.pixtrack.support.cases import case


@pytest.mark.parametrize(
    ("values", "error", "found"),
    [
        ([100, 100, 100, 100, 110], 0.005, ["4"]),
        ([100, 102, 100, 108, 110, 109], 0.04, ["3"]),
        ([100, 101, 100, 108, 100, 99, 100], 0.04, []),
        ([100, 101, 102, 101], 0.001, []),
        ([100, 110, 98, 107, 99, 111, 103, 95, 106, 100, 200], 0.001, ["10"]),
    ],
    ids=["the newest commit", "imprecise but lasting", "an imprecise blip", "below the threshold", "a rough curve"],
)
def test_which_steps_are_suspected(values, error, found):
    points = {str(n): {case().id: Result(value, error)} for n, value in enumerate(values)}
    assert [suspect.commit for suspect in suspects(list(points), points, points, [case()], 0.03)] == found


def test_sampled_commits_that_all_differ_are_not_taken_for_a_rough_curve():
    line = list(map(str, range(30)))
    points = {commit: {case().id: Result(1.1 ** int(commit), 0.001)} for commit in line[::3]}
    assert len(list(suspects(line, line, points, [case()], 0.03))) == 9


@pytest.mark.parametrize(("library", "status"), [({"new"}, "unchecked"), (set(), "noise")])
def test_an_undecided_step_is_blamed_only_on_a_commit_of_the_library(library, status):
    (case,) = cases_of([{"name": "time_it", "type": "time", "unit": "seconds", "params": [], "version": "1"}])
    results = {"old": {case.id: Result(1.0)}, "new": {case.id: Result(1.2)}}
    (suspect,) = suspects(["old", "new"], library, results, [case], 0.03)
    assert status_of(suspect, Judgement(Verdict.INCONCLUSIVE, 1.1, 0.9, 1.3)) == status
    assert status_of(suspect, Judgement(Verdict.SLOWER, 1.2, 1.1, 1.3)) == "confirmed"
