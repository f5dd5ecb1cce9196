"""Copies an environment with the build that is installed in it."""

import csv
import json
import os
import re
import shutil
from pathlib import Path

CHECKOUT = "project"  # the folder, within an environment, in which commits are built

_POINTERS = (
    "bin/*",
    "lib/*/site-packages/*.pth",
    "lib/*/site-packages/*.egg-link",
    "lib/*/site-packages/__editable__*.py",
)
_LONGEST_POINTER = 1 << 16


def snapshot(env: Path, copy: Path) -> None:
    """What an installer owns is hard-linked: it replaces such files, and never writes into them.

    That takes no room, and two copies share the very pages of their dependencies.
    """
    owned = {
        os.path.normpath(record.parents[1] / row[0])
        for record in env.glob("lib/*/site-packages/*.dist-info/RECORD")
        for row in csv.reader(record.read_text(encoding="utf-8", errors="replace").splitlines())
        if row
    }
    for record in env.glob("conda-meta/*.json"):
        owned.update(str(env / file) for file in json.loads(record.read_bytes()).get("files", []))

    def link_or_copy(source: str, target: str) -> None:
        if source in owned or source.endswith(".pyc"):
            try:
                return os.link(source, target)
            except OSError:
                pass
        shutil.copy2(source, target)

    def ignore(folder: str, names: list[str]) -> set[str]:
        return {CHECKOUT} if Path(folder) == env else set()

    shutil.copytree(env, copy, symlinks=True, ignore=ignore, copy_function=link_or_copy)
    _repoint(env, copy)


def released_packages(env: Path) -> list[str]:
    """The name and version of each distribution, but for those from a local file or folder, such as the build."""
    found = []
    for info in env.glob("lib/*/site-packages/*.dist-info"):
        origin = info / "direct_url.json"
        if not origin.exists() or b'"file:' not in origin.read_bytes():
            found.append(info.stem)
    return sorted(found)


def _repoint(env: Path, copy: Path) -> None:
    """Scripts and editable installs name the environment, and would lead both sides to the same build."""
    names = re.compile(b"|".join(re.escape(os.fsencode(each)) for each in (env, env.resolve())))
    for file in [file for pattern in _POINTERS for file in copy.glob(pattern)]:
        if file.is_symlink() or not file.is_file() or file.stat().st_size > _LONGEST_POINTER:
            continue
        text, mode = file.read_bytes(), file.stat().st_mode
        if names.search(text) and b"\0" not in text:
            file.unlink()
            file.write_bytes(text := os.fsencode(copy).join(names.split(text)))
            file.chmod(mode)
            if os.fsencode(copy / CHECKOUT) in text and not (copy / CHECKOUT).exists():
                shutil.copytree(env / CHECKOUT, copy / CHECKOUT, symlinks=True, ignore=shutil.ignore_patterns(".git"))
