"""Where the time of a case went, on each of two builds. All times are seconds for one call."""

from dataclasses import dataclass

from pixtrack.model.case import CaseId
from pixtrack.model.step import StepId

OTHER_THREADS = "other threads"  # the box of the flame graph that holds their calls


@dataclass(frozen=True)
class Function:
    """Its own time includes that of the code outside the project that it calls, of which `callee` changed most.

    `file` is a path in the repository, or else the name of a library. `changed` says whether the diff touches the
    function, and `stands_out` whether its change in time is beyond the noise, whose standard error is `error`.
    """

    function: str
    file: str
    line: int | None
    base: float
    head: float
    changed: bool
    error: float
    stands_out: bool
    callee: str | None = None

    @property
    def gain(self) -> float:
        return self.head - self.base

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Call:
    """A box of the flame graph, with the time of all that is above it. `parent` is the index of an earlier one."""

    parent: int | None
    function: str
    file: str
    base: float
    head: float


@dataclass(frozen=True)
class Instructions:
    """Executed in one call, on all threads."""

    base: float
    head: float


@dataclass(frozen=True)
class Explanation:
    """`functions` start with the one that gained most. A case that could not be profiled has none, and a note.

    `callers` are changed functions under which the project's unchanged ones gained or lost time. The times of such a
    caller are those of these callees, and its `callee` is the one that changed most.
    """

    name: str
    params: dict[str, str]
    ratio: float | None = None
    base: float | None = None
    head: float | None = None
    functions: tuple[Function, ...] = ()
    calls: tuple[Call, ...] = ()
    profilers: tuple[str, ...] = ()
    samples: int = 0
    notes: tuple[str, ...] = ()
    instructions: Instructions | None = None
    callers: tuple[Function, ...] = ()

    def standouts(self) -> list[Function]:
        """The largest change in the direction of the whole case comes first."""
        found = [function for function in self.functions if function.stands_out]
        return found[::-1] if self.ratio and self.ratio < 1 else found

    def gain_in_callee(self, function: Function) -> float | None:
        """What the flame graph's boxes of `function.callee` gained under that function, if it has any."""
        callers: list[set[tuple[str, str]]] = []  # of each box, itself included
        gains = []
        for call in self.calls:
            above = set() if call.parent is None else callers[call.parent]
            callers.append(above | {(call.function, call.file)})
            is_outermost = (call.function, call.file) not in above
            if call.function == function.callee and (function.function, function.file) in above and is_outermost:
                gains.append(call.head - call.base)
        return sum(gains) if gains else None


@dataclass(frozen=True)
class StepExplanation:
    case: CaseId
    previous: str
    commit: str
    explanation: Explanation

    @property
    def id(self) -> StepId:
        return StepId(self.case, self.previous, self.commit)
