"""Sorts cases into those that a change can reach and those that it cannot, and traces no more than that needs."""

import concurrent.futures
import contextlib
import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from pixtrack.model.case import Case
from pixtrack.model.side import Side
from pixtrack.paired.engine import OnPair, Visit
from pixtrack.paired.trial import Trial
from pixtrack.reach import differences, traces
from pixtrack.reach.differences import Build
from pixtrack.reach.rules import Reach, dotted
from pixtrack.reach.traces import Traces

_MOST_DONORS = 3  # builds whose traces may serve another


@dataclass(frozen=True)
class Selection:
    """`runs` and `never_run` hold changed functions, by their dotted names."""

    unreached: dict[Case, str] = field(default_factory=dict)  # with the reason
    skipped: set[Case] = field(default_factory=set)  # by both sides, for a reason that the change cannot reach
    runs: dict[Case, list[str]] = field(default_factory=dict)
    never_run: list[str] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            {case: reason for part in parts for case, reason in part.unreached.items()},
            {case for part in parts for case in part.skipped},
            {case: names for part in parts for case, names in part.runs.items()},
            sorted(set.intersection(*(set(part.never_run) for part in parts))) if parts else [],
        )


def select(base: Side, head: Side, cases: Sequence[Case], on_pair: OnPair, seconds: float = math.inf) -> Selection:
    """Traces every case on both sides, for at most `seconds`. One that it has not got to counts as reached."""
    old, new = traces.build_of(base), traces.build_of(head)
    if not old or not new or (difference := differences.between(old, new)).everything:
        return Selection()
    if not difference:
        return Selection(dict.fromkeys(cases, "the two builds do not differ"))
    found = _traces_of([(base, old), (head, new)], cases, on_pair, time.monotonic() + seconds)
    sides = [(Reach(difference, build, each), each) for build, each in zip((old, new), found, strict=True)]
    traced = [case for case in cases if all(case.id in each for each in found)]
    runs = {case: sorted(set().union(*(reach.runs(each[case.id]) for reach, each in sides))) for case in traced}
    clear = [case for case in traced if not any(reach.reaches(each[case.id]) for reach, each in sides)]
    skipped = {case for case in clear if any(each[case.id][-1].is_skipped for each in found)}
    changed = {dotted(file, name) for file, names in difference.functions.items() for name in names}
    return Selection(
        {case: "it runs and reads nothing that differs" for case in clear if case not in skipped},
        skipped,
        runs,
        sorted(changed.difference(*runs.values())) if len(traced) == len(cases) else [],
    )


def unreached(base: Side, head: Side, cases: Sequence[Case], on_pair: OnPair) -> list[Case]:
    """For a history, which needs no reasons. A case that the base shows to be reached is not traced on the head."""
    old, new = traces.build_of(base), traces.build_of(head)
    if not old or not new or (difference := differences.between(old, new)).everything:
        return []
    if not difference:  # The traces move along, since only the newest builds are kept.
        traces.keep(head, new, _recall(head, new, cases))
        return list(cases)
    if difference.modules:  # A group shares its imports, so one case's trace shows that they reach such a change.
        groups = traces.grouped(cases)
        (found,) = _traces_of([(base, old)], [group[0] for group in groups], on_pair, math.inf)
        are_clear = [all(difference.modules.isdisjoint(part.ran) for part in found[first.id]) for first, *_ in groups]
        cases = [case for group in itertools.compress(groups, are_clear) for case in group]
    for side, build in (base, old), (head, new):
        if cases:
            (found,) = _traces_of([(side, build)], cases, on_pair, math.inf)
            reach = Reach(difference, build, found)
            cases = [case for case in cases if not reach.reaches(found[case.id])]
    return list(cases)


def are_the_same(base: Side, head: Side) -> bool:
    """Whether the two builds agree even in their comments and docstrings."""
    old, new = traces.build_of(base), traces.build_of(head)
    return bool(old and new and not (difference := differences.between(old, new)) and not difference.texts)


def _traces_of(
    sides: list[tuple[Side, Build]], cases: Sequence[Case], on_pair: OnPair, deadline: float
) -> list[Traces]:
    """The sides trace at once, each what no earlier trace covers."""
    found = [_recall(side, build, cases) for side, build in sides]
    due = [[case for case in cases if case.id not in each] for each in found]
    longest = max(due, key=len)
    with contextlib.ExitStack() as stack:
        takers = []
        for (side, build), known, missing in zip(sides, found, due, strict=True):
            stack.callback(traces.keep, side, build, known)  # After Ctrl-C too.
            takers.append(stack.enter_context(contextlib.closing(traces.take(side, build, missing))))
        pool = stack.enter_context(concurrent.futures.ThreadPoolExecutor(len(sides)))
        for number, case in enumerate(itertools.takewhile(lambda _: time.monotonic() < deadline, longest), 1):
            on_pair(Visit(Trial(case), number, len(longest), None, is_trace=True))
            for known, taken in zip(found, pool.map(next, takers, itertools.repeat(Traces())), strict=True):
                known |= taken
    return found


def _recall(side: Side, build: Build, cases: Sequence[Case]) -> Traces:
    """A trace from another build holds here too, if the case reaches nothing in which the two differ."""
    found: Traces = {}
    for donor, kept in itertools.islice(traces.kept(side, build), _MOST_DONORS):
        if donor == build:
            found = {case: parts for case, parts in kept.items() if not any(part.doubt for part in parts)}
        elif any(case.id in kept and case.id not in found for case in cases):
            reach = Reach(differences.between(donor, build), donor, kept)
            if reach.keeps_traces:
                found = {case: parts for case, parts in kept.items() if not reach.reaches(parts)} | found
    return found
