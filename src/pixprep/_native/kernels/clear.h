#pragma once

#include <cstdint>

#include "isa.h"

namespace pixprep {

// Sets `size` bytes to zero. `sparse` says that few of them will be touched again soon.
PIXPREP_DECLARE_KERNEL(void clear(char* target, int64_t size, bool sparse))

}  // namespace pixprep
