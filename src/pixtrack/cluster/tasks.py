"""A task is the work that stays on one machine."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from pixtrack.asvlink.builds import Builds
from pixtrack.model.case import Case
from pixtrack.paired.engine import OnPair
from pixtrack.shards import splitting

_MOST_CASES = 150  # which bounds what a worker's death costs, and lets a machine that joins late find work
_TASKS_FOR_EACH = 2  # so that the machines finish together, where no costs are known to see to that

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Task(Generic[_T]):
    """`work` has to be picklable, and so does its result."""

    work: Callable[[Builds, OnPair], _T]
    commits: frozenset[str]  # that it builds
    spares: frozenset[str] = frozenset()  # that it may build
    weight: float = 1
    cpu: str | None = None  # the model that it should run on


class Machines(Protocol):
    """The builds of one environment, wherever they are made."""

    @property
    def count(self) -> int: ...

    @property
    def are_remote(self) -> bool: ...

    def parts(self, cases: Sequence[Case], *, whole_benchmarks: bool, among: float = 1) -> list[list[Case]]:
        """The cases of each task. So many sets of cases are to be measured at once."""

    def weight(self, cases: Sequence[Case]) -> float:
        """How long they take, beside others."""

    def run(self, tasks: Sequence[Task[_T]], *, everywhere: bool = False) -> Iterator[tuple[Task[_T], _T]]:
        """Yields the results as they arrive. With `everywhere`, idle machines build the tasks' commits meanwhile."""


class ThisMachine:
    count, are_remote = 1, False

    def __init__(self, builds: Builds, on_pair: OnPair) -> None:
        self._builds, self._on_pair = builds, on_pair

    def parts(self, cases: Sequence[Case], *, whole_benchmarks: bool, among: float = 1) -> list[list[Case]]:
        return [list(cases)]

    def weight(self, cases: Sequence[Case]) -> float:
        return len(cases)

    def run(self, tasks: Sequence[Task[_T]], *, everywhere: bool = False) -> Iterator[tuple[Task[_T], _T]]:
        return ((task, task.work(self._builds, self._on_pair)) for task in tasks)


def run_one(machines: Machines, task: Task[_T], *, everywhere: bool = False) -> _T:
    ((_, result),) = machines.run([task], everywhere=everywhere)
    return result


def split(
    cases: Sequence[Case], costs: splitting.Costs, machines: int, among: float, *, whole_benchmarks: bool
) -> list[list[Case]]:
    """As shards are split. Each part starts interpreters of its own, so there are no more than needed."""
    count = max(math.ceil(len(cases) / _MOST_CASES), 1)
    if machines > 1 and among < math.inf:
        for_each = max(math.ceil(count * among / machines), 1 if costs else _TASKS_FOR_EACH)
        count = math.ceil(for_each * machines / among)
    parts = defaultdict(list)
    for case, index in splitting.split(cases, count, costs, whole_benchmarks=whole_benchmarks).items():
        parts[index].append(case)
    return list(parts.values())
