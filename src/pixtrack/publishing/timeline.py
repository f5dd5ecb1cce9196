"""Lays the stored results out along the repository's history, as the site's plain data."""

import ast
import contextlib
import dataclasses
import functools
import importlib.util
import itertools
import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pixtrack.asvlink.config import CONFIG_NAMES
from pixtrack.asvlink.environments import configured_environments
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.asvlink.repository import Repository
from pixtrack.errors import TrackerError
from pixtrack.model.case import CaseId, cases_of, higher_is_better
from pixtrack.model.commit import DatedCommit
from pixtrack.model.result import Result, ResultFile, SourceId
from pixtrack.publishing.loading import LedgerSummary
from pixtrack.report.text import printable
from pixtrack.site.content import FAILED, SKIPPED, Benchmark, Environment, History, Point, Series, Source, Value
from pixtrack.storage.ledger import PAIRED, carried_from
from pixtrack.vcs import git

_NOT_FACTS = {"machine", "ram"}  # a virtual machine reports slightly different memory at each boot
_THIS_PYTHON = "{}.{}".format(*sys.version_info)

Requirements = Mapping[str, Mapping[str, str]]  # by environment


def history_of(
    project: Project,
    repository: Repository,
    suite: Mapping[str, Mapping[str, Any]],
    files: Sequence[ResultFile],
    ledgers: Mapping[SourceId, LedgerSummary],
    wanted: RegressionFilter,
) -> History:
    """Without its changes, which are detected in it. Commits that no chart can show are left out."""
    dates = {file.commit: file.date for file in files}
    steps = (
        step for each in ledgers.values() for some in (*each.steps.values(), *each.drifts.values()) for step in some
    )
    checked = {commit for step in steps for commit in (step.previous, step.commit)}
    known = (dates.keys() | checked) & repository.charted
    lines = (itertools.dropwhile(lambda commit: commit not in dates, line) for line in repository.branches.values())
    releases = {commit for line in lines for commit in line if commit in repository.tags}
    commits = list(map(_printable, repository.describe(known | releases, dates)))
    index = {commit.hash: number for number, commit in enumerate(commits)}
    files = sorted((file for file in files if file.commit in index), key=lambda file: (file.source, index[file.commit]))

    requirements = {file.source.env: file.requirements for file in files}
    environments = _environments(project, requirements, pytest=any(each.get("pytest") for each in suite.values()))
    workload = _workload_reader(project.benchmark_dir)
    threshold = functools.partial(wanted.threshold, branch=next(iter(repository.branches), ""))
    benchmarks = {name: _benchmark(name, each, workload(name), threshold) for name, each in sorted(suite.items())}
    sources: list[Source] = []
    for source, group in itertools.groupby(files, lambda file: file.source):
        by_commit = {index[file.commit]: file for file in group}
        results = {file.commit: file.results for file in by_commit.values()}
        carried = {
            index[commit]: {case: index[at] for case, at in carried_from(rows.values(), commit, results).items()}
            for commit, rows in ledgers[source].carries.items()
            if commit in results
        }
        for benchmark in benchmarks.values():
            if points := _points(benchmark, by_commit, carried):
                benchmark.points[len(sources)] = points
        facts = {commit: _facts(file, ledgers[source]) for commit, file in by_commit.items()}
        sources.append(
            Source(source.machine, source.env, environments[source.env], source.machine.endswith(PAIRED), facts)
        )

    history = History(
        project=str(project.conf.project),
        project_url=_web_address(project.conf.project_url),
        commit_url=_web_address(project.conf.show_commit_url),
        commits=commits,
        branches=_branches(repository, commits, known),
        sources=sources,
        benchmarks=benchmarks,
        changes=[],
        problems=[],
    )
    return dataclasses.replace(history, anchors=_anchors(history, ledgers))


def _printable(commit: DatedCommit) -> DatedCommit:
    subject, author, *tags = map(printable, [commit.subject, commit.author, *commit.tags])
    return DatedCommit(commit.hash, subject, author, commit.date, tags)


def _web_address(address: object) -> str | None:
    return address if isinstance(address, str) and address.startswith(("http://", "https://")) else None


def _branches(repository: Repository, commits: Sequence[DatedCommit], known: set[str]) -> dict[str, dict[int, int]]:
    places = {}
    for name, line in repository.branches.items():
        counted = repository.library_commits(name) | known
        places[name] = dict(zip(line, itertools.accumulate(int(each in counted) for each in line), strict=True))
    branches: dict[str, dict[int, int]] = {name: {} for name in places}
    for number, commit in enumerate(commits):
        # As in asv, a tagged commit that lies on no branch is shown on all of them.
        is_stray_tag = commit.tags and not any(commit.hash in place for place in places.values())
        for name, place in places.items():
            if commit.hash in place or is_stray_tag:
                branches[name][number] = place.get(commit.hash, next(reversed(branches[name].values()), 0))
    return branches


def _anchors(history: History, ledgers: Mapping[SourceId, LedgerSummary]) -> dict[Series, int]:
    by_source = [ledgers[SourceId(source.machine, source.env)].anchors for source in history.sources]
    found = {series: by_source[series.source].get(history.case_id(series), "") for series in history.all_series()}
    return {series: history.index[commit] for series, commit in found.items() if commit in history.index}


