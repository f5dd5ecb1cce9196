"""One of the parts into which a suite is divided."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shard:
    """`index` counts from 1. `split` is a digest of which case went to which shard, once that is known."""

    index: int
    count: int
    split: str = ""

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"
