"""The one reader of asv's result files."""

import contextlib
import itertools
import json
import math
import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asv import util
from asv.benchmarks import Benchmarks
from asv.machine import Machine
from asv.results import Results

from pixtrack.errors import CorruptFileError, OldFormatError, TrackerError
from pixtrack.model.case import CaseId
from pixtrack.model.result import Result, ResultFile, SourceId

BENCHMARKS_FILE, MACHINE_FILE = "benchmarks.json", "machine.json"
Z_99 = statistics.NormalDist().inv_cdf(0.995)

_UNREADABLE = (util.UserError, OSError, ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class ResultsFolder:
    """All that a results folder holds."""

    path: Path
    benchmarks: dict[str, dict[str, Any]]  # asv's description of each, by name
    machines: dict[str, dict[str, Any]]  # likewise
    files: list[ResultFile]
    unreadable: dict[Path, CorruptFileError]


def read_folder(path: Path) -> ResultsFolder:
    """A file that cannot be read costs only itself."""
    folder = ResultsFolder(path, _read_benchmarks(path / BENCHMARKS_FILE), {}, [], {})
    for each in sorted({*path.glob("*/"), *(file.parent for file in path.rglob(MACHINE_FILE))}):
        _add_machine(each, folder)
    return folder


def _add_machine(path: Path, folder: ResultsFolder) -> None:
    name = None
    try:
        if machine := read_machine(path):
            name = machine["machine"]
            folder.machines[name] = machine
    except CorruptFileError as error:
        folder.unreadable[path / MACHINE_FILE] = error
    for each in sorted(set(path.glob("*.json")) - {path / MACHINE_FILE, path / BENCHMARKS_FILE}):
        try:
            file = read_file(each, name)
        except CorruptFileError as error:
            folder.unreadable[each] = error
        else:
            folder.files.append(file)
            # Each result repeats its machine's description, which stands in for a lost one.
            folder.machines.setdefault(
                file.source.machine, {key: file.params.get(key, "") for key, _ in Machine.fields}
            )


def _read_benchmarks(path: Path) -> dict[str, dict[str, Any]]:
    if not path.exists():
        raise TrackerError(f"there are no results in {path.parent} yet (no {path.name}). Run `pixtrack run` first")
    try:
        benchmarks = util.load_json(path, Benchmarks.api_version)
        return {name: {"params": [], "param_names": [], "version": None} | each for name, each in benchmarks.items()}
    except _UNREADABLE as error:
        raise TrackerError(f"cannot read {path}: {error}\n`pixtrack run` writes it again") from error


def read_machine(folder: Path) -> dict[str, Any] | None:
    """The description in a machine's folder, if it has one."""
    path = folder / MACHINE_FILE
    if not path.exists():
        return None
    try:
        machine = dict(util.load_json(path, Machine.api_version))
        if not isinstance(machine["machine"], str):
            raise TypeError('"machine" is not a string')
    except _UNREADABLE as error:
        raise CorruptFileError.at(path, error.__context__ or error) from error
    return machine


def read_file(path: Path, machine: str | None = None) -> ResultFile:
    """Raises CorruptFileError, as it does for a file from another machine than the one given."""
    try:
        stored = Results.load(str(path), machine)
        return ResultFile(
            path=path,
            source=SourceId(stored.params["machine"], stored.env_name),
            commit=stored.commit_hash,
            date=stored.date,
            params=stored.params,
            requirements=stored._requirements,
            env_vars=stored.env_vars,
            results=dict(_results(stored)),
        )
    except _UNREADABLE as error:
        raise _why_unreadable(path, error) from error


def _why_unreadable(path: Path, error: Exception) -> CorruptFileError:
    with contextlib.suppress(*_UNREADABLE):
        version = json.loads(path.read_bytes())["version"]
        if version < Results.api_version:
            return OldFormatError(f"{path} is in asv's older format. Run `asv update` to convert it")
        if version > Results.api_version:
            return CorruptFileError(f"{path} has format {version}, which needs a newer asv")
    return CorruptFileError.at(path, error.__context__ or error)


def _results(stored: Any) -> Iterator[tuple[CaseId, Result]]:
    for name in stored.get_all_result_keys():
        axes, version = stored.get_result_params(name) or [], stored.benchmark_version.get(name) or ""
        values, stats = stored.get_result_value(name, axes), stored.get_result_stats(name, axes)
        for params, value, stat in zip(itertools.product(*axes), values, stats, strict=True):
            yield CaseId(name, params, version), _result(value, stat or {})


def _result(value: float | None, stats: Mapping[str, float]) -> Result:
    low, high = stats.get("ci_99_a"), stats.get("ci_99_b")
    error = math.log(high / low) / (2 * Z_99) if low and high and low > 0 else 0.0
    for lower, upper in ("ci_99_a", "ci_99_b"), ("q_25", "q_75"):
        if math.isfinite(stats.get(lower, math.nan) + stats.get(upper, math.nan)):
            return Result(value, error, low=stats[lower], high=stats[upper])
    return Result(value, error)
