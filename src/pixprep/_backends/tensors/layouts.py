"""Moves a tensor's axes to and from (N, C, H, W)."""

from pixprep._backends.tensors.ops import Ops, Shape, Tensor
from pixprep._inputs.layouts import Layout, guessed_layout


def stand_in(shape: Shape, layout: str | None) -> tuple[tuple[int, ...], str]:
    """A shape to check arguments against, with 1 for a batch or a side that is not known yet; and its layout."""
    layout = layout or guessed_layout(shape)
    channels = -3 if layout == "chw" else -1
    if layout != "hw" and len(shape) > 2 and shape[channels] is None:
        raise ValueError(
            f"the channel count of shape {shape} must be known; set it with tf.ensure_shape, or decode with channels=3"
        )
    sizes = [size if isinstance(size, int) else 1 for size in shape]
    if layout != "hw" and len(shape) > 2:
        sizes[channels] = int(shape[channels])  # torch traces again for another count
    return tuple(sizes), layout


def to_nchw(ops: Ops, x: Tensor, layout: Layout) -> Tensor:
    x = x if layout.batched else x[None]
    return ops.permute(x, (0, 3, 1, 2)) if layout.axes == "hwc" else x if layout.axes == "chw" else x[:, None]


def from_nchw(ops: Ops, x: Tensor, layout: Layout) -> Tensor:
    x = ops.permute(x, (0, 2, 3, 1)) if layout.axes == "hwc" else x if layout.axes == "chw" else x[:, 0]
    return x if layout.batched else x[0]
