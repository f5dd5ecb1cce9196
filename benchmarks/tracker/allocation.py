"""What fresh buffers cost beside a reused one: by the gate's engine, and by two plain processes under timeit.

    python -m benchmarks.tracker.allocation [--pairs 12]

The target is a ratio within 15% of the plain processes'. It takes about 40 s.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from pixtrack.model.case import cases_of
from pixtrack.model.side import Side
from pixtrack.paired import discovery, stats
from pixtrack.paired.engine import Rounds
from pixtrack.paired.trial import Trial

MEGABYTES = [1, 8, 48]
TARGET = 0.15
# name: (with a reused buffer, with fresh ones)
WORK = {
    "one buffer": ("np.multiply(x, 2, out=out)", "np.multiply(x, 2)"),
    "two buffers": ("np.add(np.multiply(x, 2, out=out), 1, out=out)", "np.add(np.multiply(x, 2), 1)"),
}
INPUTS = "import numpy as np\nx = np.ones({megabytes} << 18, np.float32)\nout = np.ones_like(x)\n"

SUITE = """\
import os
class Work:
    params, call = [{megabytes}], None
    def setup(self, megabytes):
        if not self.call:
            names = {{}}
            exec({inputs!r}.format(megabytes=megabytes), names)
            self.call = eval("lambda: " + os.environ["STATEMENT"], names)
    def time_call(self, megabytes):
        self.call()
"""
PLAIN = """\
import statistics, timeit
print(statistics.median(timeit.repeat({statement!r}, number=1, repeat={calls}, globals=globals())))
"""


def plain_seconds(statement: str, megabytes: int) -> float:
    script = INPUTS.format(megabytes=megabytes) + PLAIN.format(statement=statement, calls=10 + 200 // megabytes)
    return float(subprocess.check_output([sys.executable, "-c", script]))


def plain_ratio(reused: str, fresh: str, megabytes: int, pairs: int) -> float:
    return statistics.median(plain_seconds(fresh, megabytes) / plain_seconds(reused, megabytes) for _ in range(pairs))


def our_ratios(reused: str, fresh: str, pairs: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "benchmarks")
        suite.mkdir()
        (suite / "__init__.py").write_text(SUITE.format(megabytes=MEGABYTES, inputs=INPUTS))
        base, head = (
            Side(
                Path(sys.executable), os.environ | {"STATEMENT": s}, suite, Path(tempfile.mkdtemp(dir=folder)), None, 60
            )
            for s in (reused, fresh)
        )
        trials = [Trial(case) for case in cases_of(discovery.benchmarks(head))]
        with Rounds(base, head, lambda visit: None) as rounds:
            for _ in range(pairs):
                rounds.add_pairs(trials)
    return [math.exp(stats.center(trial.typical)) for trial in trials]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, default=12, help="of processes, for each way to measure")
    pairs = parser.parse_args().pairs
    for name, (reused, fresh) in WORK.items():
        for megabytes, ours in zip(MEGABYTES, our_ratios(reused, fresh, pairs), strict=True):
            plain = plain_ratio(reused, fresh, megabytes, pairs)
            outcome = "met" if abs(ours / plain - 1) <= TARGET else "MISSED"
            print(f"{name:12} {megabytes:2} MB: ours {ours:.2f}x, plain {plain:.2f}x, {outcome}", flush=True)


if __name__ == "__main__":
    main()
