"""A palette as the tables that the kernels read, and the checks on masks and labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from pixprep._inputs.arguments import whole_number
from pixprep._inputs.arrays import Array
from pixprep._inputs.layouts import Layout
from pixprep._plans.color_table import ColorTable, color_table, packed

Unknown: TypeAlias = Literal["raise"] | int

LABEL_LIMIT = 2**31 - 1
_NO_COLOR = 2**32 - 1


@dataclass(frozen=True, eq=False)
class PaletteTables:
    """Each is made when it is first needed."""

    colors: Array  # (K, 3) uint8
    labels: Array  # (K,)

    def __str__(self) -> str:
        return f"<Palette of {len(self.colors)} colours, labels {self.labels.min()} to {self.labels.max()}>"

    @cached_property
    def rgb(self) -> ColorTable:
        return color_table(self.colors, self.labels)

    @cached_property
    def bgr(self) -> ColorTable:
        return color_table(self.colors[:, ::-1], self.labels)

    @cached_property
    def by_label(self) -> tuple[Array, Array]:
        """The distinct labels in order, and the first colour of each."""
        labels, first = np.unique(self.labels, return_index=True)
        return labels.astype(np.int64), self.colors[first]

    @cached_property
    def packed_by_label(self) -> Array:
        """For each label from the lowest on, its packed colour, with a top byte that is not 0 if it has none."""
        known, colors = self.by_label
        table = np.full(max(known[-1] - known[0] + 1, 256), _NO_COLOR, np.uint32)
        table[known - known[0]] = packed(colors)
        return table


def decoded_type(palette: PaletteTables, unknown: Unknown) -> tuple[np.dtype[Any], int | None]:
    """The labels' dtype, and the label for unknown colours unless they are to raise."""
    if isinstance(unknown, str):
        if unknown != "raise":
            raise ValueError(f"unknown must be 'raise' or a label, got {unknown!r}")
        return palette.labels.dtype, None
    known, label = palette.by_label[0], whole_number(unknown, "unknown", -LABEL_LIMIT, LABEL_LIMIT)
    return label_dtype(min(label, known[0]), max(label, known[-1])), label


def label_dtype(lowest: int, highest: int) -> np.dtype[Any]:
    return np.dtype(np.int32 if lowest < 0 or highest > 65535 else np.uint16 if highest > 255 else np.uint8)


def check_labels(shape: tuple[int, ...], dtype: np.dtype[Any], most_axes: int = 3) -> None:
    if dtype.kind not in "iub":
        raise TypeError(f"labels must be integers, got {dtype}")
    if not 2 <= len(shape) <= most_axes:
        raise ValueError(f"labels must have shape (H, W) or (N, H, W), one number a pixel; got {shape}")


def color_layout(shape: tuple[int, ...], layout: str | None, dtype: np.dtype[Any]) -> Layout:
    if dtype.kind not in "iu":
        raise TypeError(f"mask must hold integer colours in 0..255, got {dtype}")
    axes = Layout.of(shape, layout)
    channels = axes.sizes(shape)[1]
    if channels not in (3, 4):
        raise ValueError(
            f"a colour mask has 3 or 4 channels, but shape {shape} has {channels}; "
            "a grey mask holds its labels already, and load_mask reads either kind"
        )
    return axes
