"""What comparing a case on two builds can conclude."""

import enum
from dataclasses import dataclass
from typing import Self

from pixtrack.model.exit_code import ExitCode


class Verdict(enum.StrEnum):
    """In the order in which reports list them. A verdict cannot be defined without its exit codes."""

    # The label, the exit code, and the exit code under --strict.
    SLOWER = "slower", ExitCode.REGRESSION, ExitCode.REGRESSION
    FAILED = "failed", ExitCode.FAILURE, ExitCode.FAILURE
    REMOVED = "removed", ExitCode.OK, ExitCode.REGRESSION
    FASTER = "faster", ExitCode.OK, ExitCode.OK
    INCONCLUSIVE = "inconclusive", ExitCode.OK, ExitCode.REGRESSION
    ADDED = "added", ExitCode.OK, ExitCode.OK
    SKIPPED = "skipped", ExitCode.OK, ExitCode.OK
    UNCHANGED = "unchanged", ExitCode.OK, ExitCode.OK
    UNREACHED = "unreached", ExitCode.OK, ExitCode.OK

    label: str  # in reports and in JSON
    exit_code: ExitCode
    strict_exit_code: ExitCode

    def __new__(cls, label: str, exit_code: ExitCode, strict_exit_code: ExitCode) -> Self:
        verdict = str.__new__(cls, label)
        verdict._value_ = verdict.label = label
        verdict.exit_code, verdict.strict_exit_code = exit_code, strict_exit_code
        return verdict

    @property
    def is_change(self) -> bool:
        """Whether it claims that the two sides differ, and so could be a false alarm."""
        return self in (Verdict.SLOWER, Verdict.FASTER)

    @property
    def opposite(self) -> "Verdict":
        return {Verdict.SLOWER: Verdict.FASTER, Verdict.FASTER: Verdict.SLOWER}.get(self, self)

    @property
    def is_bad(self) -> bool:
        return self.exit_code is not ExitCode.OK


@dataclass(frozen=True)
class Judgement:
    """`ratio`, `low` and `high` are head over base, where those exist.

    A `blocking` case does not pass, though its verdict would: it is inconclusive and may well be slower, or the head
    has stopped running it.
    """

    verdict: Verdict
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    note: str = ""
    blocking: bool = False
