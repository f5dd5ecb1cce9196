"""Asks a side what it holds."""

import collections
import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from pixtrack.errors import TrackerError, last_lines
from pixtrack.model.context import package_key
from pixtrack.model.side import Side
from pixtrack.paired.process import Worker, WorkerError

_IMPORT_SECONDS = 600.0  # asv's default for a discovery


def _ask(side: Side, doing: str, variables: dict[str, str], **request: Any) -> dict[str, Any]:
    with contextlib.closing(Worker(replace(side, environ=variables | side.environ), plain=True)) as worker:
        try:
            worker.begin(**request)
            reply = worker.receive(_IMPORT_SECONDS)
        except WorkerError as error:
            reply = {"error": str(error)}
    if "error" in reply:
        raise TrackerError(f"could not {doing}:\n{last_lines(reply['error'])}")
    side.learn_imports(reply["imported"])
    return reply


def benchmarks(
    side: Side,
    on_skip: Callable[[str, str], None] = lambda name, reason: None,
    *,
    beside: Sequence[dict[str, Any]] | None = None,
) -> list[dict[str, Any]]:
    """asv's description of each benchmark of the side's suite, with keys that hold in every process.

    `on_skip` hears of each module or benchmark that is left out, and why. `beside` is what another build has of the
    same suite: a module that only that build can import is then no error.

    A second process, with another hash seed, shows which parameters have no steady repr.
    """
    if not side.runs_pytest and not (side.suite / "__init__.py").is_file():
        raise TrackerError(f"{side.suite} is no benchmark suite: it needs an __init__.py")
    doing = f"import the benchmarks in {side.suite}"
    request = {"action": "discover", "lenient": beside is not None}
    reply = _ask(side, doing, {"PYTHONHASHSEED": "1"}, **request)
    found: dict[str, dict[str, Any]] = reply["benchmarks"]
    for name, reason in reply["skipped"].items():
        on_skip(name, reason)
    steady = {benchmark["name"]: benchmark["params"] for benchmark in beside or ()}
    if any(benchmark["params"] not in ([], steady.get(name)) for name, benchmark in found.items()):
        for name, again in _ask(side, doing, {"PYTHONHASHSEED": "2"}, **request)["benchmarks"].items():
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
    """The installed version of each distribution, and of Python."""
    found = _ask(side, f"list the packages of {side.python}", {}, action="list_packages")["packages"]
    return {package_key(name): version for name, version in sorted(found.items())}
