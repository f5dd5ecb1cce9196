"""Letting a JPEG decoder do part of a resize. It shrinks by 2, 4 or 8 for less than it takes to decode in full."""

from dataclasses import replace

from pixprep._inputs.sizes import Box, shrunk
from pixprep._plans.geometry import Geometry


def drafted(geometry: Geometry) -> tuple[int, Geometry]:
    """The most that leaves enough pixels, and the geometry that gives the same result from the shrunken picture.

    A window's edges move to the nearest edges of the larger pixels.
    """
    window, resizing = geometry.window or Box(0, 0, *geometry.source), geometry.resizing
    room = min(window.height // resizing.height, window.width // resizing.width)
    shrink = next((factor for factor in (8, 4, 2) if factor <= room), 1)
    if shrink == 1:
        return 1, geometry
    edges = window.top, window.left, window.top + window.height, window.left + window.width
    top, left, bottom, right = ((edge + shrink // 2) // shrink for edge in edges)
    return shrink, replace(
        geometry, source=shrunk(geometry.source, shrink), window=Box(top, left, bottom - top, right - left)
    )
