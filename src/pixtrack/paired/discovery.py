"""Asks a side what it holds."""

import contextlib
from typing import Any

from pixtrack.errors import TrackerError, last_lines
from pixtrack.model.context import package_key
from pixtrack.model.side import Side
from pixtrack.paired.process import Worker, WorkerError


def _ask(side: Side, action: str, doing: str) -> dict[str, Any]:
    with contextlib.closing(Worker(side)) as worker:
        try:
            worker.begin(action=action)
            reply = worker.receive(side.timeout)
        except WorkerError as error:
            reply = {"error": str(error)}
    if "error" in reply:
        raise TrackerError(f"could not {doing}:\n{last_lines(reply['error'])}")
    return reply


def benchmarks(side: Side) -> list[dict[str, Any]]:
    """asv's description of each benchmark of the side's suite."""
    if not (side.suite / "__init__.py").is_file():
        raise TrackerError(f"{side.suite} is no benchmark suite: it needs an __init__.py")
    return list(_ask(side, "discover", f"import the benchmarks in {side.suite}")["benchmarks"])


def packages(side: Side) -> dict[str, str]:
    """The installed version of each distribution, and of Python."""
    found = _ask(side, "list_packages", f"list the packages of {side.python}")["packages"]
    return {package_key(name): version for name, version in sorted(found.items())}
