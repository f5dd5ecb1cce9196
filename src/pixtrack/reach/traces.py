"""What each case runs, reads and loads: traced in a build, and kept beside it for later commands."""

import hashlib
import os
import pickle
import re
import tempfile
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pixtrack.model.case import Case, CaseId
from pixtrack.model.side import Side
from pixtrack.paired.narrowing import SuiteSource
from pixtrack.paired.process import Worker, WorkerError
from pixtrack.reach.differences import Build
from pixtrack.storage import atomic

_FILE = "traces.pickle"
_NAMES_THE_COMMIT = re.compile(rb"ASV_(COMMIT|BUILD_)")
_VOLATILE = "ASV_", "PATH", "PWD", "OLDPWD", "SHLVL", "_"  # variables that differ between builds or shells


@dataclass(frozen=True)
class Trace:
    """Files within the environment are named from its top, and others by their whole path."""

    ran: Mapping[str, frozenset[str]] = field(default_factory=dict)  # each module that it loads, with its functions
    read: frozenset[str] = frozenset()  # files, folders and shared libraries
    is_native: bool = False  # whether it has code that could read a file unseen
    doubt: str = ""  # why it may do more than this shows
    outside: tuple[tuple[str, int], ...] = ()  # when each of the other files was written
    is_skipped: bool = False


Traces = dict[CaseId, list[Trace]]  # A case's parts. It shares those of its imports with its neighbours.


def build_of(side: Side) -> Build | None:
    """None if pixtrack has not built the environment, or if the suite may use the commit other than through it."""
    prefix = side.python.parent.parent
    if side.environ.get("ASV_ENV_DIR") != str(prefix) or "ASV_COMMIT" not in side.environ:
        return None
    if any(_NAMES_THE_COMMIT.search(file.read_bytes()) for file in SuiteSource(side).files if file.match("*.py")):
        return None
    return Build(prefix.resolve(), side.environ["ASV_COMMIT"])


def grouped(cases: Sequence[Case]) -> list[list[Case]]:
    """The cases that share their imports and their `setup_cache`."""
    groups: dict[object, list[Case]] = {}
    for case in cases:
        module = [part for part in case.name.split(".")[:-1] if not part[:1].isupper()]
        groups.setdefault((*module, case.benchmark.get("setup_cache_key")), []).append(case)
    return list(groups.values())


def take(side: Side, build: Build, cases: Sequence[Case]) -> Generator[Traces, None, None]:
    """One case at a time. Those of a module share an interpreter, and each answers for all that was imported there."""
    for group in grouped(cases):
        with tempfile.TemporaryDirectory(dir=side.scratch) as scratch:
            fresh = replace(side, scratch=Path(scratch), imports={}, environ=side.environ | {"PIXTRACK_TRACE": "1"})
            shared: list[Trace] = []
            worker = Worker(fresh)
            try:
                for case in group:
                    try:
                        recorded = list(_run(worker, case))
                    except WorkerError:
                        worker.close()
                        worker, recorded = Worker(fresh), [{"doubt": "its trace failed"}]
                    *others, own = (_trace(each, build, side.scratch) for each in recorded)
                    shared += others
                    yield {case.id: [*shared, _with_benchmark(own, case, shared) if own.is_skipped else own]}
            finally:
                worker.close()


def _run(worker: Worker, case: Case) -> Iterator[dict[str, Any]]:
    """The records of the server's imports, of `setup_cache` if that is still to run, and last of the case itself."""
    folder = worker.side.scratch / "cache"
    folder.mkdir(exist_ok=True)
    needs_cache = "setup_cache_key" in case.benchmark and not any(folder.glob("cache.pickle"))
    for action, limit in [("fill_cache", "setup_cache_timeout")] * needs_cache + [("run", "timeout")]:
        request = {"name": case.name, "params": case.id.params, "folder": str(folder)}
        worker.begin(action=action, timed=False, traced=case.timed, **request)
        reply = worker.receive(case.benchmark.get(limit) or worker.side.timeout)
        *imports, own = reply["traces"]
        yield from imports
        yield {"doubt": "it fails"} if "error" in reply else own | {"is_skipped": "skipped" in reply}
        if "error" in reply or "skipped" in reply:
            return


def _with_benchmark(own: Trace, case: Case, shared: Sequence[Trace]) -> Trace:
    """A skipped case counts as having run its benchmark, so a change to what that calls is known to be untested."""
    suite = {file for part in (*shared, own) for file in part.ran if file.startswith(os.sep)}
    name = case.name.rpartition(".")[2]
    return replace(own, ran={**own.ran, **{file: own.ran.get(file, frozenset()) | {name} for file in suite}})


def _trace(recorded: dict[str, Any], build: Build, scratch: Path) -> Trace:
    inside, passing = f"{build.prefix}{os.sep}", f"{scratch.resolve()}{os.sep}"
    ran = {file.removeprefix(inside): frozenset(names) for file, names in recorded.get("ran", {}).items()}
    read = frozenset(file.removeprefix(inside) for file in recorded.get("read", ()))
    outside = (file for file in {*ran, *read} if file.startswith(os.sep) and not file.startswith(passing))
    is_native, is_skipped = recorded.get("is_native", True), recorded.get("is_skipped", False)
    return Trace(ran, read, is_native, recorded["doubt"], tuple(_written(outside)), is_skipped)


def _written(files: Iterable[str]) -> Iterator[tuple[str, int]]:
    for file in files:
        try:
            yield file, Path(file).stat().st_mtime_ns
        except OSError:
            yield file, 0


def keep(side: Side, build: Build, traces: Traces) -> None:
    if traces:
        atomic.write(build.prefix.with_name(_FILE), pickle.dumps((_conditions(side), build.commit, traces)))


def kept(side: Side, build: Build) -> Iterator[tuple[Build, Traces]]:
    """The traces of this build, and then of the others in its environment, newest first.

    Those are left out whose benchmark has been edited since, or any other file that they used.
    """
    own, wanted = build.prefix.with_name(_FILE), _conditions(side)
    for file in sorted(own.parents[1].glob(f"*/{_FILE}"), key=lambda file: (file != own, -file.stat().st_mtime)):
        try:
            conditions, commit, traces = pickle.loads(file.read_bytes())
        except Exception:  # Another release may have written it, and tracing again mends that.
            continue
        if conditions == wanted:
            parts = {id(part): part for each in traces.values() for part in each}
            stale = {key for key, part in parts.items() if part.outside != tuple(_written(dict(part.outside)))}
            valid = {case: each for case, each in traces.items() if stale.isdisjoint(map(id, each))}
            yield Build(file.with_name(build.prefix.name), commit), valid


def _conditions(side: Side) -> str:
    """What else decides which code a case runs, and how that is recorded."""
    variables = sorted(each for each in side.environ.items() if not each[0].startswith(_VOLATILE))
    workers = [path.read_bytes() for path in sorted(Path(__file__).parents[1].glob("workers/*.py"))]
    return hashlib.sha256(ascii((str(side.suite), variables, workers)).encode()).hexdigest()
