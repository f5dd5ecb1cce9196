#include "kernels/files/pack_rgb.h"

#include "simd/lanes.h"

namespace pixprep {

void PIXPREP_ISA::pack_rgb(const View& source, const View& target) {
    constexpr int kPixels = kVectorBytes / 4;
    const U8 order = from_lanes<U8>([](int i) { return uint8_t((i % 16 + i % 16 / 3) % 16); });
    const int64_t width = source.shape[1];
    for (int64_t y = 0; y < source.shape[0]; ++y) {
        const char* const from = source.data + y * source.stride[0];
        char* const to = target.data + y * target.stride[0];
        int64_t x = 0;
        // The last pixel has no fourth byte that may be read.
        for (; kFastShuffle && x + kPixels < width; x += kPixels) {
            store_blocks_closely<12>(to + 3 * x, shuffle_bytes(load<U8>(from + 4 * x), order));
        }
        for (; x + 1 < width; ++x) std::memcpy(to + 3 * x, from + 4 * x, 4);
        std::memcpy(to + 3 * x, from + 4 * x, 3);
    }
}

}  // namespace pixprep
