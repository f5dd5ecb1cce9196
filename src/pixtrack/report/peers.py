"""The tables of `pixtrack peers`, for a terminal and for the figures of a Markdown file.

In such a file, each case goes beside its fastest rival between `<!-- figures -->` and `<!-- /figures -->`.
`<!-- figures by job -->` gets one row for each job. With a benchmark's name, or the start of one, as in
`<!-- figures study_masks -->`, goes every contender of those benchmarks.
"""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.model.edition import Edition
from pixtrack.model.quantity import quantity, seconds, three_figures
from pixtrack.model.standings import FLOOR, Entry, Job, Standing, jobs, label
from pixtrack.report.table import Code, Table
from pixtrack.report.terminal import console
from pixtrack.report.text import code, parameters, printable
from pixtrack.storage import atomic

LEGEND = "A ratio is a contender's time over the first one's, with its lowest and highest over the processes."
QUICK_NOTICE = (
    "A quick look: only the first and last case of each job, and not stored. For figures to quote, leave out --quick."
)

_BY_JOB = "by job"
_OPENING = rf"^<!-- figures(?: ({_BY_JOB}|\S+))? -->[ \t]*(\r?\n)"
_SECTION = re.compile(rf"({_OPENING})(?:(?!^<!-- figures).)*?^(?=<!-- /figures -->)", re.MULTILINE | re.DOTALL)


def threads(count: int) -> str:
    return "one thread" if count == 1 else f"{count} threads"


def times(ratio: float) -> str:
    return f"{ratio:.2g}x" if ratio < 0.1 else f"{three_figures(ratio)}x"


def spread(entry: Entry) -> str:
    return f"{times(entry.low)[:-1]}-{times(entry.high)[:-1]}"


def _ratio(entry: Entry) -> str:
    """One process gives no range."""
    return times(entry.ratio) + (f" ({spread(entry)})" if entry.low < entry.high else "")


def error(entry: Entry) -> str:
    return "" if entry.error is None else f"{entry.error:.2g}"


def _detail(job: Job, first_heading: str) -> Table:
    """A row for each contender of each case."""
    rows = [
        [
            Code("" if place else case.case),
            Code(label(entry.contender)),
            seconds(entry.seconds),
            _ratio(entry) if place else "",
            error(entry),
            *(
                quantity(entry.tracked[name], unit) if name in entry.tracked else ""
                for name, unit in job.tracked.items()
            ),
        ]
        for case in job.cases
        for place, entry in enumerate(case.ranked)
    ]
    headings = [first_heading, "contender", "time", "ratio", "error", *(name.replace("_", " ") for name in job.tracked)]
    return Table(headings, rows, range(2, len(headings)))


def show(edition: Edition) -> None:
    out = console()
    for study, standings in itertools.groupby(edition.contests, lambda case: case.study):
        if study:
            out.print(printable(study.partition("\n\n")[0]), style="bold", end="\n\n")
        for job in jobs(standings):
            out.print(_detail(job, "case").for_terminal(job.name))
    if (leads := _leads(edition.contests)).rows:
        out.print(leads.for_terminal("The fastest rival's time over ours"))
    out.print(LEGEND)
    out.print(f"CPU: {edition.cpu}")
    out.print(f"Versions: {', '.join([f'Python {edition.python}', *map(str, edition.installed)])}")
    if edition.missing:
        out.print(f"Not installed, so not measured: {', '.join(edition.missing)}")
    for case in edition.contests:
        for contender, failure in case.failures.items():
            out.print(f"\n{contender} failed in {case.name} ({parameters(case.params)}):\n{failure}", soft_wrap=True)


def _leads(cases: list[Standing]) -> Table:
    """A row for each job, with the fastest rival's time over ours."""
    rows = []
    for count in sorted({case.threads for case in cases}):
        for job in jobs(case for case in cases if case.threads == count and not case.study):
            ratios = [rival.ratio for rival in job.rivals]
            figures = [times(each) for each in (job.lead, min(ratios), max(ratios))] if job.lead else ["", "", ""]
            rivals = Code(", ".join(dict.fromkeys(rival.contender for rival in job.rivals))) or "none ran"
            rows.append([Code(job.title + f" on {threads(count)}" * (count > 1)), rivals, str(len(ratios)), *figures])
    return Table(["job", "fastest rival", "cases", "geometric mean", "least", "most"], rows, range(2, 6))


