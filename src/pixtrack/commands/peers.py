"""pixtrack peers: the project's code beside its rivals, in this interpreter's environment."""

import dataclasses
import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pixtrack.asvlink.machines import describe_machine
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError, last_lines
from pixtrack.paired.worker import STEADY_ALLOCATOR
from pixtrack.report import peers as report
from pixtrack.report.names import plain
from pixtrack.report.terminal import Progress
from pixtrack.standings import Standing, standing

WORKER = Path(__file__).parents[1] / "workers" / "peers.py"


def peers(
    project: Project, *, machine_name: str | None, patterns: list[str], processes: int, json_path: Path | None
) -> int:
    if "peers" in project.settings:
        project = Project(project.root / project.settings["peers"])
    cpu = describe_machine(project, machine_name)["cpu"]
    standings = _measure(project, patterns, processes)
    versions = _versions(project.settings.get("libraries", []))
    report.show(standings, versions, cpu)
    if json_path:
        contests = [dataclasses.asdict(each) for each in standings]
        document = {"version": 1, "cpu": cpu, "libraries": versions, "contests": contests}
        json_path.write_text(json.dumps(document, indent=1), encoding="utf-8")
    return 2 if any(each.failures for each in standings) else 0


def _measure(project: Project, patterns: list[str], processes: int) -> list[Standing]:
    runs: list[list[dict[str, Any]]] = []
    with Progress(processes) as progress:
        for number in range(1, processes + 1):
            progress.milestone(f"Process {number} of {processes}")
            replies = _worker_replies(project, patterns)
            contests = next(replies)
            if not contests:
                which = f" matching {' or '.join(patterns)}" if patterns else ""
                raise TrackerError(
                    f'{project.benchmark_dir} has no time_ benchmark{which} whose last parameter is "contender"'
                )
            runs.append([])
            for contest, entries in zip(contests, replies, strict=True):
                runs[-1].append({plain(contender): entry for contender, entry in entries.items()})
                progress.update(contest["name"], 1 / len(contests))
    return [
        standing(contest["name"], {name: plain(value) for name, value in contest["params"].items()}, results)
        for contest, *results in zip(contests, *runs, strict=True)
    ]


def _worker_replies(project: Project, patterns: list[str]) -> Iterator[Any]:
    command = [sys.executable, "-P", str(WORKER), str(project.benchmark_dir), *patterns]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=output, env=os.environ | STEADY_ALLOCATOR) as worker,
    ):
        try:
            yield from map(json.loads, worker.stdout or ())
            if worker.wait():
                output.seek(0)
                raise TrackerError(
                    f"the benchmarks stopped with status {worker.returncode}:\n{last_lines(output.read())}"
                )
        finally:
            worker.kill()


def _versions(modules: list[str]) -> dict[str, str | None]:
    """The version of the distribution that provides each module, or None."""
    providers = importlib.metadata.packages_distributions()
    versions: dict[str, str | None] = {}
    for module in modules:
        try:
            versions[module] = importlib.metadata.version(providers.get(module, [module])[0])
        except importlib.metadata.PackageNotFoundError:
            versions[module] = None
    return versions
