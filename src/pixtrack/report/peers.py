"""The table of `pixtrack peers`."""

import itertools
import statistics
from collections.abc import Mapping, Sequence

from rich import box
from rich.table import Table

from pixtrack.report.names import parameters
from pixtrack.report.terminal import console, seconds, three_figures
from pixtrack.standings import Standing


def show(standings: Sequence[Standing], versions: Mapping[str, str | None], cpu: str) -> None:
    out = console()
    for name, group in itertools.groupby(standings, lambda standing: standing.name):
        cases = list(group)
        out.print(_table(name, cases))
        leads = [case.fastest_rival.ratio for case in cases if case.fastest_rival]
        if leads:
            mean, least = three_figures(statistics.geometric_mean(leads)), three_figures(min(leads))
            out.print(f"Fastest rival: {mean}x as a geometric mean, {least}x at the least\n")
    out.print("Ratio: a contender's time over the first one's. Range: its lowest and highest over the processes.")
    out.print(f"CPU: {cpu}")
    out.print("Versions: " + ", ".join(f"{name} {version}" for name, version in versions.items() if version))
    if missing := [name for name, version in versions.items() if version is None]:
        out.print(f"Not installed, so not measured: {', '.join(missing)}")
    for case in standings:
        for contender, failure in case.failures.items():
            out.print(f"\n{contender} failed in {case.name} ({parameters(case.params)}):\n{failure}", soft_wrap=True)


def _table(name: str, cases: Sequence[Standing]) -> Table:
    table = Table("case", "contender", title=name, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in "time", "ratio", "range", "error":
        table.add_column(heading, justify="right", no_wrap=True)
    for case in cases:
        rows = [*case.entries[:1], *sorted(case.entries[1:], key=lambda entry: entry.ratio)]
        for index, entry in enumerate(rows):
            table.add_row(
                "" if index else ", ".join(case.params.values()),
                entry.contender,
                seconds(entry.seconds),
                f"{three_figures(entry.ratio)}x" if index else "",
                f"{three_figures(entry.low)}-{three_figures(entry.high)}" if index else "",
                "" if entry.error is None else f"{entry.error:.2g}",
                style=None if index else "bold",
            )
    return table
