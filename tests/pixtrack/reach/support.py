"""Builds that are made by writing files into bare environments."""

import os
import shutil
import sysconfig
import textwrap
import venv
from pathlib import Path

from pixtrack.model.case import cases_of
from pixtrack.model.side import Side
from pixtrack.paired import discovery
from pixtrack.reach.selection import select

COMMITS = {"base": "a1b2c3d" * 5, "head": "9e8f7a6" * 5, "next": "5d4c3b2" * 5}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copy(content, root / name)
        elif content is not None:
            (root / name).write_text(textwrap.dedent(content))


def build(folder, role, files):
    """`files` go into site-packages. The suite is `folder`/benchmarks."""
    prefix = folder / "builds" / role / "env"
    venv.create(prefix, symlinks=True)
    shutil.rmtree(prefix / "include")
    for script in prefix.glob("bin/[aA]ctivate*"):
        script.unlink()
    write(Path(sysconfig.get_path("purelib", "venv", {"base": prefix})), files)
    (folder / role).mkdir()
    environ = os.environ | {"ASV_ENV_DIR": str(prefix), "ASV_COMMIT": COMMITS[role], "PYTHONPATH": ""}
    return Side(prefix / "bin/python", environ, folder / "benchmarks", folder / role, None, 60)


def selection(base, head):
    """The cases' names, those of the unreached ones, how many were traced, and the whole selection."""
    cases, visits = cases_of(discovery.benchmarks(head)), []
    found = select(base, head, cases, visits.append)
    return set(map(str, cases)), set(map(str, found.unreached)), len(visits), found
