"""Copies an environment with the build that is installed in it."""

import csv
import os
import re
import shutil
from pathlib import Path

_CHECKOUT = "project"
_NOT_NEEDED = {_CHECKOUT, "asv-build-cache"}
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

    def link_or_copy(source: str, target: str) -> None:
        if source in owned or source.endswith(".pyc"):
            try:
                return os.link(source, target)
            except OSError:
                pass
        shutil.copy2(source, target)

    def ignore(folder: str, names: list[str]) -> set[str]:
        return _NOT_NEEDED if Path(folder) == env else set()

    shutil.copytree(env, copy, symlinks=True, ignore=ignore, copy_function=link_or_copy)
    _repoint(env, copy)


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
            if os.fsencode(copy / _CHECKOUT) in text and not (copy / _CHECKOUT).exists():
                shutil.copytree(env / _CHECKOUT, copy / _CHECKOUT, symlinks=True, ignore=shutil.ignore_patterns(".git"))
