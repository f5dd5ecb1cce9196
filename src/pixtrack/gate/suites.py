"""Both sides run the working tree's suite. The commits' own suites say which cases are new, and which are gone."""

from collections.abc import Sequence
from dataclasses import replace

from pixtrack.errors import TrackerError
from pixtrack.gate.candidates import Candidate, Say
from pixtrack.model.case import Case, cases_of, require_some
from pixtrack.model.side import Side
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import discovery
from pixtrack.paired.compare import Outcome, compare
from pixtrack.paired.engine import OnPair
from pixtrack.paired.trial import Trial


def _own_cases(candidate: Candidate, patterns: Sequence[str], say: Say) -> dict[str, Case] | None:
    if not candidate.own_suite:
        return None
    try:
        return {str(case): case for case in cases_of(discovery.benchmarks(candidate.own_suite), patterns)}
    except TrackerError as error:
        say(f"warning: cannot tell which benchmarks are new or removed. In {candidate.title}, pixtrack {error}")
        return None


def judge_suite(
    base: Candidate,
    head: Candidate,
    patterns: Sequence[str],
    threshold: float,
    budget: float | None,
    say: Say,
    on_pair: OnPair,
) -> list[Outcome]:
    def measure(base_side: Side, cases: Sequence[Case]) -> dict[str, Outcome]:
        outcomes = compare(base_side, head.side, cases, threshold, budget, on_pair)
        return {str(outcome.trial.case): outcome for outcome in outcomes}

    cases = {str(case): case for case in cases_of(discovery.benchmarks(head.side), patterns)}
    old, new = _own_cases(base, patterns, say), _own_cases(head, patterns, say)
    if old is None or new is None:
        old, new = {}, {}
    removed = {name: case for name, case in old.items() if name not in new}
    added = new.keys() - old.keys()
    require_some([*cases.values(), *removed.values()], patterns, head.side.suite)

    kept = [case for name, case in cases.items() if name not in removed]
    say(f"Measuring {len(kept)} case{'s' * (len(kept) != 1)}")
    outcomes = measure(base.side, kept)

    # A module that now imports something new fails on the base as a whole. That must not excuse its old benchmarks.
    trials = [outcome.trial for outcome in outcomes.values()]
    head_only = [t.case for t in trials if t.base.problem and not t.head.problem and t.case in old.values()]
    if base.own_suite and head_only:
        outcomes |= measure(base.own_suite, head_only)

    for name in added & outcomes.keys():
        trial, judgement = outcomes[name].trial, outcomes[name].judgement
        if judgement.verdict not in (Verdict.FAILED, Verdict.ADDED) and not trial.head.problem:
            outcomes[name] = Outcome(trial, replace(judgement, verdict=Verdict.ADDED, note="new benchmark"))
    gone = Judgement(Verdict.REMOVED, note="not in the head's suite")
    return [*outcomes.values(), *(Outcome(Trial(case), gone) for case in removed.values())]
