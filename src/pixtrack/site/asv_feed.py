"""The Atom feed of regressions. It replaces asv's, which cannot leave out a step that proved to be noise."""

import datetime
import html
import re
from collections.abc import Iterable
from pathlib import Path

from asv import feed

from pixtrack.model.quantity import quantity
from pixtrack.site import wording
from pixtrack.site.findings import Group

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_feed(project: str, groups: Iterable[Group], path: Path) -> None:
    entries = []
    for group in groups:
        commit = group.commit
        date = datetime.datetime.fromtimestamp(commit.date / 1000, datetime.UTC)
        for finding in group.findings:
            change, benchmark = finding.largest, finding.benchmark
            before, after = (quantity(value, benchmark.unit) for value in (change.before, change.after))
            title = f"{wording.size(change)} {benchmark.title} ({change.status})"
            lines = [
                f"{commit.hash[:8]} {commit.subject} ({commit.author})",
                ", ".join(filter(None, [f"{before} → {after}", finding.affected, str(finding.source)])),
                finding.command,
            ]
            content = "<br>".join(html.escape(line) for line in lines)
            identity = [benchmark.name, commit.hash, finding.source.machine, finding.source.env, change.status]
            entries.append(
                feed.FeedEntry(_NOT_XML.sub(" ", title), date, finding.link, _NOT_XML.sub(" ", content), identity)
            )
    entries.sort(key=lambda entry: entry.updated, reverse=True)
    feed.write_atom(str(path), entries, "pixtrack", f"{project} performance regressions", f"{project}.asv")
