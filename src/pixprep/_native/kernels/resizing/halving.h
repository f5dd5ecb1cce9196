// Bilinear on bytes at exactly half the size, where the weights are small whole numbers.
#pragma once

#include "kernels/resizing/picking.h"
#include "simd/casts.h"
#include "simd/lanes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

inline bool halves(const Job& job) {
    return job.source.shape[kRow] == 2 * job.resizing.height && job.source.shape[kColumn] == 2 * job.resizing.width;
}

// With no antialiasing: the rounded mean of 2x2 pixels.
struct HalvingPlan {
    // Each pixel must be a whole lane, unless bytes can be shuffled.
    static bool suits(const Job& job) {
        return halves(job) && job.is_packed() && (kFastShuffle || job.together != 3) && job.row_items() >= kVectorBytes;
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

// With antialiasing: 4x4 pixels, weighted 1 3 3 1 along each axis. Taps past an edge are left out.
struct SmoothHalvingPlan {
    // By the sizes alone, so that the pixels are the same in any layout.
    static bool suits(const Job& job) {
        return kFastShuffle && job.resizing.filter == Filter::bilinear && job.resizing.antialias && halves(job) &&
               job.resizing.height > 1 && job.resizing.width > 33;
    }

    explicit SmoothHalvingPlan(const Job& job)
        : first(greater<int64_t>(job.resizing.left, 1)),
          count(lesser(job.resizing.left + job.target.shape[kColumn], job.resizing.width - 1) - first),
          staged(job.is_packed() || count <= 0 ? 0 : 2 * count + 2),
          picker(job, staged, [&](int64_t i) { return 2 * first - 1 + i; }) {}

    const int64_t first, count;  // the result's columns that have all their taps
    const int64_t staged;        // pixels of a source row that go through `picker`
    const ColumnPicker picker;
};

// Source rows 2p - 1 and 2p make the lower half of result row p - 1, and the upper half of row p, which is carried.
class SmoothHalvingResampler {
    using Words = Vec<uint16_t>;

  public:
    SmoothHalvingResampler(const Job& job, const SmoothHalvingPlan& plan)
        : job_(job),
          plan_(plan),
          staged_(2 * (plan.staged * job.together + 1)),
          carried_(2 * (job.row_items() / (kVectorBytes / 4 * 3) + 1)) {
        std::memset(carried_.data(), 0, carried_.bytes());
    }

    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) {
        switch (job_.together) {
            case 1: return fill_as<1>(plane, job_.resizing.top + top, rows, band, pitch);
            case 2: return fill_as<2>(plane, job_.resizing.top + top, rows, band, pitch);
            case 3: return fill_as<3>(plane, job_.resizing.top + top, rows, band, pitch);
            default: return fill_as<4>(plane, job_.resizing.top + top, rows, band, pitch);
        }
    }

  private:
    template <int Channels>
    static constexpr int kKept = Channels == 3 ? 6 : 8;  // items that a block of words holds

    template <int Channels>
    void fill_as(const char* plane, int64_t top, int rows, char* band, int64_t pitch) {
        const int64_t left = job_.resizing.left, width = job_.target.shape[kColumn], skipped = plan_.first - left;
        const int64_t inner = plan_.count * Channels >= 2 * kKept<Channels> * kBlocks ? plan_.count : 0;
        if (inner) take_pair<Channels>(plane, top, band + skipped * Channels);  // only for what it carries
        for (int64_t y = top; y < top + rows; ++y, band += pitch) {
            if (inner) take_pair<Channels>(plane, y + 1, band + skipped * Channels);
            if (skipped) one_pixel<Channels>(plane, y, left, band);
            for (int64_t x = skipped + inner; x < width; ++x)
                one_pixel<Channels>(plane, y, left + x, band + x * Channels);
        }
    }

    const char* taps_in(const char* plane, int64_t row, int slot) {
        const char* const start =
            plane + clamp<int64_t>(row, 0, job_.source.shape[kRow] - 1) * job_.source.stride[kRow];
        if (!plan_.staged) return start + job_.item_offset(2 * plan_.first - 1, 0);
        char* const staged = staged_.data() + slot * staged_.bytes() / 2;
        plan_.picker.pick(start, staged);
        return staged;
    }

    template <int Channels>
    __attribute__((noinline)) void take_pair(const char* plane, int64_t pair, char* out) {
        constexpr int kept = kKept<Channels>, step = 2 * kept * kBlocks, early = 16 - 2 * kept;
        const U8 paired = from_lanes<U8>([](int i) {
            const int item = i % 16 / 2 % kept;
            return uint8_t((item / Channels * 2 + i % 2) * Channels + item % Channels);
        });
        const U8 close_up = from_lanes<U8>([](int i) { return uint8_t((i % 16 / kept * 8 + i % 16 % kept) % 16); });
        const bool has[] = {pair > 0, pair < job_.resizing.height};
        const char* const rows[] = {taps_in(plane, 2 * pair - 1, 0), taps_in(plane, 2 * pair, 1)};
        const Words rising[] = {splat<uint16_t>(has[0] * 0x0301), splat<uint16_t>(has[1] * 0x0301)};
        const Words falling[] = {splat<uint16_t>(has[0] * 0x0103), splat<uint16_t>(has[1] * 0x0103)};
        const int total = pair == 1 || !has[1] ? 56 : 64;
        const Words half = splat(uint16_t(total / 2)), reciprocal = splat(uint16_t(((1 << 21) + total - 1) / total));
        const int64_t items = plan_.count * Channels, ahead = plan_.staged ? 0 : 2 * job_.source.stride[kRow];
        I16* carried = carried_.data();
        for (int64_t next = 0; next < items; next += step, carried += 2) {
            const int64_t i = lesser(next, items - step);
            I16 levels[2];
            unrolled<2>([&](int part) __attribute__((always_inline)) {
                // The second window starts early, so that it ends with its last tap.
                auto along = [&](int row) __attribute__((always_inline)) {
                    const char* const in = rows[row] + 2 * i + part * (2 * kept - early);
                    const U8 order = paired + uint8_t(part * early);
                    return add_byte_pairs(shuffle_bytes(load_blocks(in, 4 * kept), order), rising[row]) +
                           add_byte_pairs(shuffle_bytes(load_blocks(in + 2 * Channels, 4 * kept), order), falling[row]);
                };
                prefetch<2 * kVectorBytes>(rows[part] + 2 * i, ahead);
                const I16 upper = along(0), lower = along(1), both = upper + lower;
                levels[part] = I16(multiply_high(Words(carried[part] + both + upper + upper) + half, reciprocal) >> 5);
                carried[part] = both + lower + lower;
            });
            const U8 bytes = narrow_two(levels[0], levels[1]);
            store_blocks_closely<2 * kept>(out + i, kept == 8 ? bytes : shuffle_bytes(bytes, close_up));
        }
    }

    template <int Channels>
    void one_pixel(const char* plane, int64_t y, int64_t x, char* out) const {
        const View& source = job_.source;
        int sums[Channels] = {}, total = 0;
        for (int i = y == 0; i < 4 - (y == job_.resizing.height - 1); ++i) {
            for (int j = x == 0; j < 4 - (x == job_.resizing.width - 1); ++j) {
                const char* const tap =
                    plane + (2 * y - 1 + i) * source.stride[kRow] + job_.item_offset(2 * x - 1 + j, 0);
                const int weight = (i % 3 ? 3 : 1) * (j % 3 ? 3 : 1);
                for (int c = 0; c < Channels; ++c) sums[c] += weight * uint8_t(tap[c * source.stride[kChannel]]);
                total += weight;
            }
        }
        for (int c = 0; c < Channels; ++c) out[c] = char((sums[c] + total / 2) / total);
    }

    const Job& job_;
    const SmoothHalvingPlan& plan_;
    Scratch<char> staged_;
    Scratch<I16> carried_;
};

}  // namespace
}  // namespace pixprep
