"""Joins the steps that asv found with what `pixtrack run` learnt by measuring them again."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from pixtrack.errors import CorruptFileError
from pixtrack.model.step import Step, narrowest
from pixtrack.site.content import Change, History, ratio_of
from pixtrack.storage.ledger import Ledger


@dataclasses.dataclass(frozen=True)
class Notes:
    """What one source's ledger holds."""

    steps: list[Step]
    facts: dict[str, dict[str, str]]  # by commit hash


def read_notes(results_dir: Path, machine: str, env: str, problems: list[str]) -> Notes:
    ledger = Ledger(results_dir, machine, env)
    try:
        facts = {hash: {"CPU": context.cpu} | context.packages for hash, context in ledger.contexts().items()}
        return Notes(narrowest(ledger.steps()), facts)
    except CorruptFileError as error:
        problems.append(f"Steps on {machine} are shown unchecked: {str(error).replace(f'{results_dir}/', '')}")
        return Notes([], {})


def judged(history: History, notes: Sequence[Notes], index: Mapping[str, int]) -> list[Change]:
    """Every verdict, and those of `history.changes` that no verdict covers. `index` numbers the commits."""
    verdicts: dict[tuple[str, int, int], list[Change]] = {}
    for source, each in enumerate(notes):
        for step in each.steps:
            if change := _change(history, source, step, index):
                verdicts.setdefault((change.name, change.case, source), []).append(change)
    unchecked = [
        dataclasses.replace(
            change,
            span=history.span(change.base, change.commit),
            cause=tuple(history.sources[change.source].differences(change.base, change.commit)),
        )
        for change in history.changes
        if not any(
            verdict.base < change.commit and change.base < verdict.commit
            for verdict in verdicts.get((change.name, change.case, change.source), [])
        )
    ]
    return [*(change for changes in verdicts.values() for change in changes), *unchecked]


def _change(history: History, source: int, step: Step, index: Mapping[str, int]) -> Change | None:
    """None if the case has been redefined, or the commits have left the history."""
    benchmark = history.benchmarks.get(step.case.name)
    if not benchmark or benchmark.version != step.case.version or step.case.params not in benchmark.cases:
        return None
    base, commit = index.get(step.previous), index.get(step.commit)
    if base is None or commit is None or history.branch_with(commit) is None:
        return None
    if not math.isfinite(step.before + step.after):
        return None  # shown as a failure
    case = benchmark.cases.index(step.case.params)
    recorded = Change(
        benchmark.name,
        case,
        source,
        base,
        commit,
        step.before,
        step.after,
        ratio_of(step.before, step.after),
        step.status,
        span=len(step.between) + 1,
        cause=step.cause,
    )
    if step.status == "unchecked" or step.cause or step.ratio is None:
        return recorded
    # Measuring the two commits against each other gives the better figure, so the new value follows from it.
    return dataclasses.replace(recorded, after=step.before * step.ratio, ratio=step.ratio, low=step.low, high=step.high)
