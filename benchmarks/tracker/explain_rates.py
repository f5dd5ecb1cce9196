"""How often `pixtrack explain` puts the function first in which a slowdown was planted, and how long it takes.

    python -m benchmarks.tracker.explain_rates FOLDER [--runs 10]

The slowdowns are in a Python function, a NumPy call, a C function, and one of pixprep's kernels on two threads.
Each kind has three, which the runs take in turn. The kind "none" compares two equal commits, where no function should
stand out. Each run is appended to FOLDER/runs.jsonl, so the script can be stopped and started again. Needs Linux.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parents[2]
STAGES = Path(__file__).with_name("stages")
SEPARABLE = "src/pixprep/_native/kernels/resizing/separable.h"


class Plant(NamedTuple):
    function: str
    file: str
    old: str
    new: str


def repeated(function: str, loop: str, times: str) -> Plant:
    """Runs a loop of the resizing kernel several times. The barrier keeps the compiler from merging them."""
    return Plant(
        function, SEPARABLE, loop, f'for (int n = {times}; n--; ({{ asm volatile("" ::: "memory"); }})) {loop}'
    )


PLANTS = {
    "python": [
        Plant("count_words", "stages.py", "in WORDS[:1000]:", "in WORDS[:1700]:"),
        Plant("checksum", "stages.py", "range(1000)", "range(1700)"),
        Plant("label", "stages.py", "range(300)", "range(480)"),
    ],
    "numpy": [
        Plant("normalize", "stages.py", "PIXELS[:600]", "PIXELS[:900]"),
        Plant("order", "stages.py", "PIXELS[:200]", "PIXELS[:275]"),
        Plant("brighten", "stages.py", "PIXELS[:400]", "PIXELS[:680]"),
    ],
    "c": [
        Plant("scramble", "native_stages.c", "i < 30000", "i < 48000"),
        Plant("smooth", "native_stages.c", "i < 25000", "i < 40000"),
        Plant("wave", "native_stages.c", "i < 6000", "i < 9600"),
    ],
    "kernel": [
        repeated("turn", "for (int64_t i = 0; i < items; i += kBlock) {", "3"),
        repeated("sum_columns", "for (int64_t x = left; x < right; ++x) {", "2"),
        # On the pool's thread alone, which has no Python frames.
        repeated("turn", "for (int64_t i = 0; i < items; i += kBlock) {", "in_pool() ? 4 : 1"),
    ],
}
KINDS = [*PLANTS, "none"]
VARIANTS = 3

IN_POOL = """#pragma once
#include <unistd.h>
static bool in_pool() {
    static thread_local const bool answer = gettid() != getpid();
    return answer;
}
"""

STAGES_SUITE = """\
import stages

def time_python(): stages.python()
def time_numpy(): stages.numpy()
def time_c(): stages.c()
"""

STAGES_SETUP = """\
from setuptools import Extension, setup

setup(name="stages", py_modules=["stages"], ext_modules=[Extension("native_stages", ["native_stages.c"])])
"""

KERNEL_SETUP = """\
[metadata]
name = pixprep

[options]
package_dir = =src
packages = find:

[options.packages.find]
where = src
"""

KERNEL_SUITE = """\
import numpy, pixprep

image = numpy.random.default_rng(0).integers(0, 256, (1080, 1920, 3), numpy.uint8)


