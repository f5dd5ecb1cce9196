"""Applies asv's `regressions_first_commits` and `regressions_thresholds` to what pixtrack has found itself."""

import re

from asv import util
from asv.repo import NoSuchNameError

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.repository import Repository
from pixtrack.model.case import CaseId, Thresholds
from pixtrack.storage.documents import InvalidKeyError
from pixtrack.vcs import git

_DEFAULT_THRESHOLD = 0.05  # asv's own


class RegressionFilter:
    """`shows` leaves out asv's default threshold: it guards against noise, which a paired check has ruled out."""

    def __init__(self, project: Project, repository: Repository) -> None:
        self._thresholds = project.conf.regressions_thresholds
        self._lines = {name: set(line) for name, line in repository.branches.items()}
        # By pattern: the commits that came before the first one, or None to leave the case out altogether.
        self._too_early = {
            pattern: _ancestors(project, pattern, first) if first else None
            for pattern, first in project.conf.regressions_first_commits.items()
        }

    def shows(self, case: CaseId, base: str, commit: str, ratio: float | None) -> bool:
        """Whether a change from `base` to `commit` is to be reported, on any branch that has it."""
        branches = [name for name, line in self._lines.items() if commit in line] or [""]
        return any(self._shows(case, name, base, ratio) for name in branches)

    def threshold(self, case: CaseId, branch: str) -> float:
        """The smallest change to report that nobody has checked."""
        own = Thresholds(self._thresholds, branch).of(case)
        return _DEFAULT_THRESHOLD if own is None else own

    def _shows(self, case: CaseId, branch: str, base: str, ratio: float | None) -> bool:
        name = f"{case}@{branch.removeprefix('origin/')}"
        if any(re.match(pattern, name) and (old is None or base in old) for pattern, old in self._too_early.items()):
            return False
        threshold = Thresholds(self._thresholds, branch).of(case)
        return not ratio or ratio < 0 or not threshold or max(ratio, 1 / ratio) > 1 + threshold


def _ancestors(project: Project, pattern: str, first: str) -> set[str]:
    try:
        commit = project.repo.get_hash_from_name(first)
    except (NoSuchNameError, util.ProcessError):
        if project.is_git and git.shallow_hint(project.repo_dir):
            return set()
        keys = ["regressions_first_commits", pattern]
        raise InvalidKeyError(project.config, keys, f"should name a commit of this clone, got {first!r}") from None
    return set(project.repo.get_branch_commits(commit)) - {commit}
