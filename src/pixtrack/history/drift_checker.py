"""Compares the two ends of each suspected drift."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from pixtrack.history import drifts
from pixtrack.history.checker import Checker, status_of
from pixtrack.history.recorder import Recorder
from pixtrack.history.suspects import Suspect
from pixtrack.model.case import Case
from pixtrack.model.curve import curve_of
from pixtrack.model.step import Step
from pixtrack.model.verdict import Verdict

_MOST_COMPARISONS = 5  # in one run, since each may take two builds. The largest drifts come first.


def check_drifts(
    recorder: Recorder,
    checker: Checker,
    cases: Sequence[Case],
    line: Sequence[str],
    threshold: float,
    retry_unchecked: bool,
    say: Callable[[str], None],
) -> list[Step]:
    """Along `line`, a branch's commits from the oldest, whose steps have been checked. Returns the new verdicts."""
    ledger, places = recorder.ledger, {commit: place for place, commit in enumerate(line)}
    steps = ledger.steps()
    known = [each for each in ledger.drifts() if not (retry_unchecked and each.status == "unchecked")]
    by_ends: dict[tuple[str, str], list[Suspect]] = defaultdict(list)
    for case in cases:
        curve = curve_of(case.id, line, recorder.store.results)
        for new in drifts.suspected(case.id, curve, steps, threshold, case.tolerance, drifts.WORTH_CHECKING):
            if not any(drifts.overlap(new, old, places) and _same_size(new, old, threshold) for old in known):
                suspect = Suspect(case, new.previous, new.commit, new.before, new.after, ())
                by_ends[new.previous, new.commit].append(suspect)
    largest = sorted(by_ends, key=lambda ends: -max(each.after / each.before for each in by_ends[ends]))
    chosen = {ends: by_ends[ends] for ends in largest[:_MOST_COMPARISONS]}
    for (since, commit), group in chosen.items():
        say(f"Checking {len(group)} suspected of drifting from {since[:8]} to {commit[:8]}")
    checked = []
    for group, judgements in checker.measure_again(chosen):
        verdicts = []
        for suspect, judgement in zip(group, judgements, strict=True):
            status = "noise" if judgement.verdict is Verdict.FASTER else status_of(suspect, judgement)
            figures = suspect.before, suspect.after, judgement.ratio, judgement.low, judgement.high
            verdicts.append(Step(suspect.case.id, suspect.previous, suspect.commit, status, *figures))
        ledger.add_drifts(verdicts)
        checked += verdicts
    return checked


def _same_size(new: Step, old: Step, threshold: float) -> bool:
    """Scatter moves a drift's ends a little with each new point, which is no reason to measure again."""
    return math.isclose(new.after * old.before, old.after * new.before, rel_tol=threshold / 3)
