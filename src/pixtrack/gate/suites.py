"""Both sides run the working tree's suite. The commits' own suites say which cases are new, and which are gone."""

from collections.abc import Sequence
from dataclasses import replace

from pixtrack.errors import TrackerError
from pixtrack.gate.candidates import Candidate, Say
from pixtrack.model.case import Case, cases_of, require_some
from pixtrack.model.verdict import Judgement
from pixtrack.paired import discovery
from pixtrack.paired.compare import compare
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
) -> list[tuple[Trial, Judgement]]:
    cases = {str(case): case for case in cases_of(discovery.benchmarks(head.side), patterns)}
    old, new = _own_cases(base, patterns, say), _own_cases(head, patterns, say)
    if old is None or new is None:
        old, new = {}, {}
    removed = {name: case for name, case in old.items() if name not in new}
    added = new.keys() - old.keys()
    require_some([*cases.values(), *removed.values()], patterns, head.side.suite)

    kept = [case for name, case in cases.items() if name not in removed]
    say(f"Measuring {len(kept)} cases")
    judged = {str(pair[0].case): pair for pair in compare(base.side, head.side, kept, threshold, budget, on_pair)}

    # A module that now imports something new fails on the base as a whole. That must not excuse its old benchmarks.
    stranded = [t.case for t, _ in judged.values() if t.base.problem and not t.head.problem and t.case in old.values()]
    if base.own_suite and stranded:
        again = compare(base.own_suite, head.side, stranded, threshold, budget, on_pair)
        judged |= {str(pair[0].case): pair for pair in again}

    for name in added & judged.keys():
        trial, judgement = judged[name]
        if judgement.verdict not in ("failed", "added") and not trial.head.problem:
            judged[name] = trial, replace(judgement, verdict="added", note="new benchmark")
    gone = [(Trial(case), Judgement("removed", note="not in the head's suite")) for case in removed.values()]
    return [*judged.values(), *gone]
