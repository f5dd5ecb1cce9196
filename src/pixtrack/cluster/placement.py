"""Which machine gets which task. Dask cannot tell: it knows neither which workers share a machine, nor their builds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pixtrack.cluster.tasks import Task


@dataclass(eq=False)
class Machine:
    name: str
    cpu: str
    built: set[str] = field(default_factory=set)
    is_idle: bool = False


def choose(pending: Sequence[Task[Any]], machines: Sequence[Machine]) -> tuple[Machine, Task[Any]] | None:
    """The fewest new builds, then the commits that have most work left for each machine, then the heaviest task."""
    cpus = {machine.cpu for machine in machines}
    alike = defaultdict(list)
    for task in pending if any(machine.is_idle for machine in machines) else ():
        # If the model that a task asks for is not here, always the same one stands in.
        alike[task.commits, task.cpu if not task.cpu or task.cpu in cpus else min(cpus)].append(task)
    choices = []
    for (commits, cpu), tasks in alike.items():
        able = [machine for machine in machines if cpu in (None, machine.cpu)]
        left = sum(task.weight for task in tasks) / (1 + sum(commits <= machine.built for machine in able))
        choices += [(len(commits - machine.built), -left, machine, tasks) for machine in able if machine.is_idle]
    if not choices:
        return None
    *_, machine, tasks = min(choices, key=lambda choice: choice[:2])
    return machine, max(tasks, key=lambda task: task.weight)
