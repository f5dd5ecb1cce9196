#pragma once

#include <cstdint>

#include "runtime/isa.h"

namespace pixprep {

// Sets `size` bytes to zero.
PIXPREP_DECLARE_KERNEL(void clear(char* target, int64_t size))

}  // namespace pixprep
