"""Rounds: in each, a fresh interpreter for each side, and from it a fresh process for each case."""

import contextlib
import hashlib
import math
import random
import signal
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

from pixtrack.errors import last_lines
from pixtrack.model.case import Case
from pixtrack.model.side import Side
from pixtrack.paired import stats, turns
from pixtrack.paired.cpus import quiet_cpu
from pixtrack.paired.process import HangError, Worker, WorkerError
from pixtrack.paired.trial import Problem, Readings, Trial
from pixtrack.report.terminal import Progress

MOST_VISITS, REVISIT_SECONDS = 3, 0.5
REVISIT_STRETCH = 3  # of a pair's time. Slow calls get few turns, which is what keeps them undecided.


@dataclass(frozen=True)
class Visit:
    """The case that is about to run, as the `number`-th of its round's `count`. `seconds_left` is an estimate."""

    trial: Trial
    number: int
    count: int
    seconds_left: float | None
    is_trace: bool = False

    def show(self, progress: Progress) -> None:
        step = "trace" if self.is_trace else f"pair {self.trial.pairs + 1}"
        activity = f"{step}, case {self.number} of {self.count}: {self.trial.case}"
        progress.update(activity, seconds_left=self.seconds_left)


OnPair = Callable[[Visit], None]


class Running(Protocol):
    """A side's process, with a timed case set up and warm. It answers the requests of workers/fork_profiling.py."""

    readings: Readings

    def send(self, **request: Any) -> None: ...

    def receive(self) -> dict[str, Any]: ...


AfterTurns = Callable[[Mapping[str, Running]], None]  # by the name of the side


class _Participant:
    """One side's place in a round. A failure ends its part in the current case, and becomes that case's problem."""

    def __init__(self, worker: Worker) -> None:
        self.side = worker.side
        self.worker: Worker | None = worker
        self.live = False

    def begin(self, case: Case, readings: Readings, seed: int, *, apart: bool = False) -> None:
        """A case that is run `apart` gets a process like asv's, and asv's own timing loop."""
        self.readings, self.live, self.raised = readings, True, False
        self.case, self.plain = case, apart or case.benchmark["type"] == "peakmemory"
        self.timeout = case.benchmark.get("timeout") or self.side.timeout
        self.turns: list[turns.Turn] = []
        if self.worker and (self.plain or self.worker.plain):
            self.close()
        self.worker = self.worker or Worker(self.side, plain=self.plain)
        request = {"name": case.name, "params": case.id.params, "folder": str(self._folder()), "seed": seed}
        with self._guarded():
            if "setup_cache_key" in case.benchmark and not (self._folder() / "cache.pickle").exists():
                self.worker.begin(action="fill_cache", **request)
                self._note_problem(self.worker.receive(case.benchmark.get("setup_cache_timeout") or self.timeout))
            if self.live:
                self.worker.begin(action="run", timed=case.timed and not apart, **request)

    def send(self, **request: Any) -> None:
        if self.live and self.worker:
            self.worker.send(**request)

    def receive(self) -> dict[str, Any]:
        """Empty once this side is out."""
        reply: dict[str, Any] = {}
        if self.live and self.worker:
            with self._guarded():
                reply = self.worker.receive(self.timeout)
                self._note_problem(reply)
        return reply if self.live else {}

    def signal(self, number: signal.Signals) -> None:
        if self.worker:
            self.worker.signal(number)

    def close(self) -> None:
        if self.worker:
            self.worker.close()
        self.worker = None

    def _folder(self) -> Path:
        key = f"{self.side.suite} {self.case.benchmark.get('setup_cache_key')}"
        folder = self.side.scratch / hashlib.sha256(key.encode()).hexdigest()[:16]
        folder.mkdir(exist_ok=True)
        return folder

    def _note_problem(self, reply: dict[str, Any]) -> None:
        if "error" in reply or "skipped" in reply:
            text = self.side.with_advice(last_lines(reply.get("error") or reply["skipped"]))
            self.readings.problem, self.live = Problem("skipped" in reply, text), False
            self.raised = "error" in reply

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except WorkerError as error:
            self.readings.problem, self.live = Problem(False, str(error)), False
            self.raised = not isinstance(error, HangError)
            self.close()


