"""Both sides run the working tree's suite. The commits' own suites say which cases are new, and which are gone."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pixtrack.errors import TrackerError
from pixtrack.gate.candidates import Candidate, Say
from pixtrack.model.case import Case, Thresholds, cases_of, require_some
from pixtrack.model.side import Side
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import discovery
from pixtrack.paired.compare import Interrupted, Outcome, compare
from pixtrack.paired.engine import OnPair
from pixtrack.paired.trial import Trial
from pixtrack.reach.selection import Selection
from pixtrack.report.text import count

NOT_MEASURED = Judgement(Verdict.INCONCLUSIVE, note="not measured")
_DIRECT_SHARE = 0.5  # of a budget, that the cases which run a changed function may spend before the others


@dataclass(frozen=True)
class Suite:
    """The cases of a report. `old` and `new` are those of the base's and the head's own suites, by name.

    The `settled` ones have their verdict already, and are not run.
    """

    cases: list[Case]
    old: dict[str, Case]
    new: dict[str, Case]
    settled: dict[Case, Judgement] = field(default_factory=dict)
    share: float = 1  # of the false alarms that the whole report is allowed
    selection: Selection = field(default_factory=Selection)

    @property
    def to_measure(self) -> list[Case]:
        return [case for case in self.cases if case not in self.settled]

    @property
    def to_trace(self) -> list[Case]:
        """A benchmark that the change itself adds, edits or deletes is always run."""

        def source(own: dict[str, Case], case: Case) -> object:
            return (each := own.get(str(case))) and (each.id, each.benchmark.get("code"))

        return [case for case in self.to_measure if source(self.old, case) == source(self.new, case)]

    @property
    def reached(self) -> list[Case]:
        """The cases of which a pass needs at least one to be measured."""
        return [case for case in self.to_measure if case not in self.selection.skipped and not self.is_removed(case)]

    def part(self, cases: Sequence[Case]) -> Self:
        """The shares of a suite's parts add up to its own, so their verdicts can simply be put together."""
        part = replace(self, cases=list(cases))
        return replace(part, share=self.share * len(part.to_measure) / max(len(self.to_measure), 1))

    def is_removed(self, case: Case) -> bool:
        return str(case) in self.old and str(case) not in self.new

    def is_added(self, case: Case) -> bool:
        return str(case) in self.new and str(case) not in self.old


def find_suite(base: Candidate, head: Candidate, patterns: Sequence[str], thresholds: Thresholds, say: Say) -> Suite:
    def by_name(benchmarks: list[dict[str, object]]) -> dict[str, Case]:
        return {str(case): case for case in cases_of(benchmarks, patterns, thresholds)}

    def own_cases(candidate: Candidate) -> dict[str, Case] | None:
        try:
            return (
                by_name(discovery.benchmarks(candidate.own_suite, patterns=patterns)) if candidate.own_suite else None
            )
        except TrackerError as error:
            say(f"warning: cannot tell which benchmarks are new or removed. In {candidate.title}, pixtrack {error}")
            return None

    skipped: dict[str, str] = {}
    say(f"Looking for benchmarks in {head.side.suite}")
    on_head = discovery.benchmarks(head.side, skipped.__setitem__, patterns=patterns)
    try:
        on_base = discovery.benchmarks(base.side, beside=on_head, patterns=patterns)
    except TrackerError:
        on_base = []  # Each case then fails on the base, and says why.
    cases, old, new = by_name(on_head), own_cases(base), own_cases(head)
    if old is None or new is None:
        old, new = {}, {}
    settled = _lost(by_name(on_base), cases, skipped)
    named = {case.name for case in settled} | {case.name for name, case in old.items() if name not in new}
    settled |= _skipped({name: reason for name, reason in skipped.items() if name not in named})
    cases |= {name: case for name, case in old.items() if name not in new} | {str(case): case for case in settled}
    for pattern in patterns if cases else ():
        if not any(re.search(pattern, name) for name in cases):
            say(f"warning: no case matches --bench {pattern}")
    return Suite(require_some(list(cases.values()), patterns, head.side.suite), old, new, settled)


def _lost(on_base: dict[str, Case], on_head: dict[str, Case], skipped: dict[str, str]) -> dict[Case, Judgement]:
    """The cases that one and the same suite has with the base's build, and not with the head's.

    That blocks the change, unless the benchmark has other cases in their place, as when a parameter's repr changes.
    """
    renamed = {case.name for name, case in on_head.items() if name not in on_base}

    def judgement(case: Case) -> Judgement:
        reasons = (f"skipped on head: {why}" for name, why in skipped.items() if f"{case.name}.".startswith(f"{name}."))
        note = next(reasons, "the suite has no such case with the head's build")
        return Judgement(Verdict.REMOVED, note=note, blocking=case.name not in renamed)

    return {case: judgement(case) for name, case in on_base.items() if name not in on_head}


