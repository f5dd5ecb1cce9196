"""What the profilers saw."""

import itertools
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class ProfilerError(Exception):
    """A profiler is missing, or may not run here. The message is one line."""


class Frame(NamedTuple):
    """`file` is the source file, or the library of native code that has no line tables."""

    name: str
    file: str
    line: int | None = None
    library: str | None = None  # where the profiler tells it
    inlined: bool = False

    @property
    def is_python(self) -> bool:
        return self.file.endswith(".py") or self.file.startswith("<")


Stack = tuple[Frame, ...]  # the outermost call first


@dataclass
class Samples:
    """Of one process during its timed calls: how often each stack was seen. The main thread makes the calls.

    Threads with Python frames are sampled by the wall clock, whether they run or wait. perf samples by CPU time.
    """

    calls: int = 0
    seconds: float = 0  # that they took under the profilers
    waited: float = 0  # seconds for which the main thread was ready to run, and had no CPU
    clumping: float = 1  # how many samples of the main thread are worth one independent sample
    main: Counter[Stack] = field(default_factory=Counter)
    others: Counter[Stack] = field(default_factory=Counter)
    perf_main: Counter[Stack] = field(default_factory=Counter)
    perf_others: Counter[Stack] = field(default_factory=Counter)
    perf_native: Counter[Stack] = field(default_factory=Counter)  # threads that have no Python frames

    def total(self) -> int:
        return sum(each.total() for each in (self.main, self.perf_main, self.perf_others, self.perf_native))


def clumping(stacks: Sequence[Stack], calls: int) -> float:
    """While another program has the CPU, sample after sample finds the process in one place.

    This compares the runs of equal stacks with those that chance, or a long call, would give.
    """
    counts, total = Counter(stacks), len(stacks)
    excess = 0.0
    for stack, run in itertools.groupby(stacks):
        by_chance = (total + counts[stack]) / max(total - counts[stack], 1)
        excess += len(list(run)) ** 2 / max(by_chance, counts[stack] / calls)
    return max(excess / max(total, 1), 1)


def tool_environment() -> dict[str, str]:
    """Output in one format, and no downloads of debug information."""
    return os.environ | {"LC_ALL": "C", "DEBUGINFOD_URLS": "", "PERF_CONFIG": os.devnull}
