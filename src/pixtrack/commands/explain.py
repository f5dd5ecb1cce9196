"""pixtrack explain: where did the time go?"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.project import Project
from pixtrack.commands.arguments import CommonOptions, add_threshold, output_file, positive
from pixtrack.errors import TrackerError
from pixtrack.explain import callgrind
from pixtrack.explain.explainer import BUDGET, Explainer, Timing
from pixtrack.gate import candidates
from pixtrack.gate.candidates import Candidates
from pixtrack.gate.rows import row_of
from pixtrack.model.case import Case, cases_of, require_some
from pixtrack.model.comparison import Comparison
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.explanation import Explanation
from pixtrack.model.verdict import Verdict
from pixtrack.paired import discovery
from pixtrack.paired.compare import Outcome, compare
from pixtrack.report import explain_html, explain_json, explain_markdown, explain_terminal
from pixtrack.report.terminal import Progress
from pixtrack.report.text import count
from pixtrack.storage import atomic

SUMMARY = "profile BASE and HEAD, and show which functions gained time"

_TIMING_SECONDS = 4.0  # for one case, on top of the profiling


@dataclass(frozen=True)
class Options(CommonOptions):
    base: str | None
    head: str | None
    threshold: float  # in percent
    budget: float
    instructions: bool
    json: Path | None
    html: Path | None
    markdown: Path | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.epilog = "It explains each timed case that --bench matches, or without --bench those that changed."
    add("base", nargs="?", metavar="BASE", help="default: the merge base with the main branch")
    add("head", nargs="?", metavar="HEAD", help="default: the working tree")
    add_threshold(parser)
    longest = f"the longest time to profile one case (default: {BUDGET:g})"
    add("--budget", type=positive, default=BUDGET, metavar="SECONDS", help=longest)
    add("--instructions", action="store_true", help="also count the instructions of a call, with valgrind")
    add("--json", type=output_file, metavar="FILE", help="also write the report as JSON")
    add("--html", type=output_file, metavar="FILE", help="also write it with flame graphs, as one offline page")
    add("--markdown", type=output_file, metavar="FILE", help="also write it for a pull request")


def execute(args: argparse.Namespace) -> ExitCode:
    options = Options.of(args)
    project = options.project()
    if options.instructions:
        callgrind.require()
    base, head = candidates.base_commit(project, options.base), candidates.head_commit(project, options.head)
    with locked_build_dir(project) as folder, Progress() as progress:
        builds = candidates.builds_for(project, options.env, folder)
        prepared = candidates.commits(builds, base, head, folder, progress.say)
        outcomes = _time(prepared, options, progress)
        chosen = [o for o in outcomes if options.bench or o.judgement.verdict.is_change or o.judgement.verdict.is_bad]
        found = _explain(project, prepared, chosen, progress, options.budget, instructions=options.instructions)
    explanations = sorted(found.values(), key=lambda explanation: -(explanation.ratio or 0))
    header = {"Base": str(base), "Head": str(head)}
    explain_terminal.show(header, explanations)
    if options.json:
        atomic.write(options.json, explain_json.render(base.hash, head.hash, explanations).encode())
    for path, render in (options.html, explain_html.render), (options.markdown, explain_markdown.render):
        if path:
            atomic.write(path, render(header, explanations).encode())
    return ExitCode.FAILURE if any(outcome.trial.head_failure() for outcome in outcomes) else ExitCode.OK


def _time(prepared: Candidates, options: Options, progress: Progress) -> list[Outcome]:
    base, head = prepared.base.side, prepared.head.side
    matching = require_some(cases_of(discovery.benchmarks(head), options.bench), options.bench, head.suite)
    cases = [case for case in matching if case.timed]
    if not cases:
        raise TrackerError(f"only a time_ benchmark can be profiled, and {matching[0]} is none")
    progress.say(f"Measuring {count(len(cases), 'case')}")
    budget = _TIMING_SECONDS * len(cases) if options.bench else None
    return compare(base, head, cases, options.threshold / 100, budget, lambda trial: progress.update(str(trial.case)))


def with_explanations(
    comparison: Comparison, outcomes: Sequence[Outcome], project: Project, prepared: Candidates, progress: Progress
) -> Comparison:
    """For `gate --explain`, whose rows come from `outcomes`. Flame graphs, which would fill its JSON, are left out."""
    slower = [each for each in outcomes if each.judgement.verdict is Verdict.SLOWER and each.trial.case.timed]
    found = {case: replace(each, calls=()) for case, each in _explain(project, prepared, slower, progress).items()}
    rows = zip(comparison.rows, outcomes, strict=True)
    return replace(comparison, rows=[replace(row, explanation=found.get(each.trial.case)) for row, each in rows])


def _explain(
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
        case, row = outcome.trial.case, row_of(outcome)
        if not row.base or not row.ratio:
            found[case] = explainer.unmeasured(outcome.trial)
            continue
        progress.say(f"Profiling {case}")
        found[case] = explainer.explain(case, Timing(row.base, row.ratio, row.low, row.high), budget)
        if instructions and found[case].functions:
            progress.say(f"Counting the instructions of {case}")
            found[case] = explainer.with_instructions(case, found[case])
    return found
