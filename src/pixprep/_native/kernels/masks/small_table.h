#pragma once

#include "kernels/masks/masks.h"
#include "simd/casts.h"
#include "simd/lanes.h"

namespace pixprep {
namespace {

// A table of up to 64 slots, as planes that byte shuffles can index, 16 slots at a time. That is
// several times faster than gathering. A shuffle gives 0 for a negative index, so each part
// holds its difference from the one before, and the parts up to a slot's own add up to its value.
struct SmallTable {
    explicit SmallTable(const ColorTable& table) : parts(kFastShuffle && table.bits <= 6 ? 1 << (table.bits - 4) : 0) {
        for (int part = 0; part < parts; ++part) {
            for (int byte = 0; byte < 4; ++byte) {
                const char* const entries = table.entries + 64 * part + byte;
                planes[part][byte] = from_lanes<U8>(
                    [&](int i) { return uint8_t(entries[i % 16 * 4] ^ (part ? entries[i % 16 * 4 - 64] : 0)); });
            }
        }
    }

    // Gives the labels' low bytes, and sets bits of `mismatch` unless the slots hold these colours.
    PIXPREP_INLINE U8 look_up(const U32* slots, const U32* colors, U32& mismatch) const {
        U8 index = narrow_four(I32(slots[0]), I32(slots[1]), I32(slots[2]), I32(slots[3])), found[4] = {};
        for (int part = 0; part < parts; ++part, index -= 16) {
            for (int byte = 0; byte < 4; ++byte) found[byte] ^= shuffle_bytes(planes[part][byte], index);
        }
        const I16 red_green[] = {I16(zip_low(found[0], found[1])), I16(zip_high(found[0], found[1]))};
        const I16 blue[] = {I16(zip_low(found[2], U8{})), I16(zip_high(found[2], U8{}))};
        for (int k = 0; k < 2; ++k) {
            mismatch |= U32(zip_low(red_green[k], blue[k])) ^ colors[2 * k];
            mismatch |= U32(zip_high(red_green[k], blue[k])) ^ colors[2 * k + 1];
        }
        return found[3];
    }

    const int parts;
    U8 planes[4][4];
};

}  // namespace
}  // namespace pixprep