def check_figures(path: Path) -> str:
    """Returns the file's text."""
    try:
        text = path.read_bytes().decode()
    except (FileNotFoundError, UnicodeDecodeError) as error:
        raise TrackerError(f"--figures needs a Markdown file in UTF-8, and cannot read {path}: {error}") from error
    if not 0 < len(_SECTION.findall(text)) == len(re.findall(_OPENING, text, re.MULTILINE)):
        raise TrackerError(f"{path} needs a line <!-- figures -->, and after each such line one <!-- /figures -->")
    return text


def rewrite_figures(path: Path, edition: Edition) -> None:
    """The hardware and the versions stand once, beneath the last table."""
    text = check_figures(path)
    last = max(found.start() for found in _SECTION.finditer(text))
    shown: list[Standing] = []

    def section(found: re.Match[str]) -> str:
        opening, name, newline = found.groups()
        prefix = None if name == _BY_JOB else name
        cases = [case for case in edition.contests if (case.name.startswith(prefix) if prefix else not case.study)]
        if not cases or any(case.failures for case in cases):
            problem = "has failures" if cases else "has no stored results for these library versions"
            raise TrackerError(f"{path} is left as it was, because {opening.strip()} {problem}")
        contested = [case for case in cases if case.fastest_rival]
        parts = list(_details(cases) if prefix else [_leads(contested).as_markdown()] if name else _summaries(cases))
        shown.extend(cases)
        if found.start() == last:
            parts.append(_conditions(edition, shown))
        return opening + ("\n" + "\n\n".join(parts) + "\n\n").replace("\n", newline)

    atomic.write(path, _SECTION.sub(section, text).encode())


def _details(cases: list[Standing]) -> Iterator[str]:
    for job in jobs(cases):
        if job.cases != cases:
            yield f"{_code(job.title)}:"
        is_grid = len(job.cases) > 1 and not job.tracked
        yield (_grid(job) if is_grid else _detail(job, Code(", ".join(job.cases[0].params)))).as_markdown()


def _grid(job: Job) -> Table:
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
        return seconds(entry.seconds) + ("" if entry is case.entries[0] else f" ({times(entry.ratio)})")

    rows = [[Code(case.case), *(cell(case, contender) for contender in contenders)] for case in job.cases]
    headings = [Code(", ".join(job.cases[0].params)), *(Code(label(each)) for each in contenders)]
    return Table(headings, rows, range(1, len(headings)))


def _compared_with(case: Standing) -> Entry | None:
    """The fastest rival, or where none ran, the subject's fastest variant."""
    if case.fastest_rival or not case.entry(case.subject):
        return case.fastest_rival
    return next((entry for entry in case.ranked[1:] if case.role(entry) == "ours"), None)


def _summaries(cases: list[Standing]) -> Iterator[str]:
    for count in sorted({case.threads for case in cases}):
        rows = []
        for job in jobs(case for case in cases if case.threads == count):
            for place, case in enumerate(case for case in job.cases if case.entries):
                ours, rival, floor = case.entry(case.subject), _compared_with(case), case.entry(FLOOR)
                row: list[str] = [Code("" if place else job.title), Code(", ".join(case.params.values()))]
                row.append(seconds(ours.seconds) if ours else "")
                if rival:
                    ratio = f"**{times(rival.ratio)}** ({spread(rival)})"
                    row += [Code(rival.contender), seconds(rival.seconds), ratio]
                else:
                    row += ["", "", ""]
                row.append(seconds(floor.seconds) if floor else "")
                rows.append(row + [error(each) if each else "" for each in (ours, rival)])
        yield f"On {threads(count)}:"
        headings = [
            "Job",
            "Case",
            "Ours",
            "Fastest rival",
            "Its time",
            "Over ours",
            "Yardstick",
            "Our error",
            "Its error",
        ]
        yield Table(headings, rows, {2, *range(4, 9)}).as_markdown()


def _conditions(edition: Edition, cases: list[Standing]) -> str:
    used = {library for case in cases for entry in case.entries for library in edition.versions(entry)}
    versions = ", ".join([f"Python {edition.python}", *(str(each) for each in edition.installed if each in used)])
    missing = f" Not installed: {', '.join(map(_code, edition.missing))}." if edition.missing else ""
    return f"All measured by `pixtrack peers` on {_code(edition.cpu)}, with {_code(versions)}.{missing}"


def _code(text: str) -> str:
    return code(printable(text))
