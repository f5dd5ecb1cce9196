"""Times the cases of two builds, and profiles those that changed."""

from collections.abc import Sequence
from dataclasses import replace

from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.explain.explainer import BUDGET, Explainer, Timing
from pixtrack.gate.candidates import Candidates
from pixtrack.model.case import Case, cases_of, require_some
from pixtrack.model.comparison import Comparison
from pixtrack.model.explanation import Explanation
from pixtrack.model.verdict import Verdict
from pixtrack.paired import discovery
from pixtrack.paired.compare import Outcome, compare
from pixtrack.report.terminal import Progress
from pixtrack.report.text import count

_TIMING_SECONDS = 4.0  # for one case, on top of the profiling


def time_cases(prepared: Candidates, patterns: Sequence[str], threshold: float, progress: Progress) -> list[Outcome]:
    """`threshold` is in percent."""
    base, head = prepared.base.side, prepared.head.side
    matching = require_some(cases_of(discovery.benchmarks(head, patterns=patterns), patterns), patterns, head.suite)
    cases = [case for case in matching if case.timed]
    if not cases:
        raise TrackerError(f"only a time_ benchmark can be profiled, and {matching[0]} is none")
    progress.say(f"Measuring {count(len(cases), 'case')}")
    budget = _TIMING_SECONDS * len(cases) if patterns else None
    return compare(base, head, cases, threshold / 100, budget, lambda visit: visit.show(progress))


def with_explanations(
    comparison: Comparison, outcomes: Sequence[Outcome], project: Project, prepared: Candidates, progress: Progress
) -> Comparison:
    """For `gate --explain`, whose rows come from `outcomes`. Flame graphs, which would fill its JSON, are left out."""
    slower = [each for each in outcomes if each.judgement.verdict is Verdict.SLOWER and each.trial.case.timed]
    found = {
        case: replace(each, calls=()) for case, each in explain_outcomes(project, prepared, slower, progress).items()
    }
    rows = zip(comparison.rows, outcomes, strict=True)
    return replace(comparison, rows=[replace(row, explanation=found.get(each.trial.case)) for row, each in rows])


def explain_outcomes(
    project: Project,
    prepared: Candidates,
    outcomes: Sequence[Outcome],
    progress: Progress,
    budget: float = BUDGET,
    *,
    instructions: bool = False,
) -> dict[Case, Explanation]:
    base, head = prepared.base, prepared.head
    # Two environments have no diff between them. Any commit serves to find the project's files.
    commits = (base.id, head.id) if prepared.environment else ("HEAD", "HEAD")
    explainer = Explainer(project, base.side, head.side, commits)
    found = {}
    for outcome in outcomes:
        case, row = outcome.trial.case, outcome.row()
        if not row.base or not row.ratio:
            found[case] = explainer.unmeasured(outcome.trial)
            continue
        progress.say(f"Profiling {case}")
        found[case] = explainer.explain(case, Timing(row.base, row.ratio, row.low, row.high), budget)
        if instructions and found[case].functions:
            progress.say(f"Counting the instructions of {case}")
            found[case] = explainer.with_instructions(case, found[case])
    return found
