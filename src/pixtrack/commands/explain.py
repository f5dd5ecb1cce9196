"""pixtrack explain: where did the time go?"""

from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.commands.options import (
    CommitOptions,
    JsonOption,
    MarkdownOption,
    SnippetOptions,
    ThresholdOption,
    option,
    output_file,
    positive,
    switch,
)
from pixtrack.explain import callgrind
from pixtrack.explain.explainer import BUDGET
from pixtrack.gate import candidates
from pixtrack.gate.explaining import explain_outcomes, time_cases
from pixtrack.model.exit_code import ExitCode
from pixtrack.report import explain as report
from pixtrack.report.terminal import Progress
from pixtrack.storage import atomic

SUMMARY = "profile BASE and HEAD, and show which functions gained time"
EPILOG = "It explains each timed case that --bench matches, or without --bench those that changed."


class Options(MarkdownOption, JsonOption, ThresholdOption, CommitOptions, SnippetOptions):
    html: Path | None = option("FILE", "also write it with flame graphs, as one offline page", type=output_file)
    budget: float = option(
        "SECONDS", f"the longest time to profile one case (default: {BUDGET:g})", default=BUDGET, type=positive
    )
    instructions: bool = switch("also count the instructions of a call, with valgrind")


def execute(options: Options) -> ExitCode:
    project = options.project()
    if options.instructions:
        callgrind.require()
    base, head = candidates.base_commit(project, options.base), candidates.head_commit(project, options.head)
    with locked_build_dir(project) as folder, Progress() as progress:
        builds = candidates.builds_for(project, options.env, folder)
        prepared = candidates.commits(builds, base, head, folder, progress.say)
        outcomes = time_cases(prepared, options.bench, options.threshold, progress)
        chosen = [o for o in outcomes if options.bench or o.judgement.verdict.is_change or o.judgement.verdict.is_bad]
        found = explain_outcomes(project, prepared, chosen, progress, options.budget, instructions=options.instructions)
    explanations = sorted(found.values(), key=lambda explanation: -(explanation.ratio or 0))
    header = {"Base": str(base), "Head": str(head)}
    report.show(header, explanations)
    if options.json:
        atomic.write(options.json, report.as_json(base.hash, head.hash, explanations).encode())
    for path, render in (options.html, report.as_html), (options.markdown, report.as_markdown):
        if path:
            atomic.write(path, render(header, explanations).encode())
    return ExitCode.FAILURE if any(outcome.trial.head_failure() for outcome in outcomes) else ExitCode.OK
