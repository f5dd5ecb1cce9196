"""pixtrack accept: record that a slowdown is intended."""

import argparse
import os
import shlex
from pathlib import Path

from pixtrack.commands.options import BenchOption, ProjectOptions, option, positional, positive
from pixtrack.errors import NoConfigError, TrackerError
from pixtrack.model.acceptance import Acceptance
from pixtrack.model.exit_code import ExitCode
from pixtrack.report.terminal import console
from pixtrack.report.text import count, printable
from pixtrack.storage import acceptances
from pixtrack.vcs import git

SUMMARY = "record that a slowdown of the cases that match --bench is intended"


def _sentence(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("expected some words, got none")
    return text.strip()


class Options(BenchOption, ProjectOptions):
    commit: str | None = positional(
        "COMMIT", "the one that made it (default: the change that you are making)", nargs="?"
    )
    reason: str = option("TEXT", "why it is worth it; shown in the reports", type=_sentence, required=True)
    up_to: float | None = option("PERCENT", "a larger slowdown still fails (default: no ceiling)", type=positive)


def execute(options: Options) -> ExitCode:
    if not options.bench:
        raise TrackerError("say which cases may be slower, with --bench REGEX")
    repo, targets = _repository(options)
    acceptance = _acceptance(repo, targets, options)
    path = shlex.quote(os.path.relpath(acceptances.write(repo, acceptance)))
    size = "of any size" if options.up_to is None else f"of up to {options.up_to:g}%"
    lines = [f"Accepted a slowdown {size} in {_scope(acceptance)}.", f"Commit the file: git add {path}"]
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


def _acceptance(repo: Path, targets: list[str | None], options: Options) -> Acceptance:
    """A commit that is not merged yet may be squashed, and can then be known only by the file that came with it."""
    refs = [
        f"refs/{place}/{name}"
        for name in targets
        if name and name != "HEAD"
        for place in ("heads", "remotes", "remotes/*")
    ]
    merged = git.git(repo, "for-each-ref", "--format=%(objectname)", *refs).split() if refs else []
    if options.commit:
        named = git.commit(repo, options.commit).hash
        commits = git.authored_commits(repo, "--max-count=1", named)
        in_this_change = bool(merged) and not any(git.is_ancestor(repo, named, tip) for tip in merged)
    else:
        head = git.commit(repo, "HEAD").hash
        commits = git.authored_commits(repo, "--no-merges", "--reverse", head, "--not", *merged) if merged else []
        in_this_change = True
    return Acceptance(options.reason, tuple(options.bench), options.up_to, in_this_change, tuple(commits))


def _scope(acceptance: Acceptance) -> str:
    commits = acceptance.commits
    if not acceptance.in_this_change:
        return printable(f"{commits[0].hash[:8]} {commits[0].subject}")
    return "the change that adds this file" + (f", with its {count(len(commits), 'commit')} so far" if commits else "")
