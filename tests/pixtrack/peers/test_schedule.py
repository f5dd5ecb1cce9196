import pytest

from pixtrack.peers.schedule import seconds_left


@pytest.mark.parametrize(
    ("contests", "seconds", "left"),
    [
        ([0, 1, 2], {}, None),
        ([1, 2], {0: 30}, None),
        ([3, 4], {0: 30, 1: 1, 2: 3}, 4),
        ([0, 1, 2], {0: 30, 1: 1, 2: 3}, 34),
        ([0, 0], {0: 30}, 60),
    ],
    ids=["the start", "only imports timed", "the first process", "a later process", "a single contest"],
)
def test_the_time_left_follows_what_each_contest_took(contests, seconds, left):
    assert seconds_left(contests, seconds) == left
