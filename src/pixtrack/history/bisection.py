"""Finds what made two commits, or two environments, differ.

Commits are bisected as `pixtrack run` bisects a step, in a history of their own. That lies among the builds until the
answer is complete, so an interrupted search goes on where it stopped.
"""

import copy
import itertools
import math
import pickle
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pixtrack.asvlink.machines import describe_machine
from pixtrack.asvlink.store import Store
from pixtrack.cluster.relay import source_digest
from pixtrack.cluster.tasks import Host, ThisMachine
from pixtrack.explain.explainer import BUDGET, Explainer, Timing
from pixtrack.gate.candidates import Candidates
from pixtrack.history import measuring
from pixtrack.history.checker import Checker
from pixtrack.history.measuring import Probe
from pixtrack.history.packages import PackageSearch, Share
from pixtrack.history.recorder import Recorder
from pixtrack.model.case import Case, cases_of, require_some
from pixtrack.model.commit import Commit
from pixtrack.model.context import package_key, version_changes
from pixtrack.model.curve import curve_of
from pixtrack.model.quantity import change, quantity
from pixtrack.model.side import Side
from pixtrack.model.step import Step, StepId
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import discovery
from pixtrack.paired.compare import Outcome, compare
from pixtrack.report.bisect import Bisected, Cause, size
from pixtrack.report.text import count
from pixtrack.storage import atomic
from pixtrack.storage.caches import fingerprint
from pixtrack.storage.ledger import Ledger
from pixtrack.vcs import git, routes

_LEAST_SHARE = 0.1  # of the whole change, on a logarithmic scale, for a step to be worth finding
_ENOUGH_EXPLAINED = 0.5  # likewise, for the steps that were found to count as the answer
_SECOND_TRY = 4  # times the pairs of the first
_LONGEST_CHECK = 60.0  # seconds, for a comparison that stays undecided
_MOST_EXPLAINED = 3  # causes, of all the cases together


def bisect_commits(host: Host, good: Commit, bad: Commit, patterns: Sequence[str], threshold: float) -> list[Bisected]:
    """`threshold` is a fraction."""
    project, say = host.project, host.progress.say
    line = routes.route(project.repo_dir, good.hash, bad.hash)
    sides = []
    for commit in good, bad:
        say(f"Building {commit}")
        sides.append(host.builds.side(commit.hash))
    cases = _cases(host, sides[1], patterns)
    workloads = [(case.id, case.benchmark.get("code")) for case in cases]
    environment = host.builds.env.name, discovery.packages(sides[0]), project.benchmark_dir, source_digest()
    saved = _Saved(host, fingerprint(good.hash, bad.hash, workloads, environment, threshold))
    if ends := saved.ends():
        say("Going on from where this search was interrupted")
    else:
        saved.keep_ends(ends := _compare_ends(host, sides[0], sides[1], cases, threshold))
    found: dict[Case, list[tuple[Step, Cause]]] = {}
    for attempt, effort in enumerate([1, _SECOND_TRY]):
        due = [each for each in _differing(ends) if not _explains(each.judgement, found.get(each.trial.case, []))]
        if due:
            say(f"Searching {count(len(line) - 1, 'commit')}" + " again, with more pairs" * attempt)
            recorder = saved.recorder(attempt, due, effort)
            found |= _CommitSearch(host, recorder, line, due, threshold, traces=not attempt).causes()
    explained = sorted((cause.size for each in found.values() for _, cause in each), reverse=True)[:_MOST_EXPLAINED]
    for case, causes in found.items():
        for at, (step, cause) in enumerate(causes):
            if cause.size >= explained[-1] and not cause.candidates:
                sides = [host.builds.side(commit) for commit in (step.previous, step.commit)]
                explainer = Explainer(project, sides[0], sides[1], (step.previous, step.commit))
                causes[at] = step, _explained(host, explainer, case, step.before, cause)
    saved.clear()
    return [_bisected(each, [cause for _, cause in found.get(each.trial.case, [])]) for each in ends]


def bisect_packages(host: Host, prepared: Candidates, patterns: Sequence[str], threshold: float) -> list[Bisected]:
    """Between two environments, which are left as they are."""
    base, head = prepared.base.side, prepared.head.side
    ends = _compare_ends(host, base, head, _cases(host, head, patterns), threshold)
    search, found = PackageSearch(host, base, head, threshold), list[tuple[Case, Cause]]()
    fixed = "python", package_key(host.project.conf.project)
    rest = tuple(name for name in fixed if search.old.get(name) != search.new.get(name))
    for share in search.shares({_with_least_step(each, threshold): each.judgement for each in _differing(ends)}):
        names = share.packages + rest * share.has_rest
        cause = Cause(share.judgement, None, names, tuple(version_changes(search.old, search.new, names)))
        host.progress.say(f"Found for {share.case}: {', '.join(cause.upgrades) or 'no package'}")
        found.append((share.case, cause))
    return [_bisected(each, [cause for case, cause in found if case == each.trial.case]) for each in ends]


