"""The leaderboard and study pages: one of each for every stored edition that has such results."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

from pixtrack.model.edition import Edition
from pixtrack.model.standings import Job, Standing, jobs


@dataclasses.dataclass(frozen=True)
class Study:
    name: str
    question: str
    method: list[str]  # paragraphs
    jobs: list[Job]


def pages(stored: Sequence[Edition]) -> dict[str, dict[str, Any]]:
    """By file name. A page with no results is still written, to say what to run."""
    found: dict[str, dict[str, Any]] = {}
    for kind, is_study in ("leaderboard", False), ("studies", True):
        parts = [(each, [case for case in each.contests if bool(case.study) == is_study]) for each in stored]
        filled = [(edition, cases) for edition, cases in parts if cases]
        names = [f"{kind}-{number + 1}.html" if number else f"{kind}.html" for number in range(len(filled))]
        others = [(name, _label(each, filled[0][0])) for name, (each, _) in zip(names, filled, strict=True)]
        found[f"{kind}.html"] = {"edition": None}
        for name, (edition, cases) in zip(names, filled, strict=True):
            content = {"studies": _studies(cases)} if is_study else {"jobs": jobs(cases), "boards": _boards(cases)}
            found[name] = {"template": f"{kind}.html", "edition": edition, "editions": others} | content
    return found


def _label(edition: Edition, newest: Edition) -> str:
    differing = [str(library) for library in edition.installed if library not in newest.installed]
    return ", ".join([edition.machine, edition.date[:10], *differing[:2]])


def _boards(cases: list[Standing]) -> dict[int, list[Job]]:
    """By number of threads."""
    counts = sorted({case.threads for case in cases})
    return {count: jobs(case for case in cases if case.threads == count) for count in counts}


def _studies(cases: list[Standing]) -> list[Study]:
    found = []
    for text, group in itertools.groupby(cases, lambda case: case.study or ""):
        question, *method = text.split("\n\n")
        parts = jobs(group)
        found.append(Study(parts[0].name.partition(".")[0], question, method, parts))
    return found
