"""Measures what upgraded packages do to a history, which pairing a commit with its anchor would cancel."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from pixtrack.asvlink.builds import with_versions
from pixtrack.cluster.tasks import Host, Task
from pixtrack.errors import BuildError
from pixtrack.history import measuring
from pixtrack.history.packages import PackageSearch, Share
from pixtrack.history.recorder import Recorder
from pixtrack.model.case import Case
from pixtrack.model.context import Context, package_key, version_changes
from pixtrack.model.curve import curve_of
from pixtrack.model.step import Step
from pixtrack.model.verdict import Verdict
from pixtrack.paired.compare import compare
from pixtrack.report.text import some
from pixtrack.storage.ledger import Reading

_MOST_NAMED = 8


@dataclass(frozen=True)
class _Compared:
    """One commit in its new `context`, against itself with the old packages."""

    context: Context
    readings: list[Reading]
    shares: list[Share]


def check_upgrades(
    recorder: Recorder, cases: Sequence[Case], line: Sequence[str], threshold: float, say: Callable[[str], None]
) -> None:
    """At each case's newest measured commit on `line`, compares the packages that it had then with today's.

    A confirmed change is stored as a step that begins and ends at that commit, until `place_upgrades` finds its end.
    """
    groups: dict[tuple[str, str], list[Case]] = defaultdict(list)
    contexts: dict[str, Context] = {}
    context_at, results = functools.cache(recorder.contexts), recorder.measured()
    for case in cases:
        curve = curve_of(case.id, line, results)
        if curve and (context := context_at(curve[-1].commit).get(case.id)):
            contexts[repr(context)] = context
            groups[curve[-1].commit, repr(context)].append(case)
    tasks = {}
    for (commit, key), group in groups.items():
        for cpu, part in recorder.parts(group, whole_benchmarks=False, concurrent=math.inf):
            work = functools.partial(
                _compare,
                commit=commit,
                old=contexts[key].packages,
                cases=part,
                threshold=threshold,
                longest=recorder.budget,
                share=len(part) / len(cases),
            )
            tasks[Task(work, frozenset([commit]), cpu=cpu)] = commit
    for task, compared in recorder.machines.run(list(tasks)):
        if isinstance(compared, BuildError):
            say(f"warning: the upgrades since {tasks[task][:8]} are not measured, because pixtrack {compared}")
        elif compared:
            for share in compared.shares:
                _store(recorder, tasks[task], share)
            recorder.add_session(tasks[task], compared.context, compared.readings)


def place_upgrades(recorder: Recorder, line: Sequence[str]) -> None:
    """Ends each step that a package made at the first commit of `line` that was measured after the upgrade."""
    results = recorder.measured()
    for step in recorder.upgrades():
        if step.previous == step.commit:
            curve = curve_of(step.case, line, results)
            ends = [new.commit for old, new in itertools.pairwise(curve) if old.commit == step.previous]
            if ends:
                recorder.ledger.add_steps([replace(step, commit=ends[0])])


def _compare(
    host: Host,
    commit: str,
    old: Mapping[str, str],
    cases: Sequence[Case],
    threshold: float,
    longest: float,
    share: float,
) -> _Compared | BuildError | None:
    """None if no package has changed. Both sides have today's Python, since the old one may be gone."""
    try:
        head, context = host.builds.side(commit), measuring.context_of(host.builds, commit)
        if not (changes := version_changes(old, context.packages, (old.keys() | context.packages) - {"python"})):
            return None
        host.progress.say(f"Measuring at {commit[:8]} what these upgrades do: {some(changes, _MOST_NAMED)}")
        base = with_versions(head, old, host.folder, package_key(host.project.conf.project))
    except BuildError as error:
        return error
    outcomes = compare(base, head, cases, threshold, None, host.on_pair, longest, share)
    ran = [each for each in outcomes if each.judgement.verdict.is_change or each.judgement.verdict is Verdict.UNCHANGED]
    if undecided := [str(each.trial.case) for each in outcomes if each.judgement.verdict is Verdict.INCONCLUSIVE]:
        host.progress.say(f"warning: too noisy to tell what they do to {some(undecided, _MOST_NAMED)}. Raise --budget")
    changed = {each.trial.case: each.judgement for each in ran if each.judgement.verdict.is_change}
    search = PackageSearch(host, base, head, threshold)
    shares = [each for each in search.shares(changed) if each.packages]
    # A change that no few packages carry is that of them all.
    together = tuple(sorted(search.movable)), tuple(changes), False
    shares += [Share(case, *together, whole) for case, whole in changed.items() if all(s.case != case for s in shares)]
    readings = [Reading(e.trial.case.id, tuple(e.trial.head.values), commit, tuple(e.trial.base.values)) for e in ran]
    return _Compared(context, readings, shares)


def _store(recorder: Recorder, commit: str, share: Share) -> None:
    """Upgrades with no commit between them follow each other, and those of one package make one step."""
    case, package, judged = share.case.id, " and ".join(share.packages), share.judgement
    if not judged.ratio or judged.ratio < 0:
        return  # Only a returned value can lack a ratio, and the next commit stores that as it is.
    earlier = {
        step.package: step
        for step in recorder.upgrades()
        if (step.case, step.commit, step.previous) == (case, commit, commit)
    }
    figures, cause = [judged.ratio, judged.low, judged.high], share.upgrades
    if same := earlier.get(package):
        before, cause = same.before, same.cause + cause
        figures = [a and b and a * b for a, b in zip(figures, (same.ratio, same.low, same.high), strict=True)]
    else:
        before = (recorder.store.results[commit][case].value or 0) * math.prod(s.ratio or 1 for s in earlier.values())
    ratio, low, high = figures
    step = Step(case, commit, commit, "confirmed", before, before * (ratio or 1), ratio, low, high, (), cause, package)
    recorder.ledger.add_steps([step])