def _cases(host: Host, side: Side, patterns: Sequence[str]) -> list[Case]:
    found = discovery.benchmarks(side, patterns=patterns)
    return require_some(cases_of(found, patterns, host.project.thresholds), patterns, side.suite)


def _compare_ends(host: Host, base: Side, head: Side, cases: Sequence[Case], threshold: float) -> list[Outcome]:
    host.progress.say(f"Comparing the two ends in {count(len(cases), 'case')}")
    ends = compare(base, head, cases, threshold, None, host.on_pair)
    for each in _differing(ends):
        host.progress.say(f"{each.trial.case} is {size(each.row(), each.judgement)}")
    return ends


def _differing(ends: Sequence[Outcome]) -> list[Outcome]:
    return [each for each in ends if each.judgement.verdict.is_change and not each.trial.stopped]


def _with_least_step(ends: Outcome, threshold: float) -> Case:
    """Beside a change of 12x, one of 4% is not worth the builds that it would take to find."""
    case, whole = ends.trial.case, Cause(ends.judgement).size
    least = math.expm1(_LEAST_SHARE * whole) if whole < math.inf else 0
    return replace(case, threshold=max(case.threshold_or(threshold), least))


def _explains(whole: Judgement, causes: Sequence[tuple[Step, Cause]]) -> bool:
    together = sum(cause.size * (1 if cause.judgement.verdict is whole.verdict else -1) for _, cause in causes)
    return bool(causes) and not together < _ENOUGH_EXPLAINED * Cause(whole).size


def _explained(host: Host, explainer: Explainer, case: Case, before: float, cause: Cause) -> Cause:
    judgement = cause.judgement
    if not case.timed or not judgement.ratio or cause.packages:
        return cause
    host.progress.say(f"Profiling {case}")
    timing = Timing(before, judgement.ratio, judgement.low, judgement.high)
    return replace(cause, explanation=explainer.explain(case, timing, BUDGET))


def _bisected(ends: Outcome, causes: Sequence[Cause]) -> Bisected:
    return Bisected(ends.row(), sorted(causes, key=lambda cause: -cause.size))


class _Saved:
    """What a search has measured so far. A later one takes it up only if it asks the same question."""

    def __init__(self, host: Host, question: str) -> None:
        self._host, self._top = host, host.project.cache_dir / "bisections"
        self._folder = self._top / question

    def ends(self) -> list[Outcome]:
        path = self._folder / "ends.pickle"
        return pickle.loads(path.read_bytes()) if path.exists() else []

    def keep_ends(self, ends: list[Outcome]) -> None:
        atomic.write(self._folder / "ends.pickle", pickle.dumps(ends))

    def recorder(self, attempt: int, ends: Sequence[Outcome], effort: int) -> Recorder:
        host, project = self._host, copy.copy(self._host.project)
        project.results_dir, machine = self._folder / str(attempt), describe_machine(project, "here")
        store, ledger = Store(project, machine, host.builds.env), Ledger(project.results_dir, "here", "env")
        probes = {each.trial.case.id: Probe.for_step(each, effort) for each in ends}
        return Recorder(project, ThisMachine(host), store, ledger, _LONGEST_CHECK, probes=probes)

    def clear(self) -> None:
        """Removes it, with what any other search left that never came back."""
        shutil.rmtree(self._top, ignore_errors=True)


