"""One round: a fresh interpreter for each side, and from it a fresh process for each case."""

import contextlib
import hashlib
import math
import random
import signal
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pixtrack.cases import Case
from pixtrack.errors import last_lines
from pixtrack.paired.trial import Problem, Readings, Trial
from pixtrack.paired.worker import Side, Worker, WorkerError

TURN_SECONDS = 0.002
THREADED_TURN_SECONDS = 0.008  # A pool takes a while to wake.
MOST_TURNS, FEWEST_TURNS = 6, 2  # for each side
PAIR_SECONDS = 0.1  # After this, a slow case takes no more than the fewest turns.
MOST_VISITS, LINGER_SECONDS = 4, 1.0
_SHORTEST = 1e-12  # A coarse timer can read zero.

OnPair = Callable[[Trial], None]


class _Seat:
    """One side's place in a round. A failure ends its part in the current case, and becomes that case's problem."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.worker: Worker | None = Worker(side)
        self.live = False

    def begin(self, case: Case, readings: Readings, seed: int) -> None:
        self.case, self.readings, self.live = case, readings, True
        self.timeout = case.benchmark.get("timeout") or self.side.timeout
        self.turns: list[dict[str, float]] = []
        if self.plain:
            self.close()
        self.worker = self.worker or Worker(self.side, plain=self.plain)
        request = {"name": case.name, "params": case.id.params, "folder": str(self._folder()), "seed": seed}
        with self._guarded():
            if "setup_cache_key" in case.benchmark and not (self._folder() / "cache.pickle").exists():
                self.worker.begin(action="fill_cache", **request)
                self._note_problem(self.worker.receive(case.benchmark.get("setup_cache_timeout") or self.timeout))
            if self.live:
                self.worker.begin(action="run", timed=case.timed, **request)

    @property
    def plain(self) -> bool:
        return bool(self.case.benchmark["type"] == "peakmemory")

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
            text = last_lines(reply.get("error") or reply["skipped"])
            self.readings.problem, self.live = Problem("skipped" in reply, text), False

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except WorkerError as error:
            self.readings.problem, self.live = Problem(False, str(error)), False
            self.close()


def run_round(
    base: Side | None,
    head: Side,
    trials: Sequence[Trial],
    on_pair: OnPair,
    deadline: float = math.inf,
    linger: bool = False,
) -> None:
    """Add one pair to each trial, until `deadline` on the monotonic clock. With no base, head runs alone.

    With `linger`, a short round goes over the timed cases several times, to get more out of starting the interpreters.
    Forks of one interpreter are not independent, so their average counts as one pair.
    """
    started = time.monotonic()
    repeats = [(trial, Trial(trial.case)) for trial in trials]
    with contextlib.ExitStack() as stack:
        sides = {name: side for name, side in (("base", base), ("head", head)) if side}
        seats = {name: stack.enter_context(contextlib.closing(_Seat(sides[name]))) for name in _shuffled(list(sides))}
        for visit in range(MOST_VISITS if linger else 1):
            if visit and time.monotonic() > started + LINGER_SECONDS:
                break
            for trial, fresh in repeats:
                if time.monotonic() < deadline and not fresh.stopped and (trial.case.timed or not visit):
                    _measure(seats, fresh)
                    on_pair(trial)
    for trial, fresh in repeats:
        trial.absorb(fresh)


def _measure(seats: dict[str, _Seat], trial: Trial) -> None:
    seed = random.getrandbits(32)
    order = _shuffled(list(seats))
    for name in order:
        seats[name].begin(trial.case, getattr(trial, name), seed)
    if not trial.case.timed:
        return _take_values([seats[name] for name in order])
    _take_turns([seats[name] for name in order])
    if "base" in seats and not trial.stopped:
        add_ratios(trial, seats["base"].turns, seats["head"].turns, order[0] == "base")


def _shuffled(names: list[str]) -> list[str]:
    return random.sample(names, len(names))


def _take_values(seats: list[_Seat]) -> None:
    for seat in seats:
        if reply := seat.receive():
            seat.readings.values.append(reply["value"])
        if seat.plain:
            seat.close()


def _take_turns(seats: list[_Seat]) -> None:
    """Both sides of a one-thread case share one CPU. A threaded case keeps all CPUs, and its resting side is
    stopped, or else threads that spin while they wait would slow the other side down."""
    ready = [(seat, reply) for seat in seats if (reply := seat.receive())]
    threaded = any(reply["threaded"] for _, reply in ready)
    cpu = None if threaded or not ready else ready[-1][1]["cpu"]
    for seat, reply in ready:
        if reply["threaded"]:
            seat.readings.threads = max(seat.readings.threads, reply["threads"] or 1, 2)

    costs = {seat: reply["cost"] for seat, reply in ready}
    batches = dict(
        zip(costs, _batches(list(costs.values()), THREADED_TURN_SECONDS if threaded else TURN_SECONDS), strict=True)
    )

    def signal_all(number: signal.Signals, among: list[_Seat]) -> None:
        for seat in among if threaded else []:
            seat.signal(number)

    signal_all(signal.SIGSTOP, seats)
    end = time.monotonic() + PAIR_SECONDS
    for turn in range(MOST_TURNS):
        if turn >= FEWEST_TURNS and time.monotonic() > end:
            break
        for seat in seats:
            signal_all(signal.SIGCONT, [seat])
            seat.send(batches=batches.get(seat), cpu=cpu)
            seat.turns.append(seat.receive())
            signal_all(signal.SIGSTOP, [seat])
    signal_all(signal.SIGCONT, seats)
    for seat in seats:
        seat.send()
    for seat in seats:
        if seat.receive():
            seat.readings.values.append(max(statistics.median(turn["median"] for turn in seat.turns), _SHORTEST))


def _batches(costs: list[float], seconds: float) -> list[int]:
    """How many fill a turn. Sides that are close get the same number, or one would run on warmer caches."""
    close = len(costs) == 2 and max(costs) < 2 * min(costs)
    return [max(round(seconds / (max(costs) if close else cost)), 1) for cost in costs]


def add_ratios(trial: Trial, base: list[dict[str, float]], head: list[dict[str, float]], base_first: bool) -> None:
    """Each turn is held against the one before it and the one after it, which cancels a drift."""

    def log_ratio(below: float, above: float) -> float:
        return math.log(max(above, _SHORTEST) / max(below, _SHORTEST))

    later = zip(base[1:], head, strict=False) if base_first else zip(base, head[1:], strict=False)
    neighbours = [*zip(base, head, strict=True), *later]
    trial.typical.append(statistics.median(log_ratio(a["median"], b["median"]) for a, b in neighbours))
    trial.mean.append(log_ratio(sum(turn["mean"] for turn in base), sum(turn["mean"] for turn in head)))
