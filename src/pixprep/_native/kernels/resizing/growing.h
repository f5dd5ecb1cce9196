// Bilinear on bytes with no antialiasing, where the rows multiply. Each source row is blended along
// its length once, with the windows of two_taps.h, and a result row is then a blend of two of those.
#pragma once

#include "kernels/resizing/two_taps.h"

namespace pixprep {
namespace {

class GrowingResampler {
    using Words = Vec<uint16_t>;  // levels with 8 bits of fraction

  public:
    GrowingResampler(const Job& job, const TwoTapPlan& plan)
        : row_step_(job.source.stride[kRow]),
          plan_(plan),
          writer_(plan),
          length_(2 * plan.step_count),
          blended_(2 * length_) {}

    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) {
        int64_t held[] = {-1, -1};  // an even source row, and an odd one
        auto blended = [&](int64_t row) {
            Words* const words = blended_.data() + row % 2 * length_;
            if (held[row % 2] != row) blend_along(plane + row * row_step_, words);
            held[row % 2] = row;
            return words;
        };
        for (int64_t y = top; y < top + rows; ++y, band += pitch) {
            const int64_t first = plan_.rows.first(y);
            blend_across(blended(first), blended(first + plan_.rows.count(y) - 1), plan_.rows.weights(y), band);
        }
    }

  private:
    void blend_along(const char* row, Words* out) const {
        for (int64_t i = 0; i < plan_.step_count; ++i) {
            const TwoTapPlan::Step& step = plan_.steps[i];
            I32 levels[4];
            for (int k = 0; k < 4; ++k) {
                levels[k] = multiply_pairs(I32(step.taps(row, k) >> 1), step.weights[k]) >> TwoTapPlan::kBits;
            }
            for (int k = 0; k < 2; ++k) *out++ = Words(narrow_two(levels[2 * k], levels[2 * k + 1])) << 1;
        }
    }

    void blend_across(const Words* upper, const Words* lower, const int16_t* weights, char* out) const {
        const Words upper_weight = splat(uint16_t(2 * weights[0])), lower_weight = splat(uint16_t(2 * weights[1]));
        const TwoTapPlan::Writer write = writer_;
        auto levels = [&](int64_t i) __attribute__((always_inline)) {
            // Half a level, and 1/128 for what the three cuts lose on average.
            return I16((multiply_high(upper[i], upper_weight) + multiply_high(lower[i], lower_weight) + 65) >> 7);
        };
        for (int64_t i = 0, end = length_; i < end; i += 2) out = write(narrow_two(levels(i), levels(i + 1)), out);
    }

    const int64_t row_step_;
    const TwoTapPlan& plan_;
    const TwoTapPlan::Writer writer_;
    const int64_t length_;
    Scratch<Words> blended_;
};

}  // namespace
}  // namespace pixprep