class _CommitSearch:
    """`ends` has each case's comparison of the first commit of `line` with the last."""

    def __init__(
        self,
        host: Host,
        recorder: Recorder,
        line: Sequence[str],
        ends: Sequence[Outcome],
        threshold: float,
        *,
        traces: bool,
    ) -> None:
        self._host, self._recorder, self._line, self._threshold = host, recorder, line, threshold
        self._repo, self._say = host.project.repo_dir, host.progress.say
        self._ends = {_with_least_step(each, threshold): each for each in ends}
        self._checker = Checker(recorder, list(self._ends), threshold, self._say, traces=traces)
        self._shown: set[object] = set(recorder.store.results)

    def causes(self) -> dict[Case, list[tuple[Step, Cause]]]:
        self._store_ends()
        found: dict[Case, list[tuple[Step, Cause]]] = {case: [] for case in self._ends}
        for case, step, cause in self._search(self._line, list(self._ends)):
            found[case].append((step, cause))
        return found

    def _store_ends(self) -> None:
        recorder, (good, *between, bad) = self._recorder, self._line
        if not recorder.ledger.steps():
            context = measuring.context_of(self._host.builds, bad)
            for commit, recording in zip((good, bad), measuring.ends(self._ends.values(), good, context), strict=True):
                recorder.keep(commit, recording)
            recorder.ledger.add_steps(self._whole_step(each, good, bad, between) for each in self._ends.values())
        self._shown |= {good, bad}

    def _whole_step(self, ends: Outcome, good: str, bad: str, between: Sequence[str]) -> Step:
        case, judged = ends.trial.case.id, ends.judgement
        before, after = (self._recorder.store.results[commit][case].value or 0 for commit in (good, bad))
        return Step(case, good, bad, "confirmed", before, after, judged.ratio, judged.low, judged.high, tuple(between))

    def _search(self, line: Sequence[str], cases: Sequence[Case]) -> Iterator[tuple[Case, Step, Cause]]:
        """First among the likely commits and those just before them, and then among all, so no guess can mislead."""
        likely = routes.likely_causes(self._repo, line, self._host.project.settings.library)
        likely |= {previous for previous, commit in itertools.pairwise(line) if commit in likely}
        for library in likely, set(line):
            while True:
                for case, step in self._narrow_steps(line, cases):
                    if step.id not in self._shown:
                        self._shown.add(step.id)
                        self._say(
                            f"Found for {case}: {self._size(case, step)} at {git.commit(self._repo, step.commit)}"
                        )
                if not self._checker.advance(line, library):
                    break
                self._show_probes()
        for case, step in list(self._narrow_steps(line, cases)):
            yield from ((case, *each) for each in self._within(case, step, line))

    def _narrow_steps(self, line: Sequence[str], cases: Sequence[Case]) -> Iterator[tuple[Case, Step]]:
        """The confirmed steps that have no commit left to try between their two sides."""
        recorder = self._recorder
        confirmed = {step.id: step for step in recorder.ledger.steps() if step.status == "confirmed"}
        for case in cases:
            for old, new in itertools.pairwise(curve_of(case.id, line, recorder.store.results)):
                step = confirmed.get(StepId(case.id, old.commit, new.commit))
                if step and not any(recorder.missing(commit, [case]) for commit in line[old.place + 1 : new.place]):
                    yield case, step

    def _within(self, case: Case, step: Step, line: Sequence[str]) -> list[tuple[Step, Cause]]:
        """The commits of a merged branch that made the step, or the upgrades that did, or else the step itself."""
        judgement = _judgement(case, step)
        span = line[line.index(step.previous) : line.index(step.commit) + 1]
        if len(span) > 2:
            culprits = (self._culprit(*pair)[0] for pair in itertools.pairwise(span))
            return [(step, Cause(judgement, candidates=tuple(culprits)))]
        inner = []
        for branch in routes.merged_between(self._repo, step.previous, step.commit):
            self._say(f"Going into the merged branch, of {count(len(branch) - 1, 'commit')}")
            ends = {commit: self._recorder.missing(commit, list(self._ends)) for commit in (branch[0], branch[-1])}
            list(self._recorder.record({commit: missing for commit, missing in ends.items() if missing}))
            inner += [(each, cause) for _, each, cause in self._search(branch, [case])]
        if _explains(judgement, inner):
            return inner
        commit, is_lacking = self._culprit(step.previous, step.commit)
        causes = [
            Cause(s.judgement, commit, s.packages, s.upgrades, is_lacking=is_lacking) for s in self._shares(case, step)
        ]
        return [(step, cause) for cause in causes or [Cause(judgement, commit, is_lacking=is_lacking)]]

    def _culprit(self, one: str, other: str) -> tuple[Commit, bool]:
        """The child of two neighbours, and whether the line leads away from it."""
        is_backwards = routes.is_parent(self._repo, other, one)
        return git.commit(self._repo, one if is_backwards else other), is_backwards

    def _shares(self, case: Case, step: Step) -> list[Share]:
        """Nothing, unless the commit changes a lock or a pin."""
        builds = self._host.builds
        search = PackageSearch(self._host, builds.side(step.previous), builds.side(step.commit), self._threshold)
        return list(search.shares({case: _judgement(case, step)})) if search.movable else []

    def _show_probes(self) -> None:
        results = self._recorder.store.results
        for commit in results.keys() - self._shown:
            self._shown.add(commit)
            for case in self._ends:
                if (
                    (result := results[commit].get(case.id))
                    and result.value is not None
                    and math.isfinite(result.value)
                ):
                    first = results[self._line[0]][case.id].value or 0
                    ratio = f", {change(result.value / first)}" if first > 0 and result.value >= 0 else ""
                    self._say(f"  {case}: {quantity(result.value, case.unit)}{ratio}")

    def _size(self, case: Case, step: Step) -> str:
        return size(self._ends[case].row(), _judgement(case, step))


def _judgement(case: Case, step: Step) -> Judgement:
    verdict = Verdict.SLOWER if step.is_worse(case.higher_is_better) else Verdict.FASTER
    return Judgement(verdict, step.ratio, step.low, step.high)
