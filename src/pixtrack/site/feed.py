"""The Atom feed of regressions. It replaces asv's, which cannot leave out a step that proved to be noise."""

import datetime
import html

from pixtrack.model.feed import FeedEntry
from pixtrack.model.quantity import quantity
from pixtrack.site import wording
from pixtrack.site.content import History
from pixtrack.site.findings import sections


def feed_entries(history: History) -> list[FeedEntry]:
    entries = []
    for group in sections(history)["regressions"]:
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
            identity = benchmark.name, commit.hash, finding.source.machine, finding.source.env, change.status
            entries.append(FeedEntry(title, date, finding.link, content, identity))
    return sorted(entries, key=lambda entry: entry.updated, reverse=True)
