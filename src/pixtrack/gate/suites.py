"""Both sides run the working tree's suite. The commits' own suites say which cases are new, and which are gone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from pixtrack.errors import TrackerError
from pixtrack.gate.candidates import Candidate, Say
from pixtrack.model.case import Case, cases_of, require_some
from pixtrack.model.side import Side
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import discovery
from pixtrack.paired.compare import Interrupted, Outcome, compare
from pixtrack.paired.engine import OnPair
from pixtrack.paired.trial import Trial


@dataclass(frozen=True)
class Suite:
    """The cases of a report. `old` and `new` are those of the base's and the head's own suites, by name."""

    cases: list[Case]
    old: dict[str, Case]
    new: dict[str, Case]
    share: float = 1  # of the false alarms that the whole report is allowed

    def part(self, cases: Sequence[Case]) -> Self:
        """The shares of a suite's parts add up to its own, so their verdicts can simply be put together."""
        return replace(self, cases=list(cases), share=self.share * len(cases) / len(self.cases))

    def is_removed(self, case: Case) -> bool:
        return str(case) in self.old and str(case) not in self.new

    def is_added(self, case: Case) -> bool:
        return str(case) in self.new and str(case) not in self.old


def _own_cases(candidate: Candidate, patterns: Sequence[str], say: Say) -> dict[str, Case] | None:
    if not candidate.own_suite:
        return None
    try:
        return {str(case): case for case in cases_of(discovery.benchmarks(candidate.own_suite), patterns)}
    except TrackerError as error:
        say(f"warning: cannot tell which benchmarks are new or removed. In {candidate.title}, pixtrack {error}")
        return None


def find_suite(base: Candidate, head: Candidate, patterns: Sequence[str], say: Say) -> Suite:
    cases = {str(case): case for case in cases_of(discovery.benchmarks(head.side), patterns)}
    old, new = _own_cases(base, patterns, say), _own_cases(head, patterns, say)
    if old is None or new is None:
        old, new = {}, {}
    cases |= {name: case for name, case in old.items() if name not in new}
    return Suite(require_some(list(cases.values()), patterns, head.side.suite), old, new)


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

    def measure(base_side: Side, cases: Sequence[Case]) -> dict[Case, Outcome]:
        nonlocal is_interrupted
        if is_interrupted or not cases:
            return {}
        try:
            outcomes = compare(base_side, head.side, cases, threshold, budget, on_pair, share=suite.share)
        except Interrupted as interruption:
            outcomes, is_interrupted = interruption.so_far, True
        return {outcome.trial.case: outcome for outcome in outcomes}

    kept = [case for case in suite.cases if not suite.is_removed(case)]
    say(f"Measuring {len(kept)} case{'s' * (len(kept) != 1)}")
    outcomes = measure(base.side, kept)

    # A module that now imports something new fails on the base as a whole. That must not excuse its old benchmarks.
    trials = [outcome.trial for outcome in outcomes.values()]
    head_only = [t.case for t in trials if t.base.problem and not t.head.problem and t.case in suite.old.values()]
    if base.own_suite:
        outcomes |= measure(base.own_suite, head_only)

    for case in filter(suite.is_added, kept):
        trial, judgement = outcomes[case].trial, outcomes[case].judgement
        if judgement.verdict not in (Verdict.FAILED, Verdict.ADDED) and not trial.head.problem:
            outcomes[case] = Outcome(trial, replace(judgement, verdict=Verdict.ADDED, note="new benchmark"))
    gone = Judgement(Verdict.REMOVED, note="not in the head's suite")
    judged = [*outcomes.values(), *(Outcome(Trial(case), gone) for case in filter(suite.is_removed, suite.cases))]
    if is_interrupted:
        raise Interrupted(judged)
    return judged
