#pragma once

#include "kernels/augmentation/warp.h"

namespace pixprep {

// Pillow's affine transform, bit for bit. Unlike `warp`, it does not antialias, and cuts each result down to a level.
// `source` is one grey or RGB image of bytes, and `target` is packed. No position may lie 32,768 pixels or more away.
PIXPREP_DECLARE_WIDE_KERNEL(void affine(const View& source, const View& target, const Warping& warping))

}  // namespace pixprep
