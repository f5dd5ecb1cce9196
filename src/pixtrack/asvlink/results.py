"""Reads and writes asv's own result files."""

import itertools
import json
import math
import statistics
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.machine import Machine
from asv.results import Results, get_filename
from asv.runner import BenchmarkResult

from pixtrack.asvlink.project import Project
from pixtrack.errors import CorruptFileError
from pixtrack.model.case import Case, CaseId, cases_of
from pixtrack.model.result import Result
from pixtrack.storage import atomic

_Z_99 = statistics.NormalDist().inv_cdf(0.995)
UNREADABLE = (util.UserError, OSError, ValueError, LookupError, TypeError, AttributeError)


def _write_json(path: Path, data: Mapping[str, Any], version: int) -> None:
    atomic.write(path, json.dumps({**data, "version": version}, indent=4, sort_keys=True).encode())


def save_machine(results_dir: Path, machine: Mapping[str, Any]) -> None:
    path = results_dir / machine["machine"] / "machine.json"
    if not path.exists():
        _write_json(path, machine, Machine.api_version)


def save_benchmarks(results_dir: Path, benchmarks: Sequence[Mapping[str, Any]]) -> None:
    _write_json(results_dir / "benchmarks.json", {each["name"]: each for each in benchmarks}, Benchmarks.api_version)


def load(path: Path) -> tuple[Any, dict[CaseId, Result]]:
    """asv's object for a result file, and its points."""
    try:
        results = Results.load(str(path))
        return results, dict(_points(results))
    except UNREADABLE as error:
        if "file format" in str(error) or "format that is newer" in str(error):
            raise CorruptFileError(str(error)) from error
        raise CorruptFileError.at(path, error.__context__ or error) from error


def _points(results: Any) -> Iterator[tuple[CaseId, Result]]:
    for name in results.get_all_result_keys():
        axes, version = results.get_result_params(name), results.benchmark_version.get(name)
        values, stats = results.get_result_value(name, axes), results.get_result_stats(name, axes)
        for params, value, stat in zip(itertools.product(*axes), values, stats, strict=True):
            low, high = (stat or {}).get("ci_99_a"), (stat or {}).get("ci_99_b")
            error = math.log(high / low) / (2 * _Z_99) if low and high and low > 0 else 0.0
            yield CaseId(name, params, version), Result(value, error)


def _stats(point: Result) -> dict[str, float] | None:
    if not point.value or not point.samples:
        return None
    quartiles = statistics.quantiles(point.samples) if len(point.samples) > 1 else [point.value]
    factor = math.exp(_Z_99 * point.error)
    interval = {"ci_99_a": point.value / factor, "ci_99_b": point.value * factor}
    return interval | {"q_25": quartiles[0], "q_75": quartiles[-1], "number": 1, "repeat": len(point.samples)}


class Store:
    """The results of one machine in one environment, by commit. A file that cannot be read is never written."""

    def __init__(self, project: Project, machine: Mapping[str, Any], env: Any) -> None:
        self._project, self._env, self._machine = project, env, machine["machine"]
        self._params = {**machine, "python": env.python, **env.requirements}
        self.results: dict[str, dict[CaseId, Result]] = {}
        self._dates: dict[str, int] = {}
        self._corrupt: set[Path] = set()
        for path in (project.results_dir / self._machine).glob("*.json"):
            if path == self._path(path.name):
                try:
                    results, points = load(path)
                except CorruptFileError:
                    self._corrupt.add(path)
                else:
                    self.results[results.commit_hash], self._dates[results.commit_hash] = points, results.date
                    self._params = results.params  # Any other value would start a new line in asv's graphs.

    def _path(self, commit: str) -> Path:
        return self._project.results_dir / str(get_filename(self._machine, commit, self._env.name))

    def newest_first(self) -> list[str]:
        return sorted(self._dates, key=self._dates.__getitem__, reverse=True)

    def is_corrupt(self, commit: str) -> bool:
        return self._path(commit) in self._corrupt

    def save(self, commit: str, points: Mapping[Case, Result]) -> None:
        """Each benchmark's other cases must be stored already: asv cannot record that one is still to come."""
        env, path = self._env, self._path(commit)
        if path.exists():
            results = load(path)[0]
        else:
            date = self._project.repo.get_date(commit)
            results = Results(self._params, env.requirements, commit, date, env.python, env.name, env.env_vars)
        for benchmark in {case.name: case.benchmark for case in points}.values():
            cases = cases_of([benchmark])
            fresh = {index: points[case] for index, case in enumerate(cases) if case in points}
            values, nothing = [fresh[i].value if i in fresh else None for i in range(len(cases))], [None] * len(cases)
            results.add_result(benchmark, BenchmarkResult(values, nothing, nothing, 0, "", None), selected_idx=fresh)
            kept = results.get_result_stats(benchmark["name"], benchmark["params"])
            results._stats[benchmark["name"]] = [_stats(fresh[i]) if i in fresh else old for i, old in enumerate(kept)]
        with tempfile.TemporaryDirectory() as folder:
            results.save(folder)
            atomic.write(path, next(Path(folder).rglob("*.json")).read_bytes())
        self.results[commit], self._dates[commit] = load(path)[1], results.date
