"""Which shard measures which case. Every job works that out alone, so nothing here may depend on chance or on order."""

import hashlib
import heapq
import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pixtrack.model.case import Case, CaseId
from pixtrack.model.shard import Shard

Costs = Mapping[CaseId, float]  # seconds for one process of a case

_PROCESSES_OF_A_TIMED_CASE = 12  # for each one of a returned value, which needs no statistics


def groups(cases: Sequence[Case], *, whole_benchmarks: bool) -> list[list[Case]]:
    """The cases that have to stay together: those that share a `setup_cache`.

    A history needs `whole_benchmarks`, because asv stores a case that was left out as skipped.
    """
    together = defaultdict(list)
    for case in cases:
        alone = case.name if whole_benchmarks else str(case)
        together[case.benchmark.get("setup_cache_key") or alone].append(case)
    return list(together.values())


def weights(cases: Sequence[Case], costs: Costs) -> dict[Case, float]:
    """How long each takes to measure, beside the others. One with no stored cost counts as a typical one."""
    typical = statistics.median([costs[case.id] for case in cases if case.id in costs] or [1])
    return {case: costs.get(case.id, typical) * (_PROCESSES_OF_A_TIMED_CASE if case.timed else 1) for case in cases}


def split(cases: Sequence[Case], count: int, costs: Costs, *, whole_benchmarks: bool) -> dict[Case, int]:
    """Each case's shard. The heaviest group that is left goes to the lightest shard.

    Equal ones go round in the order of their names, which spreads a costly benchmark's cases even with no costs.
    """
    weight = weights(cases, costs)
    weighed = [(math.fsum(map(weight.__getitem__, g)), g) for g in groups(cases, whole_benchmarks=whole_benchmarks)]
    loads = [(0.0, index) for index in range(1, min(count, len(weighed)) + 1)]
    shards: dict[Case, int] = {}
    for total, group in sorted(weighed, key=lambda each: (-each[0], min(map(str, each[1])))):
        load, index = heapq.heappop(loads)
        heapq.heappush(loads, (load + total, index))
        shards |= dict.fromkeys(group, index)
    return shards


def take(shard: Shard, cases: Sequence[Case], costs: Costs, *, whole_benchmarks: bool) -> tuple[Shard, list[Case]]:
    """The shard with the digest of the split, and its cases."""
    shards = split(cases, shard.count, costs, whole_benchmarks=whole_benchmarks)
    listed = sorted((str(case), case.id.version, index) for case, index in shards.items())
    digest = hashlib.sha256(ascii(listed).encode()).hexdigest()[:16]
    return replace(shard, split=digest), [case for case in cases if shards[case] == shard.index]
