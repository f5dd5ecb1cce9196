"""Keeps every machine at work, on one task at a time.

Dask cannot place the tasks itself: it knows neither which workers share a machine, nor their builds.
"""

import collections
import contextlib
import functools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from pixtrack import shards
from pixtrack.cluster import tasks
from pixtrack.cluster.tasks import Host, Task
from pixtrack.errors import BuildError, TrackerError
from pixtrack.model.case import Case

_ATTEMPTS = 3

_T = TypeVar("_T")


@dataclass(eq=False)
class Machine:
    name: str
    cpu: str
    built: set[str] = field(default_factory=set)
    is_idle: bool = False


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

    def __init__(self, pool: Pool, costs: shards.Costs, identity: object = None) -> None:
        self._pool, self._costs, self.identity = pool, costs, identity
        self._typical = statistics.median(costs.values() or [1])

    @property
    def count(self) -> int:
        return len(self._pool.machines)

    def parts(self, cases: Sequence[Case], *, whole_benchmarks: bool, concurrent: float = 1) -> list[list[Case]]:
        return tasks.split(cases, self._costs, self.count, concurrent, whole_benchmarks=whole_benchmarks)

    def weight(self, cases: Sequence[Case]) -> float:
        costs = {case.id: self._costs.get(case.id, self._typical) for case in cases}
        return sum(shards.weights(cases, costs).values())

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
        while choice := _choose(pending, self._pool.machines):
            pending.remove(choice[1])
            self._start(*choice)
        for machine in self._pool.machines:
            if machine.is_idle and not common <= machine.built:
                self._start(machine, Task(functools.partial(build, commits=common), common))

    def _start(self, machine: Machine, task: Task[Any]) -> None:
        self._pool.start(machine, task)
        machine.built |= task.commits
        machine.is_idle = False


def _choose(pending: Sequence[Task[Any]], machines: Sequence[Machine]) -> tuple[Machine, Task[Any]] | None:
    """The fewest new builds, then the commits that have most work left for each machine, then the heaviest task."""
    cpus = {machine.cpu for machine in machines}
    alike = collections.defaultdict(list)
    for task in pending if any(machine.is_idle for machine in machines) else ():
        # If the model that a task asks for is not here, always the same one stands in.
        alike[task.commits, task.cpu if not task.cpu or task.cpu in cpus else min(cpus)].append(task)
    choices = []
    for (commits, cpu), group in alike.items():
        able = [machine for machine in machines if cpu in (None, machine.cpu)]
        left = sum(task.weight for task in group) / (1 + sum(commits <= machine.built for machine in able))
        choices += [(len(commits - machine.built), -left, machine, group) for machine in able if machine.is_idle]
    if not choices:
        return None
    *_, machine, group = min(choices, key=lambda choice: choice[:2])
    return machine, max(group, key=lambda task: task.weight)


def build(host: Host, commits: frozenset[str]) -> None:
    for commit in commits:
        with contextlib.suppress(BuildError):  # The task that needs it will report that.
            host.builds.side(commit)
