from pixtrack.model.standings import Standing
from pixtrack.peers.contest import entries_of


def test_ratios_are_taken_within_rounds():
    drifting = {"ours": [1, 10, 100], "rival": [2, 20, 900], "floor": [0.5, 5, 50]}
    steady = {"ours": [1, 1, 1], "rival": [3, 3, 3], "floor": [0.5, 0.5, 0.5]}
    rest = {"tracked": {}, "libraries": [], "note": ""}
    runs = [{who: {"times": times} | rest for who, times in run.items()} for run in (drifting, steady)]
    rival = Standing("job", {}, "ours", entries_of(runs), {}).fastest_rival
    assert (rival.contender, rival.ratio, rival.low, rival.high) == ("rival", 2.5, 2, 3)
    assert Standing("job", {}, "one that was skipped", entries_of(runs), {}).fastest_rival is None
