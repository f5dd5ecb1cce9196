"""A step in a history, and what came of checking it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pixtrack.model.case import CaseId
from pixtrack.model.curve import Remainder

Status = Literal["confirmed", "noise", "unchecked"]


@dataclass(frozen=True)
class StepId:
    """A case is checked once between any two commits."""

    case: CaseId
    previous: str
    commit: str


@dataclass(frozen=True)
class Step:
    """A suspected step from `previous` to `commit`, and what measuring the two against each other showed.

    `ratio` is null where `before` is not positive. `low` and `high` are null too if the pairs were too few.
    `between` lists the commits, oldest first, that could have made the step in place of `commit`.
    `cause` says what else changed, for a step that was recorded but that the commit did not make.
    """

    case: CaseId
    previous: str
    commit: str
    status: Status
    before: float
    after: float
    ratio: float | None
    low: float | None
    high: float | None
    between: tuple[str, ...] = ()
    cause: tuple[str, ...] = ()

    @property
    def id(self) -> StepId:
        return StepId(self.case, self.previous, self.commit)

    @property
    def measured_after(self) -> float:
        """`after`, or the better figure that a confirming comparison of the two commits gives."""
        return self.before * self.ratio if self.status == "confirmed" and self.ratio is not None else self.after

    @property
    def measured_ratio(self) -> float | None:
        return self.measured_after / self.before if self.before > 0 else None


@dataclass(frozen=True)
class Finding:
    """A step or a drift that a run has checked."""

    step: Step
    is_drift: bool
    remainder: Remainder | None = None  # of a regression
    fixed_by: str | None = None  # the commit that took it back
    accepted: str | None = None  # why it is intended


def narrowest(steps: Sequence[Step]) -> list[Step]:
    """Without the steps that were bisected to a confirmed one inside their range."""
    confirmed: dict[CaseId, list[Step]] = {}
    for step in steps:
        if step.status == "confirmed":
            confirmed.setdefault(step.case, []).append(step)

    def holds(wide: Step, narrow: Step) -> bool:
        return len(narrow.between) < len(wide.between) and narrow.commit in (*wide.between, wide.commit)

    return [step for step in steps if not any(holds(step, other) for other in confirmed.get(step.case, []))]
