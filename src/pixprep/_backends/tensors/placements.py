"""Takes boxes, points and masks between a letterboxed picture and its frame."""

from typing import Any

from pixprep._backends.tensors.ops import Ops, Tensor
from pixprep._backends.tensors.sampling import affine_sample
from pixprep._inputs.arrays import coordinate_type
from pixprep._plans.placements import MaskRestoring, Move, PlacementFields


def move(ops: Ops, placement: PlacementFields, rows: Any, how: Move) -> Tensor:
    rows = ops.tensor(rows, how.name)
    how.check(placement, ops.shape(rows))
    rows = ops.cast(rows, coordinate_type(ops.dtype(rows)))
    top, left, height, width, scale_y, scale_x = (ops.cast(value, rows.dtype) for value in placement)
    columns = [rows[..., i] for i in range(rows.shape[-1])]
    for i, (offset, side, scale) in enumerate(
        [(left, width, scale_x), (top, height, scale_y)] * (len(how.columns) // 2)
    ):
        moved = (columns[i] - offset) / scale if how.to_frame else columns[i] * scale + offset
        columns[i] = ops.clip(moved, 0, ops.xp.round(side / scale)) if how.clips else moved
    return ops.xp.stack(columns, -1)


def restore_mask(ops: Ops, placement: PlacementFields, mask: Any) -> Tensor:
    masks = ops.tensor(mask, "mask")
    ops.fix_sizes(masks, slice(-2, None))
    plan = MaskRestoring.of(placement, ops.shape(masks), ops.dtype(masks))
    window = plan.window.of(ops.xp.reshape(masks, (-1, 1, *ops.shape(masks)[-2:])))
    result = affine_sample(ops, window, plan.matrix, plan.sides, plan.mode, "border", False, 0, "chw", True, out=None)
    return ops.xp.reshape(result, (*ops.sizes(masks)[:-2], *plan.sides))
