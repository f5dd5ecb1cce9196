"""A slowdown that is intended."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from pixtrack.model.case import CaseId, plain, worsening

_MARGIN, _WIDEST_INTERVAL = 1.05, 1.25


@dataclass(frozen=True)
class AuthoredCommit:
    """A rebase changes the hash, and keeps the subject and the author's date."""

    hash: str
    subject: str
    authored: str  # in ISO 8601

    def is_same_change(self, other: "AuthoredCommit") -> bool:
        return self.hash == other.hash or (self.subject, self.authored) == (other.subject, other.authored)


@dataclass(frozen=True)
class Acceptance:
    """It covers `commits` and, if `in_this_change`, the commit that adds its file.

    `up_to` is the ceiling in percent. `ceilings` has a lower one for each case that was measured, by `case_key`.
    """

    reason: str
    bench: tuple[str, ...]
    up_to: float | None
    in_this_change: bool
    commits: tuple[AuthoredCommit, ...]
    ceilings: dict[str, float] = field(default_factory=dict)

    def names(self, case: CaseId) -> bool:
        return any(re.search(pattern, str(case)) for pattern in self.bench)

    def ceiling(self, case: CaseId) -> float:
        """In percent."""
        return min(self.up_to or math.inf, self.ceilings.get(case_key(case.name, map(plain, case.params)), math.inf))

    def allows(self, case: CaseId, worsening: float | None) -> bool:
        """A rise from zero has no ratio, and is above every ceiling."""
        return round(math.inf if worsening is None else worsening, 9) <= round(1 + self.ceiling(case) / 100, 9)


def case_key(name: str, values: Iterable[str]) -> str:
    """`values` are those of its parameters, without quotes."""
    return f"{name}({', '.join(values)})".removesuffix("()")


def ceiling_above(ratio: float | None, low: float | None, high: float | None, higher_is_better: bool) -> float:
    """In whole percent, a little above a measured slowdown, so that it passes again and a new one does not."""
    size, bound = (worsening(each, higher_is_better) for each in (ratio, low if higher_is_better else high))
    if size is None or not math.isfinite(size):
        return math.inf
    worst = max(1, size, min(bound or size, _WIDEST_INTERVAL * size))
    return math.ceil(round(100 * (worst * _MARGIN - 1), 6))


def accepted_reason(covering: Iterable[Acceptance], case: CaseId, worsening: float | None) -> str | None:
    """Why this slowdown is intended, if it is. Ceilings do not add up: one of them has to allow it all."""
    reasons = dict.fromkeys(each.reason for each in covering if each.names(case) and each.allows(case, worsening))
    return "; ".join(reasons) or None
