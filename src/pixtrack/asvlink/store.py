"""Writes asv's result files."""

import contextlib
import json
import math
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any

from asv.benchmarks import Benchmarks
from asv.machine import Machine
from asv.results import Results, get_filename
from asv.runner import BenchmarkResult

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import BENCHMARKS_FILE, MACHINE_FILE, Z_99, read_benchmarks, read_file
from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.model.case import Case, CaseId, cases_of
from pixtrack.model.result import Result
from pixtrack.storage import atomic, documents


def _write_json(path: Path, data: Mapping[str, Any], version: int) -> None:
    atomic.write(path, json.dumps({**data, "version": version}, indent=4, sort_keys=True).encode())


def save_machine(results_dir: Path, machine: Mapping[str, Any]) -> None:
    folder = results_dir / machine["machine"]
    if not (folder / MACHINE_FILE).exists():
        write_machine(folder, machine)


def write_machine(folder: Path, machine: Mapping[str, Any]) -> None:
    _write_json(folder / MACHINE_FILE, machine, Machine.api_version)


def save_benchmarks(results_dir: Path, benchmarks: Sequence[Mapping[str, Any]], pytest: PurePath | None = None) -> None:
    """They replace those of their suite: asv's, or else the tests under `pytest`, a path from the repository's top."""

    def is_replaced(benchmark: Mapping[str, Any]) -> bool:
        file = benchmark.get("pytest")
        return PurePath(file).is_relative_to(pytest) if file and pytest else not file and not pytest

    others = {}
    with contextlib.suppress(TrackerError):  # A list that is missing or corrupt is written anew.
        others = {name: each for name, each in read_benchmarks(results_dir).items() if not is_replaced(each)}
    listed = others | {each["name"]: each for each in benchmarks}
    _write_json(results_dir / BENCHMARKS_FILE, listed, Benchmarks.api_version)


def _stats(result: Result) -> dict[str, float] | None:
    if not result.value or not result.samples:
        return None
    quartiles = statistics.quantiles(result.samples) if len(result.samples) > 1 else [result.value]
    factor = math.exp(Z_99 * result.error)
    interval = {"ci_99_a": result.value / factor, "ci_99_b": result.value * factor}
    return interval | {"q_25": quartiles[0], "q_75": quartiles[-1], "number": 1, "repeat": len(result.samples)}


def _load(path: Path) -> Any:
    """asv's object for the file."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(json.dumps(documents.read(path)), encoding="utf-8")  # asv reads no other encoding.
        file = Results.load(str(copy))
    file._filename = path.name
    return file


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
                    self._read(path)
                except CorruptFileError:
                    self._corrupt.add(path)

    def _read(self, path: Path) -> None:
        file = read_file(path)
        self.results[file.commit], self._dates[file.commit] = file.results, file.date
        self._params = file.params  # Any other value would start a new line in asv's graphs.

    def _path(self, commit: str) -> Path:
        return self._project.results_dir / str(get_filename(self._machine, commit, self._env.name))

    def newest_first(self) -> list[str]:
        return sorted(self._dates, key=self._dates.__getitem__, reverse=True)

    def is_corrupt(self, commit: str) -> bool:
        return self._path(commit) in self._corrupt

    def save(self, commit: str, results: Mapping[Case, Result]) -> None:
        """Each benchmark's other cases must be stored already: asv cannot record that one is still to come."""
        env, path = self._env, self._path(commit)
        if path.exists():
            file = _load(path)
        else:
            date = self._project.repo.get_date(commit)
            file = Results(self._params, env.requirements, commit, date, env.python, env.name, env.env_vars)
        for benchmark in {case.name: case.benchmark for case in results}.values():
            cases = cases_of([benchmark])
            fresh = {index: results[case] for index, case in enumerate(cases) if case in results}
            values, nothing = [fresh[i].value if i in fresh else None for i in range(len(cases))], [None] * len(cases)
            file.add_result(benchmark, BenchmarkResult(values, nothing, nothing, 0, "", None), selected_idx=fresh)
            kept = file.get_result_stats(benchmark["name"], benchmark["params"])
            file._stats[benchmark["name"]] = [_stats(fresh[i]) if i in fresh else old for i, old in enumerate(kept)]
        with tempfile.TemporaryDirectory() as folder:
            file.save(folder)
            atomic.write(path, next(Path(folder).rglob("*.json")).read_bytes())
        self._read(path)
