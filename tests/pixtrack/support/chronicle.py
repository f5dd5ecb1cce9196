"""A longer made-up project, in which things have become of the regressions. It has rivals too."""

import dataclasses
import json
import random
from pathlib import Path

from pixtrack.model.case import CaseId
from pixtrack.model.edition import Edition, Library, PlannedJob
from pixtrack.model.explanation import Call, Function
from pixtrack.model.standings import Entry, Standing
from pixtrack.model.step import Step
from pixtrack.storage import editions
from pixtrack.storage.ledger import Anchor, Ledger
from tests.pixtrack.support.archive import Archive
from tests.pixtrack.support.explanations import explanation
from tests.pixtrack.support.sample import CORE, MARKUP

RESIZE, PARSE, WRAP = "images.ResizeToTensor.time_call", "text.time_parse", "text.time_wrap"
CHECK = "text.time_check_" + "every_last_character_" * 3
COMMITS = 90
# RESIZE is slower from SLOWER on, and half of that is taken back at EASED. PARSE steps at BROKEN, is fixed at MENDED,
# and steps again, by less, at RELAPSE. WRAP drifts up after DRIFT. CHECK is slower from INTENDED on.
SLOWER, EASED, BROKEN, MENDED, RELAPSE, DRIFT, INTENDED, RETIRED = 60, 75, 20, 35, 38, 40, 50, 70
REASON = f"Bounds are checked now {MARKUP}"
SUITE = """
from .harness import Kernel

class ResizeToTensor(Kernel):
    def workload(self, dtype):
        return resize_to_tensor(frame, 224, dtype=dtype)
"""


def entry(contender, ratio, error=None, unit=1e-3, **more):
    return Entry(contender, ratio * unit, ratio, ratio * 0.95, ratio * 1.05, error, **more)


