"""What the gate and `calibrate` found."""

import collections
import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from pixtrack.model.case import worsening
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.explanation import Explanation
from pixtrack.model.shard import Shard
from pixtrack.model.verdict import Verdict


@dataclass(frozen=True)
class Row:
    """One case. A spread is the standard deviation between processes, as a share of the median."""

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
    accepted: str | None = None  # why a slowdown is intended
    explanation: Explanation | None = None
    blocking: bool = False  # as in `Judgement`
    higher_is_better: bool = False
    threshold: float | None = None  # in percent, if the case has one of its own
    changed_functions: tuple[str, ...] = ()  # those that its trace ran

    @property
    def worsening(self) -> float | None:
        return worsening(self.ratio, self.higher_is_better)

    @property
    def needs_acceptance(self) -> bool:
        """Whether it stops a change that does not accept it. A failure cannot be accepted."""
        return self.verdict is Verdict.SLOWER or self.blocking

    @property
    def is_measured(self) -> bool:
        """Whether it ended with an interval or a value."""
        if self.verdict is Verdict.INCONCLUSIVE:
            return self.low is not None and self.high is not None
        return self.pairs > 0 and self.verdict is not Verdict.SKIPPED

    @property
    def is_open(self) -> bool:
        """Whether it needs more measuring before the change can pass."""
        return self.verdict is Verdict.INCONCLUSIVE and self.blocking and not self.accepted

    def exit_code(self, *, strict: bool = False) -> ExitCode:
        if self.accepted and self.needs_acceptance:
            return ExitCode.OK
        is_strict = strict or (self.blocking and self.verdict is Verdict.REMOVED)
        return self.verdict.strict_exit_code if is_strict else self.verdict.exit_code

    @property
    def magnitude(self) -> float:
        """The size of its change, in either direction. One that has no ratio counts as the largest."""
        if not self.verdict.is_change:
            return 0
        return abs(math.log(self.ratio)) if self.ratio and self.ratio > 0 else math.inf


@dataclass(frozen=True)
class Pattern:
    """A benchmark changed in every case with this value of a parameter, and in no other."""

    benchmark: str
    verdict: Verdict
    parameter: str
    value: str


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
    shard: Shard | None = None
    interrupted: bool = False  # so its verdicts are those so far, and it is no pass
    functions_not_run: tuple[str, ...] = ()  # those that changed, and that no case's trace ran
    reached: int = 0  # how many of the head's cases the change may reach, and so were to be measured

    def exit_code(self, *, strict: bool) -> ExitCode:
        """0 only if a slowdown was ruled out or accepted. A regression outranks what was not measured."""
        if self.interrupted:
            return ExitCode.INTERRUPTED
        if self.measured_nothing and not any(row.exit_code() for row in self.rows):
            return ExitCode.FAILURE
        worst = max((row.exit_code(strict=strict) for row in self.rows), default=ExitCode.OK)
        return worst or (ExitCode.FAILURE if any(row.is_open for row in self.rows) else ExitCode.OK)

    @property
    def measured_nothing(self) -> bool:
        """A shard may get only skipped cases, or none at all. `merge` then asks this of the whole."""
        if self.shard and self.shard.count > 1:
            return False
        if self.having(Verdict.UNREACHED) and not (self.reached or self.having(Verdict.INCONCLUSIVE)):
            return False
        return not any(row.is_measured or row.accepted for row in self.rows)

    def having(self, verdict: Verdict) -> list[Row]:
        return [row for row in self.rows if row.verdict is verdict]

    def ordered(self) -> list[Row]:
        """Regressions first, the largest at the top."""
        order = list(Verdict)
        return sorted(self.rows, key=lambda row: (order.index(row.verdict), bool(row.accepted), -row.magnitude))

    def accepted(self) -> dict[str, list[Row]]:
        """The intended slowdowns, by reason."""
        groups = collections.defaultdict(list)
        for row in self.ordered():
            if row.accepted:
                groups[row.accepted].append(row)
        return groups

    def explanations(self) -> list[Explanation]:
        return [row.explanation for row in self.ordered() if row.explanation]

    def decided_ratios(self) -> list[float]:
        """Of the times."""
        return [row.ratio for row in self.rows if row.timed and row.ratio and row.verdict is not Verdict.INCONCLUSIVE]

    def geometric_mean(self) -> float | None:
        ratios = self.decided_ratios()
        return statistics.geometric_mean(ratios) if ratios else None

    def patterns(self) -> Iterator[Pattern]:
        benchmarks = collections.defaultdict(list)
        for row in self.rows:
            if row.base is not None and row.head is not None:
                benchmarks[row.name].append(row)
        for name, rows in benchmarks.items():
            if any(self._may_have_changed(row) for row in rows):
                continue
            for verdict in Verdict.SLOWER, Verdict.FASTER:
                changed = [row for row in rows if row.verdict is verdict]
                for parameter, value in changed[0].params.items() if 0 < len(changed) < len(rows) else ():
                    if changed == [row for row in rows if row.params.get(parameter) == value]:
                        yield Pattern(name, verdict, parameter, value)

    def _may_have_changed(self, row: Row) -> bool:
        near = row.ratio is not None and abs(row.ratio - 1) * 100 < (row.threshold or self.threshold)
        return row.verdict is Verdict.INCONCLUSIVE and not near


@dataclass(frozen=True)
class Noise:
    """The noise of one case.

    `unpaired` and `paired` are standard deviations of a ratio whose true value is 1. All three are fractions.
    """

    name: str
    params: dict[str, str]
    seconds: float
    pairs: int
    unpaired: float
    paired: float
    detectable: float
