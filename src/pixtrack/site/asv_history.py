"""Reads what `asv publish` has worked out, and the results behind it, into the site's plain data."""

import collections
import contextlib
import dataclasses
import itertools
import math
from pathlib import Path
from typing import Any

from asv import util
from asv.plugins.regressions import _GraphDataFilter
from asv.results import Results, iter_results_paths

from pixtrack.asv_plugin import Collated
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.model.case import cases_of
from pixtrack.site import steps, verdicts
from pixtrack.site.content import FAILED, SKIPPED, Benchmark, Change, Commit, History, Point, Source, Value, ratio_of
from pixtrack.storage.ledger import PAIRED
from pixtrack.vcs.git import first_parents, git

_NOT_FACTS = {"machine", "ram"}  # a virtual machine reports slightly different memory at each boot


def read_history(conf: Any, collated: Collated) -> History:
    folder = Path(conf.results_dir).absolute()
    loaded, problems = _load(folder)
    loaded = [each for each in loaded if each.commit_hash in collated.revisions]
    loaded.sort(key=lambda each: collated.revisions[each.commit_hash])
    by_source = collections.defaultdict(list)
    for results in loaded:
        by_source[results.params["machine"], results.env_name].append(results)
    notes = [verdicts.read_notes(folder, machine, env, problems) for machine, env in sorted(by_source)]
    named = {hash for each in notes for step in each.steps for hash in (step.previous, step.commit)}
    commits = _commits(collated.repo, {each.commit_hash: each.date for each in loaded}, named)
    index = {commit.hash: number for number, commit in enumerate(commits)}

    labels = _env_labels(conf, {results.env_name: results._requirements for results in loaded})
    benchmarks = {name: _benchmark(name, described) for name, described in sorted(collated.benchmarks.items())}
    sources: list[Source] = []
    source_of_graph = {}
    for number, ((machine, env), stored) in enumerate(sorted(by_source.items())):
        facts = {
            index[results.commit_hash]: notes[number].facts.get(results.commit_hash) or _facts(results)
            for results in stored
        }
        sources.append(Source(machine, env, *labels[env], machine.endswith(PAIRED), facts))
        for results in stored:
            source_of_graph[_graph_key(results)] = number
            for name in results.get_result_keys(collated.benchmarks):
                if point := _point(results, benchmarks[name]):
                    benchmarks[name].points.setdefault(number, {})[index[results.commit_hash]] = point

    history = History(
        project=str(conf.project),
        project_url=_web_address(conf.project_url),
        commit_url=_web_address(conf.show_commit_url),
        commits=commits,
        branches=_branches(conf, collated.repo, commits),
        sources=sources,
        benchmarks=benchmarks,
        changes=_changes(conf, collated, benchmarks, index, source_of_graph),
        problems=problems,
    )
    return dataclasses.replace(history, changes=verdicts.judged(history, notes, index))


def _load(folder: Path) -> tuple[list[Any], list[str]]:
    loaded = []
    old: list[str] = []
    unreadable: list[str] = []
    for root, filename, machine in iter_results_paths(str(folder)):
        path = Path(root, filename)
        try:
            loaded.append(Results.load(str(path), machine_name=machine))
        except util.UserError as error:
            (old if "asv update" in str(error) else unreadable).append(path.relative_to(folder).as_posix())
    advice = [
        (old, "in asv's older format. Run `asv update`, then publish again"),
        (unreadable, "that cannot be read. `pixtrack publish` gives the reason"),
    ]
    return loaded, [
        f"Left out: {len(files)} result file{'s' * (len(files) > 1)} ({min(files)}{', …' * (len(files) > 1)}) {why}."
        for files, why in advice
        if files
    ]


def _web_address(address: object) -> str | None:
    return address if isinstance(address, str) and address.startswith(("http://", "https://")) else None


def _commits(repo: Any, dates: dict[str, int], others: set[str]) -> list[Commit]:
    revisions = repo.get_revisions({*dates, *others})
    tags = collections.defaultdict(list)
    for tag, hash in repo.get_tags().items():
        tags[hash].append(tag)
    described = {}
    if repo.dvcs == "git":
        log = git(Path(repo._path), "log", "-z", "--all", "--no-show-signature", "--format=%H%x00%s%x00%aN")
        fields = iter(log.split("\0"))
        for hash, subject, author in zip(fields, fields, fields, strict=False):
            described[hash] = subject, author
    return [
        Commit(hash, *described.get(hash, ("", "")), dates.get(hash) or repo.get_date(hash), tags[hash])
        for hash in sorted(revisions, key=revisions.get)
    ]


