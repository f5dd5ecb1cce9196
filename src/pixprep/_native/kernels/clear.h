#pragma once

#include <cstdint>

#include "isa.h"

namespace pixprep {

// Sets `size` bytes to zero.
PIXPREP_DECLARE_KERNEL(void clear(char* target, int64_t size))

}  // namespace pixprep
