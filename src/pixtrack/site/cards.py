"""The overview's cards: each benchmark as a sparkline, with those that describe the same job beneath it."""

import collections
import dataclasses
import math
import re
import statistics
from collections.abc import Iterable, Sequence

from pixtrack.model.case import plain
from pixtrack.model.commit import DatedCommit
from pixtrack.model.quantity import quantity
from pixtrack.site.content import FAILED, Benchmark, History, Point, Source
from pixtrack.site.findings import page_link

WIDTH, HEIGHT = 200, 40
_MOST_POINTS = 100
_LEAST_SPAN = 0.3  # of the typical value, so that a steady benchmark looks flat


@dataclasses.dataclass(frozen=True)
class Spark:
    benchmark: Benchmark
    link: str
    line: list[tuple[float, float]]
    latest: str
    source: Source | None = None
    as_of: DatedCommit | None = None  # the commit of `latest`, unless that is the newest


def measure_name(benchmark: Benchmark) -> str:
    """What follows the prefix that gives its type: "extra bytes" for "Sort.track_extra_bytes"."""
    return re.sub(r"^(time|timeraw|track|mem|peakmem)_", "", benchmark.name.rpartition(".")[2]).replace("_", " ")


def families(benchmarks: Iterable[Benchmark]) -> list[list[Benchmark]]:
    """Each `time_` benchmark, then those beside it with the same parameters that measure something else.

    Where a class times several things, `peakmem_sort` and `track_sort_error` go with `time_sort`.
    """
    neighbours = collections.defaultdict(list)
    for benchmark in benchmarks:
        neighbours[benchmark.name.rpartition(".")[0], repr(benchmark.params)].append(benchmark)
    found: list[list[Benchmark]] = []
    for (owner, _), group in neighbours.items():
        is_class = owner.rpartition(".")[2][:1].isupper()
        timed = {each.name: [each] for each in group if each.kind == "time"}
        found += timed.values()
        for other in (each for each in group if each.kind != "time"):
            fitting = [
                family
                for family in timed.values()
                if (is_class and len(timed) == 1) or f"{measure_name(other)} ".startswith(f"{measure_name(family[0])} ")
            ]
            if fitting:
                max(fitting, key=lambda family: len(family[0].name)).append(other)
            else:
                found.append([other])
    return sorted(found, key=lambda family: family[0].name)


def search_words(card: Sequence[Spark]) -> str:
    lead = card[0].benchmark
    names = [name for spark in card for name in (spark.benchmark.name, spark.benchmark.title)]
    return " ".join([*dict.fromkeys(names), *(typed for typed, _, _ in search_params(lead))])


def search_params(benchmark: Benchmark) -> list[tuple[str, str, str]]:
    """Each value of each parameter as it is typed, with the key and the value that pick it in a chart's address."""
    axes = zip(benchmark.param_names, benchmark.params, strict=True)
    return [(f"{name}={plain(value)}", f"p-{name}", value) for name, values in axes for value in values]


def cards(history: History) -> list[list[Spark]]:
    """Those with no results come last."""
    ordered = sorted(families(history.benchmarks.values()), key=lambda family: not any(each.points for each in family))
    return [[_spark(history, each) for each in family] for family in ordered]


def _spark(history: History, benchmark: Benchmark) -> Spark:
    """From the source with the newest results. Among several, a paired one, and then the one with most."""
    for branch in history.branches.values():
        measured = {source: [c for c in points if c in branch] for source, points in benchmark.points.items()}
        ranks = {s: (on[-1], history.sources[s].paired and len(on) > 1, len(on)) for s, on in measured.items() if on}
        if ranks:
            source = max(ranks, key=ranks.__getitem__)
            points, last = [benchmark.points[source][commit] for commit in measured[source]], measured[source][-1]
            as_of = None if history.is_tip(last) else history.commits[last]
            latest = _latest(points[-1], benchmark.unit)
            return Spark(benchmark, page_link(benchmark), _line(points), latest, history.sources[source], as_of)
    return Spark(benchmark, page_link(benchmark), [], "no results")


def _latest(point: Point, unit: str) -> str:
    values = [value for value in point.values if isinstance(value, float)]
    if not values:
        return "failed" if FAILED in point.values else "skipped"
    return " \N{EN DASH} ".join(dict.fromkeys(quantity(value, unit) for value in (min(values), max(values))))


def _line(points: list[Point]) -> list[tuple[float, float]]:
    """The mean over the cases, each relative to its own typical value.

    A case keeps its nearest value where it has none, so that its coming and going makes no step.
    """
    relative: list[list[float]] = [[] for _ in points]
    for case in zip(*(point.values for point in points), strict=True):
        sizes = [abs(value) for value in case if isinstance(value, float) and value]
        typical = statistics.median(sizes) if sizes else 1
        held = next((value for value in case if isinstance(value, float)), None)
        for cell, point, value in zip(relative, points, case, strict=True):
            held = value if isinstance(value, float) else held
            if held is not None and (value is held or any(isinstance(other, float) for other in point.values)):
                cell.append(held / typical)
    width = math.ceil(len(points) / _MOST_POINTS)
    levels = {}
    for start in range(0, len(points), width):
        if means := [statistics.fmean(cell) for cell in relative[start : start + width] if cell]:
            levels[start // width] = statistics.median(means)
    if not levels:
        return []
    low, high = min(levels.values()), max(levels.values())
    span, last = max(high - low, _LEAST_SPAN), (len(points) - 1) // width
    return [
        (round(WIDTH * (x / last if last else 1), 1), round(HEIGHT * (0.5 - (y - (low + high) / 2) / span), 1))
        for x, y in levels.items()
    ]
