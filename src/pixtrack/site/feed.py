"""The Atom feed of regressions and drifts. It replaces asv's, which cannot leave out a step that was noise."""

import datetime
import html

from pixtrack.model.commit import DatedCommit
from pixtrack.model.feed import FeedEntry
from pixtrack.site import wording
from pixtrack.site.content import History
from pixtrack.site.findings import Finding, Group, sections


def feed_entries(history: History) -> list[FeedEntry]:
    found = sections(history)
    groups = found["regressions"] + found["drifts"]
    entries = [_entry(history, group, finding) for group in groups for finding in group.findings]
    return sorted(entries, key=lambda entry: entry.updated, reverse=True)


def _entry(history: History, group: Group, finding: Finding) -> FeedEntry:
    """A drift is known by where it starts, so that one which goes on stays one entry."""
    change, benchmark, commit, since = finding.largest, finding.benchmark, group.commit, group.since
    figures = [wording.levels(history, change), wording.basis(history, change), wording.remains(history, change)]
    cases = [finding.affected, finding.worst, str(finding.source)]
    explanation = finding.explained and finding.explained.explanation
    where = f"{commit} ({commit.author})"
    lines = [
        f"Over {change.span} commits after {since}, up to {where}" if since else where,
        "; ".join(filter(None, figures + cases)),
        *([wording.why(explanation)] if explanation else []),
        finding.command,
    ]
    start = since or commit
    identity = benchmark.name, start.hash, finding.source.machine, finding.source.env, change.status
    return FeedEntry(
        title=f"{wording.size(change)} {benchmark.title} ({change.status}{' drift' if since else ''})",
        updated=_date(commit),
        link=finding.link,
        html="<br>".join(html.escape(line) for line in lines),
        identity=(*identity, "drift") if since else identity,
        began=_date(start),
    )


def _date(commit: DatedCommit) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(commit.date / 1000, datetime.UTC)
