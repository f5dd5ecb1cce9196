"""The options that commands share, and the checks of their values."""

import argparse
import contextlib
import dataclasses
import math
import os
import re
from pathlib import Path
from typing import Any, Self

from pixtrack.asvlink.config import CONFIG_NAMES, find_config, read_config
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.model.shard import Shard
from pixtrack.suites import pytest_project
from pixtrack.vcs import git
from pixtrack.vcs.clones import working_copy


@dataclasses.dataclass(frozen=True)
class CommonOptions:
    """What every command accepts. A command's own options derive from it, with a field for each argument."""

    config: Path | None
    repo: str | None
    machine: str | None
    bench: list[str]
    env: list[str]
    python: str | None
    pytest: Path | None

    @classmethod
    def of(cls, args: argparse.Namespace) -> Self:
        given: dict[str, Any] = dict.fromkeys(["config", "repo", "machine", "python", "pytest"])
        given |= {"bench": [], "env": []} | vars(args)
        return cls(**{field.name: given[field.name] for field in dataclasses.fields(cls)})

    def project(self) -> Project:
        repo = self.repo
        if self.config:
            read_config(self.config.absolute())  # One that is named has to exist, with --pytest too.
            repo = str(Path(repo).resolve()) if repo and Path(repo).is_dir() else repo
            return Project.load(self.config, repo, self.python, self.pytest and _existing(self.pytest))
        if self.pytest:
            tests = _existing(working_copy(repo) / self.pytest if repo else self.pytest)
            return Project.load(_config_for(tests), python=self.python, pytest=tests)
        return Project.load(_config_in(working_copy(repo)) if repo else find_config(Path.cwd()), python=self.python)


def _existing(tests: Path) -> Path:
    if not tests.exists():
        raise TrackerError(f"--pytest takes a file or a folder, and there is no {tests}. To choose tests, add --bench")
    return tests.resolve()


def _config_for(tests: Path) -> Path:
    """The nearest in their repository, or else where one would lie."""
    folder = tests if tests.is_dir() else tests.parent
    with contextlib.suppress(TrackerError):
        if git.top_level((nearest := find_config(folder)).parent) == git.top_level(folder):
            return nearest
    return pytest_project.project_folder(tests) / CONFIG_NAMES[0]


def _config_in(folder: Path) -> Path:
    """The repository's own configuration, however deep it lies, and never that of another project around it."""
    top = git.top_level(folder)
    if not top:
        return find_config(folder)
    with contextlib.suppress(TrackerError):
        nearest = find_config(folder)
        if nearest.is_relative_to(top) or (nearest.parent / read_config(nearest).get("repo", "")).resolve() == top:
            return nearest
    found = git.tracked_files(top, CONFIG_NAMES)
    if len(found) != 1:
        listed = "".join(f"\n  {path}" for path in found)
        raise TrackerError(
            f"{top} has {'more than one' if found else 'no'} asv.conf.json. Name one with --config{listed}"
        )
    return found[0]


def regex(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from None
    return text


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text!r}")
    return int(text)


def positive(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number above 0, got {text!r}")


def shard(text: str) -> Shard:
    found = re.fullmatch("([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, such as 2/4, got {text!r}")
    return Shard(int(found[1]), int(found[2]))


def output_file(text: str) -> Path:
    path = Path(text).absolute()
    if path.is_dir():
        cause = "it is a folder"
    elif not path.parent.is_dir():
        cause = "its folder does not exist"
    elif not os.access(path if path.exists() else path.parent, os.W_OK):
        cause = "permission denied"
    else:
        return path
    raise argparse.ArgumentTypeError(f"cannot write a file at {path}: {cause}")


def common_options() -> argparse.ArgumentParser:
    """Accepted before or after the subcommand. They have no defaults, which would override each other."""
    common = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    add = common.add_argument
    add("--config", type=Path, metavar="FILE", help="asv's configuration (default: the nearest asv.conf.json)")
    add("--repo", metavar="PATH_OR_URL", help="the project to work on; a URL is cloned into the current folder")
    add("--machine", metavar="NAME", help="results are stored under NAME-paired (default: the host name)")
    add("--bench", type=regex, action="append", metavar="REGEX", help="measure only matching benchmarks; may repeat")
    add("--env", action="append", metavar="NAME", help="asv's name for an environment, or an alias; may repeat")
    add("--python", metavar="PYTHON", help="a version or an interpreter to build with, in place of those configured")
    add("--pytest", type=Path, metavar="PATH", help="the cases are the tests in PATH that use a `benchmark` fixture")
    return common


def add_shard(parser: argparse.ArgumentParser) -> None:
    text = "measure only the I-th of N parts of the suite; `pixtrack merge` joins them"
    parser.add_argument("--shard", type=shard, metavar="I/N", help=text)


def add_cluster(parser: argparse.ArgumentParser) -> None:
    text = "measure on the workers of this Dask scheduler; `local` starts one here"
    parser.add_argument("--cluster", metavar="ADDRESS", help=text)


def add_threshold(parser: argparse.ArgumentParser) -> None:
    text = "the smallest change that matters (default: 3)"
    parser.add_argument("--threshold", type=positive, default=3.0, metavar="PERCENT", help=text)
