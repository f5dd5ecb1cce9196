// Makes the RGB rows that one band of a resize reads, from a YUV frame.
#pragma once

#include "kernels/resizing/taps.h"
#include "simd/casts.h"
#include "simd/lanes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

// Which pixels the resize reads, and where they are put: in three planes, whose rows take turns.
struct FramePlan {
    static constexpr int kSlack = 128;  // bytes on each side, for resamplers that load whole vectors

    FramePlan(const Frames& frames, const View& target, const Resizing& resizing)
        : frames(frames),
          height(target.shape[kRow]),
          nearest(resizing.filter == Filter::nearest),
          nearest_rows(resizing, frames.height, resizing.height, resizing.top, height),
          rows(resizing, frames.height, resizing.height, resizing.top, nearest ? 0 : height, 0) {
        left = resizing.left, right = left + target.shape[kColumn];
        PIXPREP_ISA::reach(resizing, frames.width, resizing.width, left, right);
        left -= (frames.left + left) % 2, right += (frames.left + right) % 2;  // whole blocks of chroma
        pitch = ((right - left + 63) / 64 | 1) * 64;
        // ColumnsFirstResampler narrows whole blocks of rows, and ignores those that it has no tap in.
        slack = kSlack + (resizing.exact ? 3 * kBandRows * pitch : 0);
        for (int64_t top = 0; top < height; top += kBandRows) {
            const auto [first, end] = band(top);
            most_rows = greater(most_rows, end - first);
        }
    }

    struct Rows {
        int64_t first, end;
    };

    Rows taps(int64_t y) const {
        const int64_t first = nearest ? nearest_rows(y) : rows.first(y);
        return {first, first + (nearest ? 1 : rows.count(y))};
    }

    Rows band(int64_t top) const {
        Rows all = taps(top);
        for (int64_t y = top + 1; y < lesser(top + kBandRows, height); ++y) {
            all = {lesser(all.first, taps(y).first), greater(all.end, taps(y).end)};
        }
        return all;
    }

    // The RGB picture as the resamplers see it. It has no memory.
    View source() const {
        return {nullptr,
                Type::u8,
                1,
                false,
                {frames.y.shape[kBatch], 3, frames.height, frames.width},
                {0, pitch, 3 * pitch, 1}};
    }

    const Frames& frames;
    const int64_t height;
    const bool nearest;
    const NearestPixels nearest_rows;
    const Taps<double> rows;
    int64_t left, right, pitch, slack, most_rows = 0;
};

class FrameRows {
    using Words = Vec<uint16_t>;

  public:
    explicit FrameRows(const FramePlan& plan)
        : plan_(plan), memory_(3 * plan.most_rows * plan.pitch + 2 * plan.slack) {}

    // Returns where the picture's first pixel would be.
    const char* make(int64_t image, int64_t top) const {
        const int64_t first = plan_.band(top).first, step = 3 * plan_.pitch;
        char* const start = memory_.data() + plan_.slack;
        FramePlan::Rows made{};
        for (int64_t y = top; y < lesser(top + kBandRows, plan_.height); ++y) {
            const FramePlan::Rows taps = plan_.taps(y);
            for (int64_t row = taps.first; row < taps.end; ++row) {
                if (row < made.first || row >= made.end) make_row(image, row, start + (row - first) * step);
            }
            made = taps;
        }
        return reinterpret_cast<const char*>(reinterpret_cast<uintptr_t>(start) - first * step - plan_.left);
    }

  private:
    __attribute__((noinline)) void make_row(int64_t image, int64_t row, char* out) const {
        const Frames frames = plan_.frames;
        const int64_t y = frames.top + row, x = frames.left + plan_.left, count = plan_.right - plan_.left,
                      pitch = plan_.pitch;
        auto at = [&](const View& plane, int shift) {
            return plane.data + image * plane.stride[kBatch] + (y >> shift) * plane.stride[kRow] +
                   (x >> shift) * (shift && frames.interleaved ? 2 : 1);
        };
        const char *luma = at(frames.y, 0), *u = at(frames.u, 1), *v = at(frames.v, 1);
        char short_row[3][kVectorBytes] = {};
        if (count < kVectorBytes) {
            std::memcpy(short_row[0], luma, count);
            std::memcpy(short_row[1], u, frames.interleaved ? count : count / 2);
            if (!frames.interleaved) std::memcpy(short_row[2], v, count / 2);
            luma = short_row[0], u = short_row[1], v = short_row[2];
        }
        for (int64_t done = 0; done < count; done += kVectorBytes) {
            const int64_t i = greater<int64_t>(lesser(done, count - kVectorBytes), 0);
            prefetch<1>(luma + i, 3 * frames.y.stride[kRow]),
                prefetch<1>(u + (i >> !frames.interleaved), 2 * frames.u.stride[kRow]);
            if (frames.interleaved) {
                const Words pairs = load<Words>(u + i);
                convert(frames, load<U8>(luma + i), pairs << 8, pairs & 0xff00, out + i, pitch);
            } else {
                convert(frames, load<U8>(luma + i), at_tops(u + i / 2), at_tops(v + i / 2), out + i, pitch);
            }
        }
    }

    static PIXPREP_INLINE Words at_tops(const char* bytes) {
        return Words(zip_low(U8{}, load_half_blocks([=](int b) { return bytes + 8 * b; })));
    }

    // A word holds two pixels' luma, and at its top their chroma. The arithmetic is that of FrameFormat.rgb.
    static PIXPREP_INLINE void convert(const Frames& frames, U8 luma, Words u, Words v, char* out, int64_t pitch) {
        constexpr int fraction = 5;
        auto times = [](int gain, Words values) { return I16(multiply_high(values, splat(uint16_t(gain)))); };
        auto term = [&](int gain, Words chroma) { return times(gain, chroma) - int16_t(gain / 2); };
        const U8 black = splat(uint8_t(frames.black));
        const Words above = Words(greater(luma, black) - black);
        const I16 half = splat(int16_t(1 << (fraction - 1)));
        const I16 even = times(frames.luma, above << 8) + half, odd = times(frames.luma, above & 0xff00) + half;
        const I16 terms[] = {term(frames.red_from_v, v), -(term(frames.green_from_u, u) + term(frames.green_from_v, v)),
                             term(frames.blue_from_u, u)};
        for (int c = 0; c < 3; ++c) {
            const I16 a = (even + terms[c]) >> fraction, b = (odd + terms[c]) >> fraction;
            store(out + c * pitch, narrow_two(zip_low(a, b), zip_high(a, b)));
        }
    }

    const FramePlan& plan_;
    Scratch<char> memory_;
};

}  // namespace
}  // namespace pixprep
