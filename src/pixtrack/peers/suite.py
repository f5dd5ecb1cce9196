"""Finds the project that holds the contests and the libraries that compete, and chooses among the contests."""

import importlib.metadata
import itertools
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pixtrack.asvlink.config import find_config
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.model.edition import Library
from pixtrack.peers.contest import Contest
from pixtrack.requirements import DISTRIBUTION

Kind = Literal["contests", "studies"]

_BUNDLED = "share/pixprep/benchmarks/rivals/asv.conf.json"


def nearest_or_bundled() -> Project:
    """Outside any asv project, the suite that was installed with the package. Its results go to the user's data."""
    try:
        config = find_config(Path.cwd())
    except TrackerError:
        bundled = [file for file in importlib.metadata.files(DISTRIBUTION) or () if file.as_posix().endswith(_BUNDLED)]
        if not bundled:
            raise
        project = Project.load(Path(bundled[0].locate()).resolve())
        project.results_dir = _user_data_dir() / "pixtrack"
        return project
    return Project.load(config)


def _user_data_dir() -> Path:
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return Path(os.environ.get("XDG_DATA_HOME", "").strip() or Path.home() / usual)


def choose(suite: Sequence[Contest], only: Kind | None, patterns: Sequence[str], folder: Path) -> list[Contest]:
    chosen = [
        contest
        for contest in suite
        if only in (None, "studies" if contest.study else "contests")
        if not patterns or any(re.search(pattern, str(contest)) for pattern in patterns)
    ]
    if not chosen:
        which = f" matching {' or '.join(patterns)}" if patterns else ""
        which += f" among the {only}" if only else ""
        raise TrackerError(f'{folder} has no time_ benchmark{which} whose last parameter is "contender"')
    return chosen


def first_and_last(contests: Sequence[Contest]) -> list[Contest]:
    """Of each benchmark's cases. Between them, those two vary every parameter."""
    chosen = []
    for _, group in itertools.groupby(contests, lambda contest: contest.name):
        first, *rest = group
        chosen += [first, *rest[-1:]]
    return chosen


def installed_versions(modules: Iterable[str]) -> list[Library]:
    """As installed beside this interpreter."""
    providers = importlib.metadata.packages_distributions()
    found = []
    for module in modules:
        distribution = providers.get(module, [module])[0]
        try:
            found.append(Library(module, distribution, importlib.metadata.version(distribution)))
        except importlib.metadata.PackageNotFoundError:
            found.append(Library(module, module, None))
    return found
