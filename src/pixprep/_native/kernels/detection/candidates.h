#pragma once

#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// From `rows` (K, values) of cx, cy, w, h, objectness if there is one, class scores and extra columns, writes x1, y1,
// x2, y2, score, class and the extra columns to `found` (K, 6 + extra), for each whose best score is over `confidence`
// and whose box overlaps `picture` (x1, y1, x2, y2). Returns how many. Both are float32 or float64.
PIXPREP_DECLARE_KERNEL(int64_t candidates(const View& rows, bool objectness, double confidence, const double* picture,
                                          const View& found))

}  // namespace pixprep
