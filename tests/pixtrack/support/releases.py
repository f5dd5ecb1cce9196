"""A made-up project with releases, whose suite and environment change along the way."""

import dataclasses
import math
from pathlib import Path

from pixtrack.model.case import CaseId
from pixtrack.model.context import Context
from pixtrack.model.step import Step
from pixtrack.storage.ledger import Carry, Ledger, Session
from tests.pixtrack.support.archive import Archive
from tests.pixtrack.support.sample import CORE

GRID, PARSE, LATE, FLAKY = "grid.time_cell", "text.time_parse", "text.time_late", "text.time_flaky"
RATE, COUNT, UNMEASURED = "serve.track_rate", "serve.track_count", "text.track_parse_bytes"
COMMITS = 48
TAGS = {0: "v8.0.0", 12: "v9.0.0", 24: "v10.0.0", 37: "v10.1.0"}
# All times rise by 20% at SLOWER, and fall by 25% at FASTER. NumPy's UPGRADE makes them 10% slower. At SMALL, PARSE
# rises by 4.6%, and at FALL the rate falls to a third. LATE arrives at ARRIVAL, and FLAKY fails from BROKEN on.
SLOWER, ARRIVAL, FASTER, UPGRADE, BROKEN, SMALL, FALL = 8, 15, 20, 28, 32, 41, 44
CARRIED = 33, 34, 35  # The values of PARSE there.


class Releases(Archive):
    def __init__(self, root: Path) -> None:
        super().__init__(root, branches=["main", "stable"], regressions_thresholds={COUNT: 0.5})
        subjects = {SLOWER: "Validate every cell", FASTER: "Cache the layout", FALL: "Lock \u202eeach request"}
        self.main = self.commits([subjects.get(n, f"Change number {n}") for n in range(COMMITS)])
        self.stable = self.commits(["Backport a fix"], "stable", parent=self.main[12])
        self.git(
            "update-ref",
            "--stdin",
            input="".join(f"create refs/tags/{tag} {self.main[n]}\n" for n, tag in TAGS.items()).encode(),
        )
        self.benchmark(GRID, {"rows": [1, 10, 100, 1000, 10000], "kind": ["a", "b", "c"]})
        for name in PARSE, LATE, FLAKY:
            self.benchmark(name)
        self.benchmark(RATE, unit="ops/s", higher_is_better=True)
        self.benchmark(COUNT, unit="objects")
        self.benchmark(UNMEASURED, unit="bytes")
        self.ledger = Ledger(self.results, "box-paired", CORE)
        for number, commit in [*enumerate(self.main), (12, self.stable[0])]:
            if number != 37:  # That release was never measured.
                self._measure(number, commit)
        for n in CARRIED:
            self.ledger.add_carries(self.main[n], [Carry(CaseId(PARSE, (), "1"), self.main[CARRIED[0] - 1])])
        self._write_steps()

    def _measure(self, n: int, commit: str) -> None:
        code = (1.2 if n >= SLOWER else 1) * (0.75 if n >= FASTER else 1)
        level = code * (1.1 if n >= UPGRADE else 1)
        values = {
            GRID: [level * 1e-5 * (1 + case) for case in range(15)],
            PARSE: [level * 1e-3 * (1.046 if n >= SMALL else 1)],
            FLAKY: [None if n >= BROKEN else level * 5],
            LATE: [level * 60 if n >= ARRIVAL else math.nan],
            RATE: [300 if n >= FALL else 900],
            COUNT: [130 if n >= FALL else 100],
        }
        self.result(commit, values, "box-paired")
        context = Context("Test CPU", {"numpy": "2.4.0" if n >= UPGRADE else "2.3.1"})
        self.ledger.add_session(commit, Session("2024-01-01T00:00:00", context, ()))
        if n % 4 == 0:
            self.result(commit, {GRID: [code * 3e-5 * (1 + case) for case in range(15)]}, "laptop")

    def _write_steps(self) -> None:
        def step(name, n, before, ratio):
            commits = self.main[n - 1 : n + 1]
            return Step(CaseId(name, (), "1"), *commits, "confirmed", before, before * ratio, ratio, None, None)

        upgrade = dataclasses.replace(step(PARSE, UPGRADE, 9e-4, 1.1), cause=("numpy 2.3.1 → 2.4.0",), package="numpy")
        # On a night with no new commit, an upgrade is measured at the newest one.
        tonight = dataclasses.replace(
            step(LATE, COMMITS - 1, 59.4, 1.5), previous=self.main[-1], cause=("zlib 1 → 2",), package="zlib"
        )
        self.ledger.add_steps([upgrade, tonight, step(PARSE, SMALL, 9.9e-4, 1.046), step(RATE, FALL, 900, 1 / 3)])
