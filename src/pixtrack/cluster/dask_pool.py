"""The machines of a Dask cluster, as its workers come and go."""

import contextlib
import importlib.metadata
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import distributed

from pixtrack.cluster import relay
from pixtrack.cluster.coordinator import Lost, Machine
from pixtrack.cluster.project_copy import ProjectCopy
from pixtrack.cluster.tasks import Task
from pixtrack.errors import TrackerError
from pixtrack.requirements import DISTRIBUTION
from pixtrack.vcs import git, packs

_POLL_SECONDS, _LONGEST_FETCH = 1.0, 30.0
_LONGEST_WAIT = 600.0  # for a worker, which a batch system may take a while to start


@dataclass(eq=False)
class _Session:
    """One worker's agent, which stands for its machine."""

    machine: Machine
    address: str
    lease: Any  # the future that keeps the agent alive
    running: Any  # a future, or None
    objects: set[str]  # that it has been sent
    commits: set[str] = field(default_factory=set)  # likewise
    task: Task[Any] | None = None  # None while it gets ready


class DaskPool:
    def __init__(self, client: Any, repo: Path, copy: ProjectCopy, say: Callable[[str], None]) -> None:
        """Returns once there is a machine."""
        self._client, self._repo, self._copy, self._say = client, repo, copy, say
        self._workers: dict[str, dict[str, str]] = {}  # what each that can be used says of itself, by address
        self._refused: dict[str, str] = {}  # why, by address
        self._sessions: dict[str, _Session] = {}  # by the machine's id
        self._looked, self._some_ended = 0.0, threading.Event()
        self._find_machines()

    @property
    def machines(self) -> list[Machine]:
        return [session.machine for session in self._sessions.values()]

    def start(self, machine: Machine, task: Task[Any]) -> None:
        session = next(each for each in self._sessions.values() if each.machine is machine)
        new = [
            commit
            for commit in sorted({*task.commits, *task.fallbacks} - session.commits)
            if git.find(self._repo, commit)
        ]
        received = [pack for commit in new for pack in packs.packs(self._repo, commit, session.objects)]
        session.commits.update(new)
        session.task = task
        session.running = self._submit(relay.ask, session.address, session.lease.key, (received, task.work))

    def wait(self) -> list[tuple[Task[Any], Any]]:
        self._find_machines()
        self._some_ended.wait(_POLL_SECONDS)
        self._some_ended.clear()
        if time.monotonic() > self._looked + _POLL_SECONDS:
            self._look()
        ended = (self._collect(key, session) for key, session in list(self._sessions.items()))
        return [each for each in ended if each]

    def close(self) -> None:
        """Waits until the agents have cleaned up. If that fails, they stop when the client is gone."""
        with contextlib.suppress(Exception):
            leases = [session.lease.key for session in self._sessions.values()]
            addresses = [session.address for session in self._sessions.values()]
            self._client.run(relay.stop_all, leases, workers=addresses, on_error="ignore")

    def _collect(self, key: str, session: _Session) -> tuple[Task[Any], Any] | None:
        machine, task, is_gone = session.machine, session.task, session.address not in self._workers
        if not is_gone and not (session.running and session.running.done()):
            return None
        reply = None if is_gone else self._fetch(session.running)
        session.running = session.task = None
        result = pickle.loads(reply) if reply else Lost(machine.name)
        if isinstance(result, Lost) and (task or is_gone):
            self._say(f"warning: lost the worker {session.address} on {machine.name}")
        elif isinstance(result, Lost):
            self._refuse(session.address, "its process for measuring ended at once. See the worker's log")
        elif isinstance(result, OSError) or (isinstance(result, TrackerError) and not task):
            self._refuse(session.address, str(result))  # That says nothing about the commit, or the other machines.
        elif isinstance(result, TrackerError):
            machine.is_idle = True
            raise type(result)(f"on {machine.name}: {result}")
        else:
            machine.is_idle = True
            return (task, result) if task else None
        del self._sessions[key]
        self._client.cancel(session.lease)
        return (task, Lost(machine.name)) if task else None

    def _fetch(self, future: Any) -> bytes | None:
        """If the worker has died since, Dask would wait for ever for it to compute the result again."""
        reply: bytes | None = None
        with contextlib.suppress(TimeoutError, distributed.CancelledError, distributed.KilledWorker):
            reply = future.result(_LONGEST_FETCH)
        return reply

    def _submit(self, function: Callable[..., Any], address: str, lease: str, request: object) -> Any:
        key = lease if function is relay.start else f"pixtrack-task-{uuid.uuid4().hex}"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(function, lease, pickle.dumps(request), key=key, workers=[address])
        future.add_done_callback(lambda future: self._some_ended.set())
        return future

    def _find_machines(self) -> None:
        deadline, has_said = time.monotonic() + _LONGEST_WAIT, False
        while not self._sessions:
            self._look()
            if self._sessions:
                return
            if self._refused:
                raise TrackerError("\n".join(["no worker can be used:", *self._refused.values()]))
            if time.monotonic() > deadline:
                raise TrackerError(f"the cluster has had no worker for {_LONGEST_WAIT:g} s")
            if not has_said:
                self._say("Waiting for a worker")
            has_said = True
            time.sleep(_POLL_SECONDS)

    def _look(self) -> None:
        """Notes the workers that have come or gone, and starts an agent on each machine that has none."""
        self._looked = time.monotonic()
        try:
            present = self._client.nthreads()
        except Exception as error:  # Which one depends on how far the client has got with reconnecting.
            raise TrackerError(f"lost the scheduler: {error}") from error
        self._workers = {address: facts for address, facts in self._workers.items() if address in present}
        self._refused = {address: reason for address, reason in self._refused.items() if address in present}
        if new := sorted(present.keys() - self._workers.keys() - self._refused.keys()):
            self._admit(new)
        for address, facts in self._workers.items():
            if facts["id"] not in self._sessions:
                self._sessions[facts["id"]] = self._open(address, facts)

    def _admit(self, addresses: list[str]) -> None:
        """The first question needs only the standard library, so that any worker can answer it."""
        ours = importlib.metadata.version(DISTRIBUTION)
        versions = self._client.run(importlib.metadata.version, DISTRIBUTION, workers=addresses, on_error="return")
        same = [address for address in addresses if versions.get(address) == ours]
        described = self._client.run(relay.describe, workers=same, on_error="return") if same else {}
        for address, version in versions.items():
            facts = described.get(address, version)
            if isinstance(facts, OSError):
                continue  # It has gone, or will be asked again.
            if isinstance(facts, dict) and facts["source"] == relay.source_digest():
                self._workers[address] = facts
            elif address in same:
                self._refuse(address, f"its pixtrack {version} has other source code than this one")
            else:
                theirs = f"pixtrack {version}" if isinstance(version, str) else "no pixtrack"
                self._refuse(address, f"it has {theirs}, and this is pixtrack {ours}")

    def _refuse(self, address: str, reason: str) -> None:
        self._workers.pop(address, None)
        name = self._client.scheduler_info(-1)["workers"].get(address, {}).get("name", address)
        self._refused[address] = f"worker {name}{f' at {address}' * (name != address)} is left out: {reason}"
        self._say(f"warning: {self._refused[address]}")

    def _open(self, address: str, facts: dict[str, str]) -> _Session:
        objects = set(self._copy.objects)
        first = [] if self._copy.holds_code else packs.packs(self._repo, git.commit(self._repo, "HEAD").hash, objects)
        request = facts["id"], Path(facts["folder"]), self._copy, first
        lease = self._submit(relay.start, address, f"pixtrack-agent-{uuid.uuid4().hex}", request)
        return _Session(Machine(facts["name"], facts["cpu"]), address, lease, lease, objects)
