"""A palette as a hash table from colours to labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pixprep._inputs.arrays import Array

VACANT = -(2**31)


class FixedSearch(NamedTuple):
    """For code that cannot stop early: a table with room for the longest search from any slot."""

    entries: bytes
    labels: bytes
    probes: int  # the length of that search


@dataclass(frozen=True, eq=False)
class ColorTable:
    """A colour c, as R + 256 G + 65536 B, belongs in the slot that the top `bits` of c * multiplier give.

    If that is taken it is in a later one, with no vacant slot between. A table of up to 256 colours
    takes at most 16 kB of entries, and as a rule has every colour in its own slot.
    """

    entries: bytes  # uint32: the colour, and the label's low byte above it
    labels: bytes  # int32, or VACANT
    multiplier: int
    bits: int

    @cached_property
    def fixed_search(self) -> FixedSearch:
        slots = np.flatnonzero(np.frombuffer(self.labels, np.int32) != VACANT)
        colors = np.frombuffer(self.entries, np.uint32)[slots] & 0xFFFFFF
        homes = colors * np.uint32(self.multiplier) >> np.uint32(32 - self.bits)
        probes = int((slots - homes).max()) + 1
        return FixedSearch(self.entries + self.entries[-4:] * probes, self.labels + self.labels[-4:] * probes, probes)


def packed(colors: Array) -> Array:
    """RGB along the last axis as one number."""
    wide = colors.astype(np.uint32)
    return np.asarray(wide[..., 0] | wide[..., 1] << 8 | wide[..., 2] << 16)


def color_table(colors: Array, labels: Array) -> ColorTable:
    keys, first = np.unique(packed(colors), return_index=True)
    multiplier, bits = _hash_for(keys)
    homes = keys * multiplier >> np.uint32(32 - bits)
    order, ranks = np.argsort(homes, kind="stable"), np.arange(len(keys))
    slots = np.maximum.accumulate(homes[order] - ranks) + ranks
    keys, values = keys[order], labels[first][order].astype(np.int32)
    size = max(2**bits, slots[-1] + 1) + 1
    # A vacant slot repeats a colour that belongs elsewhere or earlier, so nothing matches there.
    entries, found = np.full(size, keys[0], np.uint32), np.full(size, VACANT, np.int32)
    entries[slots], found[slots] = keys | values.astype(np.uint32) << 24, values
    return ColorTable(entries.tobytes(), found.tobytes(), int(multiplier), bits)


def _hash_for(keys: Array) -> tuple[np.uint32, int]:
    """A multiplier and a width: one that fits in registers with no collision, or the one with fewest."""
    count = len(keys)
    small = [(bits, 16384) for bits in (4, 5, 6) if count <= 2**bits * 0.7 and count <= 32]
    large = max(min(2 * count.bit_length(), 12), count.bit_length() + 1), 256 if count <= 1024 else 2
    for bits, tries in [*small, large]:
        multipliers = np.random.default_rng(0).integers(0, 2**32, tries, np.uint32) | 1
        homes = np.sort(keys * multipliers[:, None] >> np.uint32(32 - bits))
        distinct = np.count_nonzero(np.diff(homes), axis=1) + 1
        if distinct.max() == count:
            break
    return multipliers[distinct.argmax()], bits
