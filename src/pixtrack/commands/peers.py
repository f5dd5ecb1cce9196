"""pixtrack peers: the project's code beside its rivals, in this interpreter's environment."""

import datetime
import platform
from dataclasses import replace
from pathlib import Path

from pixtrack.asvlink.machines import describe_machine, this_cpu
from pixtrack.asvlink.project import Project
from pixtrack.commands.options import (
    BenchOption,
    JsonOption,
    MachineOption,
    ProjectOptions,
    count,
    option,
    output_file,
    repeated,
    switch,
)
from pixtrack.errors import TrackerError
from pixtrack.model.edition import Edition
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.standings import Standing
from pixtrack.peers.contest import Contest, latest, planned
from pixtrack.peers.process import find_contests
from pixtrack.peers.schedule import measure
from pixtrack.peers.suite import Kind, choose, first_and_last, installed_versions, nearest_or_bundled
from pixtrack.report import peers as report
from pixtrack.report.terminal import console
from pixtrack.storage import atomic, editions

SUMMARY = "time the project's code beside its rivals"

USUAL_PROCESSES = 3


class Options(JsonOption, MachineOption, BenchOption, ProjectOptions):
    quick: bool = switch("two cases of each contest, in one process; nothing is stored")
    only: Kind | None = option(None, "default: both", choices=["contests", "studies"])
    threads: list[int] = repeated("N", "for every library (default: 1)", type=count)
    stored: bool = switch("show the stored results, and measure nothing")
    figures: Path | None = option("FILE", "rewrite the tables at <!-- figures --> in a Markdown file", type=output_file)
    processes: int | None = option("N", f"fresh processes to repeat in (default: {USUAL_PROCESSES})", type=count)


def execute(options: Options) -> ExitCode:
    project = options.project() if options.config or options.repo else nearest_or_bundled()
    _check(options)
    if project.settings.peers:
        project = Project.load(project.root / project.settings.peers)
    suite = find_contests(project.benchmark_dir)
    machine = describe_machine(project, options.machine)["machine"]
    blank = Edition(
        machine, this_cpu(), platform.python_version(), installed_versions(project.settings.libraries), "", []
    )
    shown = (_quick_look if options.quick else _full_edition)(project, suite, blank, options)
    return ExitCode.FAILURE if any(standing.failures for standing in shown) else ExitCode.OK


def _check(options: Options) -> None:
    if options.quick and (options.stored or options.figures):
        raise TrackerError("--quick stores nothing, so it goes with neither --stored nor --figures")
    if options.figures:
        report.check_figures(options.figures)


def _quick_look(project: Project, suite: list[Contest], blank: Edition, options: Options) -> list[Standing]:
    """Studies are left out unless --only or --bench asks for them."""
    only = options.only or (None if options.bench else "contests")
    chosen = first_and_last(choose(suite, only, options.bench, project.benchmark_dir))
    shown = measure(project, chosen, options.processes or 1, options.threads or [1])
    edition = replace(blank, date=_now(), contests=shown)
    report.show(edition)
    console().print(report.QUICK_NOTICE, style="bold", soft_wrap=True)
    if options.json:
        atomic.write(options.json, editions.as_json(edition, quick=True).encode())
    return shown


def _full_edition(project: Project, suite: list[Contest], blank: Edition, options: Options) -> list[Standing]:
    """Adds to what is stored for this machine and these libraries, and shows the chosen part of that."""
    chosen = choose(suite, options.only, options.bench, project.benchmark_dir)
    path = editions.path_of(blank, project.results_dir)
    earlier = editions.load(path) if path.exists() else blank

    def keep(fresh: list[Standing]) -> None:
        editions.save(
            replace(blank, date=_now(), contests=latest(suite, earlier.contests + fresh), planned=planned(suite)),
            project.results_dir,
        )

    if options.stored:
        edition, threads = earlier, options.threads
    else:
        threads = options.threads or [1]
        measure(project, chosen, options.processes or USUAL_PROCESSES, threads, keep)
        edition = editions.load(path)
    shown = [each for each in latest(chosen, edition.contests) if not threads or each.threads in threads]
    if not shown:
        raise TrackerError(
            f"nothing of that is stored for {blank.machine} and these library versions. Leave out --stored"
        )

    report.show(replace(edition, contests=shown))
    console().print(f"Stored in {path}", soft_wrap=True)
    if options.json:
        atomic.write(options.json, editions.as_json(replace(edition, contests=shown)).encode())
    if options.figures:
        report.rewrite_figures(options.figures, replace(edition, contests=latest(suite, edition.contests)))
    return shown


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
