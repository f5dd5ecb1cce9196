#pragma once

#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// Goes through `boxes` (K, 4) in `order` (K), keeping each that no kept box of its class overlaps by
// more than `threshold`, until `kept` is full. Returns how many it kept. `classes` (K) has the
// boxes' type, float32 or float64. `order` and `kept` hold int64 indices.
PIXPREP_DECLARE_KERNEL(int64_t nms(const View& boxes, const View& classes, const View& order, double threshold,
                                   const View& kept))

}  // namespace pixprep
