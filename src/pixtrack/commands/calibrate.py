"""pixtrack calibrate: this machine's noise, from one build measured against itself."""

import dataclasses
import json
import math
import time
from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.machines import this_cpu
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.gate import candidates
from pixtrack.model.case import cases_of, plain_params, require_some
from pixtrack.paired import discovery, stats
from pixtrack.paired.engine import Rounds
from pixtrack.paired.judging import middle
from pixtrack.paired.trial import Trial
from pixtrack.report import calibrate_terminal
from pixtrack.report.terminal import Progress


def calibrate(
    project: Project, patterns: list[str], env_names: list[str], budget: float, json_path: Path | None
) -> int:
    with locked_build_dir(project) as folder, Progress() as progress:
        builds, commit = candidates.builds_for(project, env_names, folder), candidates.head_commit(project, None)
        progress.say(f"Building {commit} in {builds.env.name}")
        side = builds.side(commit.hash)
        cases = require_some(cases_of(discovery.benchmarks(side), patterns), patterns, side.suite)
        trials = [Trial(case) for case in cases if case.timed]
        plan = stats.plan(len(trials))
        progress.say(f"Measuring {len(trials)} timed cases against themselves")
        deadline = time.monotonic() + budget
        with Rounds(side, side, lambda trial: progress.update(f"pair {trial.pairs + 1}: {trial.case}")) as rounds:
            for pair in range(plan.looks[-1]):
                due = [trial for trial in trials if not trial.stopped]
                if due and (pair < plan.looks[0] or time.monotonic() < deadline):
                    rounds.add_pairs(due)
        failed = [failure for trial in trials if (failure := trial.head_failure())]
        for failure in failed:
            progress.say(failure)
    rows = [_noise(trial, plan.alpha(trial.pairs)) for trial in trials if not trial.stopped]
    if not rows:
        raise TrackerError("no timed benchmark ran, so there is nothing to calibrate on")
    calibrate_terminal.show(rows, this_cpu())
    if json_path:
        document = {"version": 1, "cpu": this_cpu(), "cases": [dataclasses.asdict(row) for row in rows]}
        json_path.write_text(json.dumps(document, indent=1), encoding="utf-8")
    return 2 if failed else 0


def _noise(trial: Trial, alpha: float) -> calibrate_terminal.Noise:
    return calibrate_terminal.Noise(
        name=trial.case.name,
        params=plain_params(trial.case.params),
        seconds=middle(trial.head) or 0,
        pairs=trial.pairs,
        unpaired=math.sqrt(2) * (stats.spread(trial.head.values) or 0),
        paired=stats.deviation(trial.typical),
        detectable=math.expm1(stats.detectable(trial.typical, alpha)),
    )
