"""What `--cluster` costs with one worker, beside a plain run.

    python -m benchmarks.tracker.cluster_overhead FOLDER [--runs 2] [--budget 25]

Both gate the same 20 NumPy workloads, in turns, with environments that exist already. The budget fixes the time spent
measuring, so the number of pairs shows whether the cluster disturbs that.
"""

import argparse
import json
import statistics
from pathlib import Path

from benchmarks.tracker.planted import Planted
from benchmarks.tracker.workloads import WORKLOADS

WAYS = {"plain": [], "--cluster local": ["--cluster", "local"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--budget", default="25")
    args = parser.parse_args()
    project, report = Planted(args.folder / "project", list(WORKLOADS), [{}, {}]), args.folder.resolve() / "gate.json"
    # At this threshold no case is decided, so each run spends its whole budget.
    gate = "gate", *project.commits, "--everything", "--threshold", "0.01", "--json", str(report)
    if not (args.folder / "env/cluster").exists():
        project.run("pixtrack", *gate, "--budget", "0.1", "--cluster", "local")
    seconds: dict[str, list[float]] = {way: [] for way in WAYS}
    for run in range(args.runs):
        for way in sorted(WAYS, reverse=bool(run % 2)):
            seconds[way].append(project.run("pixtrack", *gate, "--budget", args.budget, *WAYS[way])[1])
            pairs = sum(case["pairs"] for case in json.loads(report.read_text())["cases"])
            print(f"{way}: {seconds[way][-1]:.1f} s, {pairs} pairs", flush=True)
    if args.runs:
        plain, cluster = map(statistics.fmean, seconds.values())
        print(f"The overhead is {cluster - plain:.1f} s, or {cluster / plain - 1:.1%}")


if __name__ == "__main__":
    main()
