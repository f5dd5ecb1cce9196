"""Reads pixtrack's own files. One that cannot be read adds to `problems`, and the site does without it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pixtrack.asvlink.project import Project
from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.model.context import Context
from pixtrack.model.edition import Edition
from pixtrack.model.result import SourceId
from pixtrack.model.step import Step, narrowest
from pixtrack.storage import editions
from pixtrack.storage.ledger import Ledger


@dataclass(frozen=True)
class LedgerSummary:
    """What the site shows of one source's ledger."""

    steps: list[Step]
    drifts: list[Step]
    contexts: dict[str, Context]  # by commit


def load_ledgers(results_dir: Path, sources: Iterable[SourceId], problems: list[str]) -> dict[SourceId, LedgerSummary]:
    found = {}
    for source in sorted(sources):
        ledger = Ledger(results_dir, source.machine, source.env)
        try:
            found[source] = LedgerSummary(narrowest(ledger.steps()), ledger.drifts(), ledger.contexts())
        except CorruptFileError as error:
            problems.append(f"Steps on {source.machine} are shown unchecked: {_without(results_dir, error)}")
            found[source] = LedgerSummary([], [], {})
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
