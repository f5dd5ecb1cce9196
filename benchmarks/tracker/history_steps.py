"""Whether `pixtrack run` and plain `asv run` find the steps planted in a history, with the last core busy.

    python -m benchmarks.tracker.history_steps FOLDER

Both tools skip what they have measured, so the script can be stopped and started again. Needs Linux.
"""

import argparse
import itertools
import json
import statistics
from pathlib import Path

from benchmarks.tracker.planted import Planted, busy_core

LENGTH = 20
STEPS = {"scale": (5, 0.10), "sum_large": (11, 0.25), "sort": (16, -0.20)}  # workload: (commit, size)
NAMES = [*STEPS, "transpose", "exp"]
COMMITS = [{name: size for name, (at, size) in STEPS.items() if number >= at} for number in range(LENGTH)]


def curves(project: Planted) -> dict[str, list[float]]:
    rows = []
    for commit in project.commits:
        (file,) = project.root.glob(f"results/*/{commit[:8]}-*.json")
        rows.append(json.loads(file.read_text())["results"]["suite.Work.time_call"][0])
    return dict(zip(NAMES, map(list, zip(*rows, strict=True)), strict=True))


def summarize(tool: str, project: Planted) -> None:
    print(tool)
    for change in json.loads((project.root / "html/changes.json").read_text())["changes"]:
        name, number = change["params"]["workload"], project.commits.index(change["commit"])
        truth = "planted" if STEPS.get(name, [None])[0] == number else "not planted"
        print(f"  {change['status']:9} {name:10} commit {number:2} {change['ratio'] - 1:+6.1%}  {truth}")
    for name, curve in curves(project).items():
        edges = [0, *STEPS.get(name, [])[:1], LENGTH]
        stretches = [curve[start:end] for start, end in itertools.pairwise(edges)]
        worst = max(abs(value / statistics.median(each) - 1) for each in stretches for value in each)
        print(f"  {name:10} is at most {worst:.1%} from the median of its flat stretch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=["pixtrack", "asv"])
    parser.add_argument("--commits", type=int, default=LENGTH, help="measure only the first so many for now")
    args = parser.parse_args()
    for tool in [args.only] if args.only else ["pixtrack", "asv"]:
        project = Planted(args.folder / tool, NAMES, COMMITS)
        with busy_core(True):
            project.run(tool, "run", project.commits[args.commits - 1], *["--skip-existing"] * (tool == "asv"))
        if args.commits == LENGTH:
            project.run(tool, "publish")
            summarize(tool, project)


if __name__ == "__main__":
    main()
