"""Publishing, for `pixtrack publish` and `asv publish` alike: load, detect, write."""

import dataclasses

from pixtrack.asvlink.atom import write_feed
from pixtrack.asvlink.fits import publish_stock_site
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.asvlink.repository import Repository
from pixtrack.asvlink.results import read_folder
from pixtrack.publishing import audit
from pixtrack.publishing.changes import changes_in
from pixtrack.publishing.drifts import with_drifts
from pixtrack.publishing.loading import load_editions, load_ledgers
from pixtrack.publishing.remainders import with_remainders
from pixtrack.publishing.timeline import history_of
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
    problems: list[str] = []
    ledgers = load_ledgers(project.results_dir, {file.source for file in files}, problems)
    editions = load_editions(project, problems)
    history = history_of(project, repository, stored.benchmarks, files, ledgers)

    with site_folder.replacing(project.html_dir, project.folders) as folder:
        # Detect. asv does that on the way to its own pages, which stay beside ours.
        charted = [file for file in files if file.commit in repository.charted]
        stock = publish_stock_site(project, stored, charted, folder, quiet=quiet)
        changes = changes_in(history, stock.fits, ledgers, shown)
        history = dataclasses.replace(history, changes=changes, problems=audit.left_out(stored) + problems)
        history = with_remainders(with_drifts(history, ledgers, shown))

        # Write.
        (folder / "index.html").rename(folder / "asv.html")
        write_pages(history, editions, folder)
        write_feed(history.project, feed_entries(history), folder / "regressions.xml")
    return audit.warnings(project, repository, stored) + stock.warnings + problems
