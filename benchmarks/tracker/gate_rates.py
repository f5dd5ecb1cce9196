"""How often `pixtrack gate` and `asv continuous` catch planted slowdowns, and how often they cry wolf.

    python -m benchmarks.tracker.gate_rates FOLDER [--runs 20]

Each run is appended to FOLDER/runs.jsonl, so the script can be stopped and started again. Every second run has the
last core busy. A run takes 30 to 90 s, and there are six experiments. Needs Linux.
"""

import argparse
import json
import re
import statistics
from pathlib import Path

from benchmarks.tracker.planted import Planted, busy_core, foreign_seconds
from benchmarks.tracker.workloads import WORKLOADS

NAMES = list(WORKLOADS)
VARIANTS = 4


def mixed(variant: int) -> dict[str, float]:
    """A quarter of the cases at +5% and a quarter at +10%, one memory-bound case in each. The variants rotate them."""
    sizes = {0: 0.05, 2: 0.10}
    return {name: sizes[slot] for i, name in enumerate(NAMES) if (slot := (i + variant) % VARIANTS) in sizes}


def slight(variant: int) -> dict[str, float]:
    return dict.fromkeys(NAMES[variant::VARIANTS], 0.02)


COMMITS = [{}, {}, *map(mixed, range(VARIANTS)), *map(slight, range(VARIANTS))]

# name: (the tool, the index of its first head commit, how many there are, options)
EXPERIMENTS = {
    "gate-identical": ("gate", 1, 1, []),
    "gate-mixed": ("gate", 2, VARIANTS, []),
    "gate-slight": ("gate", 2 + VARIANTS, VARIANTS, ["--threshold", "1"]),
    "asv-identical": ("asv", 1, 1, []),
    "asv-mixed": ("asv", 2, VARIANTS, []),
    "asv-mixed-sensitive": ("asv", 2, VARIANTS, ["--factor", "1.03"]),
}


def gate(project: Planted, head: str, options: list[str]) -> tuple[dict[str, str], float]:
    report = project.root.parent / "gate.json"
    report.unlink(missing_ok=True)
    _, seconds = project.run(
        "pixtrack", "gate", project.commits[0], head, "--json", str(report), "--everything", *options
    )
    cases = json.loads(report.read_text())["cases"]
    return {case["params"]["workload"]: "blocking" if case["blocking"] else case["verdict"] for case in cases}, seconds


def continuous(project: Planted, head: str, options: list[str]) -> tuple[dict[str, str], float]:
    output, seconds = project.run("asv", "continuous", project.commits[0], head, *options)
    if not re.search("SIGNIFICANTLY", output):
        raise SystemExit(f"asv continuous gave no verdict:\n{output}")
    changes = re.findall(r"^\| ([+-]) .*time_call\('(\w+)'\)", output, re.MULTILINE)
    verdicts = {name: "slower" if sign == "+" else "faster" for sign, name in changes}
    return dict.fromkeys(NAMES, "unchanged") | verdicts, seconds


def load_of(run: dict) -> str:
    """Crowded: other programs took over a quarter of a core, on top of the one that the script keeps busy."""
    return "idle" if not run["busy"] else "crowded" if run["foreign"] > 0.25 else "busy"


def summarize(runs: list[dict]) -> None:
    for experiment in EXPERIMENTS:
        for label in "all", "idle", "busy", "crowded":
            chosen = [run for run in runs if run["experiment"] == experiment and label in ("all", load_of(run))]
            if not chosen:
                continue
            cases = [(run["planted"].get(n, 0), verdict) for run in chosen for n, verdict in run["verdicts"].items()]
            alarms = sum(
                any(v == "faster" or (v == "slower" and n not in run["planted"]) for n, v in run["verdicts"].items())
                for run in chosen
            )
            facts = [f"{len(chosen)} runs", f"{alarms} with a false verdict"]
            for size in sorted({size for size, _ in cases} - {0}):
                caught = [verdict == "slower" for each, verdict in cases if each == size]
                facts.append(f"{size:+.0%} caught {sum(caught)}/{len(caught)}")
            untouched = [verdict for size, verdict in cases if not size]
            undecided, blocking = untouched.count("inconclusive"), untouched.count("blocking")
            facts.append(f"untouched and inconclusive {undecided + blocking}/{len(untouched)} ({blocking} blocking)")
            seconds = [run["seconds"] for run in chosen]
            facts.append(f"median {statistics.median(seconds):.0f} s, longest {max(seconds):.0f} s")
            print(f"{experiment:20} {label:7} {', '.join(facts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=20, help="for each experiment")
    parser.add_argument("--only", action="append", choices=EXPERIMENTS, help="may repeat")
    parser.add_argument("--load", choices=["idle", "busy"], help="do only the runs of this kind")
    parser.add_argument("--at-most", type=int, help="stop after this many new runs")
    args = parser.parse_args()
    project = Planted(args.folder / "gate", NAMES, COMMITS)
    log = args.folder / "runs.jsonl"
    runs = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    done = {(run["experiment"], run["number"]) for run in runs}
    numbers = [number for number in range(args.runs) if args.load in (None, ["idle", "busy"][number % 2])]
    due = [(name, number) for number in numbers for name in args.only or EXPERIMENTS if (name, number) not in done]
    for experiment, number in due[: args.at_most]:
        tool, first, count, options = EXPERIMENTS[experiment]
        head, busy = first + number // 2 % count, bool(number % 2)
        before = foreign_seconds()
        with busy_core(busy):
            verdicts, seconds = (gate if tool == "gate" else continuous)(project, project.commits[head], options)
        runs.append({"experiment": experiment, "number": number, "busy": busy, "planted": COMMITS[head]})
        runs[-1] |= {"verdicts": verdicts, "seconds": seconds, "foreign": (foreign_seconds() - before) / seconds}
        with log.open("a") as file:
            print(json.dumps(runs[-1]), file=file)
    summarize(runs)


if __name__ == "__main__":
    main()
