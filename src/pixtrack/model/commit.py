"""A commit, as reports name it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Commit:
    hash: str
    subject: str

    def __str__(self) -> str:
        return f"{self.hash[:8]} {self.subject}"
