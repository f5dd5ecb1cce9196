import numpy as np
import pytest

from pixtrack.explain import ranking
from pixtrack.explain.locating import Place

PATHS = [(Place("bench", "a.py", ours=True), Place(f"f{number}", "a.py", ours=True)) for number in range(8)]
TIMES = np.array([30, 20, 15, 10, 10, 10, 4, 1.0])


def sampled(rng, times, samples=500, luck=0.0):
    times = times * rng.lognormal(0, luck, len(times))
    return dict(zip(PATHS, rng.multinomial(samples, times / times.sum()) / samples, strict=True))


def ranked(seed, extra, luck=0.0):
    """Five pairs, after f3 has gained `extra` of the 100."""
    rng, head = np.random.default_rng(seed), TIMES + extra * (np.arange(8) == 3)
    pairs = [
        ranking.Pair(
            *({p: s * times.sum() for p, s in sampled(rng, times, luck=luck).items()} for times in (TIMES, head)), 500
        )
        for _ in range(5)
    ]
    return ranking.functions(pairs, 100, 100 + extra, ratio_error=0.005)


def test_a_gain_of_a_tenth_comes_first_and_alone():
    results = [[f.function for f in ranked(seed, 10) if f.stands_out] for seed in range(100)]
    assert results.count(["f3"]) >= 98


@pytest.mark.parametrize("luck", [0, 0.05])
def test_noise_seldom_stands_out_or_ends_the_profiling(luck):
    results = [ranked(seed, 0, luck) for seed in range(200)]
    assert sum(any(function.stands_out for function in each) for each in results) <= 6
    assert not any(ranking.is_settled(each, 1.0) for each in results)


def test_a_loss_settles_a_case_that_became_faster():
    functions = ranked(0, -9)
    assert (functions[-1].function, ranking.is_settled(functions, 0.91)) == ("f3", True)
    assert not ranking.is_settled(functions, 1.1)


def test_a_gain_in_one_process_of_several_does_not_stand_out():
    usual, unlucky = {PATHS[0]: 50, PATHS[1]: 50}, {PATHS[0]: 90, PATHS[1]: 10}
    pairs = [ranking.Pair(usual, head, 5000) for head in (usual, unlucky, usual)]
    assert not any(function.stands_out for function in ranking.functions(pairs, 100, 100, 0))


def test_the_line_is_the_heads_and_the_callee_the_one_that_gained():
    old, new = (Place("f", "a.py", line, ours=True) for line in (3, 7))
    enter, loop, copy = (Place(name, "numpy.so", native=True) for name in ("dispatch", "multiply", "copy"))
    base, head = {(old, enter, loop): 1, (old, enter, copy): 5}, {(new, enter, loop): 4, (new, enter, copy): 5}
    (function,) = ranking.functions([ranking.Pair(base, head, 1000)], 6, 9, 0)
    assert (function.line, function.callee, function.gain) == (7, "multiply", 3)


def test_a_flame_graph_that_is_cut_short_keeps_every_parent():
    profile = {(Place(f"a{n % 40}", ""), Place(f"b{n}", ""), Place("leaf", "")): 1.0 + n % 7 for n in range(400)}
    calls = ranking.calls([ranking.Pair(profile, profile, 1)])
    assert (len(calls), calls[0].head) == (300, sum(profile.values()))
    assert all(
        call.parent < index and call.head <= calls[call.parent].head for index, call in enumerate(calls) if index
    )


def test_a_changed_function_answers_for_its_unchanged_callees_alone():
    outer, inner, idle = (Place(name, "a.py", ours=True, changed=True) for name in ("outer", "inner", "idle"))
    helper = Place("helper", "a.py", ours=True)
    base = {(outer, inner, helper): 1, (outer, inner): 1, (outer, idle, helper): 2}
    pairs = [ranking.Pair(base, base | {(outer, inner, helper): 4}, 5000)]
    assert [each.function for each in ranking.functions(pairs, 4, 7, 0) if each.stands_out] == ["helper"]
    assert [(each.function, each.callee, each.gain) for each in ranking.callers(pairs, 4, 7, 0)] == [
        ("inner", "helper", 3)
    ]
