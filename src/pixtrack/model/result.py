"""Stored results, as plain data."""

from collections.abc import Sequence
from typing import NamedTuple


class Result(NamedTuple):
    """A case at a commit. The value is None if it failed and NaN if it was skipped, as in asv.

    `error` is the standard error of a time's logarithm, and `samples` has the time that each pair gave.
    """

    value: float | None
    error: float = 0.0
    samples: Sequence[float] = ()
