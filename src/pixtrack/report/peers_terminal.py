"""The tables of `pixtrack peers`."""

import itertools
from collections.abc import Iterator, Sequence

from rich import box
from rich.table import Table

from pixtrack.model.edition import Edition
from pixtrack.model.quantity import quantity, seconds, three_figures
from pixtrack.model.standings import Entry, Job, jobs
from pixtrack.report.terminal import console
from pixtrack.report.text import parameters, printable

LEGEND = "A ratio is a contender's time over the first one's, with its lowest and highest over the processes."
QUICK_NOTICE = (
    "A quick look: only the first and last case of each job, and not stored. For figures to quote, leave out --quick."
)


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


def detail(job: Job) -> tuple[list[str], list[list[str]]]:
    """Headings, and a row for each contender of each case. The first two columns are the project's text."""
    rows = [
        [
            "" if place else case.case,
            entry.contender,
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
    return ["case", "contender", "time", "ratio", "error", *(name.replace("_", " ") for name in job.tracked)], rows


def show(edition: Edition) -> None:
    out = console()
    for study, standings in itertools.groupby(edition.contests, lambda case: case.study):
        if study:
            out.print(printable(study.partition("\n\n")[0]), style="bold", end="\n\n")
        for job in jobs(standings):
            out.print(_table(job.name, *detail(job)))
    if leads := list(_leads(edition)):
        headings = ["job", "fastest rival", "cases", "geometric mean", "least", "most"]
        out.print(_table("The fastest rival's time over ours", headings, leads))
    out.print(LEGEND)
    out.print(f"CPU: {edition.cpu}")
    out.print(f"Versions: {', '.join([f'Python {edition.python}', *map(str, edition.installed)])}")
    if edition.missing:
        out.print(f"Not installed, so not measured: {', '.join(edition.missing)}")
    for case in edition.contests:
        for contender, failure in case.failures.items():
            out.print(f"\n{contender} failed in {case.name} ({parameters(case.params)}):\n{failure}", soft_wrap=True)


def _leads(edition: Edition) -> Iterator[list[str]]:
    for count in sorted({case.threads for case in edition.contests}):
        for job in jobs(case for case in edition.contests if case.threads == count and not case.study):
            ratios = [rival.ratio for rival in job.rivals]
            figures = [times(each) for each in (job.lead, min(ratios), max(ratios))] if job.lead else ["", "", ""]
            rivals = ", ".join(dict.fromkeys(rival.contender for rival in job.rivals)) or "none ran"
            yield [job.title + f" on {threads(count)}" * (count > 1), rivals, str(len(ratios)), *figures]


def _table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, min_width=len(title))
    for column, heading in enumerate(headings):
        table.add_column(heading, justify="right" if column > 1 else "left", no_wrap=column > 1, overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    return table
