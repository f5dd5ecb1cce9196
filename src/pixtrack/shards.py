"""Divides a suite among jobs that never talk to each other, and joins their reports.

Every job works out alone which cases are its own, so the split may depend neither on chance nor on order.
"""

import hashlib
import heapq
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.model.case import Case, CaseId
from pixtrack.model.comparison import Comparison
from pixtrack.model.shard import Shard

Costs = Mapping[CaseId, float]  # seconds for one process of a case

_PROCESSES_OF_A_TIMED_CASE = 12  # for each one of a returned value, which needs no statistics
_MOST_NAMED = 10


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


def join(parts: Sequence[Comparison]) -> Comparison:
    """One report of all parts, each of which has spent only its share of the false alarms. Their times add up."""
    return replace(
        parts[0],
        cpu=" and ".join(dict.fromkeys(part.cpu for part in parts)),
        cpus=min(part.cpus for part in parts),
        seconds=sum(part.seconds for part in parts),
        rows=[row for part in parts for row in part.rows],
        shard=None,
        functions_not_run=tuple(
            name for name in parts[0].functions_not_run if all(name in part.functions_not_run for part in parts)
        ),
        reached=sum(part.reached for part in parts),
        interrupted=any(part.interrupted for part in parts),
    )


def join_shards(reports: Sequence[tuple[Path, Comparison]]) -> Comparison:
    """Raises TrackerError unless they are every shard of one run, each once. One whole report passes as it is."""
    if len(reports) == 1 and not reports[0][1].shard:
        return reports[0][1]
    facts = [_facts(path, report) for path, report in reports]
    usual = max(facts, key=facts.count)
    for (path, report), own in zip(reports, facts, strict=True):
        if key := next((key for key in own if own[key] != usual[key]), None):
            cure = ". Give every shard the same suite, --bench and results folder" * (key == "split")
            raise TrackerError(
                f"{path}, shard {report.shard}, is of another run than {reports[facts.index(usual)][0]}: "
                f"its {key} is {own[key]}, not {usual[key]}{cure}"
            )
    found: dict[int, tuple[Path, Comparison]] = {}
    for path, report in reports:
        shard = _shard(path, report)
        if shard.index in found:
            raise TrackerError(f"shard {shard} is repeated: in {found[shard.index][0]} and in {path}")
        found[shard.index] = path, report
    if lacking := shard.count - len(found):
        missing = (f"{index}/{shard.count}" for index in range(1, shard.count + 1) if index not in found)
        named = ", ".join(itertools.islice(missing, _MOST_NAMED)) + ", ..." * (lacking > _MOST_NAMED)
        raise TrackerError(f"the report of shard {named} is missing, so there is no verdict")
    return join([found[index][1] for index in sorted(found)])


def _shard(path: Path, report: Comparison) -> Shard:
    if not report.shard:
        raise TrackerError(f"{path} is no shard: it is a whole report, made without --shard")
    return report.shard


def _facts(path: Path, report: Comparison) -> dict[str, object]:
    """What the shards of one run have in common."""
    shard = _shard(path, report)
    return {
        "base": report.base,
        "head": report.head,
        "environment": report.environment,
        "threshold": report.threshold,
        "number of shards": shard.count,
        "split": shard.split,
    }
