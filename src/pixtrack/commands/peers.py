"""pixtrack peers: the project's code beside its rivals, in this interpreter's environment."""

import argparse
import datetime
import itertools
import platform
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from pixtrack.asvlink.machines import describe_machine, this_cpu
from pixtrack.asvlink.project import Project
from pixtrack.commands.arguments import CommonOptions, count, output_file
from pixtrack.errors import TrackerError
from pixtrack.model.edition import Edition
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.standings import Standing
from pixtrack.peers.contest import Contest, Timings, latest
from pixtrack.peers.libraries import installed_versions
from pixtrack.peers.process import find_contests, run_contests
from pixtrack.peers.suite import Kind, choose, nearest_or_bundled
from pixtrack.report import peers_markdown, peers_terminal
from pixtrack.report.terminal import Progress, console
from pixtrack.storage import atomic, editions, locks

SUMMARY = "time the project's code beside its rivals"


@dataclass(frozen=True)
class Options(CommonOptions):
    only: Kind | None
    threads: list[int] | None
    stored: bool
    figures: Path | None
    processes: int
    json: Path | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", choices=["contests", "studies"], help="default: both")
    add("--threads", type=count, action="append", metavar="N", help="for every library (default: 1); may repeat")
    add("--stored", action="store_true", help="show the stored results, and measure nothing")
    add("--figures", type=output_file, metavar="FILE", help="rewrite the tables at <!-- figures --> in a Markdown file")
    add("--processes", type=count, default=3, metavar="N", help="fresh processes to repeat in (default: 3)")
    add("--json", type=output_file, metavar="FILE", help="also write the figures as JSON")


def execute(args: argparse.Namespace) -> ExitCode:
    options = Options.of(args)
    project = options.project() if options.config or options.repo else nearest_or_bundled()
    if options.env:
        raise TrackerError("peers measures the libraries installed beside pixtrack, so --env does not apply")
    if options.figures:
        peers_markdown.check(options.figures)
    if project.settings.peers:
        project = Project.load(project.root / project.settings.peers)
    suite = find_contests(project.benchmark_dir)
    chosen = choose(suite, options.only, options.bench, project.benchmark_dir)
    machine = describe_machine(project, options.machine)["machine"]
    libraries = installed_versions(project.settings.libraries)
    edition = Edition(machine, this_cpu(), platform.python_version(), libraries, "", [])
    path = editions.path_of(edition, project.results_dir)
    earlier = editions.load(path).contests if path.exists() else []

    def keep(fresh: list[Standing]) -> None:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        editions.save(replace(edition, date=now, contests=latest(suite, earlier + fresh)), project.results_dir)

    if not options.stored:
        _measure(project, chosen, options, keep)
    if path.exists():
        edition = editions.load(path)
    edition = replace(edition, contests=latest(suite, edition.contests))
    threads = options.threads or (None if options.stored else [1])
    shown = [each for each in latest(chosen, edition.contests) if threads is None or each.threads in threads]
    if not shown:
        raise TrackerError(f"nothing of that is stored for {machine} and these library versions. Leave out --stored")

    peers_terminal.show(replace(edition, contests=shown))
    console().print(f"Stored in {path}", soft_wrap=True)
    if options.json:
        atomic.write(options.json, editions.as_json(replace(edition, contests=shown)).encode())
    if options.figures:
        peers_markdown.rewrite(options.figures, edition)
    return ExitCode.FAILURE if any(each.failures for each in shown) else ExitCode.OK


def _measure(project: Project, chosen: list[Contest], options: Options, keep: Callable[[list[Standing]], None]) -> None:
    """Hands the standings so far to `keep` after each process, and when interrupted."""
    counts = list(dict.fromkeys(options.threads or [1]))
    runs: dict[tuple[int, int], list[Timings]] = {}
    lock = locks.exclusive(project.results_dir / "peers.lock", "another pixtrack peers is measuring")
    with lock, Progress(options.processes * len(counts) * len(chosen)) as progress:
        for process, threads in itertools.product(range(1, options.processes + 1), counts):
            progress.milestone(f"Process {process} of {options.processes}, on {peers_terminal.threads(threads)}")
            try:
                for number, timings in enumerate(run_contests(project.benchmark_dir, chosen, threads)):
                    runs.setdefault((number, threads), []).append(timings)
                    progress.update(chosen[number].name, 1)
            finally:
                if runs:
                    keep([chosen[number].standing(threads, each) for (number, threads), each in runs.items()])