def _facts(file: ResultFile, ledger: LedgerSummary) -> dict[str, str]:
    """The real versions where the ledger has them, and otherwise what asv recorded."""
    if context := ledger.contexts.get(file.commit):
        return context.facts
    return {key: str(value) for key, value in file.params.items() if value and key not in _NOT_FACTS}


def _benchmark(
    name: str, described: Mapping[str, Any], workload: str, threshold: Callable[[CaseId], float]
) -> Benchmark:
    unit = str(described.get("unit", ""))
    cases = cases_of([{**described, "unit": unit}])
    return Benchmark(
        name=name,
        title=printable(described.get("pretty_name") or name),
        version=described["version"],
        kind=described.get("type", "track"),
        unit=unit,
        code=described.get("pretty_source") or described.get("code") or "",
        param_names=described["param_names"],
        params=described["params"],
        points={},
        pytest=described.get("pytest"),
        tolerance=max((case.tolerance for case in cases), default=0),
        higher_is_better=higher_is_better(described),
        thresholds=tuple(threshold(case.id) for case in cases),
        workload="" if described.get("pretty_source") else workload,
    )


def _points(
    benchmark: Benchmark, by_commit: Mapping[int, ResultFile], carried: Mapping[int, Mapping[CaseId, int]]
) -> dict[int, Point]:
    """As in asv, results that name no version count for every version. A carried one has its source's interval."""
    points = {}
    for version in "", benchmark.version or "":
        cases = [CaseId(benchmark.name, params, version) for params in benchmark.cases]
        whole = CaseId(benchmark.name, (), version)
        for commit, file in by_commit.items():
            sources = list(map(carried.get(commit, {}).get, cases))
            if file.results.get(whole) == Result(None):  # a failed build, which asv may store without its parameters
                results: list[Result | None] = [Result(None)] * len(cases)
            else:
                files = (file if at is None else by_commit[at] for at in sources)
                results = [each.results.get(case) for each, case in zip(files, cases, strict=True)]
            if any(results):
                points[commit] = Point(
                    values=list(map(_value, results)),
                    lows=[result.low if result else None for result in results],
                    highs=[result.high if result else None for result in results],
                    errors=[result.error if result else 0 for result in results],
                    carried={case: at for case, at in enumerate(sources) if at is not None},
                )
    return dict(sorted(points.items()))


def _value(result: Result | None) -> Value:
    if result is None:
        return None
    if not isinstance(result.value, int | float) or math.isinf(result.value):
        return FAILED
    return SKIPPED if math.isnan(result.value) else float(result.value)


def _environments(project: Project, stored: Requirements, *, pytest: bool = False) -> dict[str, Environment]:
    """Configurations in one folder may share their results, so all count. With `pytest`, the cases are its tests."""
    projects = [project]
    for path in project.root / CONFIG_NAMES[0], *sorted(project.root.glob("asv.*.conf.json")):
        with contextlib.suppress(TrackerError):
            projects += [Project.load(path)] if path != project.config else []
    described = {}
    for env in stored:
        label = next(filter(None, (_alias(each, env, stored) for each in projects)), env)
        tried = (_options(each, env, python, pytest) for python in (None, _THIS_PYTHON) for each in projects)
        options = next(filter(None, tried), [])
        described[env] = Environment(label, tuple(options or _config_option(project)), is_configured=bool(options))
    return described


def _alias(project: Project, env: str, among: Requirements) -> str | None:
    """The first that fits this environment and no other."""
    for alias, wanted in project.settings.environments.items():
        if [name for name, held in among.items() if wanted.items() <= held.items()] == [env]:
            return alias
    return None


def _options(project: Project, env: str, python: str | None, pytest: bool) -> list[str]:
    """None at all if the configuration lacks the environment."""
    configured = configured_environments(project.conf, project.root, python, pytest=pytest and "pytest" in env)
    if env not in configured:
        return []
    version = ["--python", python] if python else []
    return [*_config_option(project), *version, "--env", _alias(project, env, configured) or env]


def _config_option(project: Project) -> list[str]:
    """For a command that is run at the top of the repository."""
    path = os.path.relpath(project.config.resolve(), git.top_level(project.root) or project.root.resolve())
    return [] if path in CONFIG_NAMES else ["--config", path]


def _workload_reader(suite: Path) -> Callable[[str], str]:
    """For a benchmark's name, its class if that inherits the method, and otherwise nothing.

    asv stores the source of the method and its setup, which for such a class is the harness that many share.
    """

    @functools.cache
    def classes(module: str) -> dict[str, tuple[ast.ClassDef, str]]:
        path = suite.joinpath(*module.split("."))
        try:
            text = importlib.util.decode_source(
                (path / "__init__.py" if path.is_dir() else Path(f"{path}.py")).read_bytes()
            )
            found = [node for node in ast.parse(text).body if isinstance(node, ast.ClassDef)]
        except (OSError, SyntaxError, ValueError):
            return {}
        return {node.name: (node, ast.get_source_segment(text, node) or "") for node in found}

    def workload(name: str) -> str:
        owner, _, method = name.rpartition(".")
        module, _, holder = owner.rpartition(".")
        if "/" in name or holder not in classes(module):
            return ""
        node, source = classes(module)[holder]
        return "" if any(isinstance(each, ast.FunctionDef) and each.name == method for each in node.body) else source

    return workload
