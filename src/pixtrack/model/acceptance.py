"""A slowdown that is intended."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from pixtrack.model.case import CaseId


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
    """It covers `commits` and, if `in_this_change`, the commit that adds its file. `up_to` is in percent."""

    reason: str
    bench: tuple[str, ...]
    up_to: float | None
    in_this_change: bool
    commits: tuple[AuthoredCommit, ...]

    @property
    def ceiling(self) -> float:
        """The highest ratio that it accepts."""
        return math.inf if self.up_to is None else (100 + self.up_to) / 100

    def names(self, case: CaseId) -> bool:
        return any(re.search(pattern, str(case)) for pattern in self.bench)

    def allows(self, ratio: float | None) -> bool:
        """A rise from zero has no ratio, and is above every ceiling."""
        return self.up_to is None or (ratio is not None and round(ratio, 9) <= round(self.ceiling, 9))


def accepted_reason(covering: Iterable[Acceptance], case: CaseId, ratio: float | None) -> str | None:
    """Why this slowdown is intended, if it is. Ceilings do not add up: one of them has to allow it all."""
    reasons = dict.fromkeys(each.reason for each in covering if each.names(case) and each.allows(ratio))
    return "; ".join(reasons) or None
