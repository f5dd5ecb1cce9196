"""Explains one case after another, spending pairs of processes on each until its answer is clear.

A case is timed first with no profiler, which gives the time of a call. Then the two sides take turns under the
profilers, which give only shares of that time. ranking.py says when a function stands out, and when to stop.
"""

import functools
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.explain import attribution, callgrind, ranking
from pixtrack.explain.locating import Locator
from pixtrack.explain.recording import Profiler, SideFailedError, elapsed_per_call
from pixtrack.explain.samples import ProfilerError, Samples
from pixtrack.explain.sources import Sources
from pixtrack.model.case import Case, plain_params
from pixtrack.model.explanation import Explanation
from pixtrack.model.side import Side
from pixtrack.paired.engine import Rounds, Running
from pixtrack.paired.trial import Trial

BUDGET = 12.0  # seconds for one case

# A large change is clear after two short pairs. A small one needs long pairs, which waste less time on starting.
_PAIR_SECONDS = 0.5, 1.5, 3.5
_FEWEST_PAIRS = 2
_FEWEST_SAMPLES, _MOST_TRIES = 30, 3  # On a crowded machine, a profiler may hardly get to run.
_MOST_DISAGREEMENT = 50  # between a benchmark's own timer and the clock
_MOST_WAITING = 0.2  # of a case's time
_INTERVAL_ERRORS = 5  # about the width of the gate's interval
_ERROR_WITHOUT_INTERVAL = 0.03

_Pair = Mapping[str, Samples]  # by side


@dataclass(frozen=True)
class Timing:
    """The time of a call on the base, and the head's ratio. Profilers slow a process, so they give only shares."""

    base: float
    ratio: float
    low: float | None
    high: float | None

    @property
    def head(self) -> float:
        return self.base * self.ratio

    @property
    def ratio_error(self) -> float:
        if self.low and self.high and math.isfinite(self.high):
            return math.log(self.high / self.low) / _INTERVAL_ERRORS
        return _ERROR_WITHOUT_INTERVAL


