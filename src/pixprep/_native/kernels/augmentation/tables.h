#pragma once

#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// These take one grey or RGB image of bytes, packed: pixel follows pixel, and row follows row.

// `tables` has 256 levels for each channel.
PIXPREP_DECLARE_WIDE_KERNEL(void look_up(const View& source, const View& target, const char* tables))

// `counts` gets 256 for each channel.
PIXPREP_DECLARE_WIDE_KERNEL(void histogram(const View& source, int64_t* counts))

}  // namespace pixprep
