"""Finds and prepares the two things to compare: commits in one environment, or environments on one commit."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from pixtrack.asvlink.builds import Builds, side_of
from pixtrack.asvlink.project import Project
from pixtrack.environments.pythons import find_interpreter
from pixtrack.errors import TrackerError
from pixtrack.model.commit import Commit
from pixtrack.model.context import package_key
from pixtrack.model.side import Side
from pixtrack.paired import discovery
from pixtrack.vcs import git, trees
from pixtrack.vcs.checkout import check_out

Say = Callable[[str], None]


@dataclass(frozen=True)
class Candidate:
    """`id` is a commit's hash or an interpreter's path. `own_suite` is the side with the suite that its commit has."""

    id: str
    title: str
    side: Side
    own_suite: Side | None = None


@dataclass(frozen=True)
class Candidates:
    base: Candidate
    head: Candidate
    environment: str | None  # asv's name for the one that both commits were built in


def head_commit(project: Project, name: str | None) -> Commit:
    if name:
        return git.commit(project.repo_dir, name)
    if git.git(project.repo_dir, "rev-parse", "--is-bare-repository") == "true":
        raise TrackerError(
            f"{project.config} names the repository {project.conf.repo}, which has no working tree here. "
            f"Name both commits, or point to your clone with --project PATH"
        )
    return trees.working_tree(project.repo_dir, project.generated)


def base_commit(project: Project, name: str | None) -> Commit:
    if name:
        return git.commit(project.repo_dir, name)
    repo = project.repo_dir
    project.check_branches()
    main = git.main_branch(repo, project.conf.branches)
    if not main:
        raise TrackerError(f'cannot tell the main branch of {repo}. Name a base, or set "branches" in {project.config}')
    shared = git.ask(repo, "merge-base", "HEAD", git.commit(repo, main).hash)
    if not shared:
        raise TrackerError(f"HEAD and {main} have no commit in common. {git.shallow_hint(repo) or 'Name a base'}")
    return git.commit(repo, shared)


def builds_for(project: Project, env_names: list[str], folder: Path) -> Builds:
    return Builds(project, project.environment(env_names), folder)


def commits(builds: Builds, base: Commit, head: Commit, folder: Path, say: Say) -> Candidates:
    project = builds.project
    suite = Path(os.path.relpath(project.benchmark_dir, project.repo_dir.resolve()))
    versions = [git.ask(project.repo_dir, "rev-parse", f"{each.hash}:{suite}") for each in (base, head)]

    def prepare(role: str, commit: Commit) -> Candidate:
        say(f"Building {role}, {commit}, in {builds.env.name}")
        side = builds.side(commit.hash)
        if not all(versions) or versions[0] == versions[1]:
            return Candidate(commit.hash, str(commit), side)
        check_out(project.repo_dir, commit.hash, folder / role)
        return Candidate(commit.hash, str(commit), side, replace(side, suite=folder / role / suite, imports={}))

    return Candidates(prepare("base", base), prepare("head", head), builds.env.name)


def interpreters(
    project: Project, base_python: str, head_python: str, env_names: list[str], folder: Path, say: Say
) -> Candidates:
    """Unless both have the project installed, both get one build of the working tree, ahead on their path."""
    base, head = (side_of(project, find_interpreter(name), folder, {}) for name in (base_python, head_python))
    name = package_key(project.conf.project)
    installed = all(name in discovery.packages(side) for side in (base, head))
    if not installed and (overlay := _overlay(project, env_names, folder, say)):
        for side in base, head:
            side.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(overlay), os.getenv("PYTHONPATH")]))
    first, second = (Candidate(str(side.python), str(side.python), side) for side in (base, head))
    return Candidates(first, second, None)


def _overlay(project: Project, env_names: list[str], folder: Path, say: Say) -> Path | None:
    if project.conf.environment_type == "existing":
        return None
    overlay = folder / "overlay"
    overlay.mkdir()
    try:
        head = head_commit(project, None)
        say(f"Building {head} for both environments")
        files = builds_for(project, env_names, folder).project_files(head.hash)
    except TrackerError as error:
        say(f"warning: each environment runs on what it has installed, because pixtrack {error}")
        return None
    for file in files:
        with contextlib.suppress(FileExistsError):
            (overlay / file.name).symlink_to(file)
    return overlay
