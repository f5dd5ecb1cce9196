#pragma once

#include <cstdint>

#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// Undoes PNG's filters. `filtered` is (rows, 1 + bytes), each row led by its filter's number, which is 0 to 4. `step`
// is the bytes of a pixel: 1, 2, 3, 4, 6 or 8. `target` is (rows, bytes), and gets those from `top` and `left` on.
// The bytes of a row are adjacent in both. A compact `target` may start where `filtered` does.
PIXPREP_DECLARE_KERNEL(void unfilter(const View& filtered, int step, int64_t top, int64_t left, const View& target))

}  // namespace pixprep
