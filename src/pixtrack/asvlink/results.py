"""The one reader of asv's result files, and what they have to hold for asv and pixtrack to get through them."""

import itertools
import json
import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from asv.benchmarks import Benchmarks
from asv.machine import Machine
from asv.results import Results
from pydantic import BaseModel, Field, ValidationInfo, field_validator

from pixtrack.errors import CorruptFileError, OldFormatError, TrackerError
from pixtrack.model.case import CaseId
from pixtrack.model.result import Result, ResultFile, SourceId
from pixtrack.storage import documents
from pixtrack.storage.documents import InvalidKeyError

Scalar = str | float | bool | None
Timestamp = Annotated[float, Field(gt=-1e13, lt=1e14)]  # in milliseconds since 1970, and within `datetime`'s range
Figures = list[float | None] | None
Column = Literal[
    "result",
    "params",
    "version",
    "started_at",
    "duration",
    "stats_ci_99_a",
    "stats_ci_99_b",
    "stats_q_25",
    "stats_q_75",
    "stats_number",
    "stats_repeat",
    "samples",
    "profile",
]


class StoredMachine(BaseModel):
    machine: str


class StoredBenchmark(BaseModel):
    """An entry of benchmarks.json."""

    name: str
    params: list[list[str]]
    param_names: list[str]
    version: str | None = None
    type: str = "track"
    unit: str = "unit"
    code: str | None = None
    pretty_name: str | None = None
    pretty_source: str | None = None
    pytest: str | None = None  # the file of a pytest test, from the top of its repository
    tolerance: float = Field(0, ge=0)

    @field_validator("param_names")
    @classmethod
    def _one_for_each_axis(cls, names: list[str], info: ValidationInfo) -> list[str]:
        if len(names) != len(info.data.get("params", names)):
            raise ValueError('should have one name for each list in "params"')
        return names


class StoredResults(BaseModel):
    """A result file. Each of its `results` is a `StoredRow`, as a list in the order of `result_columns`."""

    commit_hash: str
    env_name: str
    date: Timestamp
    python: Scalar
    params: dict[str, Scalar]
    requirements: dict[str, Scalar]
    env_vars: dict[str, Scalar] = {}
    durations: dict[str, float | None] = {}
    result_columns: list[Column]
    results: dict[str, Any]


class StoredRow(BaseModel):
    """One benchmark at one commit. A list has an entry for each case, and null stands for a list of nulls."""

    params: list[list[str]] = []
    result: list[float | bool | None] | None = None
    version: str | None = None
    started_at: Timestamp | None = None
    duration: float | None = None
    stats_ci_99_a: Figures = None
    stats_ci_99_b: Figures = None
    stats_q_25: Figures = None
    stats_q_75: Figures = None
    stats_number: Figures = None
    stats_repeat: Figures = None
    samples: list[Figures] | None = None

    @field_validator("*")
    @classmethod
    def _one_for_each_case(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, list) and "params" in info.data:
            cases = math.prod(map(len, info.data["params"]))
            if len(value) != cases:
                raise ValueError(f'should have as many values as "params" has cases ({cases})')
        return value


BENCHMARKS_FILE, MACHINE_FILE = "benchmarks.json", "machine.json"
Z_99 = statistics.NormalDist().inv_cdf(0.995)


@dataclass(frozen=True)
class ResultsFolder:
    """All that a results folder holds."""

    path: Path
    benchmarks: dict[str, dict[str, Any]] = field(default_factory=dict)  # asv's description of each, by name
    machines: dict[str, dict[str, Any]] = field(default_factory=dict)  # likewise
    files: list[ResultFile] = field(default_factory=list)
    unreadable: dict[Path, CorruptFileError] = field(default_factory=dict)
    invalid_entries: list[InvalidKeyError] = field(default_factory=list)  # benchmarks left out of a readable file


def read_folder(path: Path) -> ResultsFolder:
    """A file that cannot be read costs only itself, and so does one benchmark's entry in a file."""
    folder = ResultsFolder(path)
    _add_benchmarks(path / BENCHMARKS_FILE, folder)
    for each in sorted({*path.glob("*/"), *(file.parent for file in path.rglob(MACHINE_FILE))}):
        _add_machine(each, folder)
    return folder


def read_benchmarks(path: Path) -> dict[str, dict[str, Any]]:
    """The `benchmarks` of `read_folder`, without the time that its results take."""
    _add_benchmarks(path / BENCHMARKS_FILE, folder := ResultsFolder(path))
    return folder.benchmarks


