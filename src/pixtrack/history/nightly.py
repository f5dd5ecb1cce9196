"""A scheduled run, which keeps its results on one branch and marks the newest measured commit with another."""

import contextlib

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import BENCHMARKS_FILE, read_file
from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.history import tracking
from pixtrack.model.exit_code import ExitCode
from pixtrack.report.terminal import console
from pixtrack.storage.results_branch import ResultsBranch
from pixtrack.vcs import git, remotes

_NIGHTLY = "refs/heads/nightly"
_WORKFLOW_REFUSAL = "to create or update workflow"  # in GitHub's words, for any kind of token


class Nightly:
    """The results are on `branch` of `remote`."""

    def __init__(self, project: Project, remote: str, branch: str) -> None:
        for what, folder in project.folders.items():  # The whole folder is pushed, and the branch is written into it.
            if what != "the results" and folder.resolve().is_relative_to(project.results_dir.resolve()):
                raise TrackerError(f'{project.results_dir} holds {what} too. Set "results_dir" to a folder of its own')
        if git.ask(project.repo_dir, "config", "--bool", f"remote.{remote}.mirror") == "true":
            raise TrackerError(
                f"{project.repo_dir} is a mirror, which cannot push one branch. "
                f"Point to a checkout with --config {project.config} --repo PATH"
            )
        self._project, self._repo, self._remote, self._branch = project, project.repo_dir, remote, branch
        self._results = ResultsBranch(self._repo, project.results_dir, remote, branch, _warn)

    def measure(self, request: tracking.Request) -> ExitCode:
        """Measures HEAD and the library's last commits. What was measured is pushed even if the run then fails."""
        self._results.pull()
        head = git.commit(self._repo, "HEAD")
        try:
            commits = list(dict.fromkeys([head, *tracking.choose_commits(self._project, None)]))
            return tracking.measure(self._project, commits, request, upgrade=True)
        finally:
            if self._has_results():
                self._results.push(f"Record {', '.join(request.env) or 'results'} at {head.hash[:8]}")
                console().print(f"The results are on {self._branch} of {self._remote}")

    def gather(self) -> None:
        """Pulls what the jobs pushed, and pushes what only the folder has, such as results merged from artifacts."""
        if self._has_results():
            self._results.push("Record the results that no job pushed")
        elif not self._results.pull():
            raise TrackerError(f"{self._remote} has no branch {self._branch} yet. Run `pixtrack nightly measure` first")

    def mark_newest(self) -> None:
        """Moves the branch `nightly` to the newest commit that has a measured value."""
        newest = next(filter(self._has_values, reversed(git.first_parents(self._repo, "HEAD"))), None)
        if not newest:
            return

        def is_ours(tip: str | None) -> bool:
            """A branch of that name may be somebody's work, unless it stands on a measured commit or behind one."""
            return not tip or git.is_ancestor(self._repo, tip, newest) or self._has_values(tip)

        pushed = remotes.tip(self._repo, self._remote, _NIGHTLY)
        if not is_ours(pushed):
            raise TrackerError(
                f"the branch nightly of {self._remote} holds commits that were never measured, so it stays at "
                f"{pushed}. Rename or delete it. The site is published all the same"
            )
        try:
            remotes.push(self._repo, self._remote, newest, _NIGHTLY, replacing=pushed)
        except TrackerError as error:
            if _WORKFLOW_REFUSAL not in str(error):
                raise
            _warn(f"nightly stays where it is: the token may not push {newest[:8]}, whose workflow files differ")
            return
        local = git.ask(self._repo, "rev-parse", "--verify", "--quiet", _NIGHTLY)
        # Git refuses to move a branch that is checked out, in any worktree.
        if local != newest and not (is_ours(local) and git.ask(self._repo, "branch", "-f", "nightly", newest) == ""):
            _warn("the local branch nightly is checked out, or holds commits of its own, so it stays where it is")
        console().print(f"nightly is at {git.commit(self._repo, newest)}", soft_wrap=True)

    def _has_results(self) -> bool:
        return (self._project.results_dir / BENCHMARKS_FILE).exists()

    def _has_values(self, commit: str) -> bool:
        for path in self._project.results_dir.glob(f"*/{commit[:8]}-*.json"):
            with contextlib.suppress(CorruptFileError):
                if any(result.value is not None for result in read_file(path).results.values()):
                    return True
        return False


def _warn(message: str) -> None:
    console(errors=True).print(f"warning: {message}", soft_wrap=True)