class Explainer:
    """`commits` are those that the two sides were built from."""

    def __init__(self, project: Project, base: Side, head: Side, commits: tuple[str, str]) -> None:
        self._project, self._commits = project, commits
        # The case of --script then runs in the process that the profilers see.
        self._base, self._head = (replace(s, environ=s.environ | {"PIXTRACK_PROFILING": "1"}) for s in (base, head))

    @functools.cached_property
    def _locators(self) -> dict[str, Locator]:
        sources, name = Sources(self._project.repo_dir, *self._commits), self._project.conf.project
        return {
            "base": Locator(sources, sources.base, self._base, name),
            "head": Locator(sources, sources.head, self._head, name),
        }

    @staticmethod
    def unmeasured(trial: Trial) -> Explanation:
        return Explanation(trial.case.name, plain_params(trial.case.params), notes=(_why_not(trial),))

    def explain(self, case: Case, timing: Timing, budget: float) -> Explanation:
        """It gets one usable pair however small the `budget`, in seconds. What goes wrong becomes a note: the verdict
        that is being explained must not be lost over it."""
        timed = Explanation(case.name, plain_params(case.params), timing.ratio, timing.base, timing.head)
        try:
            return self._profiled(timed, Trial(case), timing, budget)
        except (TrackerError, SideFailedError, OSError) as error:
            return replace(timed, notes=(f"It could not be profiled: {error}",))

    def with_instructions(self, case: Case, explanation: Explanation) -> Explanation:
        try:
            return replace(explanation, instructions=callgrind.count(self._base, self._head, case))
        except ProfilerError as error:
            return replace(explanation, notes=(*explanation.notes, f"Instructions were not counted: {error}."))

    def _profiled(self, explanation: Explanation, trial: Trial, timing: Timing, budget: float) -> Explanation:
        deadline, seconds = time.monotonic() + budget, _PAIR_SECONDS[0]
        profiler = Profiler(self._locators, self._head.scratch)
        fresh: list[_Pair] = []
        recorded: list[_Pair] = []

        def after_turns(processes: Mapping[str, Running]) -> None:
            if not trial.pairs and _MOST_DISAGREEMENT * elapsed_per_call(processes["head"]) < timing.head:
                raise TrackerError("its timer does not measure elapsed time")
            fresh.append(profiler.record(processes, seconds))

        with Rounds(self._base, self._head, lambda trial: None, after_turns=after_turns) as rounds:
            while seconds >= _PAIR_SECONDS[0]:
                started = time.monotonic()
                rounds.add_pairs([trial])
                if trial.stopped or not fresh:
                    return replace(explanation, notes=(_why_not(trial),))
                sides = fresh.pop()
                profiler.adapt(sides["head"], timing.head)
                if all(samples.main.total() >= _FEWEST_SAMPLES for samples in sides.values()):
                    recorded.append(sides)
                    explanation = self._compared(explanation, timing, recorded)
                if len(recorded) >= _FEWEST_PAIRS and ranking.is_settled(explanation.functions, timing.ratio):
                    break
                overhead = time.monotonic() - started - seconds
                seconds = min(_PAIR_SECONDS[: trial.pairs + 1][-1], deadline - time.monotonic() - overhead)
                if not recorded and trial.pairs < _MOST_TRIES:
                    seconds = _PAIR_SECONDS[trial.pairs]
        notes = _notes(profiler.failures)
        if not recorded:
            notes.append(
                "Too few samples fell in the timed calls. Setup takes nearly all the time, or no core is free."
            )
        elif not explanation.standouts():
            notes += load_note([samples for pair in recorded for samples in pair.values()])
        return replace(explanation, profilers=tuple(profiler.used), notes=tuple(notes))

    def _compared(self, explanation: Explanation, timing: Timing, recorded: Sequence[_Pair]) -> Explanation:
        everything = [(side, samples) for pair in recorded for side, samples in pair.items()]
        separate = {
            place
            for side, samples in everything
            for place in attribution.separate_functions(samples, self._locators[side].place)
        }

        def profile(pair: _Pair, side: str, seconds: float) -> attribution.Profile:
            return attribution.profile(pair[side], self._locators[side].place, separate, seconds)

        pairs = [
            ranking.Pair(
                profile(pair, "base", timing.base),
                profile(pair, "head", timing.head),
                samples=min(samples.main.total() / samples.clumping for samples in pair.values()),
                native_samples=min(samples.perf_main.total() for samples in pair.values()),
            )
            for pair in recorded
        ]
        return replace(
            explanation,
            functions=tuple(ranking.functions(pairs, timing.base, timing.head, timing.ratio_error)),
            callers=tuple(ranking.callers(pairs, timing.base, timing.head, timing.ratio_error)),
            calls=tuple(ranking.calls(pairs)),
            samples=sum(samples.total() for _, samples in everything),
        )


def _why_not(trial: Trial) -> str:
    for side, problem in ("head", trial.head.problem), ("base", trial.base.problem):
        if problem:
            reason = problem.text.strip().rpartition("\n")[2]
            return f"It {'is skipped' if problem.skipped else 'failed'} on {side}{f': {reason}' if reason else '.'}"
    return "It cannot be called over and over in one process, which profiling needs."


def load_note(recorded: Sequence[Samples]) -> list[str]:
    """Says so if other programs kept the case from the CPU for long enough to blur its samples."""
    share = sum(each.waited for each in recorded) / sum(each.seconds for each in recorded)
    busy = f"The machine was busy: the case waited for a CPU for {min(share, 1):.0%} of its time, which blurs a profile"
    return [f"{busy}. Try again when a core is free."] if share > _MOST_WAITING else []


def _notes(failures: Mapping[str, str]) -> list[str]:
    if "py-spy" in failures:
        return [
            f"Only the main thread's Python frames were sampled, because py-spy could not run: {failures['py-spy']}. "
            "Time in native code counts for the Python function that calls it, or for that one's caller."
        ]
    if "perf" in failures:
        return [f"Threads that have no Python frames were not sampled, because perf could not run: {failures['perf']}."]
    return []
