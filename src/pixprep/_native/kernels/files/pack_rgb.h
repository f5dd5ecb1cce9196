#pragma once

#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// Copies (H, W, 3) bytes whose pixels lie 4 bytes apart, as decoders give them, to a target whose pixels touch.
PIXPREP_DECLARE_KERNEL(void pack_rgb(const View& source, const View& target))

}  // namespace pixprep