def setup(): pixprep.set_num_threads(2)  # A forked child starts with one.
def time_kernel(): pixprep.resize(image, (720, 1280))
"""


def git(root: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def create(root: Path, name: str, suite: str, kinds: list[str]) -> None:
    """Commits the files in `root` as main, and each variant of the plants on a branch that is named by its number."""
    config = json.loads((REPOSITORY / "asv.conf.json").read_text())
    config = {
        key: config[key] for key in ("version", "repo", "environment_type", "install_command", "uninstall_command")
    }
    config |= {"project": name, "branches": ["main"], "env_dir": f"../{name}-env", "build_cache_size": 10}
    config["matrix"] = {"req": {"numpy": [""], "pillow": [""]}}
    config["build_command"] = ["python -m pip wheel --no-deps --no-build-isolation -w {build_cache_dir} {build_dir}"]
    (root / "benchmarks").mkdir()
    (root / "benchmarks/__init__.py").write_text(suite)
    (root / "asv.conf.json").write_text(json.dumps(config))
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Base")
    for variant in range(VARIANTS):
        git(root, "switch", "--create", f"plant-{variant}", "main")
        for plant in (PLANTS[kind][variant] for kind in kinds):
            text = (root / plant.file).read_text()
            if text.count(plant.old) != 1:
                sys.exit(f"{plant.file} should hold {plant.old!r} once")
            text = text.replace("#pragma once\n", IN_POOL) if "in_pool" in plant.new else text
            (root / plant.file).write_text(text.replace(plant.old, plant.new))
        git(root, "commit", "--all", "--message", f"Plant {variant}")
    git(root, "switch", "--create", "same", "main")
    git(root, "commit", "--allow-empty", "--message", "Nothing")


def project(folder: Path, kind: str) -> Path:
    root = folder / ("pixprep" if kind == "kernel" else "stages")
    if root.exists():
        return root
    if kind == "kernel":
        shutil.copytree(
            REPOSITORY / "src/pixprep", root / "src/pixprep", ignore=shutil.ignore_patterns("*.so", "*.pyc")
        )
        shutil.copy(REPOSITORY / "setup.py", root)
        (root / "setup.cfg").write_text(KERNEL_SETUP)
        create(root, "pixprep", KERNEL_SUITE, ["kernel"])
    else:
        shutil.copytree(STAGES, root)
        (root / "setup.py").write_text(STAGES_SETUP)
        create(root, "stages", STAGES_SUITE, ["python", "numpy", "c"])
    return root


def explain(folder: Path, kind: str, number: int) -> dict:
    """`seconds` runs from the end of the builds to the end of the command."""
    variant, report = number % VARIANTS, folder / "explain.json"
    head, bench = ("same", KINDS[variant]) if kind == "none" else (f"plant-{variant}", kind)
    command = [sys.executable, "-m", "pixtrack", "explain", "main", head, f"--bench=time_{bench}$", f"--json={report}"]
    environ = {"PIXPREP_BUILD_CACHE": str(folder / "objects"), "PIXPREP_REQUIRE_NATIVE": "1"} | dict(os.environ)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    launched = time.monotonic()
    with subprocess.Popen(command, cwd=project(folder, kind), env=environ, **pipes) as process:
        lines = [(time.monotonic(), line) for line in process.stdout]
    ended = time.monotonic()
    if process.returncode:
        sys.exit("".join(line for _, line in lines))
    started = next(when for when, line in lines if line.startswith("Measuring"))
    (case,) = json.loads(report.read_text())["cases"]
    first = case["functions"][0]
    if kind == "none":
        right = not any(function["stands_out"] for function in case["functions"])
    else:
        plant = PLANTS[kind][variant]
        found = first["function"].split("::")[-1], first["file"], first["changed"], first["stands_out"]
        right = found == (plant.function, plant.file, True, True)
    times = {"seconds": ended - started, "with_builds": ended - launched}
    return {"kind": kind, "number": number, "right": right, "first": first, "ratio": case["ratio"]} | times


def summarize(runs: list[dict]) -> None:
    for kind in KINDS:
        if chosen := [run for run in runs if run["kind"] == kind]:
            ratios, seconds, whole = ([run[key] for run in chosen] for key in ("ratio", "seconds", "with_builds"))
            print(
                f"{kind:7} right in {sum(run['right'] for run in chosen)} of {len(chosen)}, "
                f"slowdown {min(ratios) - 1:+.0%} to {max(ratios) - 1:+.0%}, "
                f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s, "
                f"median with the builds {statistics.median(whole):.1f} s"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--runs", type=int, default=10, help="for each kind")
    parser.add_argument("--only", action="append", choices=KINDS, help="may repeat")
    parser.add_argument("--at-most", type=int, help="stop after this many new runs")
    args = parser.parse_args()
    log = args.folder / "runs.jsonl"
    runs = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    done = {(run["kind"], run["number"]) for run in runs}
    due = [(kind, number) for number in range(args.runs) for kind in args.only or KINDS if (kind, number) not in done]
    for kind, number in due[: args.at_most]:
        runs.append(explain(args.folder, kind, number))
        with log.open("a") as file:
            print(json.dumps(runs[-1]), file=file)
    summarize(runs)


if __name__ == "__main__":
    main()
