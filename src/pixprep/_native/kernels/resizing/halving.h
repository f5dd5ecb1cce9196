// Bilinear on bytes with no antialiasing, at exactly half the size: the rounded mean of 2x2 pixels.
#pragma once

#include "kernels/resizing/bands.h"
#include "simd/casts.h"
#include "simd/lanes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

struct HalvingPlan {
    // Each pixel must be a whole lane, unless bytes can be shuffled.
    static bool suits(const Job& job) {
        const bool halves =
            job.source.shape[kRow] == 2 * job.resizing.height && job.source.shape[kColumn] == 2 * job.resizing.width;
        return halves && job.is_packed() && (kFastShuffle || job.together != 3) && job.row_items() >= kVectorBytes;
    }
};

class HalvingResampler {
    using Words = Vec<uint16_t>;

  public:
    HalvingResampler(const Job& job, const HalvingPlan&) : job_(job) {}

    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) const {
        constexpr decltype(&rgb_row) by_channels[] = {row<uint8_t>, row<uint16_t>, rgb_row, row<uint32_t>};
        const auto halve = by_channels[job_.together - 1];
        const int64_t step = job_.source.stride[kRow];
        plane += 2 * ((job_.resizing.top + top) * step + job_.resizing.left * job_.together);
        for (int y = 0; y < rows; ++y) halve(plane + 2 * y * step, step, band + y * pitch, job_.row_items());
    }

  private:
    template <class Pixel>
    static void row(const char* upper, int64_t step, char* out, int64_t items) {
        for (int64_t next = 0; next < items; next += kVectorBytes) {
            const int64_t i = lesser(next, items - kVectorBytes);
            Words low = splat<uint16_t>(2), high = low;
            for (int line = 0; line < 2; ++line) {
                const char* const in = upper + line * step + 2 * i;
                prefetch<2 * kVectorBytes>(in, 2 * step);
                const auto first = Vec<Pixel>(load_blocks(in, 32));
                const auto second = Vec<Pixel>(load_blocks(in + 16, 32));
                const Words left = Words(evens(first, second)), right = Words(odds(first, second));
                low += (left & 0xff) + (right & 0xff), high += (left >> 8) + (right >> 8);
            }
            store(out + i, Words(low >> 2 | high >> 2 << 8));
        }
    }

    // Each block of a vector makes four pixels of eight, which it reads through two 16-byte windows. The second
    // window starts four bytes early, so that it ends with its last pixel.
    static void rgb_row(const char* upper, int64_t step, char* out, int64_t items) {
        constexpr int64_t kItems = kVectorBytes / 4 * 3;
        const U8 paired =
            from_lanes<U8>([](int i) { return uint8_t(i % 16 / 6 % 2 * 6 + i % 16 % 6 / 2 + i % 2 * 3); });
        const U8 close_up = from_lanes<U8>([](int i) { return uint8_t((i % 16 / 6 * 8 + i % 16 % 6) % 16); });
        for (int64_t next = 0; next < items; next += kItems) {
            const int64_t i = lesser(next, items - kItems);
            I16 first = splat<int16_t>(2), second = first;
            for (int line = 0; line < 2; ++line) {
                const char* const in = upper + line * step + 2 * i;
                prefetch<2 * kVectorBytes>(in, 2 * step);
                first += add_byte_pairs(shuffle_bytes(load_blocks(in, 24), paired));
                second += add_byte_pairs(shuffle_bytes(load_blocks(in + 8, 24), paired + 4));
            }
            store_blocks(shuffle_bytes(narrow_two(first >> 2, second >> 2), close_up), out + i, 12);
        }
    }

    const Job& job_;
};

}  // namespace
}  // namespace pixprep
