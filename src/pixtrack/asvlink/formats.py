"""What asv's stored files have to hold, for asv and pixtrack to get through them."""

import math
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationInfo, field_validator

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
