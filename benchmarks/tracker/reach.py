"""How much sooner the gate decides when it times only what a change reaches: 10 cases of 1,000.

    python -m benchmarks.tracker.reach FOLDER [--everything] [--runs 10]

It times a gate with no kept traces, and then one for another edit. The targets are 90 s and 30 s, and a tenth of the
time of --everything, which takes some minutes. --runs repeats a gate on +1% at --threshold 0.5, where the target is
90 of 100 caught, and a false verdict in at most 1 run of 20.
"""

import argparse
import collections
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.tracker.planted import Planted

FUNCTIONS, MODULES, SIZES = 100, 10, range(100, 200, 10)
CHANGED = "digest_0"
COMMITS = [{}, {CHANGED: 0.2}, {CHANGED: 0.1}, {CHANGED: 0.01}]

LIBRARY = "import hashlib\nDATA = memoryview(bytes(range(256)) * 1000)\n"
FUNCTION = "def {name}(kilobytes): return hashlib.sha256(DATA[: kilobytes * {unit}]).digest()\n"
BENCHMARK = "def time_{name}(kilobytes): workloads.{name}(kilobytes)\ntime_{name}.params = {sizes}\n"


class Wide(Planted):
    """Each function of its library has a benchmark of ten cases."""

    def suite(self, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        for number in range(MODULES):
            benchmarks = (BENCHMARK.format(name=name, sizes=list(SIZES)) for name in names[number::MODULES])
            yield f"benchmarks/suite_{number}.py", "import workloads\n" + "".join(benchmarks)

    def library(self, number: int, extra: Mapping[str, float]) -> str:
        names = (f"digest_{index}" for index in range(FUNCTIONS))
        return LIBRARY + "".join(FUNCTION.format(name=n, unit=round(1000 * (1 + extra.get(n, 0)))) for n in names)

    def gate(self, head: int, *options: str) -> tuple[collections.Counter[str], int, float]:
        """The verdicts, how many of them are false, and the wall time."""
        report = self.root.parent / "gate.json"
        _, seconds = self.run("pixtrack", "gate", self.commits[0], self.commits[head], "--json", str(report), *options)
        cases = json.loads(report.read_text())["cases"]
        false = sum(c["verdict"] == "faster" or (c["verdict"] == "slower" and CHANGED not in c["name"]) for c in cases)
        return collections.Counter(case["verdict"] for case in cases), false, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--everything", action="store_true", help="also time a gate that measures every case")
    parser.add_argument("--runs", type=int, default=0, help="of the gate on +1%%")
    args = parser.parse_args()
    project = Wide(args.folder / "project", [f"digest_{index}" for index in range(FUNCTIONS)], COMMITS)
    for builds in args.folder.glob("env/pixtrack/**/builds"):
        shutil.rmtree(builds)
    for label, *arguments in [("cold", 1), ("warm", 2)] + [("everything", 2, "--everything")] * args.everything:
        verdicts, _, seconds = project.gate(*arguments)
        print(f"{label}: {seconds:.0f} s, {dict(verdicts)}", flush=True)
    if runs := [project.gate(3, "--threshold", "0.5") for _ in range(args.runs)]:
        caught, alarms = sum(verdicts["slower"] for verdicts, _, _ in runs), sum(false > 0 for _, false, _ in runs)
        print(f"+1%: caught {caught} of {len(SIZES) * len(runs)}; {alarms} of {len(runs)} runs with a false verdict")


if __name__ == "__main__":
    main()
