import random

import pytest

from pixtrack.gate.suites import Suite
from pixtrack.model.shard import Shard
from pixtrack.shards import split, take
from pixtrack.storage.ledger import Cost, Ledger, stored_costs
from tests.pixtrack.support.cases import case


def suite(rng):
    caches = [{"setup_cache_key": "a:1"}, {"setup_cache_key": "b:2"}, *[{}] * 10]
    kinds = rng.choices(["time", "track"], k=60)
    return [case(kind, name=f"{kind}_{number}", **rng.choice(caches)) for number, kind in enumerate(kinds)]


@pytest.mark.parametrize("count", [1, 4, 70])
def test_each_case_is_in_one_shard_whatever_order_a_job_finds_them_in(count):
    rng = random.Random(count)
    cases = suite(rng)
    costs = {each.id: rng.lognormvariate(-3, 1) for each in cases[:40]}
    shards, parts = zip(
        *(take(Shard(i + 1, count), rng.sample(cases, 60), costs, whole_benchmarks=False) for i in range(count)),
        strict=True,
    )
    assert sorted(str(each) for part in parts for each in part) == sorted(map(str, cases))
    assert len({shard.split for shard in shards}) == 1
    for key in "a:1", "b:2":
        assert sum(any(each.benchmark.get("setup_cache_key") == key for each in part) for part in parts) == 1
    assert sum(Suite(cases, {}, {}).part(part).share for part in parts) == pytest.approx(1)


def test_stored_costs_decide_and_without_them_the_timed_cases_are_dealt_evenly():
    timed = [case(name=name) for name in "abcd"]
    costs = dict(zip((each.id for each in timed), [1, 3, 1, 1], strict=True))
    assert [split(timed, 2, costs, whole_benchmarks=False)[each] for each in timed] == [2, 1, 2, 2]
    values = [case("track", name=f"{name}_value") for name in "abcd"]
    shards = split(values + timed, 2, {}, whole_benchmarks=False)
    assert [shards[each] for each in timed + values] == [1, 2] * 4


def test_a_shard_does_not_see_the_costs_that_the_others_of_its_run_have_stored(tmp_path):
    old, new = case(name="old").id, case(name="new").id
    ledger = Ledger(tmp_path, "ci-paired", "env")
    ledger.add_costs([Cost(old, 1, "yesterday")])
    ledger.add_costs([Cost(old, 5, "today"), Cost(new, 2, "today")])
    assert stored_costs(tmp_path, "today") == {old: 1}
    assert stored_costs(tmp_path, "tomorrow") == {old: 1, new: 2}
