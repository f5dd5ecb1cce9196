"""An entry of an Atom feed."""

import datetime
from dataclasses import dataclass


@dataclass(frozen=True)
class FeedEntry:
    title: str
    updated: datetime.datetime
    link: str
    html: str
    identity: tuple[str, ...]  # with `began`, it makes the id by which a reader knows the entry
    began: datetime.datetime
