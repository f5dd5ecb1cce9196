"""Creates asv's environments, installs commits in them, and finds the benchmarks."""

from collections.abc import Sequence
from typing import Any

from asv.benchmarks import Benchmarks

from pixtrack.asvlink.calls import calling_asv
from pixtrack.asvlink.project import Project
from pixtrack.errors import BuildError, TrackerError
from pixtrack.git import Commit


def create(project: Project, env: Any) -> None:
    with calling_asv(project.root, f"create the environment {env.name}"):
        env.create()


def install(project: Project, env: Any, commit: Commit) -> None:
    with calling_asv(project.root, f"build {commit.hash[:8]}", BuildError):
        env.install_project(project.conf, project.repo, commit.hash)


def discover(project: Project, env: Any, commits: Sequence[Commit], patterns: list[str]) -> Any:
    """The working tree's suite, narrowed to `patterns`. It is imported under a commit that builds."""
    hashes = sorted((commit.hash for commit in commits), key=lambda hash: hash != env.installed_commit_hash)
    with calling_asv(project.root, "find the benchmarks"):
        suite = Benchmarks.discover(project.conf, project.repo, [env], hashes, regex=patterns)
    if not suite:
        which = f" that match {' or '.join(patterns)}" if patterns else ""
        raise TrackerError(f"there are no benchmarks{which} in {project.benchmark_dir}")
    return suite
