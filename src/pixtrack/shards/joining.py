"""Joins the gate's reports on the parts of a suite. Each part has spent only its share of the false alarms."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.model.comparison import Comparison
from pixtrack.model.shard import Shard

_MOST_NAMED = 10


def join(parts: Sequence[Comparison]) -> Comparison:
    """The time is that of all of them, added up."""
    return replace(
        parts[0],
        cpu=" and ".join(dict.fromkeys(part.cpu for part in parts)),
        cpus=min(part.cpus for part in parts),
        seconds=sum(part.seconds for part in parts),
        rows=[row for part in parts for row in part.rows],
        shard=None,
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
