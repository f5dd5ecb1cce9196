"""pixtrack nightly: the two halves of a scheduled run, which keeps its results on a branch."""

import contextlib
from typing import Literal

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import read_file
from pixtrack.commands.options import HistoryOptions, option, positional
from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.history import tracking
from pixtrack.model.exit_code import ExitCode
from pixtrack.publishing.pipeline import publish_and_report
from pixtrack.report.terminal import console
from pixtrack.storage.results_branch import ResultsBranch
from pixtrack.vcs import git, remotes

SUMMARY = "measure or publish on a schedule, with the results on a branch"

NIGHTLY_REF = "refs/heads/nightly"


class Options(HistoryOptions):
    stage: Literal["measure", "publish"] = positional(
        None, "measure and push; or publish all, and move the ref `nightly`", choices=["measure", "publish"]
    )
    remote: str = option("REMOTE", "default: origin", default="origin")
    branch: str = option(
        "BRANCH", "where the results are kept (default: benchmark-results)", default="benchmark-results"
    )


def execute(options: Options) -> ExitCode:
    project = options.project()
    _check_results_dir(project)
    if git.ask(project.repo_dir, "config", "--bool", f"remote.{options.remote}.mirror") == "true":
        raise TrackerError(
            f"{project.repo_dir} is a mirror, which cannot push one branch. "
            f"Point to a checkout with --config {project.config} --repo PATH"
        )
    results = ResultsBranch(project.repo_dir, project.results_dir, options.remote, options.branch, _warn)
    return (_measure if options.stage == "measure" else _publish)(project, results, options)


def _check_results_dir(project: Project) -> None:
    """All of it is pushed, and the branch's files are written into it."""
    for what, folder in project.folders.items():
        if what != "the results" and folder.resolve().is_relative_to(project.results_dir.resolve()):
            raise TrackerError(f'{project.results_dir} holds {what} too. Set "results_dir" to a folder of its own')


def _warn(message: str) -> None:
    console(errors=True).print(f"warning: {message}", soft_wrap=True)


def _measure(project: Project, results: ResultsBranch, options: Options) -> ExitCode:
    """Measures HEAD and the library's last commits. What was measured is pushed even if the run then fails."""
    results.pull()
    head = git.commit(project.repo_dir, "HEAD")
    try:
        return tracking.measure(
            project, list(dict.fromkeys([head, *tracking.choose_commits(project, None)])), options.request()
        )
    finally:
        if (project.results_dir / "benchmarks.json").exists():
            results.push(f"Record {', '.join(options.env) or 'results'} at {head.hash[:8]}")
            console().print(f"The results are on {options.branch} of {options.remote}")


def _publish(project: Project, results: ResultsBranch, options: Options) -> ExitCode:
    """Publishes what all jobs pushed, and moves `nightly` to the newest commit that has a measured value."""
    repo = project.repo_dir
    if not results.pull():
        raise TrackerError(f"{options.remote} has no branch {options.branch} yet. Run `pixtrack nightly measure` first")
    publish_and_report(project)
    newest = next((c for c in reversed(git.first_parents(repo, "HEAD")) if _has_values(project, c)), None)
    if newest:
        _move_nightly(project, options.remote, newest)
        console().print(f"nightly is at {git.commit(repo, newest)}", soft_wrap=True)
    return ExitCode.OK


def _move_nightly(project: Project, remote: str, newest: str) -> None:
    """A branch of that name may be somebody's work. It is ours if it stands on a measured commit, or behind one."""
    repo = project.repo_dir

    def is_ours(tip: str | None) -> bool:
        return not tip or git.is_ancestor(repo, tip, newest) or _has_values(project, tip)

    pushed = remotes.tip(repo, remote, NIGHTLY_REF)
    if not is_ours(pushed):
        raise TrackerError(
            f"the branch nightly of {remote} holds commits that were never measured, so it stays at {pushed}. "
            "Rename or delete it. The site is published all the same"
        )
    remotes.push(repo, remote, newest, NIGHTLY_REF, replacing=pushed)
    local = git.ask(repo, "rev-parse", "--verify", "--quiet", NIGHTLY_REF)
    # Git refuses to move a branch that is checked out, in any worktree.
    if local != newest and (not is_ours(local) or git.ask(repo, "branch", "--force", "nightly", newest) is None):
        _warn("the local branch nightly is checked out, or holds commits of its own, so it stays where it is")


def _has_values(project: Project, commit: str) -> bool:
    for path in project.results_dir.glob(f"*/{commit[:8]}-*.json"):
        with contextlib.suppress(CorruptFileError):
            if any(result.value is not None for result in read_file(path).results.values()):
                return True
    return False
