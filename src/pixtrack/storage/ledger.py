"""What `pixtrack run` knows beyond asv's result files. docs/formats.md describes the format.

Each machine and environment has one ledger, a folder beside that machine's results.
"""

import collections
import hashlib
import json
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic

from pixtrack.model.case import CaseId
from pixtrack.model.context import Context
from pixtrack.model.explanation import Explanation, StepExplanation
from pixtrack.model.result import Result
from pixtrack.model.step import Step, StepId
from pixtrack.storage import atomic, documents

VERSION = 1
PAIRED = "-paired"  # ends the machine name of paired results
METHOD = 2  # of timing. Under 1, the allocator kept freed memory, and lazy work was left undone
_SUFFIX = ".ledger"  # asv would read a *.json file as a result
_LONGEST_NAME = 128

_T = TypeVar("_T")


@dataclass(frozen=True)
class Anchor:
    """A timed case's stored value is `seconds` times its ratio to `commit`, as measured by that `method`."""

    case: CaseId
    commit: str
    seconds: Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)]
    method: int = 1


@dataclass(frozen=True)
class Reading:
    """A case's raw figure in each fresh process, and its anchor's in the process that it took turns with."""

    case: CaseId
    values: tuple[float, ...]
    anchor: str | None = None
    anchor_values: tuple[float, ...] = ()


@dataclass(frozen=True)
class Session:
    """What one run measured of one commit. `date` is in ISO 8601."""

    date: str
    context: Context
    readings: tuple[Reading, ...]


@dataclass(frozen=True)
class Carry:
    """A case's value at a commit was taken from `source`, since nothing that differs between the two reaches it."""

    case: CaseId
    source: str
    is_replaced: bool = False  # by a measurement, since then


def carried_from(
    rows: Iterable[Carry], commit: str, results: Mapping[str, Mapping[CaseId, Result]]
) -> dict[CaseId, str]:
    """The source of each value that is still a carried one. A merge may have put a measured one in its place."""

    def value(at: str, case: CaseId) -> str | None:
        result = results.get(at, {}).get(case)
        return None if result is None or result.value is None else repr(result.value)  # so that NaN equals NaN

    kept = (row for row in rows if not row.is_replaced and value(commit, row.case))
    return {row.case: row.source for row in kept if value(commit, row.case) == value(row.source, row.case)}


@dataclass(frozen=True)
class Cost:
    """How long one process of a case takes. `sharded_at` is the newest commit of the sharded run that measured that."""

    case: CaseId
    seconds: Annotated[float, pydantic.Field(ge=0, allow_inf_nan=False)]
    sharded_at: str | None


@dataclass(frozen=True)
class _SharedContext:
    context: Context
    commits: list[str]


class Ledger:
    """A missing file reads as empty. One that cannot be read raises CorruptFileError, which names it."""

    def __init__(self, results_dir: Path, machine: str, env: str) -> None:
        """`machine` and `env` are as in asv's result files, so the machine's name ends with PAIRED."""
        name = env if len(env) < _LONGEST_NAME else f"env-{hashlib.md5(env.encode()).hexdigest()}"
        self.folder = results_dir / machine / "ledger" / name

    def anchors(self) -> dict[CaseId, Anchor]:
        return {anchor.case: anchor for anchor in self._read("anchors", Anchor)}

    def steps(self) -> list[Step]:
        """Every checked step. To show them, pass them through `narrowest`."""
        return self._read("steps", Step)

    def drifts(self) -> list[Step]:
        """Every checked drift, as a step from its first commit to its last."""
        return self._read("drifts", Step)

    def contexts(self) -> dict[str, Context]:
        """What each commit was first measured on."""
        return {commit: row.context for row in self._read("contexts", _SharedContext) for commit in row.commits}

    def sessions(self, commit: str) -> list[Session]:
        return self._read(f"raw/{commit}", Session)

    def explanations(self, commit: str) -> dict[StepId, Explanation]:
        """Of the steps at `commit`."""
        return {row.id: row.explanation for row in self._read(f"explanations/{commit}", StepExplanation)}

    def carries(self, commit: str) -> dict[CaseId, Carry]:
        return {row.case: row for row in self._read(f"carried/{commit}", Carry)}

    def commits_with_carries(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob(f"carried/*{_SUFFIX}"))

    def add_carries(self, commit: str, rows: Iterable[Carry]) -> None:
        self._write(f"carried/{commit}", (self.carries(commit) | {row.case: row for row in rows}).values())

    def costs(self) -> list[Cost]:
        return self._read("costs", Cost)

    def add_costs(self, costs: Iterable[Cost]) -> None:
        """A case keeps its first, so that shards which read this at different times split the suite alike."""
        known = {cost.case: cost for cost in self.costs()}
        if new := [cost for cost in costs if cost.case not in known]:
            self._write("costs", [*known.values(), *new])

    def set_anchors(self, anchors: Iterable[Anchor]) -> None:
        self._write("anchors", (self.anchors() | {anchor.case: anchor for anchor in anchors}).values())

    def add_steps(self, steps: Iterable[Step]) -> None:
        """A step replaces an earlier one on the same case and commits."""
        self._write("steps", {step.id: step for step in [*self.steps(), *steps]}.values())

    def add_drifts(self, drifts: Iterable[Step]) -> None:
        self._write("drifts", {drift.id: drift for drift in [*self.drifts(), *drifts]}.values())

    def add_explanation(self, step: StepId, explanation: Explanation) -> None:
        """It replaces an earlier one."""
        known = self.explanations(step.commit) | {step: explanation}
        rows = (StepExplanation(each.case, each.previous, each.commit, text) for each, text in known.items())
        self._write(f"explanations/{step.commit}", rows)

    def add_session(self, commit: str, session: Session) -> None:
        self._write(f"raw/{commit}", [*self.sessions(commit), session])
        groups: dict[str, dict[str, Any]] = {}
        for each, context in ({commit: session.context} | self.contexts()).items():
            groups.setdefault(repr(context), {"context": context, "commits": []})["commits"].append(each)
        self._write("contexts", groups.values())

    def _read(self, name: str, kind: type[_T]) -> list[_T]:
        path = self.folder / f"{name}{_SUFFIX}"
        try:
            document = documents.read(path)
        except FileNotFoundError:
            return []
        documents.check_version(document, path, VERSION)
        return documents.parse(list[kind], document.get("rows"), path, ["rows"])  # type: ignore[valid-type]

    def _write(self, name: str, rows: Iterable[Any]) -> None:
        atomic.write(self.folder / f"{name}{_SUFFIX}", encode(rows).encode())


def stored_costs(results_dir: Path, sharded_at: str | None = None) -> dict[CaseId, float]:
    """Each case's median over all machines and environments, without what the shards of that run have added."""
    found = collections.defaultdict(list)
    for path in results_dir.glob(f"*/ledger/*/costs{_SUFFIX}"):
        for cost in Ledger(results_dir, path.parents[2].name, path.parent.name).costs():
            if not sharded_at or cost.sharded_at != sharded_at:
                found[cost.case].append(cost.seconds)
    return {case: statistics.median(seconds) for case, seconds in found.items()}


def encode(rows: Iterable[Any]) -> str:
    """One row to a line, which keeps the diffs of a results branch small."""
    lines = ",\n".join(json.dumps(row, default=_fields) for row in rows)
    return f'{{"version": {VERSION}, "rows": [\n{lines}\n]}}\n'


def _fields(row: Any) -> dict[str, Any]:
    """dataclasses.asdict would copy every value, which is most of the time of storing a large suite."""
    return {name: getattr(row, name) for name in row.__dataclass_fields__}
