"""Marks the slowdowns that the change itself says are intended."""

from collections.abc import Sequence
from dataclasses import replace

from pixtrack.asvlink.project import Project
from pixtrack.gate.candidates import Say
from pixtrack.model.acceptance import Acceptance, accepted_reason
from pixtrack.model.case import CaseId
from pixtrack.model.comparison import Row
from pixtrack.model.verdict import Verdict
from pixtrack.storage.acceptances import Acceptances


def acceptances_of(project: Project, base: str, head: str) -> list[Acceptance]:
    return Acceptances(project.repo_dir, head).covering(base, head)


def with_acceptance(row: Row, case: CaseId, covering: Sequence[Acceptance]) -> Row:
    naming = [each for each in covering if each.names(case)]
    if row.verdict is not Verdict.SLOWER or not naming:
        return row
    if reason := accepted_reason(naming, case, row.ratio):
        return replace(row, accepted=reason)
    excess = f"over the accepted {max(each.up_to or 0 for each in naming):g}%"
    return replace(row, note=", ".join(filter(None, [row.note, excess])))


def warn_of_unused(covering: Sequence[Acceptance], suite: Sequence[CaseId], say: Say) -> None:
    for acceptance in covering:
        if not any(map(acceptance.names, suite)):
            say(f"warning: the acceptance of {' and '.join(acceptance.bench)} matches no case of this suite")
