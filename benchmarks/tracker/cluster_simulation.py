"""A simulation: how well `--cluster` would use many machines on a suite of 2,000 cases.

    python -m benchmarks.tracker.cluster_simulation FOLDER

Run it in a project where `pixtrack run` has stored the costs of the cases. They are repeated up to that number. The
costs of builds and of starting interpreters are recorded once, on an idle machine, into
FOLDER/costs.json.

The real code splits the cases, places the tasks and stores the results, and its CPU time counts. Only the machines are
made up: each task ends on a simulated clock, after the sum of its costs. Sending takes no time, and no step is checked.
"""

import argparse
import heapq
import itertools
import json
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pixtrack.asvlink.builds import Builds, locked_build_dir
from pixtrack.asvlink.config import find_config
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.store import Store
from pixtrack.cluster.coordinator import Coordinator, Machine
from pixtrack.cluster.tasks import Task, run_one
from pixtrack.gate import comparing
from pixtrack.gate.suites import Suite
from pixtrack.history import measuring
from pixtrack.history.measuring import Measurement, Recording
from pixtrack.history.recorder import Recorder
from pixtrack.model.case import Case, CaseId, cases_of
from pixtrack.model.comparison import Comparison
from pixtrack.model.context import Context
from pixtrack.paired import discovery, stats
from pixtrack.paired.engine import Rounds
from pixtrack.paired.trial import Readings, Trial
from pixtrack.report.terminal import Progress
from pixtrack.storage.ledger import METHOD, Anchor, Ledger, stored_costs
from pixtrack.vcs import git

CASES, RECORDED_BUILDS = 2000, 3


@dataclass(frozen=True)
class Costs:
    builds: list[float]
    discovery: float
    interpreters: float  # to start those of a round, with their imports
    benchmarks: list[dict[str, Any]]


def seconds_of(work: Callable[[], object]) -> float:
    return timeit.timeit(work, number=1)


def record_costs(project: Project) -> Costs:
    """Of the library's last commits, on a machine that has built the one before them."""
    first, *commits = git.latest_commits(project.repo_dir, RECORDED_BUILDS + 1, project.settings.library)[::-1]
    with locked_build_dir(project) as folder:
        builds = Builds(project, project.environments([])[0], folder)
        builds.side(first.hash)
        building = [seconds_of(lambda commit=commit: builds.side(commit.hash)) for commit in commits]
        side, benchmarks = builds.side(commits[-1].hash), []
        finding = seconds_of(lambda: benchmarks.extend(discovery.benchmarks(side)))
        stored = stored_costs(project.results_dir)
        cheapest = min(cases_of(benchmarks, project.settings.headline), key=lambda case: stored.get(case.id, 1))

        with Rounds(side, side, lambda trial: None) as rounds:
            starts = [seconds_of(lambda: rounds.add_pairs([Trial(cheapest)])) for _ in range(7)]
        return Costs(building, finding, statistics.median(starts), benchmarks)


def large_suite(costs: Costs, stored: dict[CaseId, float]) -> dict[Case, float]:
    suite: dict[Case, float] = {}
    for copy, benchmark in ((copy, each) for copy in itertools.count() for each in costs.benchmarks):
        copies = cases_of([benchmark | {"name": f"{benchmark['name']}_{copy}"}])
        originals = cases_of([benchmark])
        if all(case.id in stored for case in originals):
            suite |= {case: stored[original.id] for case, original in zip(copies, originals, strict=True)}
        if len(suite) >= CASES:
            break
    return suite


class SimulatedPool:
    def __init__(self, count: int, costs: Costs, suite: dict[Case, float]) -> None:
        self.machines = [Machine(str(number), "cpu", is_idle=True) for number in range(count)]
        self._costs, self._suite = costs, suite
        self._running: list[tuple[float, int, Machine, Task[Any], Any]] = []
        self._waited, self._started = 0.0, time.process_time()

    @property
    def now(self) -> float:
        return self._waited + time.process_time() - self._started

    def start(self, machine: Machine, task: Task[Any]) -> None:
        began = time.process_time()
        seconds, result = self._replay(getattr(task.work, "keywords", {}))
        seconds += len(task.commits - machine.built) * statistics.fmean(self._costs.builds)
        self._started += time.process_time() - began
        heapq.heappush(self._running, (self.now + seconds, id(task), machine, task, result))

    def wait(self) -> list[tuple[Task[Any], Any]]:
        self._waited += max(self._running[0][0] - self.now, 0)
        ended = []
        while self._running and self._running[0][0] <= self.now:
            *_, machine, task, result = heapq.heappop(self._running)
            machine.is_idle = True
            ended.append((task, result))
        return ended

    def _replay(self, arguments: dict[str, Any]) -> tuple[float, Any]:
        if "suite" in arguments:
            report = Comparison("", "", "", "", None, {}, {}, "cpu", 1, 3, 0, [])
            return gate_seconds(arguments["suite"].cases, self._suite, self._costs), report
        if "anchors" in arguments:
            anchors = arguments["anchors"]
            is_first = not any(anchors.values())
            measurements = [made_up(case, arguments["commit"], each) for case, each in anchors.items()]
            seconds = history_seconds(list(anchors), self._suite, self._costs, is_first=is_first, value_sides=2)
            return seconds, Recording(measurements, Context("cpu", {}))
        return (0.0 if arguments else self._costs.discovery), None


