#pragma once

#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

enum class Padding { zeros, border, reflection };

// The native side of pixprep._plans.sampling.Sampling, which describes the fields.
struct Sampling {
    int taps;
    Padding padding;
    bool align_corners;
    const char* fill;
    int fill_step;
    bool pixels;
};

// Fills `target` from `source`, at the places that `map` gives: a float32 or float64 grid
// (N, H, W, 2), or with `affine` float64 matrices (N, 2, 3). N may be 1 for the whole batch.
PIXPREP_DECLARE_KERNEL(void sample(const View& source, const View& map, bool affine, const View& target,
                                   const Sampling& sampling))

// Fills a contiguous `grid` (N, H, W, 2) from float64 matrices (N, 2, 3).
PIXPREP_DECLARE_KERNEL(void affine_grid(const View& theta, const View& grid, bool align_corners))

}  // namespace pixprep
