"""Rewrites the figures in a Markdown file from stored standings.

Between `<!-- figures -->` and `<!-- /figures -->` goes each case beside its fastest rival. With a benchmark's
name, or the start of one, as in `<!-- figures study_masks -->`, goes every contender of those benchmarks.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.model.edition import Edition
from pixtrack.model.quantity import seconds
from pixtrack.model.standings import FLOOR, Entry, Job, Standing, jobs
from pixtrack.report import markdown, peers_terminal
from pixtrack.report.text import printable
from pixtrack.storage import atomic

_OPENING = r"^<!-- figures(?: (\S+))? -->[ \t]*(\r?\n)"
_SECTION = re.compile(rf"({_OPENING})(?:(?!^<!-- figures).)*?^(?=<!-- /figures -->)", re.MULTILINE | re.DOTALL)


def check(path: Path) -> str:
    """Returns the file's text."""
    try:
        text = path.read_bytes().decode()
    except (FileNotFoundError, UnicodeDecodeError) as error:
        raise TrackerError(f"--figures needs a Markdown file in UTF-8, and cannot read {path}: {error}") from error
    if not 0 < len(_SECTION.findall(text)) == len(re.findall(_OPENING, text, re.MULTILINE)):
        raise TrackerError(f"{path} needs a line <!-- figures -->, and after each such line one <!-- /figures -->")
    return text


def rewrite(path: Path, edition: Edition) -> None:
    """The hardware and the versions stand once, beneath the last table."""
    text = check(path)
    last = max(found.start() for found in _SECTION.finditer(text))
    shown: list[Standing] = []

    def section(found: re.Match[str]) -> str:
        opening, name, newline = found.groups()
        cases = [case for case in edition.contests if (case.name.startswith(name) if name else not case.study)]
        if not cases or any(case.failures for case in cases):
            problem = "has failures" if cases else "has no stored results for these library versions"
            raise TrackerError(f"{path} is left as it was, because {opening.strip()} {problem}")
        parts = list(_details(cases) if name else _summaries(cases))
        shown.extend(cases)
        if found.start() == last:
            parts.append(_conditions(edition, shown))
        return opening + ("\n" + "\n\n".join(parts) + "\n\n").replace("\n", newline)

    atomic.write(path, _SECTION.sub(section, text).encode())


def _code(text: str) -> str:
    return markdown.code(printable(text))


def _table(headings: Sequence[str], alignment: str, rows: Iterable[Sequence[str]]) -> str:
    rule = "|" + "".join("---|" if side == "l" else "--:|" for side in alignment)
    return "\n".join([markdown.row(headings), rule, *map(markdown.row, rows)])


def _details(cases: list[Standing]) -> Iterable[str]:
    for job in jobs(cases):
        if job.cases != cases:
            yield f"{_code(job.title)}:"
        if len(job.cases) > 1 and not job.tracked:
            yield _grid(job)
            continue
        headings, rows = peers_terminal.detail(job)
        lines = [[_code(case), _code(contender), *figures] for case, contender, *figures in rows]
        headings[0] = _code(", ".join(job.cases[0].params))
        yield _table(headings, "ll".ljust(len(headings), "r"), lines)


def _grid(job: Job) -> str:
    """A row for each case, and a column for each contender."""
    places: dict[str, int] = {}
    for case in job.cases:
        for place, entry in enumerate(case.entries):
            places[entry.contender] = max(place, places.get(entry.contender, 0))
    contenders = sorted(places, key=places.__getitem__)

    def cell(case: Standing, contender: str) -> str:
        entry = case.entry(contender)
        if not entry:
            return ""
        return seconds(entry.seconds) + ("" if entry is case.entries[0] else f" ({peers_terminal.times(entry.ratio)})")

    rows = [[_code(case.case), *(cell(case, contender) for contender in contenders)] for case in job.cases]
    headings = [_code(", ".join(job.cases[0].params)), *map(_code, contenders)]
    return _table(headings, "l".ljust(len(headings), "r"), rows)


def _compared_with(case: Standing) -> Entry | None:
    """The fastest rival, or where none ran, the subject's fastest variant."""
    if case.fastest_rival or not case.entry(case.subject):
        return case.fastest_rival
    return next((entry for entry in case.ranked[1:] if case.role(entry) == "ours"), None)


def _summaries(cases: list[Standing]) -> Iterable[str]:
    for count in sorted({case.threads for case in cases}):
        rows = []
        for job in jobs(case for case in cases if case.threads == count):
            for place, case in enumerate(case for case in job.cases if case.entries):
                ours, rival, floor = case.entry(case.subject), _compared_with(case), case.entry(FLOOR)
                row = ["" if place else _code(job.title), _code(", ".join(case.params.values()))]
                row.append(seconds(ours.seconds) if ours else "")
                if rival:
                    ratio = f"**{peers_terminal.times(rival.ratio)}** ({peers_terminal.spread(rival)})"
                    row += [_code(rival.contender), seconds(rival.seconds), ratio]
                else:
                    row += ["", "", ""]
                row.append(seconds(floor.seconds) if floor else "")
                rows.append(row + [peers_terminal.error(each) if each else "" for each in (ours, rival)])
        yield f"On {peers_terminal.threads(count)}:"
        headings = ["Job", "Case", "Ours", "Fastest rival", "Its time", "Over ours", "Floor", "Our error", "Its error"]
        yield _table(headings, "llrlrrrrr", rows)


def _conditions(edition: Edition, cases: list[Standing]) -> str:
    used = {library for case in cases for entry in case.entries for library in edition.versions(entry)}
    versions = ", ".join([f"Python {edition.python}", *(str(each) for each in edition.installed if each in used)])
    missing = f" Not installed: {', '.join(map(_code, edition.missing))}." if edition.missing else ""
    return f"All measured by `pixtrack peers` on {_code(edition.cpu)}, with {_code(versions)}.{missing}"