def _branches(conf: Any, repo: Any, commits: list[Commit]) -> dict[str, dict[int, int]]:
    library = getattr(conf, "pixtrack", {}).get("library")
    places = {}
    for name in map(repo.get_branch_name, conf.branches):
        line = repo.get_branch_commits(name)[::-1]
        counted = set(first_parents(Path(repo._path), name, library) if library else line)
        counted |= {commit.hash for commit in commits}
        places[name] = dict(zip(line, itertools.accumulate(int(hash in counted) for hash in line), strict=True))
    branches: dict[str, dict[int, int]] = {name: {} for name in places}
    for number, commit in enumerate(commits):
        # As in asv, a tagged commit that lies on no branch is shown on all of them.
        is_stray_tag = commit.tags and not any(commit.hash in place for place in places.values())
        for name, place in places.items():
            if commit.hash in place or is_stray_tag:
                branches[name][number] = place.get(commit.hash, next(reversed(branches[name].values()), 0))
    return branches


def _env_labels(conf: Any, requirements: dict[str, dict[str, str]]) -> dict[str, tuple[str, str | None]]:
    """An environment goes by an alias that fits it and no other, and comes with the configuration that has it.

    Configurations in one folder may share their results, so the aliases of all of them count.
    """
    settings: dict[str | None, Any] = {None: getattr(conf, "pixtrack", {})}
    for path in sorted(Path().glob("asv.*.conf.json")):
        with contextlib.suppress(TrackerError):
            settings[path.name] = Project(path).settings
    with contextlib.suppress(TrackerError):
        settings[None] = Project(Path("asv.conf.json")).settings
    labels: dict[str, tuple[str, str | None]] = {}
    for config, each in settings.items():
        for alias, wanted in each.get("environments", {}).items():
            fitting = [name for name, held in requirements.items() if wanted.items() <= held.items()]
            if len(fitting) == 1:
                labels.setdefault(fitting[0], (alias, config))
    return {name: labels.get(name, (name, None)) for name in requirements}


def _facts(results: Any) -> dict[str, str]:
    return {key: str(value) for key, value in results.params.items() if value and key not in _NOT_FACTS}


def _graph_key(results: Any) -> frozenset[tuple[str, Any]]:
    params = results.params | {f"env-{name}": value for name, value in results.env_vars.items()}
    return frozenset((key, "" if value is None else value) for key, value in params.items())


def _benchmark(name: str, described: dict[str, Any]) -> Benchmark:
    return Benchmark(
        name=name,
        title=described.get("pretty_name") or name,
        version=described.get("version"),
        kind=described.get("type", "track"),
        unit=str(described.get("unit", "")),
        code=described.get("pretty_source") or described.get("code") or "",
        param_names=described["param_names"],
        params=described["params"],
        points={},
    )


def _point(results: Any, benchmark: Benchmark) -> Point | None:
    """asv's own accessors give None both for a failure and for a case that was added later."""
    name, params = benchmark.name, benchmark.params
    values = results._results[name]
    stored = set(itertools.product(*(results.get_result_params(name) or [])))
    if values is None and stored == {()}:
        stored = set(benchmark.cases)  # a failed build, stored without its parameters
    point = Point([], [], [])
    for case, value, stats in zip(
        benchmark.cases, results.get_result_value(name, params), results.get_result_stats(name, params), strict=True
    ):
        point.values.append(_value(value) if case in stored else None)
        low, high = _interval(stats or {})
        point.lows.append(low)
        point.highs.append(high)
    return point if any(value is not None for value in point.values) else None


def _value(value: object) -> Value:
    if not isinstance(value, int | float) or math.isinf(value):
        return FAILED
    return SKIPPED if math.isnan(value) else float(value)


def _interval(stats: dict[str, float]) -> tuple[float | None, float | None]:
    """The 99% interval, or the quartiles where there were too few samples for one."""
    for low, high in ("ci_99_a", "ci_99_b"), ("q_25", "q_75"):
        if math.isfinite(stats.get(low, math.nan)) and math.isfinite(stats.get(high, math.nan)):
            return stats[low], stats[high]
    return None, None


def _changes(
    conf: Any, collated: Collated, benchmarks: dict[str, Benchmark], index: dict[str, int], sources: dict[Any, int]
) -> list[Change]:
    commit_at = {collated.revisions[hash]: number for hash, number in index.items() if hash in collated.revisions}
    configured = _GraphDataFilter(conf, collated.repo, collated.revisions)  # regressions_thresholds, _first_commits
    changes = {}
    for _, graph in collated.graphs:
        name = graph.benchmark_name
        source = sources.get(frozenset((k, v) for k, v in graph.params.items() if v is not None and k != "branch"))
        if source is None or source not in benchmarks[name].points:
            continue
        tolerance = max((each.tolerance for each in cases_of([collated.benchmarks[name]])), default=0)
        for case, _, pieces, threshold in configured.get_graph_data(graph, collated.benchmarks[name]):
            levels = [
                steps.Level(commit_at[left], commit_at[right - 1], value, error)
                for left, right, value, _, error in pieces
            ]
            for old, new in steps.between(levels, threshold, tolerance):
                if not steps.stands_out(old, new, benchmarks[name].points[source], case or 0):
                    continue
                ratio = ratio_of(old.value, new.value)
                change = Change(name, case or 0, source, old.last, new.first, old.value, new.value, ratio, "unchecked")
                changes[name, case, source, new.first] = change  # once, though several branches hold it
    return list(changes.values())
