"""What `pixtrack run` knows beyond asv's result files. docs/formats.md describes the format.

Each machine and environment has one ledger, a folder beside that machine's results. This module needs only the
standard library, so the asv plugin can read it.
"""

import dataclasses
import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from pixtrack import atomic
from pixtrack.errors import CorruptFileError

VERSION = 1
PAIRED = "-paired"  # ends the machine name of paired results
_SUFFIX = ".ledger"  # asv would read a *.json file as a result
_LONGEST_NAME = 128

Status = Literal["confirmed", "noise", "unchecked"]
_T = TypeVar("_T")


@dataclass(frozen=True)
class CaseId:
    """`params` holds one repr for each axis, as in asv's files."""

    name: str
    params: tuple[str, ...]
    version: str

    def __str__(self) -> str:
        """As asv writes it, and as --bench matches it."""
        return f"{self.name}({', '.join(self.params)})" if self.params else self.name


@dataclass(frozen=True)
class Context:
    """What a measurement ran on. `packages` has the real versions, Python's included, without the project's own."""

    cpu: str
    packages: dict[str, str]

    def differences(self, later: "Context") -> list[str]:
        """Such as "numpy 2.3.1 → 2.4.0"."""
        old, new = ({"CPU": each.cpu} | each.packages for each in (self, later))
        changed = (name for name in sorted(old | new) if old.get(name) != new.get(name))
        return [f"{name} {old.get(name, 'none')} → {new.get(name, 'none')}" for name in changed]


@dataclass(frozen=True)
class Anchor:
    """A timed case's stored value is `seconds` times its measured ratio to `commit`."""

    case: CaseId
    commit: str
    seconds: float


@dataclass(frozen=True)
class Step:
    """A suspected step from `previous` to `commit`, and what measuring the two against each other showed.

    `ratio` is null where `before` is not positive. `low` and `high` are null too if the pairs were too few.
    `between` lists the commits, oldest first, that could have made the step in place of `commit`.
    `cause` says what else changed, for a step that was recorded but that the commit did not make.
    """

    case: CaseId
    previous: str
    commit: str
    status: Status
    before: float
    after: float
    ratio: float | None
    low: float | None
    high: float | None
    between: tuple[str, ...] = ()
    cause: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    """A case's raw figure in each fresh process, and its anchor's in the process that it took turns with."""

    case: CaseId
    values: tuple[float, ...]
    anchor: str | None = None
    anchor_values: tuple[float, ...] = ()


@dataclass(frozen=True)
class Sitting:
    """What one run measured of one commit. `date` is in ISO 8601."""

    date: str
    context: Context
    readings: tuple[Reading, ...]


@dataclass(frozen=True)
class ContextChange:
    """`commit` was measured with other packages, or on another CPU, than `previous`."""

    previous: str
    commit: str
    differences: list[str]


class Ledger:
    """A missing file reads as empty. One that cannot be read raises CorruptFileError, which names it."""

    def __init__(self, results_dir: Path, machine: str, env: str) -> None:
        """`machine` and `env` are as in asv's result files, so the machine's name ends with PAIRED."""
        name = env if len(env) < _LONGEST_NAME else f"env-{hashlib.md5(env.encode()).hexdigest()}"
        self.folder = results_dir / machine / "ledger" / name

    def anchors(self) -> dict[CaseId, Anchor]:
        return {anchor.case: anchor for anchor in self._read("anchors", lambda row: _record(Anchor, row))}

    def steps(self) -> list[Step]:
        """Every verdict. To show them, pass them through `narrowest`."""
        return self._read("steps", lambda row: _record(Step, row))

    def contexts(self) -> dict[str, Context]:
        """What each commit was first measured on."""
        groups = self._read("contexts", lambda row: (Context(**row["context"]), list(row["commits"])))
        return {commit: context for context, commits in groups for commit in commits}

    def sittings(self, commit: str) -> list[Sitting]:
        def parse(row: dict[str, Any]) -> Sitting:
            readings = tuple(_record(Reading, reading) for reading in row["readings"])
            return Sitting(row["date"], Context(**row["context"]), readings)

        return self._read(f"raw/{commit}", parse)

    def set_anchors(self, anchors: Iterable[Anchor]) -> None:
        self._write("anchors", (self.anchors() | {anchor.case: anchor for anchor in anchors}).values())

    def add_steps(self, steps: Iterable[Step]) -> None:
        """A verdict replaces an earlier one on the same case and commits."""
        self._write("steps", {(s.case, s.previous, s.commit): s for s in [*self.steps(), *steps]}.values())

    def add_sitting(self, commit: str, sitting: Sitting) -> None:
        self._write(f"raw/{commit}", [*self.sittings(commit), sitting])
        groups: dict[str, dict[str, Any]] = {}
        for each, context in ({commit: sitting.context} | self.contexts()).items():
            groups.setdefault(repr(context), {"context": context, "commits": []})["commits"].append(each)
        self._write("contexts", groups.values())

    def _read(self, name: str, parse: Callable[[dict[str, Any]], _T]) -> list[_T]:
        path = self.folder / f"{name}{_SUFFIX}"
        try:
            document = json.loads(path.read_bytes())
            if document["version"] > VERSION:
                raise CorruptFileError(f"{path} has format {document['version']}, which needs a newer pixtrack")
            return [parse(row) for row in document["rows"]]
        except FileNotFoundError:
            return []
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise CorruptFileError.at(path, error) from error

    def _write(self, name: str, rows: Iterable[Any]) -> None:
        """One row to a line, which keeps the diffs of a results branch small."""
        lines = ",\n".join(json.dumps(row, default=dataclasses.asdict) for row in rows)
        atomic.write(self.folder / f"{name}{_SUFFIX}", f'{{"version": {VERSION}, "rows": [\n{lines}\n]}}\n'.encode())


def _record(kind: Callable[..., _T], row: Mapping[str, Any]) -> _T:
    """Keys that a later release added are ignored."""
    known = (field.name for field in dataclasses.fields(kind))  # type: ignore[arg-type]
    fields = {key: tuple(row[key]) if isinstance(row[key], list) else row[key] for key in known if key in row}
    case = row["case"]
    return kind(**fields | {"case": CaseId(case["name"], tuple(case["params"]), case["version"])})


def narrowest(steps: Sequence[Step]) -> list[Step]:
    """Without the steps that were bisected to a confirmed one inside their range."""
    confirmed: dict[CaseId, list[Step]] = {}
    for step in steps:
        if step.status == "confirmed":
            confirmed.setdefault(step.case, []).append(step)

    def holds(wide: Step, narrow: Step) -> bool:
        return len(narrow.between) < len(wide.between) and narrow.commit in (*wide.between, wide.commit)

    return [step for step in steps if not any(holds(step, other) for other in confirmed.get(step.case, []))]


def context_changes(contexts: Mapping[str, Context], commits: Iterable[str]) -> list[ContextChange]:
    """Along `commits`, oldest first. Those that were not measured are passed over."""
    measured = itertools.pairwise(commit for commit in commits if commit in contexts)
    return [
        ContextChange(a, b, contexts[a].differences(contexts[b])) for a, b in measured if contexts[a] != contexts[b]
    ]
