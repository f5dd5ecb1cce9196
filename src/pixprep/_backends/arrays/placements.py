"""Takes boxes, points and masks between a letterboxed picture and its frame."""

import numpy as np
from numpy.typing import ArrayLike

from pixprep._backends.arrays.sampling import affine_sample
from pixprep._inputs.arrays import Array, ImageLike, as_array, as_numbers, coordinate_type
from pixprep._inputs.pillow import is_pil
from pixprep._plans.coordinates import check_mostly_corners, check_pixels, look_like_unit
from pixprep._plans.placements import MaskRestoring, Move, PlacementFields, input_sides


def move(placement: PlacementFields, rows: ArrayLike, how: Move) -> Array:
    given, count = as_numbers(rows, how.name), len(how.columns)
    if given.shape == (0,):
        given = given.reshape(0, count)
    how.check(placement, given.shape)
    coordinates = given[..., :count]
    if look_like_unit(coordinates):
        _, _, height, width, scale_y, scale_x = map(float, placement)
        sides = input_sides(placement) if how.to_frame else (round(height / scale_y), round(width / scale_x))
        check_pixels(coordinates, how.name, sides)
    if count == 4:
        check_mostly_corners(coordinates.reshape(-1, 4))
    return moved(placement, given, how)


def moved(placement: PlacementFields, given: Array, how: Move) -> Array:
    """As `move`, for rows that have been checked."""
    result, count = given.astype(coordinate_type(given.dtype)), len(how.columns)
    top, left, height, width, scale_y, scale_x = map(float, placement)
    frame, pairs = (round(width / scale_x), round(height / scale_y)), count // 2
    offset, scale, limit = np.array([(left, top) * pairs, (scale_x, scale_y) * pairs, frame * pairs], result.dtype)
    places = (result[..., :count] - offset) / scale if how.to_frame else result[..., :count] * scale + offset
    result[..., :count] = np.minimum(np.maximum(places, 0), limit) if how.clips else places
    return result


def restore_mask(placement: PlacementFields, mask: ImageLike) -> Array:
    masks = np.asarray(mask) if is_pil(mask) else as_array(mask, "mask")  # a palette image holds labels
    plan = MaskRestoring.of(placement, masks.shape, masks.dtype)
    window = plan.window.of(masks.reshape(-1, 1, *masks.shape[-2:]))
    result = affine_sample(window, plan.matrix, plan.sides, plan.mode, "border", False, 0, "chw", True, out=None)
    return result.reshape(*masks.shape[:-2], *plan.sides)
