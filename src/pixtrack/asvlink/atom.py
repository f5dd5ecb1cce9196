"""Writes a feed with asv's writer, which keeps the feed's id the same as that of asv's own."""

import re
from collections.abc import Iterable
from pathlib import Path

from asv import feed

from pixtrack.model.feed import FeedEntry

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