def _skipped(reasons: dict[str, str]) -> dict[Case, Judgement]:
    """A case stands for each module or benchmark that was left out, whose own cases are unknown."""
    described = [{"name": name, "params": [], "param_names": [], "version": ""} for name in reasons]
    cases = cases_of(each | {"type": "time", "unit": "seconds"} for each in described)
    return {case: Judgement(Verdict.SKIPPED, note=reasons[case.name]) for case in cases}


def narrow(suite: Suite, selection: Selection) -> Suite:
    """Settles the cases that the change cannot reach, which leaves their time and their false alarms to the others."""
    unreached = {case: Judgement(Verdict.UNREACHED, note=reason) for case, reason in selection.unreached.items()}
    if len(suite.to_trace) < len(suite.to_measure):  # The others have no trace, and may run any function.
        selection = replace(selection, never_run=[])
    return replace(suite, settled=suite.settled | unreached, selection=selection)


def judge_suite(
    base: Candidate,
    head: Candidate,
    suite: Suite,
    threshold: float,
    budget: float | None,
    say: Say,
    on_pair: OnPair,
) -> list[Outcome]:
    """On Ctrl-C it raises `Interrupted`, with the outcomes as they stand."""
    is_interrupted = False

    def measure(sides: tuple[Side, Side], cases: Sequence[Case], budget: float | None = budget) -> dict[Case, Outcome]:
        nonlocal is_interrupted
        if is_interrupted or not cases:
            return {}
        try:
            outcomes = compare(*sides, cases, threshold, budget, on_pair, share=suite.part(cases).share)
        except Interrupted as interruption:
            outcomes, is_interrupted = interruption.so_far, True
        return {outcome.trial.case: outcome for outcome in outcomes}

    kept = [case for case in suite.to_measure if not suite.is_removed(case)]
    say(f"Measuring {count(len(kept), 'case')}")
    direct, started = [case for case in kept if suite.selection.runs.get(case)], time.monotonic()
    share = max(len(direct) / max(len(kept), 1), _DIRECT_SHARE)
    outcomes = measure((base.side, head.side), direct, budget and budget * share)
    left = budget and max(started + budget - time.monotonic(), budget * (1 - share))
    outcomes |= measure((base.side, head.side), [case for case in kept if case not in outcomes], left)
    outcomes = {case: Outcome(Trial(case), NOT_MEASURED) for case in kept} | outcomes  # After Ctrl-C.
    outcomes |= {case: _as_new(outcomes[case]) for case in filter(suite.is_added, kept)}

    if base.own_suite:
        # A module that now imports something new fails on the base as a whole. That must not excuse its old benchmarks.
        trials = [outcome.trial for outcome in outcomes.values() if outcome.trial.case in suite.old.values()]
        outcomes |= measure(
            (base.own_suite, head.side), [t.case for t in trials if t.base.problem and not t.head.problem]
        )

        # Nor may a change hide a slowdown by deleting or skipping its benchmark, so both builds run the base's suite.
        removed = list(filter(suite.is_removed, suite.to_measure))
        skipped = [
            case for case in kept if outcomes[case].judgement.verdict is Verdict.SKIPPED and str(case) in suite.old
        ]
        old_suite = base.own_suite, replace(head.side, suite=base.own_suite.suite, imports={})
        again = measure(old_suite, [suite.old[str(case)] for case in [*removed, *skipped]])
        for case in [*removed, *skipped]:
            outcome = _as_removed(again.get(suite.old[str(case)]), case)
            if case in removed or outcome.judgement.blocking:
                outcomes[case] = outcome

    judged = [outcomes.get(case) or Outcome(Trial(case), suite.settled[case]) for case in suite.cases]
    if is_interrupted:
        raise Interrupted(judged)
    return judged


def _as_new(outcome: Outcome) -> Outcome:
    """A new or renamed benchmark that runs on both sides is judged like any other."""
    judgement = outcome.judgement
    if outcome.trial.stopped or judgement.verdict in (Verdict.FAILED, Verdict.SKIPPED):
        return outcome
    verdict = Verdict.ADDED if judgement.verdict is Verdict.UNCHANGED else judgement.verdict
    note = ", ".join(filter(None, ["new benchmark", judgement.note]))
    return replace(outcome, judgement=replace(judgement, verdict=verdict, note=note))


def _as_removed(outcome: Outcome | None, case: Case) -> Outcome:
    """`outcome` is that of the base's own benchmark. One that no longer runs went with the code that it measured."""
    note = "the head's suite does not run it"
    if not outcome or outcome.trial.stopped:
        return Outcome(Trial(case), Judgement(Verdict.REMOVED, note=note))
    judgement = outcome.judgement
    blocking = judgement.verdict is Verdict.SLOWER or judgement.blocking
    note += f", and in the base's suite it is {judgement.verdict.label}" * blocking
    return replace(outcome, judgement=replace(judgement, verdict=Verdict.REMOVED, note=note, blocking=blocking))
