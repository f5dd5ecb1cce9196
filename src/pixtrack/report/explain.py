"""Explanations for a terminal, for a pull request, for programs, and as a page with flame graphs."""

import dataclasses
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from pixtrack.model.explanation import OTHER_THREADS, Explanation, Function, Instructions
from pixtrack.model.quantity import change, seconds
from pixtrack.report.table import Code, Table
from pixtrack.report.terminal import console
from pixtrack.report.text import code, count, parameters, printable, printable_lines

VERSION = 1
_TEMPLATES = Path(__file__).with_name("templates")
NOTHING_CHANGED = "No timed case changed. To profile one all the same, name it with --bench."

_PROFILERS = {"py-spy": "py-spy", "perf": "perf", "signal": "a timer signal"}
_MOST_ROWS, _MOST_CALLERS = 5, 3
_LONGEST_NOTE, _MOST_NOTES, _MOST_SECTIONS = 400, 3, 10  # in Markdown, which has to fit a comment
_FAINTEST_SCALE = 0.05  # of the whole time. On a finer scale, noise alone would get a box the full colour.
_ROUNDING = 1.02  # Up to this factor, two figures are not worth telling apart.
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


class Box(NamedTuple):
    """A call in the flame graph. `start` and `width` are shares of the whole, and `heat` is its gain, from -1 to 1."""

    function: str
    figures: str
    depth: int
    start: float
    width: float
    heat: float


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
    callers = (
        _cells(each)._replace(function=Code(f"{brief(each.function)}, in its callees"))
        for each in _callers(explanation)
    )
    return [*map(_cells, explanation.standouts()[:_MOST_ROWS]), *callers]


def _callers(explanation: Explanation) -> list[Function]:
    return sorted(explanation.callers, key=lambda each: -abs(each.gain))[:_MOST_CALLERS]


def _cells(function: Function) -> Cells:
    return Cells(
        change=signed(function.gain),
        base=seconds(function.base) if function.base else "-",
        head=seconds(function.head) if function.head else "-",
        function=Code(brief(function.function) + (f" → {brief(function.callee)}" if function.callee else "")),
        where=Code(brief(function.place)),
        diff="changed" if function.changed else "",
    )


def findings(explanation: Explanation) -> list[str]:
    """The sentences under the table, which hold no text from the project or from a stranger's report. Notes may."""
    lines = []
    standouts = explanation.standouts()
    if explanation.functions and not standouts:
        lines.append("No function stands out from the sampling noise.")
    if explanation.callers:
        lines.append('A row "in its callees" has the time of the unchanged functions that a changed one calls.')
    if standouts and (excess := _excess(explanation, standouts[0].gain)):
        lines.append(f"The first row is {excess}.")
    if len(standouts) > _MOST_ROWS:
        lines.append(f"Not shown: {count(len(standouts) - _MOST_ROWS, 'other function')} whose time changed.")
    counts, ratio = explanation.instructions, explanation.ratio or 0
    if counts and all(1e-100 < figure < 1e100 for figure in (counts.base, counts.head, ratio)):
        lines.append(_work(counts, ratio))
    if explanation.samples:
        source = " and ".join(words for name, words in _PROFILERS.items() if name in explanation.profilers)
        lines.append(f"Own time in one call, from {count(explanation.samples, 'sample')} by {source}.")
    return lines


def _excess(explanation: Explanation, gain: float) -> str:
    """Why a part has changed by more than the whole did, if it has."""
    whole = (explanation.head or 0) - (explanation.base or 0)
    if not whole or not gain / whole > _ROUNDING:
        return ""
    has_threads = any(call.function == OTHER_THREADS for call in explanation.calls)
    reason = "times on several threads add up" if has_threads else f"the rest takes {_amount(whole - gain)}"
    return f"more than the whole change of {signed(whole)}, because {reason}"


def _amount(gain: float) -> str:
    return f"{seconds(abs(gain))} {'more' if gain > 0 else 'less'}"


def _named(function: Function) -> str:
    return f"`{brief(function.function)}` ({brief(function.place)})"


def summary(explanation: Explanation) -> str:
    """In a sentence or two, with code in backticks."""
    standouts, callers = explanation.standouts(), _callers(explanation)
    if not standouts and callers:
        return f"The diff touches {_named(callers[0])}, whose callees take {_amount(callers[0].gain)}."
    if not standouts:
        return "No one function stands out in the profile." if explanation.functions else "It could not be profiled."
    function = standouts[0]
    text = f"{_named(function)} takes {_amount(function.gain)}"
    if function.callee:
        callee, within = f"in its calls to `{brief(function.callee)}`", explanation.gain_in_callee(function)
        if within is None or seconds(within) == seconds(function.gain):
            text += f", {callee}"
        else:
            text += f": {_amount(within)} {callee}, and {_amount(function.gain - within)} in the rest of it"
    if excess := _excess(explanation, function.gain):
        text += f". That is {excess}"
    caller = next((each for each in callers if each.callee == function.function), None)
    above = f", but touches its caller {_named(caller)}" if caller else ""
    return f"{text}. The diff {'touches it' if function.changed else f'does not touch it{above}'}."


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


