"""pixtrack nightly: the two halves of a scheduled run, which keeps its results on a branch."""

import contextlib

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import load
from pixtrack.commands import run
from pixtrack.commands.publish import publish
from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.report.terminal import console
from pixtrack.storage.results_branch import ResultsBranch
from pixtrack.vcs import git

NIGHTLY_REF = "refs/heads/nightly"


def measure(project: Project, remote: str, branch: str, options: run.RunOptions) -> int:
    """Measures HEAD and the library's last commits. What was measured is pushed even if the run then fails."""
    results = ResultsBranch(project.repo_dir, project.results_dir, remote, branch)
    results.pull()
    head = git.commit(project.repo_dir, "HEAD")
    try:
        return run.measure(project, list(dict.fromkeys([head, *run.choose_commits(project, None)])), options)
    finally:
        if (project.results_dir / "benchmarks.json").exists():
            results.push(f"Record {', '.join(options.env) or 'results'} at {head.hash[:8]}")
            console().print(f"The results are on {branch} of {remote}")


def publish_and_mark(project: Project, remote: str, branch: str) -> int:
    """Publishes what all jobs pushed, and moves `nightly` to the newest commit that has a measured value."""
    repo = project.repo_dir
    if not ResultsBranch(repo, project.results_dir, remote, branch).pull():
        raise TrackerError(f"{remote} has no branch {branch} yet. Run `pixtrack nightly measure` first")
    publish(project)
    newest = next((c for c in reversed(git.first_parents(repo, "HEAD")) if _has_values(project, c)), None)
    if newest:
        git.git(repo, "push", "--quiet", "--force", remote, f"{newest}:{NIGHTLY_REF}")
        if git.ask(repo, "symbolic-ref", "--quiet", "HEAD") != NIGHTLY_REF:
            git.git(repo, "update-ref", NIGHTLY_REF, newest)
        console().print(f"nightly is at {git.commit(repo, newest)}", soft_wrap=True)
    return 0


def _has_values(project: Project, commit: str) -> bool:
    for path in project.results_dir.glob(f"*/{commit[:8]}-*.json"):
        with contextlib.suppress(CorruptFileError):
            if any(point.value is not None for point in load(path)[1].values()):
                return True
    return False
