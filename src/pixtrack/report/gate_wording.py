"""The gate's findings as plain data, and the wording that its reports share."""

import collections
import dataclasses
import json
import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from pixtrack.model.quantity import duration, quantity, three_figures
from pixtrack.model.verdict import Verdict
from pixtrack.report.text import parameters, printable

ORDER: tuple[Verdict, ...] = ("slower", "failed", "removed", "faster", "inconclusive", "added", "unchanged")
HEADINGS = ("verdict", "benchmark", "parameters", "base", "head", "ratio", "interval", "change")
_CHANGES: tuple[Verdict, ...] = ("slower", "faster")
_TOOLS = {"asv-runner", "build", "packaging", "pip", "pympler", "pyproject-hooks", "setuptools", "wheel"}
_MOST_VERSIONS = 12


@dataclass(frozen=True)
class Row:
    """A spread is the standard deviation between processes, as a share of the median."""

    name: str
    params: dict[str, str]
    unit: str
    timed: bool
    base: float | None
    head: float | None
    base_spread: float | None
    head_spread: float | None
    ratio: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    pairs: int
    threads: int
    note: str

    @property
    def title(self) -> str:
        return printable(f"{self.name} ({parameters(self.params)})" if self.params else self.name)

    def cells(self) -> tuple[str, ...]:
        """One for each of HEADINGS."""
        bounded = self.low is not None and self.high is not None and self.low != self.high
        return (
            self.verdict,
            printable(self.name),
            printable(parameters(self.params)),
            self._figure(self.base, self.base_spread),
            self._figure(self.head, self.head_spread),
            "" if self.ratio is None else f"{self.ratio:.3f}" if self.ratio < 1000 else f"{self.ratio:.3g}",
            f"{self.low:.3f} to {self.high:.3f}" if bounded else "",
            printable(self._in_words()),
        )

    def _figure(self, value: float | None, spread: float | None) -> str:
        return "" if value is None else quantity(value, self.unit) + (f" ±{spread:.0%}" if spread else "")

    def _in_words(self) -> str:
        if self.verdict == "failed":
            return "see the error below"
        words = ""
        if self.verdict in _CHANGES:
            words = self.verdict if self.timed else "higher" if self.verdict == "slower" else "lower"
            if self.ratio and self.ratio > 0:
                words = f"{three_figures(max(self.ratio, 1 / self.ratio))}x {words}"
        return ", ".join(filter(None, [words, self.note]))


@dataclass(frozen=True)
class Comparison:
    """`threshold` is in percent, and `seconds` is the time spent measuring."""

    base: str
    head: str
    base_title: str
    head_title: str
    environment: str | None
    base_packages: dict[str, str]
    head_packages: dict[str, str]
    cpu: str
    cpus: int
    threshold: float
    seconds: float
    rows: list[Row]

    def ordered(self) -> list[Row]:
        """Regressions first, the largest at the top."""

        def size(row: Row) -> float:
            changed = row.verdict in _CHANGES
            return 0 if not changed else abs(math.log(row.ratio)) if row.ratio and row.ratio > 0 else math.inf

        return sorted(self.rows, key=lambda row: (ORDER.index(row.verdict), -size(row)))

    def geometric_mean(self) -> float | None:
        ratios = [row.ratio for row in self.rows if row.timed and row.ratio]
        return statistics.geometric_mean(ratios) if ratios else None

    def tally(self) -> str:
        counts = collections.Counter(row.verdict for row in self.rows)
        return ", ".join(f"{counts[verdict]} {verdict}" for verdict in ORDER if counts[verdict])

    def header(self) -> list[tuple[str, str]]:
        base, head = self.base_packages, self.head_packages
        differing = [name for name in sorted(base | head) if base.get(name) != head.get(name)]
        upgraded = [f"{name} {base[name]} → {head[name]}" for name in differing if name in base and name in head]
        same = [f"{name} {base[name]}" for name in base if name not in differing and name not in _TOOLS]
        threads = max((row.threads for row in self.rows), default=1)
        lines = [
            ("Base", self.base_title),
            ("Head", self.head_title),
            ("Environment", self.environment or ""),
            ("Versions that differ", ", ".join(upgraded)),
            ("Only in base", _some([f"{name} {base[name]}" for name in differing if name not in head])),
            ("Only in head", _some([f"{name} {head[name]}" for name in differing if name not in base])),
            ("Versions", _some(same)),
            ("CPU", f"{self.cpu}, {self.cpus} available"),
            ("Threads", "1" if threads == 1 else f"up to {threads}"),
        ]
        return [(label, printable(text)) for label, text in lines if text]

    def patterns(self) -> Iterator[tuple[str, Verdict, str]]:
        """(benchmark, verdict, "layout=channels_last") where a change holds for that value and for no other."""
        benchmarks = collections.defaultdict(list)
        for row in self.rows:
            if row.base is not None and row.head is not None:
                benchmarks[row.name].append(row)
        for name, rows in benchmarks.items():
            if any(self._may_have_changed(row) for row in rows):
                continue
            for verdict in _CHANGES:
                changed = [row for row in rows if row.verdict == verdict]
                for axis, value in changed[0].params.items() if 0 < len(changed) < len(rows) else ():
                    if changed == [row for row in rows if row.params.get(axis) == value]:
                        yield printable(name), verdict, printable(f"{axis}={value}")

    def _may_have_changed(self, row: Row) -> bool:
        near = row.ratio is not None and abs(row.ratio - 1) * 100 < self.threshold
        return row.verdict == "inconclusive" and not near

    def footer(self) -> list[str]:
        lines = []
        if mean := self.geometric_mean():
            lines.append(f"Geometric mean of the time ratios: {mean:.3f}.")
        lines.append(f"Ratio: head over base. Threshold: {self.threshold:g}%. Measured in {duration(self.seconds)}.")
        if any(row.verdict == "inconclusive" for row in self.rows):
            lines.append("Inconclusive cases were too noisy to decide in that time. Raise --budget, or narrow --bench.")
        return lines


def _some(items: list[str]) -> str:
    rest = len(items) - _MOST_VERSIONS
    return ", ".join(items[:_MOST_VERSIONS]) + (f" and {rest} more" if rest > 0 else "")


def as_json(comparison: Comparison) -> str:
    """Strict JSON: a value that is not finite is null."""
    document = dataclasses.asdict(dataclasses.replace(comparison, rows=comparison.ordered()))
    cases = [
        {key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in row.items()}
        for row in document.pop("rows")
    ]
    return json.dumps(
        {"version": 1, **document, "geometric_mean": comparison.geometric_mean(), "cases": cases}, indent=1
    )
