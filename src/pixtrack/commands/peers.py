"""pixtrack peers: the project's code beside its rivals, in this interpreter's environment."""

import dataclasses
import datetime
import importlib.metadata
import itertools
import platform
import re
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs

from pixtrack.asvlink.machines import describe_machine, this_cpu
from pixtrack.asvlink.project import Project, find_config
from pixtrack.errors import TrackerError
from pixtrack.model.edition import Edition
from pixtrack.model.standings import Standing
from pixtrack.peers import contests
from pixtrack.report import peers_markdown
from pixtrack.report import peers_terminal as report
from pixtrack.report.terminal import Progress, console
from pixtrack.storage import atomic, editions

_BUNDLED = "share/pixprep/benchmarks/rivals/asv.conf.json"


@dataclasses.dataclass(frozen=True)
class PeersOptions:
    machine: str | None
    bench: list[str]
    env: list[str]
    only: str | None  # "contests" or "studies"
    processes: int
    threads: list[int] | None
    stored: bool
    json: Path | None
    figures: Path | None


def nearest_or_bundled() -> Project:
    """Outside any asv project, the suite that was installed with the package. Its results go to the user's data."""
    try:
        config = find_config(Path.cwd())
    except TrackerError:
        bundled = [file for file in importlib.metadata.files("pixprep") or () if file.as_posix().endswith(_BUNDLED)]
        if not bundled:
            raise
        project = Project(Path(bundled[0].locate()).resolve())
        project.results_dir = platformdirs.user_data_path("pixtrack")
        return project
    return Project(config)


def peers(project: Project, options: PeersOptions) -> int:
    if options.env:
        raise TrackerError("peers measures the libraries installed beside pixtrack, so --env does not apply")
    if options.figures:
        peers_markdown.check(options.figures)
    if "peers" in project.settings:
        project = Project(project.root / project.settings["peers"])
    suite = contests.find(project.benchmark_dir)
    chosen = _choose(project, suite, options)
    machine = describe_machine(project, options.machine)["machine"]
    libraries = editions.libraries(project.settings.get("libraries", []))
    edition = Edition(machine, this_cpu(), platform.python_version(), libraries, "", [])
    path = editions.path_of(edition, project.results_dir)
    earlier = editions.load(path).contests if path.exists() else []
    order = [contests.blank_standing(contest, 1) for contest in suite]

    def keep(fresh: list[Standing]) -> None:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        standings = editions.merged(order, earlier, fresh)
        editions.save(dataclasses.replace(edition, date=now, contests=standings), project.results_dir)

    if not options.stored:
        _measure(project, chosen, options, keep)
    if path.exists():
        edition = editions.load(path)
    edition = dataclasses.replace(edition, contests=editions.merged(order, edition.contests))
    shown = editions.merged([contests.blank_standing(contest, 1) for contest in chosen], edition.contests)
    threads = options.threads or (None if options.stored else [1])
    shown = [each for each in shown if threads is None or each.threads in threads]
    if not shown:
        raise TrackerError(f"nothing of that is stored for {machine} and these library versions. Leave out --stored")

    report.show(dataclasses.replace(edition, contests=shown))
    console().print(f"Stored in {path}", soft_wrap=True)
    if options.json:
        atomic.write(options.json, editions.as_json(dataclasses.replace(edition, contests=shown)).encode())
    if options.figures:
        peers_markdown.rewrite(options.figures, edition)
    return 2 if any(each.failures for each in shown) else 0


def _choose(project: Project, suite: list[contests.Contest], options: PeersOptions) -> list[contests.Contest]:
    chosen = [
        contest
        for contest in suite
        if options.only in (None, "studies" if contest["study"] else "contests")
        if not options.bench or any(re.search(pattern, contests.label(contest)) for pattern in options.bench)
    ]
    if not chosen:
        which = f" matching {' or '.join(options.bench)}" if options.bench else ""
        which += f" among the {options.only}" if options.only else ""
        raise TrackerError(f'{project.benchmark_dir} has no time_ benchmark{which} whose last parameter is "contender"')
    return chosen


def _measure(
    project: Project, chosen: list[contests.Contest], options: PeersOptions, keep: Callable[[list[Standing]], None]
) -> None:
    """Hands the standings so far to `keep` after each process, and when interrupted."""
    counts = list(dict.fromkeys(options.threads or [1]))
    runs: dict[tuple[int, int], list[dict[str, object]]] = {}
    project.results_dir.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(project.results_dir / "peers.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise TrackerError("another pixtrack peers is measuring. Wait for it to finish") from None
    with held, Progress(options.processes * len(counts) * len(chosen)) as progress:
        for process, threads in itertools.product(range(1, options.processes + 1), counts):
            progress.milestone(f"Process {process} of {options.processes}, on {report.threads(threads)}")
            try:
                for number, results in enumerate(contests.hold(project.benchmark_dir, chosen, threads)):
                    runs.setdefault((number, threads), []).append(results)
                    progress.update(chosen[number]["name"], 1)
            finally:
                if runs:
                    keep([contests.standing(chosen[number], count, each) for (number, count), each in runs.items()])
