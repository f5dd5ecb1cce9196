"""Publishing, for `pixtrack publish` and `asv publish` alike: load, detect, write."""

import dataclasses
import os
import shlex
import shutil
import sys
from pathlib import Path

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.asvlink.repository import Repository
from pixtrack.asvlink.results import read_folder
from pixtrack.asvlink.stock_pages import publish_stock_pages, write_feed
from pixtrack.publishing import audit
from pixtrack.publishing.changes import with_steps
from pixtrack.publishing.drifts import with_drifts
from pixtrack.publishing.loading import load_acceptances, load_editions, load_ledgers
from pixtrack.publishing.outcomes import with_outcomes
from pixtrack.publishing.timeline import history_of
from pixtrack.report.terminal import console
from pixtrack.site.feed import feed_entries
from pixtrack.site.render import write_pages
from pixtrack.storage import site_folder


def publish(project: Project, range_spec: str | None = None, *, quiet: bool = True) -> list[str]:
    """Replaces the site once the new one is complete, and returns warnings. `quiet` hides asv's progress."""
    # Load.
    stored = read_folder(project.results_dir)
    repository = Repository(project)
    shown = RegressionFilter(project, repository)
    wanted = repository.commits_in(range_spec) if range_spec else None
    files = [file for file in stored.files if wanted is None or file.commit in wanted]
    charted = [file for file in files if file.commit in repository.charted]
    problems: list[str] = []
    ledgers = load_ledgers(project.results_dir, {file.source for file in charted}, problems)
    acceptances, editions = load_acceptances(project, problems), load_editions(project, problems)
    history = history_of(project, repository, stored.benchmarks, charted, ledgers)
    notes = audit.left_out(stored) + audit.off_the_branches(repository, files) + problems

    with site_folder.replacing(project.html_dir, project.folders) as folder:
        # Detect.
        history = with_steps(dataclasses.replace(history, problems=notes), ledgers, shown)
        history = with_outcomes(with_drifts(history, ledgers, shown), acceptances)

        # Write. asv's own pages stay beside ours.
        warnings = publish_stock_pages(project, stored, charted, folder, quiet=quiet)
        (folder / "index.html").rename(folder / "asv.html")
        write_pages(history, editions, folder)
        write_feed(history.project, feed_entries(history), folder / "regressions.xml")
    return audit.warnings(project, repository, stored) + warnings + problems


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
