"""pixtrack calibrate: how small a change can the gate see on this machine?"""

import dataclasses
import json

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.machines import this_cpu
from pixtrack.commands.options import BuildOptions, JsonOption, option, positive
from pixtrack.errors import TrackerError
from pixtrack.gate import candidates
from pixtrack.gate.calibration import measure_noise
from pixtrack.model.case import cases_of, require_some
from pixtrack.model.exit_code import ExitCode
from pixtrack.paired import discovery
from pixtrack.paired.trial import Trial
from pixtrack.report import gate as gate_report
from pixtrack.report.terminal import Progress
from pixtrack.storage import atomic

SUMMARY = "show this machine's noise, and the smallest change that the gate can see"


class Options(JsonOption, BuildOptions):
    budget: float = option("SECONDS", "time to spend measuring (default: 30)", default=30.0, type=positive)


def execute(options: Options) -> ExitCode:
    project = options.project()
    with locked_build_dir(project) as folder, Progress() as progress:
        builds, commit = candidates.builds_for(project, options.env, folder), candidates.head_commit(project, None)
        progress.say(f"Building {commit} in {builds.env.name}")
        side = builds.side(commit.hash)
        found = discovery.benchmarks(side, patterns=options.bench)
        cases = require_some(cases_of(found, options.bench), options.bench, side.suite)
        trials = [Trial(case) for case in cases if case.timed]
        progress.say(f"Measuring {len(trials)} timed cases against themselves")
        rows = measure_noise(side, trials, options.budget, lambda visit: visit.show(progress))
        failures = [failure for trial in trials if (failure := trial.head_failure())]
        for failure in failures:
            progress.say(failure)
    if not rows:
        raise TrackerError("no timed benchmark ran, so there is nothing to calibrate on")
    gate_report.show_noise(rows, this_cpu())
    if options.json:
        document = {"version": 1, "cpu": this_cpu(), "cases": [dataclasses.asdict(row) for row in rows]}
        atomic.write(options.json, json.dumps(document, indent=1).encode())
    return ExitCode.FAILURE if failures else ExitCode.OK
