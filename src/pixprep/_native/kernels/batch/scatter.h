#pragma once

#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// Adds `values` (K) into the flat `target`, at int64 `indices` (K, D) into an array whose int64
// `sizes` (D) are given. Returns the first row with an index out of range, or -1. Without `write`,
// it only finds that out.
PIXPREP_DECLARE_KERNEL(int64_t scatter_add(const View& indices, const View& sizes, const View& values,
                                           const View& target, bool write))

}  // namespace pixprep
