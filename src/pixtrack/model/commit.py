"""Commits, as reports and the site name them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Commit:
    hash: str
    subject: str

    def __str__(self) -> str:
        return f"{self.hash[:8]} {self.subject}"


@dataclass(frozen=True)
class DatedCommit(Commit):
    author: str
    date: int  # milliseconds since 1970
    tags: list[str]
