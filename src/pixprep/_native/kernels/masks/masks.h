#pragma once

#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// The native side of pixprep._plans.color_table.ColorTable, which describes the fields.
struct ColorTable {
    const char* entries;
    const char* labels;
    uint32_t multiplier;
    int bits;
    bool raises;      // on a colour that is not in the table
    int32_t unknown;  // its label otherwise
};

// Both return the flat index of the first pixel that they cannot translate, or -1.

// From `mask` (N, 3, H, W) of integers to `labels` (N, 1, H, W). Without `write`, it only checks.
PIXPREP_DECLARE_WIDE_KERNEL(int64_t decode_mask(const View& mask, const View& labels, const ColorTable& table,
                                                bool write))

// From `labels` (N, 1, H, W) to packed RGB bytes (N, 3, H, W). `colors` is contiguous uint32: for
// each label from `lowest` on, its R, G and B bytes and then a byte that is 0 if it has a colour.
PIXPREP_DECLARE_WIDE_KERNEL(int64_t encode_mask(const View& labels, const View& mask, const View& colors,
                                                int64_t lowest))

}  // namespace pixprep