def made_up(case: Case, commit: str, anchors: list[Anchor]) -> Measurement:
    """As much to store as a real one."""
    pairs = measuring.FEWEST_PAIRS if case.timed else 1
    if not anchors:
        first = Anchor(case.id, commit, 1.0, METHOD) if case.timed else None
        return Measurement(Trial(case, head=Readings([1.0] * pairs), cost=1), first)
    return Measurement(Trial(case, *[Readings([1.0] * pairs)] * 2, [0.0] * pairs, [0.0] * pairs, 1), anchors[0])


def rounds_seconds(cases: list[Case], suite: dict[Case, float], costs: Costs, rounds: int, sides: int) -> float:
    return rounds * (costs.interpreters + sides * sum(suite[case] for case in cases)) if cases else 0


def gate_seconds(cases: list[Case], suite: dict[Case, float], costs: Costs) -> float:
    """Every timed case reaches its first look, and every value repeats itself."""
    pairs = stats.plan(sum(case.timed for case in suite)).looks[0]
    timed = [case for case in cases if case.timed]
    return rounds_seconds(cases, suite, costs, 1, 2) + rounds_seconds(timed, suite, costs, pairs - 1, 2)


def history_seconds(
    cases: list[Case], suite: dict[Case, float], costs: Costs, *, is_first: bool, value_sides: int
) -> float:
    """The default budget is spent, so every timed case gets the fewest pairs."""
    timed, values = ([case for case in cases if case.timed is kind] for kind in (True, False))
    rounds, sides = (measuring.ANCHOR_PROCESSES, 1) if is_first else (measuring.FEWEST_PAIRS, 2)
    seconds = rounds_seconds(values, suite, costs, 1, 1 if is_first else value_sides)
    return seconds + rounds_seconds(timed, suite, costs, rounds, sides)


def simulate(project: Project, commits: int | None, count: int, costs: Costs, suite: dict[Case, float]) -> float:
    """The seconds of a history of so many commits, or of a gate, on `count` machines."""
    history = git.latest_commits(project.repo_dir, commits or 2, [])
    pool = SimulatedPool(count, costs, suite)
    machines = Coordinator(pool, {case.id: seconds for case, seconds in suite.items()})
    run_one(machines, Task(print, frozenset(each.hash for each in history[: 1 if commits else 2])), everywhere=True)
    with tempfile.TemporaryDirectory() as folder:
        project.results_dir = project.env_dir = Path(folder)
        if commits:
            env = SimpleNamespace(name="env", python="3", requirements={}, env_vars={})
            store, ledger = Store(project, {"machine": "m"}, env), Ledger(Path(folder), "m", "env")
            recorder = Recorder(project, machines, store, ledger, 15)
            for batch in recorder.batches({commit.hash: list(suite) for commit in history}):
                list(recorder.record(batch))
        else:
            silent = Progress()
            silent.say = lambda message: None
            request = comparing.Request(comparing.Commits(*history), [], 3, None, None, False)
            comparing.judge_on(machines, project, request, Suite(list(suite), {}, {}), [], silent)
    return pool.now


def without_cluster(commits: int | None, costs: Costs, suite: dict[Case, float]) -> float:
    seconds = costs.discovery + (commits or 2) * statistics.fmean(costs.builds)
    if not commits:
        return seconds + gate_seconds(list(suite), suite, costs)
    each = (history_seconds(list(suite), suite, costs, is_first=not at, value_sides=1) for at in range(commits))
    return seconds + sum(each)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--machines", type=int, nargs="+", default=[8, 64])
    parser.add_argument("--commits", type=int, default=10)
    args = parser.parse_args()
    project, file = Project.load(find_config(Path.cwd())), args.folder / "costs.json"
    if not (stored := stored_costs(project.results_dir)):
        parser.error(f"{project.results_dir} has no costs. Run `pixtrack run` first")
    if not file.exists():
        args.folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(asdict(record_costs(project))))
    costs = Costs(**json.loads(file.read_text()))
    suite = large_suite(costs, stored)
    print(
        f"SIMULATED: {len(suite)} cases of {statistics.fmean(suite.values()):.3f} s a process, builds of "
        f"{statistics.fmean(costs.builds):.0f} s, {costs.interpreters:.2f} s to start a round\n\n"
        "| Command | Machines | Without `--cluster` | With it | Efficiency |\n|---|--:|--:|--:|--:|"
    )
    for title, commits in ("`gate`", None), (f"`run`, {args.commits} commits", args.commits):
        alone = without_cluster(commits, costs, suite)
        for count in args.machines:
            seconds = simulate(project, commits, count, costs, suite)
            print(
                f"| {title} | {count} | {alone:.0f} s | {seconds:.0f} s | {alone / count / seconds:.0%} |", flush=True
            )


if __name__ == "__main__":
    main()
