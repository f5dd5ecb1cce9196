// Bilinear on bytes with no antialiasing, which is how frames are letterboxed, in one pass.
//
// A 16-byte window of a source row holds both taps of up to four result items. The same shuffle
// pairs them up in the upper and the lower row; the rows are blended, and then each pair.
#pragma once

#include "kernels/resizing/bands.h"
#include "kernels/resizing/taps.h"
#include "simd/casts.h"
#include "simd/lanes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

class TwoTapPlan {
  public:
    static constexpr int kWindows = 4 * kBlocks, kBits = 14;

    // The windows of one step. Block b of vector k is window 4 * b + k, as narrow_four has it.
    struct Step {
        U8 pairs[4];
        I32 weights[4];
        int32_t offset[kWindows];

        // Vector k's pairs of taps in a row, each at the top of a word.
        PIXPREP_INLINE Vec<uint16_t> taps(const char* row, int k) const {
            return Vec<uint16_t>(shuffle_bytes(load_blocks([&](int b) { return row + offset[k + 4 * b]; }), pairs[k]));
        }
    };

    // Stores a step's items without the unused lanes of its windows, and returns where they end.
    class Writer {
      public:
        explicit Writer(const TwoTapPlan& plan)
            : kept_(plan.per_window),
              close_up_(from_lanes<U8>([&](int i) { return uint8_t((i % 16 / kept_ * 4 + i % 16 % kept_) % 16); })) {}

        PIXPREP_INLINE char* operator()(U8 items, char* out) const {
            store_blocks(shuffle_bytes(items, close_up_), out, 4 * kept_);
            return out + kept_ * kWindows;
        }

      private:
        const int kept_;
        const U8 close_up_;
    };

    // Windows must fit in a row, and each must hold two neighbouring pixels' items.
    static bool suits(const Job& job) {
        const View& source = job.source;
        const int64_t step = source.stride[kColumn],
                      length = job.item_offset(source.shape[kColumn] - 1, job.together - 1) + 1;
        return kFastShuffle && source.type == Type::u8 && step > 0 && step < 16 && length >= 16 && length < INT32_MAX;
    }

    explicit TwoTapPlan(const Job& job)
        : rows(job.resizing, job.source.shape[kRow], job.resizing.height, job.resizing.top, job.target.shape[kRow],
               kBits),
          columns_(job.resizing, job.source.shape[kColumn], job.resizing.width, job.resizing.left,
                   job.target.shape[kColumn], kBits),
          items_(job.row_items()),
          taps_(items_ + 4 * kWindows),
          per_window(list_taps(job)),
          step_count((items_ + per_window * kWindows - 1) / (per_window * kWindows)),
          steps(step_count) {
        const int32_t last_window = int32_t(job.item_offset(job.source.shape[kColumn] - 1, job.together - 1)) - 15;
        for (int64_t window = 0; window < step_count * kWindows; ++window) {
            Step& step = steps[window / kWindows];
            const Tap* const taps = taps_.data() + window * per_window;
            const int32_t offset = step.offset[window % kWindows] = lesser(lowest(taps, per_window), last_window);
            const int vector = window % 4, lane = window % kWindows / 4 * 4;
            for (int i = 0; i < 4; ++i) {
                const Tap& tap = taps[lesser(i, per_window - 1)];
                // Each byte goes to the top of a word.
                const uint32_t pair = kZeroByte * 0x10001u | (tap.left - offset) << 8 | (tap.right - offset) << 24;
                store(reinterpret_cast<char*>(step.pairs + vector) + 4 * (lane + i), pair);
                store(reinterpret_cast<char*>(step.weights + vector) + 4 * (lane + i), tap.weights);
            }
        }
    }

    const Taps<int16_t> rows;

  private:
    struct Tap {
        int32_t left, right, weights;
    };

    static int32_t lowest(const Tap* taps, int count) {
        int32_t offset = taps[0].left;
        for (int i = 1; i < count; ++i) offset = lesser(offset, taps[i].left);
        return offset;
    }

    // Returns the most items that fit in every window.
    int list_taps(const Job& job) {
        Tap* tap = taps_.data();
        for (int64_t x = 0; x < job.target.shape[kColumn]; ++x) {
            for (int c = 0; c < job.together; ++c) {
                const int64_t first = columns_.first(x);
                *tap++ = {int32_t(job.item_offset(first, c)),
                          int32_t(job.item_offset(first + columns_.count(x) - 1, c)),
                          load<int32_t>(columns_.weights(x))};
            }
        }
        for (int i = 0; i < 4 * kWindows; ++i) tap[i] = tap[-1];
        auto all_fit = [&](int count) {
            for (const Tap* taps = taps_.data(); taps < tap; taps += count) {
                const int32_t end = lowest(taps, count) + 16;
                for (int i = 0; i < count; ++i) {
                    if (taps[i].right >= end) return false;
                }
            }
            return true;
        };
        int count = 4;
        while (!all_fit(count)) --count;
        return count;
    }

    const Taps<int16_t> columns_;
    const int64_t items_;
    Scratch<Tap> taps_;

  public:
    const int per_window;
    const int64_t step_count;
    Scratch<Step> steps;
};

class TwoTapResampler {
    using Words = Vec<uint16_t>;

  public:
    TwoTapResampler(const Job& job, const TwoTapPlan& plan)
        : row_step_(job.source.stride[kRow]), height_(job.target.shape[kRow]), plan_(plan), writer_(plan) {}

    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) const {
        for (int64_t y = top; y < top + rows; ++y, band += pitch) {
            const char* const upper = plane + plan_.rows.first(y) * row_step_;
            const char* const lower = upper + (plan_.rows.count(y) - 1) * row_step_;
            // Bytes times 256, by weights with 15 bits of fraction, leave 7 bits of fraction in the high word.
            const int16_t* const weights = plan_.rows.weights(y);
            const Words upper_weight = splat(uint16_t(2 * weights[0])), lower_weight = splat(uint16_t(2 * weights[1]));
            const int64_t ahead = y + 1 < height_ ? (plan_.rows.first(y + 1) - plan_.rows.first(y)) * row_step_ : 0;
            constexpr int shift = 7 + TwoTapPlan::kBits;
            const TwoTapPlan::Writer write = writer_;
            char* out = band;
            const TwoTapPlan::Step* const end = plan_.steps.data() + plan_.step_count;
            for (const TwoTapPlan::Step* step = plan_.steps.data(); step < end; ++step) {
                prefetch<1>(upper + step->offset[0], ahead), prefetch<1>(lower + step->offset[0], ahead);
                I32 levels[4];
                for (int k = 0; k < 4; ++k) {
                    const Words blended = multiply_high(step->taps(upper, k), upper_weight) +
                                          multiply_high(step->taps(lower, k), lower_weight);
                    levels[k] = (multiply_pairs(I32(blended), step->weights[k]) + (1 << (shift - 1))) >> shift;
                }
                out = write(narrow_four(levels[0], levels[1], levels[2], levels[3]), out);
            }
        }
    }

  private:
    const int64_t row_step_, height_;
    const TwoTapPlan& plan_;
    const TwoTapPlan::Writer writer_;
};

}  // namespace
}  // namespace pixprep
