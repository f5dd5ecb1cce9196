"""Has asv write its own pages, and returns the levels that it fitted for them."""

import copy
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asv.plugins.regressions import _GraphDataFilter

from pixtrack.asvlink.calls import calling_asv
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import ResultsFolder, copy_for_asv
from pixtrack.asvlink.stock_site import Collated, write_stock_site
from pixtrack.asvlink.store import save_benchmarks, write_machine
from pixtrack.model.fit import Fit, Level
from pixtrack.model.result import ResultFile


@dataclass(frozen=True)
class StockSite:
    fits: list[Fit]
    warnings: list[str]  # asv's own, unless it has printed them


def publish_stock_site(
    project: Project, stored: ResultsFolder, files: Sequence[ResultFile], folder: Path, *, quiet: bool
) -> StockSite:
    """asv sees only what was read of `files`, so nothing else can make it stumble or warn."""
    with tempfile.TemporaryDirectory() as copies:
        _copy_results(stored, files, Path(copies))
        conf = copy.copy(project.conf)
        conf.results_dir, conf.branches = copies, project.branches
        conf.show_commit_url = conf.show_commit_url or ""
        with calling_asv(project.root, "publish", quiet=quiet) as warnings:
            collated = write_stock_site(conf, folder)
        with calling_asv(project.root, "publish"):  # This would repeat asv's warnings.
            fits = list(_fits(conf, collated, files))
    return StockSite(fits, list(dict.fromkeys(warnings)) if quiet else [])


def _copy_results(stored: ResultsFolder, files: Sequence[ResultFile], folder: Path) -> None:
    save_benchmarks(folder, list(stored.benchmarks.values()))
    places = {name: folder / str(number) for number, name in enumerate(stored.machines)}
    for name, place in places.items():
        write_machine(place, stored.machines[name])
    for number, file in enumerate(files):
        copy_for_asv(file, places[file.source.machine] / f"{number}.json")


def _fits(conf: Any, collated: Collated, files: Sequence[ResultFile]) -> Iterator[Fit]:
    commit_at = {revision: commit for commit, revision in collated.revisions.items()}
    sources = {_graph_key(file): file.source for file in files}
    configured = _GraphDataFilter(conf, collated.repo, collated.revisions)  # regressions_thresholds, _first_commits
    for _, graph in collated.graphs:
        key = frozenset((name, value) for name, value in graph.params.items() if value is not None and name != "branch")
        if key not in sources:
            continue
        name = graph.benchmark_name
        for case, _, pieces, threshold in configured.get_graph_data(graph, collated.benchmarks[name]):
            levels = [
                Level(commit_at[start], commit_at[end - 1], value, error) for start, end, value, _, error in pieces
            ]
            yield Fit(name, case or 0, sources[key], levels, threshold)


def _graph_key(file: ResultFile) -> frozenset[tuple[str, Any]]:
    params = file.params | {f"env-{name}": value for name, value in file.env_vars.items()}
    return frozenset((name, "" if value is None else value) for name, value in params.items())
