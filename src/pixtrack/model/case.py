"""A case is one benchmark at one combination of its parameters."""

import ast
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pixtrack.errors import TrackerError

# Differences that are rounding: a few float32 ulps of a value near 1, or a few small Python objects.
_TOLERANCES = {"seconds": 0.0, "bytes": 1024.0}
_OTHER_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class CaseId:
    """`params` holds one repr for each axis, as in asv's files."""

    name: str
    params: tuple[str, ...]
    version: str

    def __str__(self) -> str:
        """As asv writes it, and as --bench matches it."""
        return f"{self.name}({', '.join(self.params)})" if self.params else self.name


@dataclass(frozen=True)
class Thresholds:
    """asv's `regressions_thresholds`, as they hold on one branch."""

    by_pattern: Mapping[str, float | str] = field(default_factory=dict)
    branch: str = ""

    def of(self, case: CaseId) -> float | None:
        """The smallest change that matters, as a fraction. As in asv, the largest of those that match holds."""
        name = f"{case}@{self.branch.removeprefix('origin/')}"
        return max((float(each) for pattern, each in self.by_pattern.items() if re.match(pattern, name)), default=None)


@dataclass(frozen=True)
class Case:
    """`benchmark` is asv's description of it, as in benchmarks.json.

    A case that has a `threshold` of its own is judged by that, in place of the command's.
    """

    id: CaseId
    benchmark: Mapping[str, Any] = field(compare=False, repr=False)
    threshold: float | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.id.name

    @property
    def params(self) -> dict[str, str]:
        return dict(zip(self.benchmark["param_names"], self.id.params, strict=True))

    @property
    def unit(self) -> str:
        return str(self.benchmark["unit"])

    @property
    def timed(self) -> bool:
        """Timed by us, in turns. Every other kind of benchmark returns one value for each process."""
        return "rounds" in self.benchmark and self.benchmark["type"] == "time"

    @property
    def higher_is_better(self) -> bool:
        return higher_is_better(self.benchmark)

    def threshold_or(self, default: float) -> float:
        return default if self.threshold is None else self.threshold

    @property
    def tolerance(self) -> float:
        """The absolute difference up to which a value counts as the same."""
        tolerance = self.benchmark.get("tolerance", _TOLERANCES.get(self.unit, _OTHER_TOLERANCE))
        if not isinstance(tolerance, int | float) or not tolerance >= 0:
            raise TrackerError(f"{self.name}.tolerance must be a number from 0 up, got {tolerance!r}")
        return tolerance

    def __str__(self) -> str:
        return str(self.id)


def higher_is_better(benchmark: Mapping[str, Any]) -> bool:
    """Whether a fall of this benchmark's value is the regression, as for a rate or a score."""
    declared = benchmark.get("higher_is_better", False)
    if declared not in (True, False):
        raise TrackerError(f"{benchmark['name']}.higher_is_better must be True or False, got {declared!r}")
    return bool(declared)


def worsening(ratio: float | None, higher_is_better: bool) -> float | None:
    """A ratio of new over old, turned so that above 1 is worse. A fall to zero or below has none."""
    if ratio is None or not higher_is_better:
        return ratio
    return 1 / ratio if ratio > 0 else None


def cases_of(
    benchmarks: Iterable[Mapping[str, Any]], patterns: Sequence[str] = (), thresholds: Thresholds | None = None
) -> list[Case]:
    """Given patterns, only the cases that match one."""
    ids = (
        (CaseId(benchmark["name"], params, benchmark["version"]), benchmark)
        for benchmark in benchmarks
        for params in itertools.product(*benchmark["params"])
    )
    return [
        Case(case, benchmark, thresholds.of(case) if thresholds else None)
        for case, benchmark in ids
        if not patterns or any(re.search(pattern, str(case)) for pattern in patterns)
    ]


def require_some(cases: list[Case], patterns: Sequence[str], suite: Path) -> list[Case]:
    if not cases:
        which = f" that match {' or '.join(patterns)}" if patterns else ""
        raise TrackerError(f"there are no benchmarks{which} in {suite}")
    return cases


def plain(value: str) -> str:
    """A parameter without the quotes of asv's repr."""
    try:
        parsed = ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value
    return parsed if isinstance(parsed, str) else value


def plain_params(params: Mapping[str, str]) -> dict[str, str]:
    return {name: plain(value) for name, value in params.items()}
