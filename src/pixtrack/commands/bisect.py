"""pixtrack bisect: which commit, or which upgrade, made the difference?"""

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.machines import this_cpu
from pixtrack.cluster.tasks import Host
from pixtrack.commands.options import InterpreterOptions, JsonOption, ThresholdOption, positional
from pixtrack.errors import TrackerError
from pixtrack.gate import candidates
from pixtrack.history.bisection import bisect_commits, bisect_packages
from pixtrack.paired import discovery
from pixtrack.report import bisect as report
from pixtrack.report.terminal import Progress, console
from pixtrack.storage import atomic
from pixtrack.vcs import git

SUMMARY = "find the commit, or the upgraded package, that made the difference"
EPILOG = "Exit codes: 0 it names a cause, 1 the two ends do not differ, 2 it cannot tell."


class Options(JsonOption, ThresholdOption, InterpreterOptions):
    good: str | None = positional("GOOD", "the commit at one end", nargs="?")
    bad: str | None = positional("BAD", "the commit at the other, which may be the slower or the faster", nargs="?")


def execute(options: Options) -> int:
    pythons = options.interpreters(instead_of="GOOD and BAD", given=options.good)
    if not pythons and not options.bad:
        raise TrackerError("name two commits, GOOD and BAD, or two environments with --base-python and --head-python")
    project, threshold = options.project(), options.threshold / 100
    with locked_build_dir(project) as folder, Progress() as progress:
        host = Host(project, options.env, folder, progress)
        if pythons:
            prepared = candidates.interpreters(project, *pythons, options.env, folder, progress.say)
            facts, side = {"Base": prepared.base.title, "Head": prepared.head.title}, prepared.head.side
            cases = bisect_packages(host, prepared, options.bench, threshold)
        else:
            good, bad = (git.commit(project.repo_dir, name or "") for name in (options.good, options.bad))
            if good == bad:
                raise TrackerError(f"{options.good} and {options.bad} are the same commit")
            cases = bisect_commits(host, good, bad, options.bench, threshold)
            facts, side = {"Good": str(good), "Bad": str(bad)}, host.builds.side(bad.hash)
        facts |= {"Python": discovery.packages(side)["python"], "CPU": this_cpu()}
    code = "\n".join([*options.setup, *options.stmt])
    console().print(f"\n{report.as_markdown(facts, code, cases)}", soft_wrap=True)
    if options.json:
        atomic.write(options.json, report.as_json(cases).encode())
    return report.exit_code(cases)
