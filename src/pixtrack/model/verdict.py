"""What comparing a case on two builds can conclude."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["slower", "faster", "unchanged", "inconclusive", "added", "removed", "failed"]


@dataclass(frozen=True)
class Judgement:
    """`ratio`, `low` and `high` are head over base, where those exist."""

    verdict: Verdict
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    note: str = ""
