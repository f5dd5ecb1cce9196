#pragma once

#include <cstdint>

#include "runtime/isa.h"

namespace pixprep {

// Copies `size` bytes from each of `count` items to `target`, one after the other.
PIXPREP_DECLARE_KERNEL(void stack(const char* const* items, int64_t count, int64_t size, char* target))

}  // namespace pixprep
