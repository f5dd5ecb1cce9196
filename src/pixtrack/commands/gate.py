"""pixtrack gate: is the head slower than the base?"""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.machines import this_cpu
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.gate import candidates
from pixtrack.gate.suites import judge_suite
from pixtrack.model.case import plain_params
from pixtrack.model.verdict import Judgement
from pixtrack.paired import discovery, stats
from pixtrack.paired.judging import middle
from pixtrack.paired.trial import Trial
from pixtrack.report import gate_markdown, gate_terminal
from pixtrack.report.gate_wording import Comparison, Row, as_json
from pixtrack.report.terminal import Progress


@dataclass(frozen=True)
class GateOptions:
    """`threshold` is in percent."""

    base: str | None
    head: str | None
    base_python: str | None
    head_python: str | None
    bench: list[str]
    env: list[str]
    threshold: float
    budget: float | None
    markdown: Path | None
    json: Path | None
    strict: bool
    all: bool


def gate(project: Project, options: GateOptions) -> int:
    try:
        comparison = _measure(project, options)
    except TrackerError as error:
        if options.markdown:
            options.markdown.write_text(gate_markdown.render_error(str(error)), encoding="utf-8")
        raise
    gate_terminal.show(comparison, unfold=options.all)
    if options.markdown:
        options.markdown.write_text(gate_markdown.render(comparison), encoding="utf-8")
    if options.json:
        options.json.write_text(as_json(comparison), encoding="utf-8")
    found = {row.verdict for row in comparison.rows}
    failing = {"slower", "inconclusive", "removed"} if options.strict else {"slower"}
    return 2 if "failed" in found else 1 if found & failing else 0


def _candidates(
    project: Project, options: GateOptions, folder: Path, say: candidates.Say
) -> tuple[candidates.Candidate, candidates.Candidate, str | None]:
    if options.base_python or options.head_python:
        if not (options.base_python and options.head_python) or options.base:
            raise TrackerError("--base-python and --head-python go together, and take the place of BASE and HEAD")
        return *candidates.interpreters(
            project, (options.base_python, options.head_python), options.env, folder, say
        ), None
    base, head = candidates.base_commit(project, options.base), candidates.head_commit(project, options.head)
    if base == head:
        say("Base and head are the same commit, so this run shows only the machine's noise")
    builds = candidates.builds_for(project, options.env, folder)
    return *candidates.commits(builds, base, head, folder, say), builds.env.name


def _measure(project: Project, options: GateOptions) -> Comparison:
    with locked_build_dir(project) as folder, Progress() as progress:
        base, head, env = _candidates(project, options, folder, progress.say)
        started = time.monotonic()
        judged = judge_suite(
            base,
            head,
            options.bench,
            options.threshold / 100,
            options.budget,
            progress.say,
            lambda trial: progress.update(f"pair {trial.pairs + 1}: {trial.case}"),
        )
        return Comparison(
            base=base.id,
            head=head.id,
            base_title=base.title,
            head_title=head.title,
            environment=env,
            base_packages=discovery.packages(base.side),
            head_packages=discovery.packages(head.side),
            cpu=this_cpu(),
            cpus=len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1,
            threshold=options.threshold,
            seconds=time.monotonic() - started,
            rows=[_row(*pair) for pair in judged],
        )


def _row(trial: Trial, judgement: Judgement) -> Row:
    return Row(
        name=trial.case.name,
        params=plain_params(trial.case.params),
        unit=trial.case.unit,
        timed=trial.case.timed,
        base=middle(trial.base),
        head=middle(trial.head),
        base_spread=stats.spread(trial.base.values),
        head_spread=stats.spread(trial.head.values),
        pairs=trial.pairs,
        threads=max(trial.base.threads, trial.head.threads),
        **vars(judgement),
    )
