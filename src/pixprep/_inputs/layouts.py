"""Names an image's axes, and views any layout as (N, C, H, W)."""

from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

from pixprep._inputs.arguments import one_of
from pixprep._inputs.arrays import Array
from pixprep._inputs.frameworks import owner_of

LayoutName: TypeAlias = Literal["hwc", "chw", "hw"]
LAYOUTS = get_args(LayoutName)

_MOST_CHANNELS = 4


def guessed_layout(shape: tuple[Any, ...], prefers_chw: bool = False) -> LayoutName:
    """Two axes are "hw". Otherwise the channels are at the end of the last three axes that is at most 4 long.

    Where both ends are, they are last, unless `prefers_chw`. In a graph, a size that is not known yet is None.
    """
    if len(shape) == 2:
        return "hw"
    if len(shape) in (3, 4):
        for layout, axis in (("chw", -3), ("hwc", -1)) if prefers_chw else (("hwc", -1), ("chw", -3)):
            if shape[axis] is not None and 0 < shape[axis] <= _MOST_CHANNELS:
                return layout  # type: ignore[return-value]
        if not shape[-1]:
            return "hwc"  # whose checks say what the channel count lacks
    raise ValueError(
        f"cannot tell the axes of shape {shape}: pass layout='hwc', 'chw' or 'hw' (each may have a leading batch axis)"
    )


def layout_of(image: Any, layout: str | None) -> str | None:
    """The layout for a transform or a preset. They stand in for torchvision's, so a torch tensor prefers "chw".

    None leaves the guess to the kernel.
    """
    return guessed_layout(tuple(image.shape), True) if layout is None and owner_of(image) == "torch" else layout


class Layout(NamedTuple):
    axes: str
    batched: bool

    @classmethod
    def of(cls, shape: tuple[int, ...], layout: str | None) -> Self:
        """The layout of an image of this shape: the one named, or the only plausible one."""
        axes = guessed_layout(shape) if layout is None else one_of(layout, "layout", LAYOUTS)
        if len(shape) - len(axes) not in (0, 1):
            raise ValueError(
                f"layout={axes!r} needs {len(axes)} axes, or {len(axes) + 1} for a batch; got shape {shape}"
            )
        found = cls(axes, len(shape) > len(axes))
        if found.sizes(shape)[1] == 0:
            raise ValueError(f"an image needs at least one channel; got shape {shape} as layout={axes!r}")
        return found

    def sizes(self, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
        """(N, C, H, W) for an image of this shape."""
        count = shape[0] if self.batched else 1
        if self.axes == "hwc":
            return count, shape[-1], shape[-3], shape[-2]
        return count, shape[-3] if self.axes == "chw" else 1, shape[-2], shape[-1]

    def shape(self, count: int, channels: int, height: int, width: int) -> tuple[int, ...]:
        """The shape that an image of these sizes has."""
        if self.axes == "hw" and channels != 1:
            raise ValueError(f"out_layout='hw' holds one channel, but the image has {channels}")
        before, after = (channels,) * (self.axes == "chw"), (channels,) * (self.axes == "hwc")
        return (count,) * self.batched + before + (height, width) + after

    def nchw(self, array: Array) -> Array:
        """A view of `array` with the axes that backends expect."""
        if not self.batched:
            array = array[None]
        if self.axes == "hwc":
            return array.transpose(0, 3, 1, 2)
        return array if self.axes == "chw" else array[:, None]
