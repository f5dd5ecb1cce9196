"""What `pixtrack run` says of the steps and drifts that it checked."""

import math

from pixtrack.model.commit import Commit
from pixtrack.model.context import ContextChange
from pixtrack.model.curve import Remainder
from pixtrack.model.quantity import change, number
from pixtrack.model.step import Finding, Step
from pixtrack.report.text import printable, some

_MOST_DIFFERENCES = 6


def describe_finding(finding: Finding, commit: Commit) -> str:
    step = finding.step
    size = _size(step.before, step.measured_after) + " (higher is better)" * finding.higher_is_better
    if step.package:
        where = "measured at" if step.previous == step.commit else "first seen at"
        what = f"{step.status}: {step.case} {size} by {', '.join(step.cause)}, {where}"
    elif finding.is_drift:
        what = f"{step.status} drift: {step.case} {size} from {step.previous[:8]} to"
    else:
        what = f"{step.status}: {step.case} {size} at"
    in_doubt = step.between and step.status == "confirmed"
    doubt = f" (or one of {len(step.between)} before it that were not measured)" if in_doubt else ""
    cause = f"; not the commit's doing, but {', '.join(step.cause)}" if step.cause and step.status == "noise" else ""
    fixed = f"; fixed by {finding.fixed_by[:8]}" if finding.fixed_by else ""
    accepted = f"; accepted: {finding.accepted}" if finding.accepted else ""
    return printable(f"{what} {commit}{doubt}{cause}{_remains(step, finding.remainder)}{fixed}{accepted}")


def _size(before: float, after: float) -> str:
    return change(after / before) if before > 0 and 0 <= after < math.inf else f"{number(before)} → {number(after)}"


def _remains(step: Step, remainder: Remainder | None) -> str:
    if remainder is None:
        return ""
    left = remainder.value
    amount = {step.before: "none of it", step.measured_after: "all of it"}.get(left) or _size(step.before, left)
    return f"; {amount} remains"


def describe_context_change(found: ContextChange) -> str:
    return printable(
        f"changed between {found.previous[:8]} and {found.commit[:8]}: {some(found.differences, _MOST_DIFFERENCES)}"
    )