def boxes(explanation: Explanation) -> Iterator[Box]:
    """Callers come first. A box is as wide as its time on the slower side."""
    calls = explanation.calls
    widths = [call.base if explanation.ratio and explanation.ratio < 1 else call.head for call in calls]
    if not calls or not widths[0] > 0:
        return
    scale = max(_FAINTEST_SCALE * widths[0], *(abs(call.head - call.base) for call in calls))
    depths: list[int] = []
    free: list[float] = []  # where the next callee of each box starts
    for call, width in zip(calls, widths, strict=True):
        start, gain = 0.0, call.head - call.base
        if call.parent is not None:
            start, free[call.parent] = free[call.parent], free[call.parent] + width
        depths.append(0 if call.parent is None else depths[call.parent] + 1)
        free.append(start)
        parts = [brief(call.file), f"{seconds(call.base)} → {seconds(call.head)} ({signed(gain)})"]
        figures = ", ".join(filter(None, [*parts, _excess(explanation, gain)]))
        if width > 0:
            yield Box(brief(call.function), figures, depths[-1], start / widths[0], width / widths[0], gain / scale)


def _table(explanation: Explanation) -> Table:
    return Table(Cells._fields, rows(explanation), figures=range(3))


def show(header: Mapping[str, str], explanations: Sequence[Explanation]) -> None:
    for label, text in header.items():
        console().print(f"{label}: {printable(text)}", soft_wrap=True)
    console().print()
    for explanation in explanations:
        show_one(explanation)
    if not explanations:
        console().print(NOTHING_CHANGED)


def show_one(explanation: Explanation) -> None:
    out, table = console(), _table(explanation)
    out.print(": ".join(filter(None, [title(explanation), times(explanation)])), style="bold", soft_wrap=True)
    if table.rows:
        out.print(table.for_terminal())
    for line in *findings(explanation), *map(printable, explanation.notes):
        out.print(line, soft_wrap=True)
    out.print()


def _section(explanation: Explanation) -> str:
    """All text from the project stands in code spans, where it stays text."""
    heading, table = ": ".join(filter(None, [code(title(explanation)), times(explanation)])), _table(explanation)
    notes = (code(printable(note[:_LONGEST_NOTE])) for note in explanation.notes[:_MOST_NOTES])
    parts = [heading, table.as_markdown() if table.rows else "", " ".join(findings(explanation)), *notes]
    return "\n\n".join(filter(None, parts))


def sections(explanations: Sequence[Explanation], limit: int) -> list[str]:
    """For the gate's Markdown."""
    shown = list(map(_section, explanations[: min(limit, _MOST_SECTIONS)]))
    left = len(explanations) - len(shown)
    return shown + [f"The JSON report has {count(left, 'more explanation')}."] * bool(left)


def as_markdown(header: Mapping[str, str], explanations: Sequence[Explanation]) -> str:
    sides = "\n".join(f"- {label}: {code(printable(text))}" for label, text in header.items())
    cases = list(map(_section, explanations)) or [NOTHING_CHANGED]
    return "\n\n".join(["### Where the time went", *cases, sides]) + "\n"


def as_json(base: str, head: str, explanations: Sequence[Explanation]) -> str:
    """docs/explain.md lists the keys."""
    cases = list(map(dataclasses.asdict, explanations))
    return json.dumps({"version": VERSION, "base": base, "head": head, "cases": cases}, indent=1, allow_nan=False)


def as_html(header: Mapping[str, str], explanations: Sequence[Explanation]) -> str:
    """One page that needs no network."""
    templates = html_templates()
    templates.filters |= {each.__name__: each for each in (title, times, rows, findings)}
    page = templates.get_template("explanations.html")
    return page.render(header=header, explanations=explanations, headings=Cells._fields, nothing=NOTHING_CHANGED)


def html_templates(*folders: Path) -> jinja2.Environment:
    """Those in `folders`, and the flame graph's. Whatever they are given is shown as text, control characters too."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, _TEMPLATES]),
        autoescape=True,
        finalize=lambda value: printable_lines(value) if type(value) in (str, Code) else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["boxes"] = lambda explanation: list(boxes(explanation))
    return templates
