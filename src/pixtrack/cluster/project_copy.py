"""What a machine needs to know of the project, and how it makes its own copy from that."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pixtrack.asvlink.config import load_config
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.vcs import git, packs, trees
from pixtrack.vcs.packs import Pack

_KEPT_BUILDS = 50  # so that a machine builds a commit once


@dataclass(frozen=True)
class ProjectCopy:
    """The configuration, and the working tree that holds it and the suite. Commits to build follow with the tasks."""

    conf: dict[str, Any]
    config: Path  # within the working tree
    environment: str
    tree: list[Pack]
    holds_code: bool  # or else the suite has a repository of its own
    objects: frozenset[str]  # of the code, that came with the tree
    upgrade: bool  # as for a `Host`

    @classmethod
    def of(cls, project: Project, environment: str, upgrade: bool) -> Self:
        top = git.top_level(project.root)
        if not top or not project.benchmark_dir.is_relative_to(top):
            raise TrackerError(
                f"--cluster sends the suite through git, so {project.config} and {project.benchmark_dir} "
                "have to be in one repository"
            )
        holds_code, sent = project.repo_dir.resolve() == top, set[str]()
        mirror = [] if holds_code else [project.repo_dir]
        tree = packs.packs(top, trees.working_tree(top, [*project.generated, *mirror]).hash, sent)
        conf = vars(project.conf) | {"benchmark_dir": os.path.relpath(project.benchmark_dir, project.root.resolve())}
        if project.settings.pytest:
            conf["pixtrack"] = conf["pixtrack"] | {"pytest": conf["benchmark_dir"]}
        config = project.root.resolve().relative_to(top) / project.config.name
        return cls(conf, config, environment, tree, holds_code, frozenset(sent if holds_code else ()), upgrade)

    @property
    def identity(self) -> object:
        """Equal for two copies of the same files and settings."""
        return self.tree[0].commit, self.conf, self.environment

    def unpack(self, folder: Path, first: list[Pack]) -> Project:
        """`folder` keeps the environments and builds from run to run. `first` is any commit of the code."""
        home = folder / re.sub(r"\W", "_", self.conf["project"])
        suite, code = home / "suite", home / ("suite" if self.holds_code else "code")
        for old in suite / ".git", home / "code":
            shutil.rmtree(old, ignore_errors=True)
        packs.unpack(self.tree, suite, with_files=True)
        git.git(suite, "clean", "-ffd")  # What git ignores stays, such as a compiler's cache.
        packs.unpack(first, code)
        here: dict[str, Any] = {"repo": str(code), "dvcs": "git", "env_dir": str(home / "env")}
        here["build_cache_size"] = max(self.conf.get("build_cache_size", 0), _KEPT_BUILDS)
        return Project(suite / self.config, load_config(suite / self.config, None, self.conf | here))
