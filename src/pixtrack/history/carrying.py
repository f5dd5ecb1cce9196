"""Carries a benchmark's values over the commits that cannot have changed them, and has the rest measured.

Whole benchmarks are carried, since asv cannot record that one of a benchmark's cases is still to come.
"""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence

from pixtrack.cluster.tasks import Host, Task
from pixtrack.errors import BuildError
from pixtrack.history import measuring
from pixtrack.history.recorder import Pending, Recorded, Recorder
from pixtrack.model.case import Case
from pixtrack.model.context import Context
from pixtrack.reach import selection

_Clear = tuple[list[Case], Context]  # the cases that a commit does not reach, and what it would have run on


def predecessors(line: Sequence[str], known: Collection[str]) -> dict[str, str]:
    """For each `known` commit of a `line`, the last known one before it."""
    commits = [commit for commit in line if commit in known]
    return dict(zip(commits[1:], commits, strict=False))


def record(recorder: Recorder, pending: Pending, previous: Mapping[str, str]) -> Iterator[Recorded]:
    """A commit takes its values from its `previous` one, which is stored or comes earlier in `pending`."""
    tasks = {}
    for commit, cases in pending.items():
        if (base := previous.get(commit)) and (base in pending or len(recorder.missing(base, cases)) < len(cases)):
            work = functools.partial(_unreached, base=base, commit=commit, cases=cases)
            tasks[Task(work, frozenset([base, commit]))] = commit
    clear = {tasks[task]: found for task, found in recorder.machines.run(list(tasks)) if found}
    reached = {
        commit: _without(cases, clear[commit][0]) if commit in clear else cases for commit, cases in pending.items()
    }
    yield from recorder.record({commit: cases for commit, cases in reached.items() if cases})
    for commit in filter(clear.__contains__, pending):
        cases, context = clear[commit]
        sources = _sources(recorder, previous[commit], cases, context)
        if sources:
            recorder.add_session(commit, context, ())
            recorder.carry(commit, sources)
            yield Recorded(commit, len(sources), [], is_carried=True)
        if left := _without(cases, sources):
            yield from recorder.record({commit: left})


def _unreached(host: Host, base: str, commit: str, cases: Sequence[Case]) -> _Clear | None:
    try:
        sides = host.builds.side(base), host.builds.side(commit)
    except BuildError:
        return None
    clear = _whole_benchmarks(cases, selection.unreached(*sides, cases, host.on_pair))
    return (clear, measuring.context_of(host.builds, commit)) if clear else None


def _sources(recorder: Recorder, base: str, cases: Sequence[Case], context: Context) -> dict[Case, str]:
    """Where each value of `base` was measured. A failure is not carried, nor is a value of other packages."""
    stored, sessions = recorder.store.results.get(base, {}), functools.cache(recorder.ledger.sessions)

    @functools.cache
    def alike(commit: str) -> set[str]:
        """The benchmarks that have only ever run there with today's packages."""
        ran = [(r.case.name, s.context.packages == context.packages) for s in sessions(commit) for r in s.readings]
        return {name for name, _ in ran} - {name for name, is_alike in ran if not is_alike}

    carried = recorder.carried(base)
    sources = {case: carried.get(case.id, base) for case in cases if case.id in stored}
    valid = [case for case, at in sources.items() if stored[case.id].value is not None and case.name in alike(at)]
    return {case: sources[case] for case in _whole_benchmarks(cases, valid)}


def follow_measurements(recorder: Recorder, line: Sequence[str], cases: Sequence[Case]) -> None:
    """Where a carried value has been measured after all, the commits after it carry the measured one."""
    renewed: dict[tuple[Case, str], str] = {}
    for commit in filter(recorder.store.results.__contains__, line):
        rows, carried, stale = recorder.carry_rows(commit), recorder.carried(commit), {}
        for case in (case for case in cases if case.id in rows):
            origin = case, rows[case.id].source
            if case.id in carried and origin in renewed:
                stale[case] = renewed[origin]
            elif rows[case.id].is_replaced and not recorder.missing(commit, [case], retry_failed=True):
                renewed[origin] = commit
        if stale:
            recorder.carry(commit, stale)


def _without(cases: Sequence[Case], others: Collection[Case]) -> list[Case]:
    others = set(others)
    return [case for case in cases if case not in others]


def _whole_benchmarks(cases: Sequence[Case], some: Collection[Case]) -> list[Case]:
    """Those of `some` whose benchmark has no other case among `cases`."""
    partial = {case.name for case in _without(cases, some)}
    return [case for case in cases if case.name not in partial]
