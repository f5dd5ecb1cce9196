"""Tasks, each of which stays on one machine, and the interface of the machines that do them."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pixtrack import shards
from pixtrack.asvlink.builds import Builds
from pixtrack.asvlink.project import Project
from pixtrack.model.case import Case
from pixtrack.paired.engine import Visit
from pixtrack.report.terminal import Progress

_MOST_CASES = 150  # which bounds what a worker's death costs, and lets a machine that joins late find work
_TASKS_FOR_EACH = 2  # so that the machines finish together, where no costs are known to see to that

_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Host:
    """The machine that a task runs on. `env_names` are as for --env, and `folder` comes from `locked_build_dir`."""

    project: Project
    env_names: list[str]
    folder: Path
    progress: Progress
    upgrade: bool = False  # the packages that nothing pins, before anything is built

    @functools.cached_property
    def builds(self) -> Builds:
        """The environment is made when this is first asked for."""
        env = self.project.environment(self.env_names)
        return Builds(self.project, env, self.folder, self.progress.say, upgrade=self.upgrade)

    def on_pair(self, visit: Visit) -> None:
        visit.show(self.progress)


@dataclass(frozen=True, eq=False)
class Task(Generic[_T]):
    """`work` has to be picklable, and so does its result."""

    work: Callable[[Host], _T]
    commits: frozenset[str]  # that it builds
    fallbacks: frozenset[str] = frozenset()  # that it may build
    weight: float = 1
    cpu: str | None = None  # the model that it should run on


class Machines(Protocol):
    """The builds of one environment, wherever they are made."""

    @property
    def count(self) -> int: ...

    @property
    def are_remote(self) -> bool: ...

    @property
    def identity(self) -> object:
        """Equal in two runs whose tasks get the same files, settings and pixtrack."""

    def parts(self, cases: Sequence[Case], *, whole_benchmarks: bool, concurrent: float = 1) -> list[list[Case]]:
        """The cases of each task. `concurrent` is how many such sets of cases are to be measured at once."""

    def weight(self, cases: Sequence[Case]) -> float:
        """How long they take, beside others."""

    def run(self, tasks: Sequence[Task[_T]], *, everywhere: bool = False) -> Iterator[tuple[Task[_T], _T]]:
        """Yields the results as they arrive. With `everywhere`, idle machines build the tasks' commits meanwhile."""


class ThisMachine:
    count, are_remote, identity = 1, False, None

    def __init__(self, host: Host) -> None:
        self._host = host

    def parts(self, cases: Sequence[Case], *, whole_benchmarks: bool, concurrent: float = 1) -> list[list[Case]]:
        return [list(cases)]

    def weight(self, cases: Sequence[Case]) -> float:
        return len(cases)

    def run(self, tasks: Sequence[Task[_T]], *, everywhere: bool = False) -> Iterator[tuple[Task[_T], _T]]:
        return ((task, task.work(self._host)) for task in tasks)


def run_one(machines: Machines, task: Task[_T], *, everywhere: bool = False) -> _T:
    ((_, result),) = machines.run([task], everywhere=everywhere)
    return result


def split(
    cases: Sequence[Case], costs: shards.Costs, machines: int, concurrent: float, *, whole_benchmarks: bool
) -> list[list[Case]]:
    """As shards are split. Each part starts interpreters of its own, so there are no more than needed."""
    count = max(math.ceil(len(cases) / _MOST_CASES), 1)
    if machines > 1 and concurrent < math.inf:
        for_each = max(math.ceil(count * concurrent / machines), 1 if costs else _TASKS_FOR_EACH)
        count = math.ceil(for_each * machines / concurrent)
    parts = defaultdict(list)
    for case, index in shards.split(cases, count, costs, whole_benchmarks=whole_benchmarks).items():
        parts[index].append(case)
    return list(parts.values())
