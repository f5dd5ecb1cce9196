#pragma once

#include "kernels/augmentation/jitter.h"

namespace pixprep {

// The native side of pixprep._plans.augmentation.BoxBlur, which describes it.
struct BoxBlur {
    int radius;
    uint32_t inner, outer;
};

// These take one grey or RGB image of bytes, packed: pixel follows pixel, and row follows row.

// Three times along the rows, and then three times down the columns. Past an edge, its pixel repeats.
PIXPREP_DECLARE_WIDE_KERNEL(void box_blur(const View& source, const View& target, const BoxBlur& blur))

// The weights are floats, from the centre outwards, and no more than the image has pixels along that axis. Past an
// edge, the image is reflected about its last pixel.
PIXPREP_DECLARE_WIDE_KERNEL(void gaussian_blur(const View& source, const View& target, const View& across,
                                               const View& down))

// Blends all but the outermost pixels with a smoothed copy: `factor` is 0 for that copy, and 1 for the image.
PIXPREP_DECLARE_WIDE_KERNEL(void sharpen(const View& source, const View& target, double factor, Rounding rounding))

}  // namespace pixprep
