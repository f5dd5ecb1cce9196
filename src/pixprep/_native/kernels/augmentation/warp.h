#pragma once

#include "kernels/resizing/resize.h"

namespace pixprep {

// The native side of pixprep._plans.augmentation.Warping, which describes it.
struct Warping {
    Filter filter;  // nearest, bilinear or bicubic
    double to_source[6];
    double fill[3];
};

// `source` is one image of three channels of bytes. `target` has those three, or the first: as bytes, or if there is a
// `scaling`, through `convert`.
PIXPREP_DECLARE_WIDE_KERNEL(void warp(const View& source, const View& target, const Warping& warping,
                                      const Scaling* scaling))

}  // namespace pixprep
