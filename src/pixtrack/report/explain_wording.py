"""The wording that every report of an explanation shares."""

import math
from typing import NamedTuple

from pixtrack.model.explanation import Explanation, Function, Instructions
from pixtrack.model.quantity import change, seconds
from pixtrack.report.text import count, parameters, printable

NOTHING_CHANGED = "No timed case changed. To profile one all the same, name it with --bench."

_PROFILERS = {"py-spy": "py-spy", "perf": "perf", "signal": "a timer signal"}
_MOST_ROWS = 5
_LONGEST_TEXT = 120
_SAME_WORK = 0.01  # Two processes of one build differ by less than this share of their instructions.
_NO_CHANGE = 0.03


class Cells(NamedTuple):
    """A row of the table. The names of the fields are its headings."""

    change: str
    base: str
    head: str
    function: str
    where: str
    diff: str


def brief(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}...")


def signed(amount: float) -> str:
    return f"{'-' if amount < 0 else '+'}{seconds(abs(amount))}"


def title(explanation: Explanation) -> str:
    return printable(explanation.name) + (f" ({brief(parameters(explanation.params))})" if explanation.params else "")


def times(explanation: Explanation) -> str:
    """Empty for a case that was not measured."""
    if explanation.base is None or explanation.head is None or explanation.ratio is None:
        return ""
    return f"{seconds(explanation.base)} → {seconds(explanation.head)}, {change(explanation.ratio)}"


def rows(explanation: Explanation) -> list[Cells]:
    """Only what stands out: a ranking of noise would be read as a finding."""
    return list(map(_cells, explanation.standouts()[:_MOST_ROWS]))


def _cells(function: Function) -> Cells:
    return Cells(
        change=signed(function.gain),
        base=seconds(function.base) if function.base else "-",
        head=seconds(function.head) if function.head else "-",
        function=brief(function.function) + (f" → {brief(function.callee)}" if function.callee else ""),
        where=brief(function.place),
        diff="changed" if function.changed else "",
    )


def findings(explanation: Explanation) -> list[str]:
    """The sentences under the table, which hold no text from the project or from a stranger's report. Notes may."""
    lines = []
    standouts = explanation.standouts()
    if explanation.functions and not standouts:
        lines.append("No function stands out from the sampling noise.")
    if len(standouts) > _MOST_ROWS:
        lines.append(f"Not shown: {count(len(standouts) - _MOST_ROWS, 'other function')} whose time changed.")
    counts, ratio = explanation.instructions, explanation.ratio or 0
    if counts and all(1e-100 < figure < 1e100 for figure in (counts.base, counts.head, ratio)):
        lines.append(_work(counts, ratio))
    if explanation.samples:
        source = " and ".join(words for name, words in _PROFILERS.items() if name in explanation.profilers)
        lines.append(f"Own time in one call, from {count(explanation.samples, 'sample')} by {source}.")
    return lines


def _work(instructions: Instructions, time_ratio: float) -> str:
    ratio = instructions.head / instructions.base
    if abs(ratio - 1) < _SAME_WORK:
        pace = "" if abs(time_ratio - 1) < _NO_CHANGE else ", slower" if time_ratio > 1 else ", faster"
        meaning = f"the same work{pace}"
    else:
        meaning = "it does more work" if ratio > 1 else "it does less work"
        if abs(time_ratio - 1) >= _NO_CHANGE and math.log(ratio) / math.log(time_ratio) < 0.5:
            meaning += ", but most of the change is in the time that each instruction takes"
    counts = f"{instructions.base:,.0f} → {instructions.head:,.0f}"
    return f"Instructions in one call: {counts}, {change(ratio)}: {meaning}."
