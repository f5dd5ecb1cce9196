#pragma once

#include "kernels/convert/scaling.h"
#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// Scales, casts and rearranges `source` into `target`, an image of the same shape that is either
// the same view or apart from it. Returns whether the source was in range. Without `write`, it
// only finds that out.
PIXPREP_DECLARE_KERNEL(bool convert(const View& source, const View& target, const Scaling& scaling, bool write))

}  // namespace pixprep
