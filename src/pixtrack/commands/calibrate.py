"""pixtrack calibrate: how small a change can the gate see on this machine?"""

import argparse
import dataclasses
import json
from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.machines import this_cpu
from pixtrack.commands.arguments import CommonOptions, output_file, positive
from pixtrack.errors import TrackerError
from pixtrack.gate import candidates
from pixtrack.gate.calibration import measure_noise
from pixtrack.model.case import cases_of, require_some
from pixtrack.model.exit_code import ExitCode
from pixtrack.paired import discovery
from pixtrack.paired.trial import Trial
from pixtrack.report import calibrate_terminal
from pixtrack.report.terminal import Progress

SUMMARY = "show this machine's noise, and the smallest change that the gate can see"


@dataclasses.dataclass(frozen=True)
class Options(CommonOptions):
    budget: float
    json: Path | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--budget", type=positive, default=30.0, metavar="SECONDS", help="time to spend measuring (default: 30)")
    add("--json", type=output_file, metavar="FILE", help="also write the figures as JSON")


def execute(args: argparse.Namespace) -> ExitCode:
    options = Options.of(args)
    project = options.project()
    with locked_build_dir(project) as folder, Progress() as progress:
        builds, commit = candidates.builds_for(project, options.env, folder), candidates.head_commit(project, None)
        progress.say(f"Building {commit} in {builds.env.name}")
        side = builds.side(commit.hash)
        cases = require_some(cases_of(discovery.benchmarks(side), options.bench), options.bench, side.suite)
        trials = [Trial(case) for case in cases if case.timed]
        progress.say(f"Measuring {len(trials)} timed cases against themselves")
        rows = measure_noise(
            side, trials, options.budget, lambda trial: progress.update(f"pair {trial.pairs + 1}: {trial.case}")
        )
        failures = [failure for trial in trials if (failure := trial.head_failure())]
        for failure in failures:
            progress.say(failure)
    if not rows:
        raise TrackerError("no timed benchmark ran, so there is nothing to calibrate on")
    calibrate_terminal.show(rows, this_cpu())
    if options.json:
        document = {"version": 1, "cpu": this_cpu(), "cases": [dataclasses.asdict(row) for row in rows]}
        options.json.write_text(json.dumps(document, indent=1), encoding="utf-8")
    return ExitCode.FAILURE if failures else ExitCode.OK
