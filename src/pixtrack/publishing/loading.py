"""Reads pixtrack's own files. One that cannot be read adds to `problems`, and the site does without it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from pixtrack.asvlink.project import Project
from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.model.case import CaseId
from pixtrack.model.context import Context
from pixtrack.model.edition import Edition
from pixtrack.model.explanation import Explanation
from pixtrack.model.result import SourceId
from pixtrack.model.step import Step, StepId, narrowest
from pixtrack.storage import editions
from pixtrack.storage.acceptances import Acceptances
from pixtrack.storage.ledger import Carry, Ledger

_T = TypeVar("_T")


@dataclass(frozen=True)
class LedgerSummary:
    """What the site shows of one source's ledger."""

    steps: dict[CaseId, list[Step]] = field(default_factory=dict)
    drifts: dict[CaseId, list[Step]] = field(default_factory=dict)
    contexts: dict[str, Context] = field(default_factory=dict)  # by commit
    anchors: dict[CaseId, str] = field(default_factory=dict)  # the commit of each
    explanations: dict[StepId, Explanation] = field(default_factory=dict)
    carries: dict[str, dict[CaseId, Carry]] = field(default_factory=dict)  # by commit


def load_ledgers(results_dir: Path, sources: Iterable[SourceId], problems: list[str]) -> dict[SourceId, LedgerSummary]:
    def attempt(read: Callable[[], _T], loss: str) -> _T | None:
        try:
            return read()
        except CorruptFileError as error:
            problems.append(f"{loss}: {_without(results_dir, error)}")
            return None

    found = {}
    for source in sorted(sources):
        ledger, on = Ledger(results_dir, source.machine, source.env), f"on {source.machine}"
        steps = narrowest(attempt(ledger.steps, f"Steps {on} are shown unchecked") or [])
        anchors = attempt(ledger.anchors, f"Anchors {on} are not marked") or {}
        explanations: dict[StepId, Explanation] = {}
        for commit in sorted({step.commit for step in steps}):
            explanations |= attempt(partial(ledger.explanations, commit), f"A step {on} is not explained") or {}
        carries = {
            commit: attempt(partial(ledger.carries, commit), f"Carried values {on} are shown as measured") or {}
            for commit in ledger.commits_with_carries()
        }
        found[source] = LedgerSummary(
            steps=_by_case(steps),
            drifts=_by_case(attempt(ledger.drifts, f"Drifts {on} are shown unchecked") or []),
            contexts=attempt(ledger.contexts, f"Changes of packages {on} are not shown") or {},
            anchors={case: anchor.commit for case, anchor in anchors.items()},
            explanations=explanations,
            carries=carries,
        )
    return found


def _by_case(steps: Iterable[Step]) -> dict[CaseId, list[Step]]:
    found: dict[CaseId, list[Step]] = {}
    for step in steps:
        found.setdefault(step.case, []).append(step)
    return found


def load_acceptances(project: Project, problems: list[str]) -> dict[str, Acceptances]:
    """By branch."""
    errors: list[CorruptFileError] = []
    found = {name: Acceptances(project.repo_dir, name, errors.append) for name in project.branches if project.is_git}
    problems += dict.fromkeys(f"An acceptance is left out: {_without(project.repo_dir, error)}" for error in errors)
    return found


def load_editions(project: Project, problems: list[str]) -> list[Edition] | None:
    """Newest first. None if the project neither names rivals nor has measured any."""
    rivals = None
    if project.settings.peers:
        try:
            rivals = Project.load(project.root / project.settings.peers)
        except TrackerError as error:
            problems.append(f"There is no leaderboard: {_without(project.root, error)}")
    results_dir = (rivals or project).results_dir
    found = []
    for path in editions.paths(results_dir):
        try:
            found.append(editions.load(path))
        except CorruptFileError as error:
            problems.append(_without(results_dir, error))
    return sorted(found, key=lambda edition: edition.date, reverse=True) if rivals or found else None


def _without(folder: Path, error: Exception) -> str:
    """Problems are published, and this machine's paths are not."""
    return str(error).replace(f"{folder}/", "")
