"""Checks a history's steps, then its drifts, and says what a run has to report of them."""

from collections.abc import Callable, Sequence

from pixtrack.history import drifts
from pixtrack.history.checker import Checker
from pixtrack.history.drift_checker import check_drifts
from pixtrack.history.recorder import Recorder
from pixtrack.model.acceptance import accepted_reason
from pixtrack.model.case import Case
from pixtrack.model.curve import Curve, Remainder, curve_of, remainder_of
from pixtrack.model.step import Finding, Step, narrowest
from pixtrack.storage.acceptances import Acceptances
from pixtrack.vcs import git


def check_history(
    recorder: Recorder,
    cases: Sequence[Case],
    tips: Sequence[str],
    threshold: float,
    retry_unchecked: bool,
    say: Callable[[str], None],
) -> list[Finding]:
    """Along the history of each tip. Returns what is newly checked or fixed, seen from the first tip with it."""
    checker = Checker(recorder, cases, threshold, say)
    steps = checker.check(tips, retry_unchecked)
    lines = [git.first_parents(recorder.project.repo_dir, tip) for tip in tips]
    checked = [
        drift
        for line in lines
        for drift in check_drifts(recorder, checker, cases, line, threshold, retry_unchecked, say)
    ]
    held = [drift for drift in checked if drift.status != "noise"]
    acceptances = Acceptances(recorder.project.repo_dir, tips[-1], lambda error: say(f"Left out: {error}"))
    return _findings(recorder, steps, held, lines, acceptances)


def _findings(
    recorder: Recorder, steps: list[Step], held: list[Step], lines: list[list[str]], acceptances: Acceptances
) -> list[Finding]:
    """For the new `steps`, the new drifts that `held`, and the earlier regressions that a new step has fixed."""
    all_steps, all_drifts = narrowest(recorder.ledger.steps()), recorder.ledger.drifts()
    gains = {(step.case, step.commit) for step in steps if step.status != "noise" and step.measured_after < step.before}
    improved = {case for case, _ in gains}
    earlier = [step for step in all_steps if step.case in improved and step not in steps]
    found = []
    for step in *earlier, *steps, *held:
        line = next((line for line in lines if step.commit in line), [])
        places = {commit: place for place, commit in enumerate(line)}
        curve = curve_of(step.case, line, recorder.store.results)
        standing = drifts.current((each for each in all_drifts if each.case == step.case), [], places)
        is_drift = step in held
        if not is_drift and any(drifts.absorbs(drift, step, curve, places) for drift in standing):
            continue
        remainder = _remainder(step, [*all_steps, *standing], curve, places)
        fixed_by = line[remainder.fixed_at] if remainder and remainder.fixed_at is not None else None
        if step not in earlier or (step.case, fixed_by) in gains:
            covering = acceptances.covering(step.previous, step.commit) if remainder and not is_drift else []
            accepted = accepted_reason(covering, step.case, step.measured_ratio)
            found.append(Finding(step, is_drift, remainder, fixed_by, accepted))
    return found


def _remainder(step: Step, others: Sequence[Step], curve: Curve, places: dict[str, int]) -> Remainder | None:
    if step.status == "noise" or step.measured_after <= step.before or step.commit not in places:
        return None
    levels = {
        places[each.commit]: each.measured_after
        for each in others
        if each.case == step.case and each.commit in places and (each.status != "noise" or each.cause)
    }
    return remainder_of(curve, places[step.commit], step.before, step.measured_after, levels)
