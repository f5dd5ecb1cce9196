"""The report of `pixtrack calibrate`."""

import statistics
from collections.abc import Sequence

from rich import box
from rich.table import Table

from pixtrack.model.noise import Noise
from pixtrack.model.quantity import seconds
from pixtrack.report.terminal import console
from pixtrack.report.text import parameters, printable


def show(rows: Sequence[Noise], cpu: str) -> None:
    table = Table("benchmark", "parameters", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in "time", "pairs", "unpaired noise", "paired noise", "smallest change":
        table.add_column(heading, justify="right")
    for row in sorted(rows, key=lambda row: -row.detectable):
        shares = (f"{share:.1%}" for share in (row.unpaired, row.paired, row.detectable))
        table.add_row(
            printable(row.name), printable(parameters(row.params)), seconds(row.seconds), str(row.pairs), *shares
        )
    smallest = [row.detectable for row in rows]
    console().print(table)
    console().print(
        f"CPU: {cpu}\n"
        "Noise: the standard deviation of the ratio between two processes that run the same code.\n"
        f"With these pairs, the gate sees a change of {statistics.median(smallest):.1%} in a typical case and of "
        f"{max(smallest):.1%} in the noisiest, 19 times in 20.\n"
        "It gives noisy cases more pairs: four times as many halve the smallest change.",
        soft_wrap=True,
    )
