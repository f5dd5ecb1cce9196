"""A step in a history, and what came of checking it."""

import collections
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pixtrack.model.case import CaseId, worsening
from pixtrack.model.curve import Curve, Remainder, remainder_of

Status = Literal["confirmed", "noise", "unchecked"]


@dataclass(frozen=True)
class StepId:
    """A case is checked once between any two commits, and once more for each package that changed there."""

    case: CaseId
    previous: str
    commit: str
    package: str | None = None


@dataclass(frozen=True)
class Step:
    """A suspected step from `previous` to `commit`, and what measuring the two against each other showed.

    `ratio` is null where `before` is not positive. `low` and `high` are null too if the pairs were too few.
    `between` lists the commits, oldest first, that could have made the step in place of `commit`.
    `cause` says what else changed, for a step that was recorded but that the commit did not make.
    `package` names the upgrade among those that is confirmed to have made it.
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
    package: str | None = None

    @property
    def id(self) -> StepId:
        return StepId(self.case, self.previous, self.commit, self.package)

    @property
    def is_blamed(self) -> bool:
        """Whether its commits or its `package` made it, as far as anyone knows."""
        return self.status != "noise" and bool(self.package or not self.cause)

    @property
    def is_measured_again(self) -> bool:
        """Whether a direct comparison of its two sides gives a better figure than the stored values do."""
        if self.ratio is None or self.status == "unchecked" or (self.cause and not self.package):
            return False
        return all(math.isfinite(figure or 0) for figure in (self.ratio, self.low, self.high))

    @property
    def measured_after(self) -> float:
        """`after`, or the better figure that the direct comparison gives."""
        return self.before * self.ratio if self.is_measured_again and self.ratio is not None else self.after

    @property
    def measured_ratio(self) -> float | None:
        return self.ratio if self.is_measured_again else ratio_of(self.before, self.after)

    def worsening(self, higher_is_better: bool) -> float | None:
        """`measured_ratio`, turned so that above 1 is worse."""
        return worsening(self.measured_ratio, higher_is_better)

    def is_worse(self, higher_is_better: bool) -> bool:
        return self.measured_after < self.before if higher_is_better else self.measured_after > self.before

    def remainder(self, others: Iterable["Step"], curve: Curve, places: Mapping[str, int]) -> Remainder:
        """What the later ones of `others` have left of this regression."""
        levels = {
            places[each.commit]: each.measured_after
            for each in others
            if each.case == self.case and each.commit in places and (each.status != "noise" or each.cause)
        }
        return remainder_of(curve, places[self.commit], self.before, self.measured_after, levels)


def ratio_of(before: float, after: float) -> float | None:
    return after / before if before > 0 and after >= 0 else None


@dataclass(frozen=True)
class Finding:
    """A step or a drift, and what has become of it."""

    step: Step
    is_drift: bool
    remainder: Remainder | None = None  # of a regression
    fixed_by: str | None = None  # the commit that took it back
    accepted: str | None = None  # why it is intended
    higher_is_better: bool = False


def narrowest(steps: Sequence[Step]) -> list[Step]:
    """Without the steps that were bisected to a confirmed one inside their range."""
    confirmed: dict[tuple[CaseId, str | None], list[Step]] = collections.defaultdict(list)
    for step in steps:
        if step.status == "confirmed":
            confirmed[step.case, step.package].append(step)

    def holds(wide: Step, narrow: Step) -> bool:
        if wide.previous == wide.commit:  # An upgrade that had no later commit to end at.
            return wide.previous == narrow.previous != narrow.commit
        return len(narrow.between) < len(wide.between) and narrow.commit in (*wide.between, wide.commit)

    return [step for step in steps if not any(holds(step, other) for other in confirmed[step.case, step.package])]
