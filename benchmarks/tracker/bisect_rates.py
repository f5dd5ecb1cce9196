"""How often `pixtrack bisect` names a planted slowdown of 10%: one commit among 256, or one upgrade among 20.

    python -m benchmarks.tracker.bisect_rates FOLDER commits --runs 20
    python -m benchmarks.tracker.bisect_rates FOLDER packages --runs 5

Each run plants it at another place, by its number. Finished runs are kept in FOLDER, so the script can be stopped and
started again.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
import zipfile
from pathlib import Path

from benchmarks.tracker.planted import CONFIG, git

COMMITS, PACKAGES, SIZE = 256, 20, 0.10

INSTALL = 'import shutil, sysconfig\nshutil.copy("work.py", sysconfig.get_path("purelib"))\n'


def source(slower: bool, padding: int) -> str:
    """The padding gives every version a layout of its own."""
    turns = round(1000 * (1 + SIZE * slower))
    return f"PADDING = {'x' * padding!r}\n\ndef call():\n    for _ in range({turns}):\n        sorted((3, 1, 2))\n"


def plant_commit(folder: Path, place: int) -> tuple[list[str], dict[str, str | None]]:
    """Returns the arguments of bisect, and the cause that it should name."""
    git(folder, "init", "--quiet", "--initial-branch=main")
    stream = ""
    for number in range(COMMITS + 1):
        stream += f"commit refs/heads/main\ncommitter Test <test@example.invalid> {number} +0000\ndata 6\nChange\n"
        for name, text in ("install.py", INSTALL), ("work.py", source(number > place, 37 * number)):
            stream += f"M 644 inline {name}\ndata {len(text)}\n{text}\n"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream, text=True, check=True)
    (folder / "asv.conf.json").write_text(json.dumps(CONFIG | {"project": "work", "matrix": {}, "plugins": []}))
    commits = git(folder, "rev-list", "--reverse", "main").split()
    arguments = [commits[0], commits[-1], "--setup", "import work", "--stmt", "work.call()"]
    return arguments, {"commit": commits[place + 1], "package": None}


def plant_package(folder: Path, place: int) -> tuple[list[str], dict[str, str | None]]:
    """The statement imports all of them, and spends its time in the one that became slower."""
    names, uv = [f"part{number:02}" for number in range(PACKAGES)], [sys.executable, "-m", "uv", "--quiet"]
    for version in 1, 2:
        for number, name in enumerate(names):
            write_wheel(folder, name, version, source(version == 2 and number == place, 37 * version * number))
        subprocess.run([*uv, "venv", "--python", sys.executable, folder / f"env{version}"], check=True)
        wheels = folder.glob(f"*-{version}-*.whl")
        subprocess.run([*uv, "pip", "install", "--python", folder / f"env{version}", *wheels], check=True)
    arguments = ["--base-python", "env1", "--head-python", "env2", "--setup", f"import {', '.join(names)}"]
    return [*arguments, "--stmt", f"{names[place]}.call()"], {"commit": None, "package": names[place]}


def write_wheel(folder: Path, name: str, version: int, code: str) -> None:
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for each, text in files.items():
            wheel.writestr(each, text)


def run(home: Path, kind: str, number: int) -> dict[str, object]:
    # uv would take a wheel from its cache if an earlier run had one of that name in the same folder.
    shutil.rmtree(folder := home / f"{kind}-{number}", ignore_errors=True)
    folder.mkdir(parents=True)
    plant, places = (plant_commit, COMMITS) if kind == "commits" else (plant_package, PACKAGES)
    arguments, planted = plant(folder, random.Random(number).randrange(places))
    index = (
        {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "PIP_CONFIG_FILE": os.devnull}
        if kind == "packages"
        else {}
    )
    command, started = (
        [sys.executable, "-m", "pixtrack", "bisect", *arguments, "--json", "found.json"],
        time.monotonic(),
    )
    done = subprocess.run(command, cwd=folder, env=os.environ | index, capture_output=True, text=True)
    if not (folder / "found.json").exists():
        sys.exit(done.stderr)
    (case,) = json.loads((folder / "found.json").read_text())["cases"]
    named = [{key: cause[key] for key in planted} for cause in case["causes"]]
    return {
        "named": named[:1] == [planted],
        "false": sum(cause != planted for cause in named),
        "ratio": case["ratio"],
        "seconds": time.monotonic() - started,
        "log": done.stderr,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("kind", choices=["commits", "packages"])
    parser.add_argument("--runs", type=int, default=20)
    args = parser.parse_args()
    runs = []
    for number in range(args.runs):
        if not (file := args.folder / f"{args.kind}-{number}.json").exists():
            result = run(args.folder.resolve(), args.kind, number)
            file.write_text(json.dumps(result))
        runs.append(json.loads(file.read_text()))
    print(
        f"Named in {sum(each['named'] for each in runs)} of {len(runs)} runs, with "
        f"{sum(each['false'] for each in runs)} false causes. A run took "
        f"{statistics.median(each['seconds'] for each in runs):.0f} s in the median."
    )


if __name__ == "__main__":
    main()
