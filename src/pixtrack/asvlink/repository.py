"""What publishing needs to know of the repository. It asks asv, which knows Mercurial as well as git."""

import collections
import functools
from collections.abc import Collection, Mapping

from pixtrack.asvlink.calls import calling_asv
from pixtrack.asvlink.project import Project
from pixtrack.model.commit import DatedCommit
from pixtrack.vcs import git


class Repository:
    def __init__(self, project: Project) -> None:
        self._project, self._repo = project, project.repo
        self.tags: dict[str, list[str]] = collections.defaultdict(list)
        with calling_asv(project.root, "list the branches and tags"):
            # The commits of each, oldest first.
            self.branches: dict[str, list[str]] = {
                name: self._repo.get_branch_commits(name)[::-1] for name in project.branches
            }
            for tag, commit in self._repo.get_tags().items():
                self.tags[commit].append(tag)

    @functools.cached_property
    def charted(self) -> set[str]:
        """The commits that a chart can show: those on a branch, and those with a tag."""
        return set(self.tags).union(*self.branches.values())

    def library_commits(self, branch: str) -> set[str]:
        """Those that can have changed a result."""
        paths = self._project.settings.library
        return set(git.first_parents(self._project.repo_dir, branch, paths) if paths else self.branches[branch])

    def commits_in(self, range_spec: str) -> set[str]:
        with calling_asv(self._project.root, f"list the commits of {range_spec}"):
            return set(self._repo.get_hashes_from_range(range_spec))

    def describe(self, commits: Collection[str], dates: Mapping[str, int]) -> list[DatedCommit]:
        """Those of `commits` that exist, oldest first. `dates` saves asking for each commit's own."""
        order = self._repo.get_revisions(set(commits))
        logged = git.subjects_and_authors(self._project.repo_dir) if self._project.is_git else {}
        described = []
        for commit in sorted(order, key=order.get):
            subject, author = logged.get(commit, ("", ""))
            date = dates.get(commit) or self._repo.get_date(commit)
            described.append(DatedCommit(commit, subject, author, date, self.tags.get(commit, [])))
        return described
