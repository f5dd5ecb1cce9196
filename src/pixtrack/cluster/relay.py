"""What runs inside a Dask worker: it starts the agent, and passes it the tasks. The scheduler imports this too."""

import asyncio
import contextlib
import functools
import hashlib
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

_POLL_SECONDS, _CLEAN_UP_SECONDS = 0.25, 10.0

_agents: dict[str, "_Agent"] = {}


@functools.cache
def source_digest() -> str:
    """Two checkouts may have one version number."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


async def describe(dask_worker: Any) -> dict[str, str]:
    """Dask runs this on the worker's event loop, which the imports would hold up."""
    return await asyncio.to_thread(_describe, Path(dask_worker.local_directory))


def _describe(scratch: Path) -> dict[str, str]:
    """Containers on one computer have host names of their own, but share its boot id."""
    from pixtrack.asvlink.machines import this_cpu

    boot_id, named = Path("/proc/sys/kernel/random/boot_id"), os.environ.get("PIXTRACK_MACHINE")
    return {
        "id": named or (boot_id.read_text() if boot_id.exists() else socket.gethostname()),
        "name": named or socket.gethostname(),
        "cpu": this_cpu(),
        "source": source_digest(),
        "folder": str(scratch.parent / "pixtrack"),
    }


class _Agent:
    def __init__(self) -> None:
        self.channel, theirs = multiprocessing.Pipe()
        watched, self._lifeline = os.pipe()
        descriptors = [theirs.fileno(), watched]
        with theirs, os.fdopen(watched):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "pixtrack.cluster.agent", *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                pass_fds=descriptors,
                start_new_session=True,  # Ctrl-C reaches it once, through the lifeline.
            )

    def stop(self) -> None:
        os.close(self._lifeline)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLEAN_UP_SECONDS)
        self._process.kill()
        self._process.wait()


def start(lease: str, request: bytes) -> bytes | None:
    """`lease` is this task's key. The agent lives until Dask forgets that, as it does once the client is gone."""
    from distributed import get_worker

    worker = get_worker()
    _agents[lease] = _Agent()

    def is_wanted() -> bool:
        task = worker.state.tasks.get(lease)
        return task is not None and task.state in ("executing", "memory") and worker.status.name != "closed"

    threading.Thread(target=_stop_unless, args=[is_wanted, lease], daemon=True).start()
    return ask(lease, request)


def ask(lease: str, request: bytes) -> bytes | None:
    """None if the agent has ended."""
    with contextlib.suppress(KeyError, EOFError, OSError):
        channel = _agents[lease].channel
        channel.send_bytes(request)
        return channel.recv_bytes()
    return None


async def stop_all(leases: list[str]) -> None:
    for lease in leases:
        await asyncio.to_thread(_stop, lease)


def _stop(lease: str) -> None:
    if agent := _agents.pop(lease, None):
        agent.stop()


def _stop_unless(is_wanted: Callable[[], bool], lease: str) -> None:
    while is_wanted():
        time.sleep(_POLL_SECONDS)
    _stop(lease)
