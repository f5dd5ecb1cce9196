"""A made-up project with everything that the pages have to show."""

import math
import random
from pathlib import Path

from pixtrack.model.case import CaseId
from pixtrack.model.context import Context
from pixtrack.model.step import Step
from pixtrack.storage.ledger import Ledger, Session
from tests.pixtrack.support.archive import Archive

MARKUP = '<img src=x onerror="window.injected=1"><b>&amp;</b></script>'
CORE = "virtualenv-py3.11-numpy"
SORT, ERROR, BYTES = (f"sorting.Sort.{name}" for name in ("time_call", "track_error", "track_extra_bytes"))
ODD = "odd.time_odd"
ODD_VALUES = [MARKUP, "a&b=c#d?e%", "", None, (1, "é")]

SLOWER, FASTER, BROKEN, UPGRADE, NOISE, UNCHECKED = 12, 20, 6, 24, 16, 8
SUBJECTS = {
    SLOWER: f"Check the keys first {MARKUP}",
    FASTER: "Parse in one pass",
    UNCHECKED: "Allow any kind of value",
    BROKEN: "Break the build",
}


class Sample(Archive):
    def __init__(self, root: Path) -> None:
        aliases = {"core": {"numpy": ""}, "numpy1": {"numpy": "1.26"}}
        super().__init__(root, branches=["main", "stable"], pixtrack={"environments": aliases})
        self.configure(matrix={"numpy": ["", "1.26"]})
        self.main = self.commits([SUBJECTS.get(n, f"Change number {n}") for n in range(32)])
        self.stable = self.commits(["Backport a fix", "Backport another"], "stable", parent=self.main[4])
        self.git("tag", "v1<b>0", self.main[4])
        self.benchmark(SORT, {"size": [100, 10000], "order": ["random", "sorted"]})
        self.benchmark(ERROR, {"size": [100, 10000], "order": ["random", "sorted"]}, unit="largest error")
        self.benchmark(BYTES, {"size": [100, 10000], "order": ["random", "sorted"]}, unit="bytes")
        self.benchmark("text.time_parse")
        self.benchmark("files.track_objects", unit="objects")
        self.benchmark("files.time_never_run")
        self.benchmark(ODD, {"<i>kind</i>": ODD_VALUES}, pretty_name=f"Odd {MARKUP}")
        self.random = random.Random(0)
        for number, commit in [*enumerate(self.main), *enumerate(self.stable)]:
            self._measure(number, commit)
        self._write_ledger()

    def _jittered(self, seconds: float, noise: float) -> float:
        return seconds * self.random.gauss(1, noise)

    def _sort(self, number: int, factor: float, noise: float) -> list[float]:
        slowdown = 1.3 if number >= SLOWER else 1
        return [self._jittered(factor * each, noise) for each in (4e-4, 2e-4, 2e-3 * slowdown, 1e-3 * slowdown)]

    def _measure(self, number: int, commit: str) -> None:
        paired = {
            SORT: self._sort(number, 1, 0.006),
            ERROR: [1e-7] * 4,
            BYTES: [0, 0, 40960 * (number >= SLOWER), 0],
            "text.time_parse": [self._jittered(5e-6 if number >= FASTER else 1e-5, 0.006)],
            "files.track_objects": [-3 if number < 2 else 120 if number < UPGRADE else 240],
        }
        if number == BROKEN:
            paired = dict.fromkeys(paired)
        elif number < 3:
            paired[SORT][0] = math.nan
        if number != 26:
            self.result(commit, paired, "box-paired")
        if number % 2 == 0:
            self.result(commit, {SORT: self._sort(number, 1.15, 0.01)}, "box-paired", numpy="1.26")
        odd = [self._jittered(2 if number >= UNCHECKED else 1, 0.01), 0.5, 0.4, 0.3, None if number > 28 else 0.2]
        self.result(commit, {ODD: odd, "text.time_parse": [self._jittered(3e-5, 0.02)]}, "laptop")

    def _write_ledger(self) -> None:
        ledger = Ledger(self.results, "box-paired", CORE)
        for number, commit in [*enumerate(self.main), *enumerate(self.stable)]:
            context = Context("Test CPU", {"numpy": "2.1" if number >= UPGRADE and commit in self.main else "2.0"})
            ledger.add_session(commit, Session("2024-01-01T00:00:00", context, ()))

        def step(name: str, case: int, number: int, status: str, before: float, after: float) -> Step:
            ratio = after / before if before else None
            case_id = CaseId(name, self.cases(name)[case], "1")
            return Step(case_id, self.main[number - 1], self.main[number], status, before, after, ratio, None, None)

        ledger.add_steps(
            [
                step(SORT, 2, SLOWER, "confirmed", 2e-3, 2.6e-3),
                step(SORT, 3, SLOWER, "confirmed", 1e-3, 1.28e-3),
                step(BYTES, 2, SLOWER, "confirmed", 0, 40960),
                step("text.time_parse", 0, FASTER, "confirmed", 1e-5, 5e-6),
                step(SORT, 0, NOISE, "noise", 4e-4, 4.04e-4),
            ]
        )
