"""Lays the stored results out along the repository's history, as the site's plain data."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.repository import Repository
from pixtrack.model.case import CaseId, cases_of
from pixtrack.model.commit import DatedCommit
from pixtrack.model.result import Result, ResultFile, SourceId
from pixtrack.publishing.environments import describe_environments
from pixtrack.publishing.loading import LedgerSummary
from pixtrack.publishing.workloads import workload_reader
from pixtrack.site.content import FAILED, SKIPPED, Benchmark, History, Point, Series, Source, Value
from pixtrack.storage.ledger import PAIRED

_NOT_FACTS = {"machine", "ram"}  # a virtual machine reports slightly different memory at each boot


def history_of(
    project: Project,
    repository: Repository,
    suite: Mapping[str, Mapping[str, Any]],
    files: Sequence[ResultFile],
    ledgers: Mapping[SourceId, LedgerSummary],
) -> History:
    """Without its changes, which are detected in it. Commits that no chart can show are left out."""
    dates = {file.commit: file.date for file in files}
    steps = (step for each in ledgers.values() for step in (*each.steps, *each.drifts))
    checked = {commit for step in steps for commit in (step.previous, step.commit)}
    commits = repository.describe((dates.keys() | checked) & repository.charted, dates)
    index = {commit.hash: number for number, commit in enumerate(commits)}
    files = sorted((file for file in files if file.commit in index), key=lambda file: (file.source, index[file.commit]))

    requirements = {file.source.env: file.requirements for file in files}
    environments = describe_environments(
        project, requirements, pytest=any(each.get("pytest") for each in suite.values())
    )
    workload = workload_reader(project.benchmark_dir)
    benchmarks = {name: _benchmark(name, described, workload(name)) for name, described in sorted(suite.items())}
    sources: list[Source] = []
    for source, group in itertools.groupby(files, lambda file: file.source):
        by_commit = {index[file.commit]: file for file in group}
        for benchmark in benchmarks.values():
            if points := _points(benchmark, by_commit):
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
        branches=_branches(repository, commits),
        sources=sources,
        benchmarks=benchmarks,
        changes=[],
        problems=[],
    )
    return dataclasses.replace(history, anchors=_anchors(history, ledgers))


def _web_address(address: object) -> str | None:
    return address if isinstance(address, str) and address.startswith(("http://", "https://")) else None


def _branches(repository: Repository, commits: Sequence[DatedCommit]) -> dict[str, dict[int, int]]:
    places = {}
    for name, line in repository.branches.items():
        counted = repository.library_commits(name) | {commit.hash for commit in commits}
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


def _benchmark(name: str, described: Mapping[str, Any], workload: str) -> Benchmark:
    unit = str(described.get("unit", ""))
    return Benchmark(
        name=name,
        title=described.get("pretty_name") or name,
        version=described["version"],
        kind=described.get("type", "track"),
        unit=unit,
        code=described.get("pretty_source") or described.get("code") or "",
        param_names=described["param_names"],
        params=described["params"],
        points={},
        pytest=described.get("pytest"),
        tolerance=max((case.tolerance for case in cases_of([{**described, "unit": unit}])), default=0),
        workload="" if described.get("pretty_source") else workload,
    )


def _points(benchmark: Benchmark, by_commit: Mapping[int, ResultFile]) -> dict[int, Point]:
    """As in asv, results that name no version count for every version."""
    points = {}
    for version in "", benchmark.version or "":
        cases = [CaseId(benchmark.name, params, version) for params in benchmark.cases]
        whole = CaseId(benchmark.name, (), version)
        for commit, file in by_commit.items():
            if file.results.get(whole) == Result(None):  # a failed build, which asv may store without its parameters
                results: list[Result | None] = [Result(None)] * len(cases)
            else:
                results = list(map(file.results.get, cases))
            if any(results):
                points[commit] = Point(
                    values=list(map(_value, results)),
                    lows=[result.low if result else None for result in results],
                    highs=[result.high if result else None for result in results],
                    errors=[result.error if result else 0 for result in results],
                )
    return dict(sorted(points.items()))


def _value(result: Result | None) -> Value:
    if result is None:
        return None
    if not isinstance(result.value, int | float) or math.isinf(result.value):
        return FAILED
    return SKIPPED if math.isnan(result.value) else float(result.value)