class Chronicle(Archive):
    def __init__(self, root: Path) -> None:
        super().__init__(root, pixtrack={"peers": "rivals/asv.conf.json"})
        self.main = self.commits([f"Change number {n}" for n in range(COMMITS)])
        (self.stray,) = self.commits(["Never merged"], "other", parent=self.main[10])
        self.git("update-ref", "--stdin", input="".join(self._tags()).encode())
        self.benchmark(RESIZE, {"dtype": ["float32", "float16"]}, code="def time_call(self):\n    self.work()")
        for name in PARSE, WRAP, CHECK:
            self.benchmark(name)
        (root / "benchmarks").mkdir()
        (root / "benchmarks/images.py").write_text(SUITE)
        self.random = random.Random(0)
        for number, commit in [*enumerate(self.main), (10, self.stray)]:
            self._measure(number, commit)
        self._write_ledger()
        self._accept()
        self._write_standings()

    def _tags(self):
        return (f"create refs/tags/v1.{n}.0 {commit}\n" for n, commit in enumerate(self.main) if n % 3 == 1)

    def _measure(self, n: int, commit: str) -> None:
        resize = 300e-6 if n < SLOWER else 382e-6 if n < EASED else 345e-6
        check = 0.004 if n < INTENDED else 0.006
        path = self.result(commit, {RESIZE: [resize, resize * 4], CHECK: [check]}, "box-paired")
        if n == 0:  # the anchor's interval has no width
            stored = json.loads(path.read_text())
            stored["results"][RESIZE][-2:] = [[resize, resize * 4]] * 2
            self.write(path, stored)
        parse = 1 if n < BROKEN else 1.32 if n == BROKEN else 1.44 if n < MENDED else 0.8 if n < RELAPSE else 0.95
        wrap = 1.015 ** min(max(n - DRIFT, 0), 10)
        noisy = 1 if n in (BROKEN - 1, BROKEN) else self.random.gauss(1, 0.02)
        self.result(commit, {PARSE: [parse * noisy * 1e-3], WRAP: [wrap * 1e-5]}, "laptop")
        if n < RETIRED:
            self.result(commit, {PARSE: [0.5]}, "box-paired", numpy="1.20")

    def _write_ledger(self) -> None:
        def step(name, case, n, before, after, ratio):
            case_id = CaseId(name, self.cases(name)[case], "1")
            return Step(case_id, *self.main[n - 1 : n + 1], "confirmed", before, after, ratio, None, None)

        slower = step(RESIZE, 0, SLOWER, 300e-6, 382e-6, 1.3)
        ledger = Ledger(self.results, "box-paired", CORE)
        ledger.add_steps([slower, step(RESIZE, 1, SLOWER, 1200e-6, 1528e-6, 1.25)])
        ledger.add_steps([step(CHECK, 0, INTENDED, 0.004, 0.006, 1.5)])
        ledger.set_anchors([Anchor(slower.case, self.main[0], 300e-6)])
        parse = Function("parse", "toy.py", 3, 100e-6, 190e-6, True, 2e-6, True, callee="loads")
        calls = (
            Call(None, "one call", "", 300e-6, 390e-6),
            Call(0, "parse", "toy.py", 100e-6, 190e-6),
            Call(0, f"<b>'{MARKUP}", "toy.py", 200e-6, 200e-6),
            Call(1, "loads", "json/__init__.py", 20e-6, 150e-6),
        )
        why = explanation(ratio=1.3, base=300e-6, head=390e-6, functions=(parse,), calls=calls, notes=(MARKUP,))
        ledger.add_explanation(slower.id, why)

    def _accept(self) -> None:
        self.run("pixtrack", "accept", self.main[INTENDED], "--bench", "time_check", "--reason", REASON)

    def _write_standings(self) -> None:
        self.write(self.root / "rivals/asv.conf.json", {"version": 1, "repo": ".."})
        won = [entry("ours", 1, 1e-7), entry("slow", 8), entry("quick", 4, 0.25, libraries=["cv"]), entry("floor", 0.5)]
        case = Standing("jobs.Blur.time_call", {"size": MARKUP}, "ours", won, {}, summary=MARKUP)

        def other(size, ratio, **more):
            entries = [entry("ours", 1), entry("quick", ratio)]
            return dataclasses.replace(case, params={"size": size}, entries=entries, **more)

        lost = other("9", 0.25)
        blur = [case, dataclasses.replace(case, threads=2), other("3", 4), other("5", 4), other("7", 1.02), lost]
        contests = [
            *blur,
            dataclasses.replace(lost, name="jobs.Sharpen.time_call", failures={"fragile": "it raised"}),
            Standing("jobs.Alone.time_call", {}, "ours", [entry("ours", 1)], {}),
            Standing("jobs.Crop.time_call", {}, "ours", [], {"the process": "it crashed"}),
            *self._study(),
        ]
        planned = [PlannedJob("jobs.Blur.time_call", 6, False), PlannedJob("study_b.Other.time_call", 2, True)]
        planned += [PlannedJob(f"jobs.{name}.time_call", 1, False) for name in ("Sharpen", "Alone", "Crop", "Warp")]
        planned += [PlannedJob("study_a.Stages.time_call", 2, True)]
        for version, date, cases in ("2.0", "2024-02-01", contests), ("1.0", "2024-01-01", [lost]):
            libraries = [Library("cv", "cv-headless", version), Library("absent", "absent", None)]
            editions.save(
                Edition("box", "Test CPU", "3.11", libraries, date, cases, planned), self.root / "rivals/results"
            )
        (self.root / "rivals/results/peers/box/broken.standings").write_text("[]")

    def _study(self):
        about = {"study": f"Where does {MARKUP} spend its time?\n\nBy timing it.", "units": {"copied": "bytes"}}
        resize = [
            entry("usual", 1, unit=352e-6),
            entry("fused", 0.25, unit=352e-6, tracked={"copied": 2048}, note="`x.copy()`"),
        ]
        for stage, entries in ("resize", resize), ("network", [entry("usual", 1, unit=0.027)]):
            yield Standing("study_a.Stages.time_call", {"stage": stage}, "usual", entries, {}, **about)
