"""Publishing, for `pixtrack publish` and `asv publish` alike: load, detect, write."""

import dataclasses
import functools
import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.asvlink.repository import Repository
from pixtrack.asvlink.results import BENCHMARKS_FILE, read_folder
from pixtrack.asvlink.stock_pages import publish_stock_pages, write_feed
from pixtrack.model.case import cases_of
from pixtrack.model.result import ResultFile
from pixtrack.publishing import audit
from pixtrack.publishing.changes import with_changes
from pixtrack.publishing.loading import load_acceptances, load_editions, load_ledgers
from pixtrack.publishing.timeline import history_of
from pixtrack.report.terminal import console
from pixtrack.site.content import Change, History
from pixtrack.site.feed import feed_entries
from pixtrack.site.render import write_pages
from pixtrack.storage import site_folder
from pixtrack.vcs import git


def publish(project: Project, range_spec: str | None = None, *, quiet: bool = True) -> list[str]:
    """Replaces the site once the new one is complete, and returns warnings. `quiet` hides asv's progress."""
    site_folder.check(project.html_dir, project.folders)
    stored, repository = read_folder(project.results_dir), Repository(project)
    wanted = repository.commits_in(range_spec) if range_spec else None
    files = [file for file in stored.files if wanted is None or file.commit in wanted]
    charted = [file for file in files if file.commit in repository.charted]
    problems: list[str] = []
    history = _history(project, repository, stored.benchmarks, charted, problems)
    editions = load_editions(project, problems)
    notes = audit.left_out(stored) + audit.off_the_branches(repository, files) + problems

    with site_folder.replacing(project.html_dir, project.folders) as folder:
        warnings = publish_stock_pages(project, stored, charted, folder, quiet=quiet)
        (folder / "index.html").rename(folder / "asv.html")  # asv's own pages stay beside ours.
        write_pages(dataclasses.replace(history, problems=notes), editions, folder)
        write_feed(history.project, feed_entries(history), folder / "regressions.xml")
    return audit.warnings(project, repository, stored) + warnings + problems


def regressions_at(project: Project, commit: str, patterns: Sequence[str]) -> list[Change]:
    """The steps that the site would blame on `commit`, in the cases that match one of `patterns`."""
    if not (project.results_dir / BENCHMARKS_FILE).exists():
        return []
    stored, repository = read_folder(project.results_dir), Repository(project)
    cases = cases_of(stored.benchmarks.values(), patterns)
    files = [file for file in stored.files if file.commit in repository.charted]
    history = _history(project, repository, {case.name: case.benchmark for case in cases}, files, [])
    ids, descends = (
        {case.id for case in cases},
        functools.cache(functools.partial(git.is_ancestor, project.repo_dir, commit)),
    )
    return [
        each
        for each in history.changes
        if each.is_regression
        and not each.is_drift
        and each.step.case in ids
        and descends(each.step.commit)
        and not descends(each.step.previous)
    ]


def _history(
    project: Project,
    repository: Repository,
    suite: Mapping[str, Mapping[str, Any]],
    files: Sequence[ResultFile],
    problems: list[str],
) -> History:
    wanted = RegressionFilter(project, repository)
    ledgers = load_ledgers(project.results_dir, {file.source for file in files}, problems)
    history = history_of(project, repository, suite, files, ledgers, wanted)
    return with_changes(history, ledgers, wanted, load_acceptances(project, problems))


def publish_and_report(project: Project) -> None:
    for warning in publish(project):
        console(errors=True).print(f"warning: {warning}", soft_wrap=True)
    is_default = project.config == Path.cwd() / "asv.conf.json"
    option = "" if is_default else f" --config {shlex.quote(str(project.config))}"
    if not project.config.exists():
        option = f" --pytest {shlex.quote(os.path.relpath(project.benchmark_dir))}"
    console().print(f"The site is in {project.html_dir}\nOpen it with: {_command()} serve{option}", soft_wrap=True)


def _command() -> str:
    """How to call pixtrack from the user's shell, where its environment may not be active."""
    return "pixtrack" if shutil.which("pixtrack") else f"{shlex.quote(sys.executable)} -m pixtrack"
