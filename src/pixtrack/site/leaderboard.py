"""The leaderboard and study pages: one of each for every stored edition that has such results."""

import collections
import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any, Literal

from pixtrack.model.edition import Edition
from pixtrack.model.standings import Entry, Job, Standing, jobs
from pixtrack.report.text import count, some
from pixtrack.site.answers import is_tie, winner

Outcome = Literal["won", "tied", "lost", "failed"]

_MOST_NAMED = 8


@dataclasses.dataclass(frozen=True)
class Study:
    name: str
    question: str
    method: list[str]  # paragraphs
    jobs: list[Job]


@dataclasses.dataclass(frozen=True)
class Row:
    """A job against its fastest rivals. Its bar runs from `start` over `width`, in percent of the column."""

    job: Job
    outcomes: collections.Counter[Outcome | None]
    start: float
    width: float


def outcome(case: Standing) -> Outcome | None:
    """For us, against the fastest rival. None if no rival ran."""
    ours, rival = case.entry(case.subject), case.fastest_rival
    if not ours:
        return "failed" if case.failures else None
    if not rival:
        return None
    return "tied" if is_tie(ours, rival) else "won" if rival.ratio > ours.ratio else "lost"


def leader(case: Standing) -> Entry | None:
    """The one to style as the winner. In a contest that is us or the fastest rival, as its outcome says."""
    if case.study:
        return winner(case)
    return {"won": case.entry(case.subject), "lost": case.fastest_rival}.get(outcome(case) or "")


def unfolded(job: Job, least: int) -> list[Standing]:
    """The first few cases, and every one in which something failed or we did not win."""
    return [
        case
        for place, case in enumerate(job.cases)
        if place < least or case.failures or (not case.study and outcome(case) in ("tied", "lost"))
    ]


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
            content = {"studies": _studies(cases)} if is_study else _contests(cases)
            found[name] = {"template": f"{kind}.html", "edition": edition, "editions": others} | content
            found[name]["unmeasured"] = _unmeasured(edition, cases, is_study=is_study)
    return found


def _unmeasured(edition: Edition, cases: list[Standing], *, is_study: bool) -> str:
    """Says so if the edition holds only a part of the suite."""
    planned = [job for job in edition.planned if job.is_study == is_study]
    done = collections.Counter(name for name, *_ in {(case.name, *case.params.values()) for case in cases})
    lacking = [
        Job(job.name, []).title + f" ({job.cases - done[job.name]} of {job.cases})" * bool(done[job.name])
        for job in planned
        if done[job.name] < job.cases
    ]
    if not lacking:
        return ""
    share = f"{done.total()} of {count(sum(job.cases for job in planned), 'case')}"
    return f"Only {share} were measured. Not measured: {some(lacking, _MOST_NAMED)}. `pixtrack peers` measures all."


def _label(edition: Edition, newest: Edition) -> str:
    differing = [str(library) for library in edition.installed if library not in newest.installed]
    return ", ".join([edition.machine, edition.date[:10], *differing[:2]])


def _contests(cases: list[Standing]) -> dict[str, Any]:
    threads = sorted({case.threads for case in cases})
    return {
        "jobs": jobs(cases),
        "boards": {each: _board(jobs(case for case in cases if case.threads == each)) for each in threads},
        "outcomes": collections.Counter(map(outcome, cases)),
        "rival_failures": sum(bool(case.failures and case.entry(case.subject)) for case in cases),
    }


def _board(found: list[Job]) -> list[Row]:
    """The bars are logarithmic, and a loss runs to the left."""
    logs = [math.log(job.lead or 1) for job in found]
    left, right = min(0, *logs), max(math.log(2), *logs)
    scale = 100 / (right - left)
    return [
        Row(job, collections.Counter(map(outcome, job.cases)), scale * (min(log, 0) - left), scale * abs(log))
        for job, log in zip(found, logs, strict=True)
    ]


def _studies(cases: list[Standing]) -> list[Study]:
    found = []
    for text, group in itertools.groupby(cases, lambda case: case.study or ""):
        question, *method = text.split("\n\n")
        parts = jobs(group)
        found.append(Study(parts[0].name.partition(".")[0], question, method, parts))
    return found
