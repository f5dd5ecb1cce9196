"""What a run has to report of the steps and drifts that it checked."""

from collections.abc import Collection, Sequence

from pixtrack.history import drifts
from pixtrack.history.recorder import Recorder
from pixtrack.model.acceptance import accepted_reason
from pixtrack.model.case import Case
from pixtrack.model.curve import curve_of
from pixtrack.model.step import Finding, Step, narrowest
from pixtrack.storage.acceptances import Acceptances


def findings_since(
    known: Collection[Step],
    recorder: Recorder,
    cases: Sequence[Case],
    lines: Sequence[Sequence[str]],
    acceptances: Acceptances,
) -> list[Finding]:
    """The ledger's steps and drifts that are not yet `known`, and the known regressions that one of those has fixed.

    Each is seen from the first of the branches in `lines` that has it.
    """
    by_id = {case.id: case for case in cases}
    all_steps, all_drifts = narrowest(recorder.ledger.steps()), recorder.ledger.drifts()
    steps = [step for step in all_steps if step not in known]
    held = [drift for drift in all_drifts if drift not in known and drift.status != "noise"]
    gains = {
        (step.case, step.commit)
        for step in steps
        if step.is_blamed and not step.is_worse(by_id[step.case].higher_is_better)
    }
    improved = {case for case, _ in gains}
    earlier = [step for step in all_steps if step.case in improved and step not in steps]
    found, results = [], recorder.measured()
    for step in *earlier, *steps, *held:
        case, line = by_id[step.case], next((line for line in lines if step.commit in line), [])
        places = {commit: place for place, commit in enumerate(line)}
        curve = curve_of(step.case, line, results)
        standing = drifts.current((each for each in all_drifts if each.case == step.case), [], places)
        is_drift = step in held
        if not is_drift and any(drifts.absorbs(drift, step, curve, places) for drift in standing):
            continue
        is_regression = step.is_blamed and step.is_worse(case.higher_is_better) and step.commit in places
        remainder = step.remainder([*all_steps, *standing], curve, places) if is_regression else None
        fixed_by = line[remainder.fixed_at] if remainder and remainder.fixed_at is not None else None
        if step not in earlier or (step.case, fixed_by) in gains:
            covering = acceptances.covering(step.previous, step.commit) if remainder and not is_drift else []
            accepted = accepted_reason(covering, step.case, step.worsening(case.higher_is_better))
            found.append(Finding(step, is_drift, remainder, fixed_by, accepted, case.higher_is_better))
    return found
