"""Has asv write its own pages, from a clean copy of the results, and a feed that keeps the id of asv's."""

import copy
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from asv import feed

from pixtrack.asvlink.calls import calling_asv
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.results import ResultsFolder, copy_for_asv
from pixtrack.asvlink.stock_site import write_stock_site
from pixtrack.asvlink.store import save_benchmarks, write_machine
from pixtrack.model.feed import FeedEntry
from pixtrack.model.result import ResultFile


def publish_stock_pages(
    project: Project, stored: ResultsFolder, files: Sequence[ResultFile], folder: Path, *, quiet: bool
) -> list[str]:
    """Returns asv's warnings, unless it has printed them. It sees only what was read of `files`, so cannot stumble."""
    with tempfile.TemporaryDirectory() as copies:
        _copy_results(stored, files, Path(copies))
        conf = copy.copy(project.conf)
        conf.results_dir, conf.branches = copies, project.branches
        conf.show_commit_url = conf.show_commit_url or ""
        with calling_asv(project.root, "publish", quiet=quiet) as warnings:
            write_stock_site(conf, folder)
    return list(dict.fromkeys(warnings)) if quiet else []


def _copy_results(stored: ResultsFolder, files: Sequence[ResultFile], folder: Path) -> None:
    save_benchmarks(folder, list(stored.benchmarks.values()))
    places = {name: folder / str(number) for number, name in enumerate(stored.machines)}
    for name, place in places.items():
        write_machine(place, stored.machines[name])
    for number, file in enumerate(files):
        copy_for_asv(file, places[file.source.machine] / f"{number}.json")


_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_feed(project: str, entries: Iterable[FeedEntry], path: Path) -> None:
    atoms = [
        feed.FeedEntry(
            _NOT_XML.sub(" ", each.title),
            each.updated,
            each.link,
            _NOT_XML.sub(" ", each.html),
            each.identity,
            each.began,
        )
        for each in entries
    ]
    feed.write_atom(str(path), atoms, "pixtrack", f"{project} performance regressions", f"{project}.asv")
