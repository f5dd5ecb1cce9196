"""pixtrack accept: record that a slowdown is intended."""

import argparse
import math
import os
import shlex
from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.cluster.connecting import machines_for
from pixtrack.cluster.tasks import Host
from pixtrack.commands.options import BuildOptions, ThresholdOption, option, positional, positive
from pixtrack.errors import NoConfigError, TrackerError
from pixtrack.gate import accepting, candidates, comparing
from pixtrack.model.acceptance import Acceptance, case_key, ceiling_above
from pixtrack.model.case import plain
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.verdict import Verdict
from pixtrack.publishing.pipeline import regressions_at
from pixtrack.report.terminal import Progress, console
from pixtrack.report.text import count, printable
from pixtrack.storage import acceptances
from pixtrack.vcs import git

SUMMARY = "record that a slowdown of the cases that match --bench is intended"


def _sentence(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("expected some words, got none")
    return text.strip()


class Options(ThresholdOption, BuildOptions):
    commit: str | None = positional(
        "COMMIT", "the one that made it (default: the change that you are making)", nargs="?"
    )
    reason: str = option("TEXT", "why it is worth it; shown in the reports", type=_sentence, required=True)
    up_to: float | None = option(
        "PERCENT", "a larger slowdown still fails (default: a little above what is measured)", type=positive
    )


def execute(options: Options) -> ExitCode:
    if not options.bench:
        raise TrackerError("say which cases may be slower, with --bench REGEX")
    for text in options.reason, *options.bench:
        if text != text.encode(errors="replace").decode():
            raise TrackerError(f"'{text}' is not UTF-8, which the file has to be. Check the terminal's encoding")
    repo, branches = _repository(options)
    in_this_change, commits = accepting.scope(repo, branches, options.commit)
    measured = {} if options.up_to else _measured_ceilings(options)
    highest = options.up_to or max(measured.values())
    up_to = highest if math.isfinite(highest) else None
    ceilings = {case: ceiling for case, ceiling in measured.items() if ceiling < highest}
    acceptance = Acceptance(options.reason, tuple(options.bench), up_to, in_this_change, commits, ceilings)
    path = shlex.quote(os.path.relpath(acceptances.write(repo, acceptance)))
    size = "of any size, since it has no ratio," if up_to is None else f"of up to {up_to:g}%"
    lines = [f"Accepted a slowdown {size} in {_scope(acceptance)}.", f"Commit the file: git add {path}"]
    if measured:
        lines.insert(1, "Each case's ceiling is a little above what was measured. To choose one, give --up-to PERCENT.")
    if acceptance.in_this_change:
        lines[1:1] = (printable(f"  {commit.hash[:8]} {commit.subject}") for commit in acceptance.commits)
    if not acceptance.commits:
        lines.append("It covers no commit so far. For one that is on the main branch already, give COMMIT.")
    console().print("\n".join(lines), soft_wrap=True)
    return ExitCode.OK


def _repository(options: Options) -> tuple[Path, list[str | None]]:
    """Its working tree, and the branches that changes are merged into. With --pytest there may be no configuration."""
    try:
        project = options.project()
    except NoConfigError:
        if not (top := git.top_level(Path.cwd())):
            raise
        return top, [git.main_branch(top)]
    if not (top := git.top_level(project.repo_dir)):
        raise TrackerError(
            f"{project.config} names the repository {project.conf.repo}, which has no working tree here. "
            f"Point to your checkout with --config {project.config} --repo PATH"
        )
    project.check_branches()
    return top, [git.main_branch(top, project.conf.branches), *project.conf.branches]


def _measured_ceilings(options: Options) -> dict[str, float]:
    """By case. A commit's recorded steps serve where it has some, since those are what the site holds against it."""
    project = options.project()
    head = candidates.head_commit(project, options.commit)
    ceilings: dict[str, float] = {}
    for change in regressions_at(project, head.hash, options.bench) if options.commit else []:
        step = change.step
        key = case_key(step.case.name, map(plain, step.case.params))
        ceiling = ceiling_above(step.measured_ratio, step.low, step.high, change.higher_is_better)
        ceilings[key] = max(ceiling, ceilings.get(key, 0))
    if ceilings:
        return ceilings
    sides = comparing.Commits(candidates.base_commit(project, options.commit and f"{head.hash}^"), head)
    request = comparing.Request(sides, options.bench, options.threshold, budget=None, shard=None, explain=False)
    with (
        locked_build_dir(project) as folder,
        Progress() as progress,
        machines_for(Host(project, options.env, folder, progress), None) as machines,
    ):
        rows = comparing.compare_on(machines, project, request, progress).rows
    decided = (row for row in rows if row.ratio is not None or row.verdict is not Verdict.INCONCLUSIVE)
    rows = [row for row in decided if row.needs_acceptance or row.ratio is not None]
    if not any(row.needs_acceptance or row.verdict is Verdict.INCONCLUSIVE for row in rows):
        raise TrackerError(
            "none of these cases was measured as slower. To accept a slowdown all the same, give --up-to PERCENT"
        )
    return {
        case_key(row.name, row.params.values()): ceiling_above(row.ratio, row.low, row.high, row.higher_is_better)
        for row in rows
    }


def _scope(acceptance: Acceptance) -> str:
    commits = acceptance.commits
    if not acceptance.in_this_change:
        return printable(f"{commits[0].hash[:8]} {commits[0].subject}")
    return "the change that adds this file" + (f", with its {count(len(commits), 'commit')} so far" if commits else "")
