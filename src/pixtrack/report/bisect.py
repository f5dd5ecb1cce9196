"""What `pixtrack bisect` found, and its report: Markdown to paste into a bug report, and JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pixtrack.model.commit import Commit
from pixtrack.model.comparison import Row
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.explanation import Explanation
from pixtrack.model.quantity import factor, quantity
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.report import explain
from pixtrack.report.text import block, code, count, parameters, printable, printable_lines, some

_MOST_CANDIDATES = 10


@dataclass(frozen=True)
class Cause:
    """A commit, or an upgrade, or the upgrade that a commit made. `judgement` compares its two sides directly.

    Where commits in a row could not be measured, it has those as `candidates` in place of a `commit`.
    With `is_lacking`, the change comes from the absence of a commit that only the first of the two ends has.
    """

    judgement: Judgement
    commit: Commit | None = None
    packages: tuple[str, ...] = ()
    upgrades: tuple[str, ...] = ()  # such as "numpy 2.3.1 → 2.4.0"
    candidates: tuple[Commit, ...] = ()
    is_lacking: bool = False
    explanation: Explanation | None = None

    @property
    def size(self) -> float:
        """In either direction. A change that has no ratio counts as the largest."""
        ratio = self.judgement.ratio
        return abs(math.log(ratio)) if ratio and ratio > 0 else math.inf


@dataclass(frozen=True)
class Bisected:
    """One case: how its two `ends` compare, and the causes, the largest first."""

    ends: Row
    causes: Sequence[Cause] = ()


def exit_code(cases: Sequence[Bisected]) -> int:
    """0 if a cause is named, 1 if the ends do not differ, and 2 if it cannot tell."""
    if any(cause.commit or cause.packages for case in cases for cause in case.causes):
        return ExitCode.OK
    return 1 if all(map(_is_same, cases)) else ExitCode.FAILURE


def _is_same(case: Bisected) -> bool:
    return case.ends.verdict is Verdict.UNCHANGED


def title(ends: Row) -> str:
    return printable(ends.name + (f" ({parameters(ends.params)})" if ends.params else ""))


def size(ends: Row, judgement: Judgement | Row) -> str:
    """Such as "1.10x slower (1.08 to 1.12)", for the whole change or a part of it."""
    ratio, low, high = judgement.ratio, judgement.low, judgement.high
    if not ratio or ratio < 0:
        return "worse" if judgement.verdict is Verdict.SLOWER else "better"
    direction = ("slower" if ratio > 1 else "faster") if ends.timed else ("higher" if ratio > 1 else "lower")
    bounds = sorted(each if ratio > 1 else 1 / each for each in (low, high) if each and each > 0 and low != high)
    interval = f" ({factor(bounds[0])} to {factor(bounds[1])})" if len(bounds) == 2 else ""
    return f"{factor(max(ratio, 1 / ratio))}x {direction}{interval}"


def _origin(cause: Cause) -> str:
    upgrades = " and ".join(code(printable(each)) for each in cause.upgrades)
    upgrades += ", which cannot move apart" * (len(cause.upgrades) > 1)
    if cause.commit:
        commit = (
            f"{'without' if cause.is_lacking else 'at'} {cause.commit.hash[:8]} {code(printable(cause.commit.subject))}"
        )
        return f"{commit}, by {upgrades}" if upgrades else commit
    if cause.candidates:
        hashes = some([each.hash[:8] for each in cause.candidates], _MOST_CANDIDATES)
        return f"at one of {hashes}, which could not be measured apart"
    return f"by {upgrades}" if upgrades else "by something other than a package's version, such as how Python was built"


def describe(ends: Row, cause: Cause) -> str:
    return f"{size(ends, cause.judgement)} {_origin(cause)}"


def _section(case: Bisected) -> list[str]:
    ends, name = case.ends, code(title(case.ends))
    if not ends.verdict.is_change:
        if ends.verdict is Verdict.INCONCLUSIVE:
            return [f"{name}: the two ends were too noisy to tell apart. Try again when the machine is quieter."]
        return [f"{name} does not run at both ends:", block(printable_lines(ends.note))]
    values = " → ".join(quantity(each or 0, ends.unit) for each in (ends.base, ends.head))
    if not case.causes:
        return [f"{name} is {size(ends, ends)}, {values}, but no single change is confirmed to reach the threshold."]
    explanations = [cause.explanation for cause in case.causes if cause.explanation]
    return [
        f"{name} is {size(ends, ends)}, {values}:",
        "\n".join(f"- {describe(ends, cause)}" for cause in case.causes),
        *explain.sections(explanations, len(explanations)),
    ]


def as_markdown(facts: Mapping[str, str], snippet: str, cases: Sequence[Bisected]) -> str:
    """`facts` says what was compared, by label. `snippet` is the code that was timed, if it was given."""
    parts = [part for case in cases if not _is_same(case) for part in _section(case)]
    if same := sum(map(_is_same, cases)):
        parts.append(f"The two ends do not differ in {count(same, 'case')}.")
    parts += [block(printable_lines(snippet))] if snippet else []
    parts.append("\n".join(f"- {label}: {code(printable(text))}" for label, text in facts.items()))
    return "\n\n".join(parts)


def as_json(cases: Sequence[Bisected]) -> str:
    def cause(each: Cause) -> dict[str, object]:
        figures = {name: getattr(each.judgement, name) for name in ("ratio", "low", "high")}
        return {"commit": each.commit and each.commit.hash, "package": " and ".join(each.packages) or None} | figures

    listed = [
        {
            "name": case.ends.name,
            "params": case.ends.params,
            "ratio": case.ends.ratio,
            "causes": list(map(cause, case.causes)),
        }
        for case in cases
    ]
    return json.dumps({"version": 1, "cases": listed}, indent=1)