def _add_benchmarks(path: Path, folder: ResultsFolder) -> None:
    if not path.exists():
        raise TrackerError(f"there are no results in {path.parent} yet (no {path.name}). Run `pixtrack run` first")
    try:
        document = _read_document(path, Benchmarks.api_version)
    except CorruptFileError as error:
        raise TrackerError(f"cannot read the list of benchmarks: {error}\n`pixtrack run` writes it again") from error
    for name, described in document.items():
        try:
            parsed = documents.parse(StoredBenchmark, described, path, [name])
        except InvalidKeyError as error:
            folder.invalid_entries.append(error)
        else:
            folder.benchmarks[name] = (
                described | parsed.model_dump(include={"version", "type", "unit"}) | {"name": name}
            )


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
            file = read_file(each, name, folder.invalid_entries.append)
        except CorruptFileError as error:
            folder.unreadable[each] = error
        else:
            folder.files.append(file)
            # Each result repeats its machine's description, which stands in for a lost one.
            folder.machines.setdefault(
                file.source.machine, {key: file.params.get(key, "") for key, _ in Machine.fields}
            )


def read_machine(folder: Path) -> dict[str, Any] | None:
    """The description in a machine's folder, if it has one."""
    path = folder / MACHINE_FILE
    if not path.exists():
        return None
    machine = _read_document(path, Machine.api_version)
    documents.parse(StoredMachine, machine, path)
    return machine


def read_file(
    path: Path, machine: str | None = None, on_invalid: Callable[[InvalidKeyError], None] | None = None
) -> ResultFile:
    """Raises CorruptFileError, as it does for a file from another machine than the one given.

    Given `on_invalid`, a benchmark whose entry is invalid is passed to that, and left out.
    """
    document = _read_document(path, Results.api_version)
    stored = documents.parse(StoredResults, document, path)
    named = documents.parse(StoredMachine, stored.params, path, ["params"]).machine
    if machine not in (None, named):
        raise InvalidKeyError(path, ["params", "machine"], f'should be "{machine}", as in {MACHINE_FILE}')
    results: dict[CaseId, Result] = {}
    for name, row in stored.results.items():
        try:
            results |= _results(name, _parse_row(stored, row, path, ["results", name]))
        except InvalidKeyError as error:
            if not on_invalid:
                raise
            on_invalid(error)
    return ResultFile(
        path=path,
        source=SourceId(named, stored.env_name),
        commit=stored.commit_hash,
        date=int(stored.date),
        params=document["params"],
        requirements=document["requirements"],
        env_vars=document.get("env_vars", {}),
        results=results,
    )


def copy_for_asv(file: ResultFile, target: Path) -> None:
    """Writes what was read of the file, in the one encoding that asv reads."""
    document, names = documents.read(file.path), {case.name for case in file.results}
    document["results"] = {name: row for name, row in document["results"].items() if name in names}
    target.write_text(json.dumps(document), encoding="utf-8")


def _read_document(path: Path, expected: int) -> dict[str, Any]:
    """Without its version."""
    try:
        document = documents.read(path)
    except FileNotFoundError as error:  # a broken link
        raise CorruptFileError.at(path, error) from error
    version = documents.version(document, path)
    if version < expected:
        raise OldFormatError(f"{path} is in asv's older format. Run `asv update` to convert it")
    if version > expected:
        raise CorruptFileError(f"{path} has format {version}, which needs a newer asv")
    return {key: value for key, value in document.items() if key != "version"}


def _parse_row(stored: StoredResults, row: Any, path: Path, keys: list[str]) -> StoredRow:
    if not isinstance(row, list):
        raise InvalidKeyError(path, keys, 'should be a list, in the order of "result_columns"')
    columns = dict(zip(stored.result_columns, row, strict=False))
    if columns.get("params") is None and columns.get("result") is not None:
        raise InvalidKeyError(path, [*keys, "params"], "is missing")
    return documents.parse(StoredRow, {key: value for key, value in columns.items() if value is not None}, path, keys)


def _results(name: str, row: StoredRow) -> dict[CaseId, Result]:
    cases = [CaseId(name, params, row.version or "") for params in itertools.product(*row.params)]
    columns = row.result, row.stats_ci_99_a, row.stats_ci_99_b, row.stats_q_25, row.stats_q_75
    return dict(zip(cases, map(_result, *(column or itertools.repeat(None) for column in columns)), strict=False))


def _result(value: float | None, low: float | None, high: float | None, *quartiles: float | None) -> Result:
    error = math.log(high / low) / (2 * Z_99) if low and high and 0 < low <= high else 0.0
    for lower, upper in (low, high), quartiles:
        if lower is not None and upper is not None and math.isfinite(lower + upper):
            return Result(value, error, low=lower, high=upper)
    return Result(value, error)
