"""How often `pixtrack gate` blames an untouched case of this repository's own suite, and how many it leaves undecided.

    python -m benchmarks.tracker.whole_suite FOLDER [--runs 20]

FOLDER gets a clone of the current commit, and on top of it a few heads that each slow one native kernel down, which
moves the code of the others. A run is the gate as a user starts it, with fresh installs, on all cases. Its report is
kept in FOLDER, so the script can be stopped and started again. A run takes about 100 s.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.tracker.planted import git

REPO = Path(__file__).resolve().parents[2]
KERNELS = "src/pixprep/_native/kernels"


class Edit(NamedTuple):
    """Puts `extra` before `line` in `file`. Only the cases whose names start with `touches` run it."""

    touches: str
    file: str
    line: str
    extra: str


EDITS = {
    "densify": Edit(
        "bench_batch.Densify.",
        "batch/scatter.cpp",
        "bad = add(indices, sizes, values, target.data, write);",
        "if ((bad = add(indices, sizes, values, target.data, false)) >= 0) return;",
    ),
    "stack": Edit(
        "bench_batch.Stack.",
        "batch/stack.cpp",
        "if (streams) copy_streaming(",
        "for (int64_t i = 0; i < end - begin; i += 64) static_cast<volatile char*>(to)[i] = 0;",
    ),
    "encode_mask": Edit(
        "bench_masks.EncodeMask.",
        "masks/masks.cpp",
        "return run(from, to, count, step, colors, lowest);",
        "run(from, to, count / 4, step, colors, lowest);",
    ),
}


def gate(clone: Path, head: str, *options: str) -> None:
    command = [sys.executable, "-m", "pixtrack", "gate", "base", head, *options]
    done = subprocess.run(command, cwd=clone, capture_output=True, text=True)
    is_undecided = done.returncode == 2 and "Raise --budget" in done.stdout
    if (done.returncode not in (0, 1) and not is_undecided) or "Traceback" in done.stderr:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}\n{done.stderr}")


def prepare(clone: Path) -> None:
    """Each head is a branch, made once it has been built, so that no measured run pays for compiling."""
    if not clone.exists():
        git(REPO, "clone", "--quiet", ".", str(clone))
        git(clone, "tag", "base")
    for name, edit in EDITS.items():
        if git(clone, "branch", "--list", name):
            continue
        git(clone, "checkout", "--quiet", "--detach", "base")
        file = clone / KERNELS / edit.file
        source = file.read_text()
        if source.count(edit.line) != 1:
            sys.exit(f"{file} does not have the line that the edit {name!r} goes before: {edit.line}")
        file.write_text(source.replace(edit.line, f"{edit.extra}\n{edit.line}"))
        git(clone, "commit", "--quiet", "--all", "--message", f"Slow {name} down")
        gate(clone, "HEAD", "--bench", f"{edit.touches}track_error")
        git(clone, "branch", name)


def summarize(reports: list[Path]) -> None:
    untouched: list[dict[str, Any]] = []
    alarms, caught, seconds = 0, 0, []
    for path in reports:
        report, edit = json.loads(path.read_text()), EDITS[path.stem.partition("-")[2]]
        others = [case for case in report["cases"] if not case["name"].startswith(edit.touches)]
        false = [
            case for case in others if case["verdict"] not in ("unchanged", "inconclusive", "skipped", "unreached")
        ]
        for case in false:
            print(f"{path.name}: {case['name']} {case['params']} is {case['verdict']}, at {case['ratio']}")
        alarms += bool(false)
        caught += any(case["verdict"] == "slower" and case not in others for case in report["cases"])
        untouched += [case for case in others if case["base"] is not None]
        seconds.append(report["seconds"])
    print(f"{len(reports)} runs, {alarms} with a false verdict, {caught} caught the edit")
    for label, cases in ("untouched", untouched), ("untouched and timed", [c for c in untouched if c["timed"]]):
        undecided = sum(case["verdict"] == "inconclusive" for case in cases)
        print(f"{label}: {undecided} of {len(cases)} inconclusive ({undecided / len(cases):.1%})")
    print(f"measuring took a median of {statistics.median(seconds):.0f} s, and at most {max(seconds):.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--at-most", type=int, help="stop after this many new runs; 0 only builds")
    args = parser.parse_args()
    folder = args.folder.resolve()
    prepare(folder / "clone")
    heads = [list(EDITS)[number % len(EDITS)] for number in range(args.runs)]
    reports = {folder / f"{number:02}-{head}.json": head for number, head in enumerate(heads)}
    for report in [report for report in reports if not report.exists()][: args.at_most]:
        gate(folder / "clone", reports[report], "--json", str(report))
    if done := list(filter(Path.exists, reports)):
        summarize(done)


if __name__ == "__main__":
    main()
