"""Gives the two sides of a pair heaps that are alike, and leaves the allocator's own rules as they are.

Where data lies, and how fragmented the heap is, follows from all earlier allocations, and changes speed by 10%. Left
alone, one side could be the lucky one in every pair. Only glibc's heap is evened out.
"""

from __future__ import annotations

import ctypes
import mmap
import random

MOST_HOLES, MOST_NEW_HOLES, MOST_GAPS = 4096, 1024, 32
SMALL_SIZES = range(1032, 8, -16)  # glibc keeps small holes for requests of their very size.
PIECE = 1 << 16  # From twice this size, glibc may map a block apart from the heap.
HUGE_PAGE = 1 << 21
# A page more than a round size, which Linux would align.
MAPPED_SIZES = [(1 << bits) + mmap.PAGESIZE for bits in range(26, 16, -1)]

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "gnu_get_libc_version")
if _IS_GLIBC:
    _libc.malloc.argtypes = _libc.sbrk.argtypes = _libc.free.argtypes = [ctypes.c_size_t]
    _libc.malloc.restype = _libc.sbrk.restype = ctypes.c_size_t
    _libc.mmap.argtypes = [ctypes.c_size_t] * 2 + [ctypes.c_int] * 3 + [ctypes.c_long]
    _libc.mmap.restype = ctypes.c_size_t


def fill_holes() -> None:
    """Takes up the free blocks of the heap, so that the next ones come from its end."""
    if _IS_GLIBC:
        malloc, end = _libc.malloc, _libc.sbrk(0)
        for size in (PIECE, 4096, *SMALL_SIZES):
            for _ in range(MOST_HOLES):
                if malloc(size) + size > end:
                    break


def lay_out(seed: int) -> None:
    """Gives the heap an end and small holes that follow from `seed` alone, and likewise the place of large blocks.

    With no holes at all, a case that makes many small objects would be lucky or not by their very number.
    """
    if not _IS_GLIBC:
        return
    fill_holes()
    rng, malloc = random.Random(seed), _libc.malloc
    gap = (rng.randrange(0, HUGE_PAGE, 16) - malloc(4096)) % HUGE_PAGE
    for _ in range(gap // PIECE):
        malloc(PIECE - 8)  # With its header, a block takes up a whole piece.
    malloc(4096 + gap % PIECE)
    sizes = rng.choices(SMALL_SIZES, [size**-2 for size in SMALL_SIZES], k=2 * rng.randrange(MOST_NEW_HOLES))
    for block in list(map(malloc, sizes))[::2]:
        _libc.free(block)
    _place_mappings(rng.randrange(0, HUGE_PAGE, mmap.PAGESIZE))


def _place_mappings(offset: int) -> None:
    """Closes the gaps between the mappings, and has the next one end at `offset` within a huge page.

    Linux maps a large block into the highest gap that holds it. That decides how much of it gets huge pages.
    """
    lowest = _reserve(MAPPED_SIZES[0])
    for size in MAPPED_SIZES[1:]:
        for _ in range(MOST_GAPS):
            address = _reserve(size)
            if address < lowest:
                lowest = address
                break
    _reserve(MAPPED_SIZES[0] + (lowest - MAPPED_SIZES[0] - offset) % HUGE_PAGE)


def _reserve(size: int) -> int:
    """Takes up addresses, and no memory."""
    return int(_libc.mmap(0, size, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0))
