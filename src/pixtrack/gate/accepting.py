"""Says which change an acceptance is for, and marks the slowdowns that it covers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pixtrack.asvlink.project import Project
from pixtrack.gate.candidates import Say
from pixtrack.model.acceptance import Acceptance, AuthoredCommit, accepted_reason
from pixtrack.model.case import CaseId
from pixtrack.model.comparison import Row
from pixtrack.storage.acceptances import Acceptances
from pixtrack.vcs import git


def scope(repo: Path, branches: Sequence[str | None], commit: str | None) -> tuple[bool, tuple[AuthoredCommit, ...]]:
    """An acceptance's `in_this_change` and `commits`. Changes are merged into `branches`.

    A commit that is not merged yet may be squashed, and can then be known only by the file that came with it.
    """
    refs = [
        f"refs/{place}/{name}"
        for name in branches
        if name and name != "HEAD"
        for place in ("heads", "remotes", "remotes/*")
    ]
    merged = git.git(repo, "for-each-ref", "--format=%(objectname)", *refs).split() if refs else []
    if commit:
        named = git.commit(repo, commit).hash
        is_unmerged = bool(merged) and not any(git.is_ancestor(repo, named, tip) for tip in merged)
        return is_unmerged, tuple(git.authored_commits(repo, "--max-count=1", named))
    head = git.commit(repo, "HEAD").hash
    return True, tuple(git.authored_commits(repo, "--no-merges", "--reverse", head, "--not", *merged) if merged else [])


def acceptances_of(project: Project, base: str, head: str) -> list[Acceptance]:
    return Acceptances(project.repo_dir, head).covering(base, head)


def with_acceptance(row: Row, case: CaseId, covering: Sequence[Acceptance]) -> Row:
    naming = [each for each in covering if each.names(case)]
    if not row.needs_acceptance or not naming:
        return row
    if reason := accepted_reason(naming, case, row.worsening):
        return replace(row, accepted=reason)
    excess = f"over the accepted {max(each.ceiling(case) for each in naming):g}%"
    return replace(row, note=", ".join(filter(None, [row.note, excess])))


def warn_of_unused(covering: Sequence[Acceptance], suite: Sequence[CaseId], say: Say) -> None:
    for acceptance in covering:
        if not any(map(acceptance.names, suite)):
            say(f"warning: the acceptance of {' and '.join(acceptance.bench)} matches no case of this suite")
