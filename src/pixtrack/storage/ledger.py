"""What `pixtrack run` knows beyond asv's result files. docs/formats.md describes the format.

Each machine and environment has one ledger, a folder beside that machine's results.
"""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pixtrack.errors import CorruptFileError
from pixtrack.model.case import CaseId
from pixtrack.model.context import Context
from pixtrack.model.step import Step
from pixtrack.storage import atomic

VERSION = 1
PAIRED = "-paired"  # ends the machine name of paired results
_SUFFIX = ".ledger"  # asv would read a *.json file as a result
_LONGEST_NAME = 128

_T = TypeVar("_T")


@dataclass(frozen=True)
class Anchor:
    """A timed case's stored value is `seconds` times its measured ratio to `commit`."""

    case: CaseId
    commit: str
    seconds: float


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


class Ledger:
    """A missing file reads as empty. One that cannot be read raises CorruptFileError, which names it."""

    def __init__(self, results_dir: Path, machine: str, env: str) -> None:
        """`machine` and `env` are as in asv's result files, so the machine's name ends with PAIRED."""
        name = env if len(env) < _LONGEST_NAME else f"env-{hashlib.md5(env.encode()).hexdigest()}"
        self.folder = results_dir / machine / "ledger" / name

    def anchors(self) -> dict[CaseId, Anchor]:
        return {anchor.case: anchor for anchor in self._read("anchors", lambda row: _record(Anchor, row))}

    def steps(self) -> list[Step]:
        """Every checked step. To show them, pass them through `narrowest`."""
        return self._read("steps", lambda row: _record(Step, row))

    def contexts(self) -> dict[str, Context]:
        """What each commit was first measured on."""
        groups = self._read("contexts", lambda row: (Context(**row["context"]), list(row["commits"])))
        return {commit: context for context, commits in groups for commit in commits}

    def sessions(self, commit: str) -> list[Session]:
        def parse(row: dict[str, Any]) -> Session:
            readings = tuple(_record(Reading, reading) for reading in row["readings"])
            return Session(row["date"], Context(**row["context"]), readings)

        return self._read(f"raw/{commit}", parse)

    def set_anchors(self, anchors: Iterable[Anchor]) -> None:
        self._write("anchors", (self.anchors() | {anchor.case: anchor for anchor in anchors}).values())

    def add_steps(self, steps: Iterable[Step]) -> None:
        """A step replaces an earlier one on the same case and commits."""
        self._write("steps", {step.id: step for step in [*self.steps(), *steps]}.values())

    def add_session(self, commit: str, session: Session) -> None:
        self._write(f"raw/{commit}", [*self.sessions(commit), session])
        groups: dict[str, dict[str, Any]] = {}
        for each, context in ({commit: session.context} | self.contexts()).items():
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
