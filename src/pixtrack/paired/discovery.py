"""Asks a side what it holds."""

import collections
import contextlib
import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pixtrack.errors import TrackerError, last_lines
from pixtrack.model.case import cases_of
from pixtrack.model.context import package_key
from pixtrack.model.side import Side
from pixtrack.paired.narrowing import SuiteSource
from pixtrack.paired.process import Worker, WorkerError
from pixtrack.storage import atomic
from pixtrack.storage.caches import fingerprint, keep_newest

_IMPORT_SECONDS = 600.0  # asv's default for a discovery
_SLOW_SECONDS = 5.0  # A suite that takes longer to import is believed where its source spells out a parameter.
_KEPT_REPLIES = 8  # for each build
_WORKERS = sorted(Path(__file__).parents[1].glob("workers/*.py"))


def _ask(side: Side, doing: str, variables: dict[str, str], **request: Any) -> dict[str, Any]:
    with contextlib.closing(Worker(replace(side, environ=variables | side.environ), plain=True)) as worker:
        try:
            worker.begin(**request)
            reply = worker.receive(_IMPORT_SECONDS)
        except WorkerError as error:
            reply = {"error": str(error)}
    if "error" in reply:
        raise TrackerError(f"could not {doing}:\n{side.with_advice(last_lines(reply['error']))}")
    side.learn_imports(reply["imported"])
    return reply


def _discover(side: Side, source: SuiteSource, left_out: Sequence[Path], seed: int, *, lenient: bool) -> dict[str, Any]:
    """A build keeps the answer for as long as the variables, the suite's files and what they read stay the same."""
    request = {"action": "discover", "lenient": lenient, "left_out": list(map(str, left_out))}
    key = fingerprint(request, seed, side.suite, sorted(side.environ.items()), _stamps(source.files), _stamps(_WORKERS))
    kept = side.cache and side.cache / key
    if kept and (file := kept / "reply.json").exists():
        reply: dict[str, Any] = json.loads(file.read_bytes())
        if reply["stamps"] == _stamps(reply["read"]):
            side.learn_imports(reply["imported"])
            return reply
    started = time.monotonic()
    reply = _ask(side, f"import the benchmarks in {side.suite}", {"PYTHONHASHSEED": str(seed)}, **request)
    passing = f"{side.scratch.resolve()}/", "/proc/", "/sys/", "/dev/"
    read = [file for file in {*reply["read"], *reply["imported"].values()} if not file.startswith(passing)]
    reply |= {"seconds": time.monotonic() - started, "read": read, "stamps": _stamps(read)}
    if kept:
        atomic.write(kept / "reply.json", json.dumps(reply).encode())
        keep_newest(kept.parent.iterdir(), _KEPT_REPLIES, kept)
    return reply


def _stamps(files: Iterable[str | Path]) -> str:
    stamps = []
    for file in files:
        with contextlib.suppress(OSError):
            status = Path(file).stat()
            stamps.append((file, status.st_size, status.st_mtime_ns))
    return fingerprint(stamps)


def benchmarks(
    side: Side,
    on_skip: Callable[[str, str], None] = lambda name, reason: None,
    *,
    beside: Sequence[dict[str, Any]] | None = None,
    patterns: Sequence[str] = (),
) -> list[dict[str, Any]]:
    """asv's description of each benchmark of the side's suite, with keys that hold in every process.

    `on_skip` hears of each module or benchmark that is left out, and why. `beside` is what another build has of the
    same suite: a module that only that build can import is then no error. Given the `patterns` of --bench, modules
    that cannot hold a matching case are not imported.

    A second process, with another hash seed, shows which parameters have no steady repr.
    """
    if not side.runs_pytest and not (side.suite / "__init__.py").is_file():
        raise TrackerError(f"{side.suite} is no benchmark suite: it needs an __init__.py")
    source, lenient = SuiteSource(side), beside is not None
    reply = _discover(side, source, left_out := source.left_out(patterns), 1, lenient=lenient)
    if not lenient and not cases_of(reply["benchmarks"].values(), patterns) and left_out != source.left_out(()):
        return benchmarks(side, on_skip)  # The source was misleading.
    found: dict[str, dict[str, Any]] = reply["benchmarks"]
    for name, reason in reply["skipped"].items():
        on_skip(name, side.with_advice(reason))
    steady = {benchmark["name"]: benchmark["params"] for benchmark in beside or ()}
    doubtful = {source.module_of(name) for name, each in found.items() if each["params"] not in ([], steady.get(name))}
    if reply["seconds"] > _SLOW_SECONDS:
        keys = (
            (source.module_of(name), key) for name, each in found.items() for axis in each["params"] for key in axis
        )
        doubtful &= {module for module, key in keys if not (module and source.spells_out(module, key))}
    if doubtful:
        settled = [] if None in doubtful else list(filter(None, map(source.module_of, found)))
        left_out = sorted({*left_out, *(module for module in settled if module not in doubtful)})
        for name, again in _discover(side, source, left_out, 2, lenient=lenient)["benchmarks"].items():
            if name in found:
                axes = zip(found[name]["params"], again["params"], reply["positions"][name], strict=False)
                found[name]["params"] = [_steady_keys(*axis) for axis in axes]
    _share_cache_timeouts(found.values(), side.timeout)
    return list(found.values())


def _steady_keys(first: list[str], second: list[str], positions: list[str]) -> list[str]:
    return [key if key in second else position for key, position in zip(first, positions, strict=True)]


def _share_cache_timeouts(found: Iterable[dict[str, Any]], default: float) -> None:
    """As in asv, a `setup_cache` gets the longest timeout among the benchmarks that use it."""
    users = collections.defaultdict(list)
    for benchmark in found:
        if "setup_cache_key" in benchmark:
            users[benchmark["setup_cache_key"]].append(benchmark)
    for group in users.values():
        longest = max(each.get("setup_cache_timeout") or each.get("timeout") or default for each in group)
        for each in group:
            each["setup_cache_timeout"] = longest


def packages(side: Side) -> dict[str, str]:
    """The installed version of Python, and then of each distribution."""
    found = _ask(side, f"list the packages of {side.python}", {}, action="list_packages")["packages"]
    versions = {package_key(name): version for name, version in found.items()}
    return {"python": versions.pop("python"), **dict(sorted(versions.items()))}