class Rounds:
    """Measures head against base, a round at a time. With no base, head runs alone. Use it as a context manager.

    Starting the interpreters is a large part of a round, so from the second round on, those of the next start while
    this one measures. That disturbs the first few cases, which is why their order is random.
    """

    def __init__(
        self,
        base: Side | None,
        head: Side,
        on_pair: OnPair,
        pair_seconds: float = turns.PAIR_SECONDS,
        *,
        after_turns: AfterTurns | None = None,
    ) -> None:
        """`after_turns` gets the processes of each pair that was timed in turns, before they end."""
        self._sides = {name: side for name, side in (("base", base), ("head", head)) if side}
        self._on_pair, self._pair_seconds, self._after_turns = on_pair, pair_seconds, after_turns
        self._waiting: dict[str, Worker] = {}
        self._starts_ahead = False
        self._apart: set[Case] = set()
        self._began, self._visits = time.monotonic(), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        while self._waiting:
            self._waiting.popitem()[1].close()

    def add_pairs(self, trials: Sequence[Trial], *, deadline: float = math.inf, revisit: bool = False) -> None:
        """Add one pair to each trial, until `deadline` on the monotonic clock.

        With `revisit`, a noisy pair may take longer, and a short round goes over the timed cases several times.
        Forks of one interpreter are not independent, so all that they measure counts as one pair.
        """
        started = time.monotonic()
        seconds = self._pair_seconds * (REVISIT_STRETCH if revisit else 1)
        _import_in_one_order(*self._sides.values())
        repeats = [(trial, Trial(trial.case)) for trial in trials]
        with contextlib.ExitStack() as stack:
            stack.callback(_absorb, repeats)  # After Ctrl-C too.
            self._start_workers()
            participants = {
                n: stack.enter_context(contextlib.closing(_Participant(self._waiting.pop(n)))) for n in self._sides
            }
            if self._starts_ahead:
                self._start_workers()
            self._starts_ahead = True
            for visit in range(MOST_VISITS if revisit else 1):
                if visit and time.monotonic() > started + REVISIT_SECONDS:
                    break
                for number, (trial, fresh) in enumerate(random.sample(repeats, len(repeats)), 1):
                    if time.monotonic() < deadline and not fresh.stopped and (trial.case.timed or not visit):
                        self._announce(trial, number, len(repeats), deadline)
                        began = time.monotonic()
                        fresh.absorb(self._visit(participants, trial.case, seconds))
                        fresh.cost = min(fresh.cost, (time.monotonic() - began) / len(participants))

    def _announce(self, trial: Trial, number: int, count: int, deadline: float) -> None:
        """The time left is that of the pairs that a verdict needs, at the pace so far, or else up to `deadline`."""
        now, needed = time.monotonic(), stats.plan(count).looks[0] if trial.case.timed else 1
        visits = count * (needed - trial.pairs) - number + 1
        left = (now - self._began) / self._visits * visits if self._visits and visits > 0 else math.inf
        left = min(left, deadline - now)
        self._on_pair(Visit(trial, number, count, left if left < math.inf else None))
        self._visits += 1

    def _visit(self, participants: dict[str, _Participant], case: Case, seconds: float) -> Trial:
        """A case may fail only for being forked, called so often, or run beside its twin. So it gets a second try."""
        if case not in self._apart:
            _measure(participants, visit := Trial(case), seconds, self._after_turns)
            if not any(participant.raised for participant in participants.values()):
                return visit
            self._apart.add(case)
        _measure_apart(participants, visit := Trial(case))
        return visit

    def _start_workers(self) -> None:
        for name in _shuffled([name for name in self._sides if name not in self._waiting]):
            self._waiting[name] = Worker(self._sides[name])


def _absorb(repeats: Sequence[tuple[Trial, Trial]]) -> None:
    for trial, fresh in repeats:
        trial.absorb(fresh)


def _measure(
    participants: dict[str, _Participant], trial: Trial, seconds: float, after_turns: AfterTurns | None
) -> None:
    seed = random.getrandbits(32)
    order = _shuffled(list(participants))
    for name in order:
        participants[name].begin(trial.case, getattr(trial, name), seed)
    if not trial.case.timed:
        return _take_values([participants[name] for name in order])
    _take_turns([participants[name] for name in order], seconds)
    if after_turns and not trial.stopped:
        after_turns(participants)
    _end_turns([participants[name] for name in order])
    if "base" in participants and not trial.stopped:
        trial.add_ratios(*turns.log_ratios(participants["base"].turns, participants["head"].turns, order[0] == "base"))


def _measure_apart(participants: dict[str, _Participant], trial: Trial) -> None:
    """As asv would: one side from start to end, and then the other."""
    for name in _shuffled(list(participants)):
        participants[name].begin(trial.case, getattr(trial, name), 0, apart=True)
        _take_values([participants[name]])
    if trial.case.timed:
        for readings in trial.base, trial.head:
            readings.values = [max(value, turns.SHORTEST) for value in readings.values]
        if trial.base.values and trial.head.values:
            trial.add_ratios(*[math.log(trial.head.values[0] / trial.base.values[0])] * 2)


def _import_in_one_order(first: Side, *others: Side) -> None:
    """Each side learns its imports in an order of its own, which would give it a heap of its own in every pair."""
    for side in others:
        side.imports = {name: None for name in first.imports if name in side.imports} | side.imports


def _shuffled(names: list[str]) -> list[str]:
    return random.sample(names, len(names))


def _take_values(participants: list[_Participant]) -> None:
    for participant in participants:
        if reply := participant.receive():
            participant.readings.values.append(reply["value"])
        if participant.plain:
            participant.close()


def _take_turns(participants: list[_Participant], seconds: float) -> None:
    """Both sides of a one-thread case share one CPU. A threaded case keeps all CPUs, and its resting side is
    stopped, or else threads that spin while they wait would slow the other side down."""
    ready = [(participant, reply) for participant in participants if (reply := participant.receive())]
    threaded = any(reply["threaded"] for _, reply in ready)
    for participant, reply in ready:
        if reply["threaded"]:
            participant.readings.threads = max(participant.readings.threads, reply["threads"] or 1, 2)

    batches = turns.batches([reply["cost"] for _, reply in ready], threaded) if ready else 0

    def signal_all(number: signal.Signals, among: list[_Participant]) -> None:
        for participant in among if threaded else []:
            participant.signal(number)

    signal_all(signal.SIGSTOP, participants)
    with contextlib.nullcontext() if threaded else quiet_cpu() as cpu:
        started = time.monotonic()
        while not turns.enough(
            [participant.turns for participant in participants if participant.live],
            (time.monotonic() - started) / seconds,
        ):
            for participant in participants:
                signal_all(signal.SIGCONT, [participant])
                participant.send(batches=batches, cpu=cpu)
                participant.turns.append(participant.receive())
                signal_all(signal.SIGSTOP, [participant])
    signal_all(signal.SIGCONT, participants)


def _end_turns(participants: list[_Participant]) -> None:
    for participant in participants:
        participant.send()
    for participant in participants:
        if participant.receive():
            participant.readings.values.append(
                max(statistics.median(turn["median"] for turn in participant.turns), turns.SHORTEST)
            )
