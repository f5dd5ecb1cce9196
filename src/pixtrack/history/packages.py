"""Finds the upgrades that carry a change, by moving packages from the new side to a copy of the old one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pixtrack.asvlink.builds import with_versions
from pixtrack.cluster.tasks import Host
from pixtrack.errors import BuildError, ConflictError
from pixtrack.model.case import Case
from pixtrack.model.context import package_key, version_changes
from pixtrack.model.side import Side
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import discovery
from pixtrack.paired.compare import compare
from pixtrack.report.text import some

_REST = ""  # stands among the packages for all that cannot be moved: the project's own code, and Python
_MOST_NAMED = 4
_RAN = Verdict.SLOWER, Verdict.FASTER, Verdict.UNCHANGED, Verdict.INCONCLUSIVE

_Moved = frozenset[str]  # the packages that have their new versions


@dataclass(frozen=True)
class Share:
    """The part of a case's change that some packages make, which cannot move apart.

    With `has_rest`, the project's own code and Python could not be told from them. There may then be no packages.
    """

    case: Case
    packages: tuple[str, ...]
    upgrades: tuple[str, ...]  # such as "numpy 2.3.1 → 2.4.0"
    has_rest: bool
    judgement: Judgement


class PackageSearch:
    """`base` and `head` are left as they are. `threshold` is a fraction, for the cases that have none of their own."""

    def __init__(self, host: Host, base: Side, head: Side, threshold: float) -> None:
        self._host, self._threshold, self._project = host, threshold, package_key(host.project.conf.project)
        self.old, self.new = discovery.packages(base), discovery.packages(head)
        differing = {name for name in self.old | self.new if self.old.get(name) != self.new.get(name)}
        self.movable = frozenset(differing - {"python", self._project})
        self._sides = {_Moved(): base, self.movable | {_REST}: head}

    def shares(self, changes: Mapping[Case, Judgement]) -> Iterator[Share]:
        """`changes` has the verdict of head against base for each case. Each share is confirmed by the gate's test."""
        ratios = {case: judgement.ratio for case, judgement in changes.items()}
        return self._split(_Moved(), self.movable | {_REST}, ratios, changes)

    def _split(
        self, low: _Moved, high: _Moved, ratios: Mapping[Case, float | None], judged: Mapping[Case, Judgement] | None
    ) -> Iterator[Share]:
        """The cases seem to change by `ratios` from `low` to `high`. `judged` is their direct comparison, if made."""
        if not ratios:
            return
        cases = list(ratios)
        for middle in self._between(low, high):
            first = self._judge(low, middle, cases)
            if all(each.verdict in _RAN for each in first.values()):
                yield from self._split(low, middle, self._changed(first), first)
                yield from self._split(middle, high, *self._left(middle, high, ratios, first))
                return
        names = tuple(sorted(high - low - {_REST}))
        upgrades = tuple(version_changes(self.old, self.new, names))
        judged = judged or self._judge(low, high, cases)
        for case in cases:
            if judged[case].verdict.is_change:
                yield Share(case, names, upgrades, _REST in high - low, judged[case])

    def _left(
        self, middle: _Moved, high: _Moved, ratios: Mapping[Case, float | None], first: Mapping[Case, Judgement]
    ) -> tuple[dict[Case, float | None], dict[Case, Judgement] | None]:
        """What the second half must hold follows from the first, unless a value has no ratio."""
        left = {case: whole / part for case, whole in ratios.items() if whole and (part := first[case].ratio)}
        if len(left) < len(ratios):
            second = self._judge(middle, high, list(ratios))
            return self._changed(second), second
        return {case: ratio for case, ratio in left.items() if self._matters(case, ratio)}, None

    def _changed(self, judged: Mapping[Case, Judgement]) -> dict[Case, float | None]:
        """An undecided half is searched too, if it seems to have changed."""
        return {
            case: each.ratio
            for case, each in judged.items()
            if each.verdict.is_change or (each.verdict is Verdict.INCONCLUSIVE and self._matters(case, each.ratio or 1))
        }

    def _matters(self, case: Case, ratio: float) -> bool:
        return ratio <= 0 or abs(math.log(ratio)) >= math.log1p(case.threshold_or(self._threshold))

    def _between(self, low: _Moved, high: _Moved) -> Iterator[_Moved]:
        """The environments that can be made between two, from those that halve the way to those that move one."""
        names = sorted(high - low - {_REST})
        half, tried = len(high - low) // 2, {low, high}
        for first_moved in names[:half], names[half:], *([name] for name in names):
            middle = low.union(first_moved)
            while middle not in tried:
                tried.add(middle)
                try:
                    self._make(middle)
                except ConflictError as error:
                    middle |= error.packages.intersection(names)
                except BuildError as error:
                    self._host.progress.say(f"warning: pixtrack {error}")
                else:
                    yield middle

    def _make(self, moved: _Moved) -> None:
        if moved not in self._sides:
            versions = {name: version for name, version in self.old.items() if name not in moved}
            versions |= {name: version for name, version in self.new.items() if name in moved}
            self._sides[moved] = with_versions(self._sides[_Moved()], versions, self._host.folder, self._project)

    def _judge(self, low: _Moved, high: _Moved, cases: Sequence[Case]) -> dict[Case, Judgement]:
        names = [name or "the code" for name in sorted(high - low)]
        self._host.progress.say(f"Trying {some(names, _MOST_NAMED)}")
        outcomes = compare(self._sides[low], self._sides[high], cases, self._threshold, None, self._host.on_pair)
        return {each.trial.case: each.judgement for each in outcomes}
