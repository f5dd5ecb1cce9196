"""The Atom feed of regressions and drifts. It replaces asv's, which cannot leave out a step that was noise."""

import datetime
import html

from pixtrack.model.commit import DatedCommit
from pixtrack.model.feed import FeedEntry
from pixtrack.report.explain import summary
from pixtrack.report.text import printable
from pixtrack.site import wording
from pixtrack.site.content import History
from pixtrack.site.findings import Group, Item, sections


def feed_entries(history: History) -> list[FeedEntry]:
    found = sections(history)
    groups = found["regressions"] + found["drifts"] + found["upgrades"]
    entries = [_entry(history, group, item) for group in groups for item in group.items]
    return sorted(entries, key=lambda entry: entry.updated, reverse=True)


def _entry(history: History, group: Group, item: Item) -> FeedEntry:
    """A drift is known by where it starts, so that one which goes on stays one entry."""
    change, benchmark, commit, since = item.largest, item.benchmark, group.commit, group.since
    step = change.step
    figures = [wording.levels(history, change), wording.basis(history, change), wording.remains(history, change)]
    cases = [item.affected, item.worst, str(item.source), "higher is better" * change.higher_is_better]
    explanation = item.explained and item.explained.explanation
    where = f"{commit} ({commit.author})"
    if since:
        where = f"Over {change.span} commits after {since}, up to {where}"
    elif step.package:
        where = f"{wording.upgrade(step)}, measured at {commit.hash[:8]}"
    lines = [
        where,
        "; ".join(filter(None, figures + cases)),
        *([summary(explanation)] if explanation else []),
        item.command,
    ]
    start = since or commit
    identity = benchmark.name, start.hash, item.source.machine, item.source.env, step.status
    kind = ["drift"] if since else [f"upgrade of {step.package}"] if step.package else []
    return FeedEntry(
        title=f"{wording.size(change)} {benchmark.title} ({' '.join([step.status, *kind])})",
        updated=_date(commit),
        link=item.link,
        html="<br>".join(html.escape(printable(line)) for line in lines if line),
        identity=(*identity, *kind),
        began=_date(start),
    )


def _date(commit: DatedCommit) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(commit.date / 1000, datetime.UTC)
