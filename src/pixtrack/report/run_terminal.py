"""What `pixtrack run` says of the steps that it checked."""

import math

from pixtrack.model.commit import Commit
from pixtrack.model.context import ContextChange
from pixtrack.model.quantity import change, number
from pixtrack.model.step import Step
from pixtrack.report.text import printable


def describe_step(step: Step, commit: Commit) -> str:
    ratio = step.ratio if step.status == "confirmed" else step.after / step.before if step.before > 0 else None
    size = (
        f"{number(step.before)} → {number(step.after)}" if ratio is None or not 0 <= ratio < math.inf else change(ratio)
    )
    doubt = f" (or one of {len(step.between)} before it that could not be measured)" if step.between else ""
    cause = f"; not the commit's doing, but {', '.join(step.cause)}" if step.cause and step.status == "noise" else ""
    return printable(
        f"{step.status}: {step.case} {size} at {commit}{doubt if step.status == 'confirmed' else ''}{cause}"
    )


def describe_context_change(found: ContextChange) -> str:
    return printable(f"changed between {found.previous[:8]} and {found.commit[:8]}: {', '.join(found.differences)}")
