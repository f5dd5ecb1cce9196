"""Keeps every machine at work, on one task at a time."""

import collections
import contextlib
import functools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pixtrack.asvlink.builds import Builds
from pixtrack.cluster import placement, tasks
from pixtrack.cluster.placement import Machine
from pixtrack.cluster.tasks import Task
from pixtrack.errors import BuildError, TrackerError
from pixtrack.model.case import Case
from pixtrack.paired.engine import OnPair
from pixtrack.shards import splitting

_ATTEMPTS = 3

_T = TypeVar("_T")


@dataclass(frozen=True)
class Lost:
    """The result of a task whose worker went away."""

    machine: str


class Pool(Protocol):
    @property
    def machines(self) -> Sequence[Machine]:
        """Those that are still getting ready too."""

    def start(self, machine: Machine, task: Task[Any]) -> None: ...

    def wait(self) -> list[tuple[Task[Any], Any]]:
        """Returns once a task has ended or a machine has changed, or after a moment. Raises what a task raised."""


class Coordinator:
    """The `Machines` of a pool."""

    are_remote = True

    def __init__(self, pool: Pool, costs: splitting.Costs) -> None:
        self._pool, self._costs = pool, costs
        self._typical = statistics.median(costs.values() or [1])

    @property
    def count(self) -> int:
        return len(self._pool.machines)

    def parts(self, cases: Sequence[Case], *, whole_benchmarks: bool, among: float = 1) -> list[list[Case]]:
        return tasks.split(cases, self._costs, self.count, among, whole_benchmarks=whole_benchmarks)

    def weight(self, cases: Sequence[Case]) -> float:
        costs = {case.id: self._costs.get(case.id, self._typical) for case in cases}
        return sum(splitting.weights(cases, costs).values())

    def run(self, tasks: Sequence[Task[_T]], *, everywhere: bool = False) -> Iterator[tuple[Task[_T], _T]]:
        pending, unfinished = list(tasks), set(tasks)
        common = frozenset().union(*(task.commits for task in tasks if everywhere))
        losses: dict[Task[_T], list[str]] = collections.defaultdict(list)
        self._hand_out(pending, common)
        while unfinished:
            arrived = []
            for task, result in self._pool.wait():
                if task in unfinished and isinstance(result, Lost):
                    losses[task].append(result.machine)
                    pending.append(task)
                elif task in unfinished:
                    unfinished.remove(task)
                    arrived.append((task, result))
            fatal = [names for names in losses.values() if len(names) >= _ATTEMPTS]
            if not fatal:
                self._hand_out(pending, common)  # Before the results are stored, which takes a while.
            yield from arrived
            if fatal:
                raise TrackerError(f"{_ATTEMPTS} workers were lost during one task, on {', '.join(fatal[0])}")

    def _hand_out(self, pending: list[Task[Any]], common: frozenset[str]) -> None:
        while choice := placement.choose(pending, self._pool.machines):
            pending.remove(choice[1])
            self._start(*choice)
        for machine in self._pool.machines:
            if machine.is_idle and not common <= machine.built:
                self._start(machine, Task(functools.partial(build, commits=common), common))

    def _start(self, machine: Machine, task: Task[Any]) -> None:
        self._pool.start(machine, task)
        machine.built |= task.commits
        machine.is_idle = False


def build(builds: Builds, on_pair: OnPair, commits: frozenset[str]) -> None:
    for commit in commits:
        with contextlib.suppress(BuildError):  # The task that needs it will report that.
            builds.side(commit)
