"""What `pixtrack run` says of the steps that it checked."""

from pixtrack.model.commit import Commit
from pixtrack.model.context import ContextChange
from pixtrack.model.quantity import number
from pixtrack.model.step import Step
from pixtrack.report.text import printable


def describe_step(step: Step, commit: Commit) -> str:
    ratio = step.ratio if step.status == "confirmed" else step.after / step.before if step.before > 0 else None
    size = f"{number(step.before)} → {number(step.after)}" if ratio is None else f"{ratio - 1:+.1%}"
    doubt = f" (or one of {len(step.between)} before it that could not be measured)" if step.between else ""
    cause = f"; not the commit's doing, but {', '.join(step.cause)}" if step.cause and step.status == "noise" else ""
    return printable(
        f"{step.status}: {step.case} {size} at {commit}{doubt if step.status == 'confirmed' else ''}{cause}"
    )


def describe_context_change(change: ContextChange) -> str:
    return printable(f"changed between {change.previous[:8]} and {change.commit[:8]}: {', '.join(change.differences)}")
