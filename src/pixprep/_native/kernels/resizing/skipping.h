// Bilinear on floats with no antialiasing, shrinking so steeply that most of a row is never read.
// Each result pixel fetches its own four taps.
#pragma once

#include "kernels/resizing/bands.h"
#include "kernels/resizing/taps.h"

namespace pixprep {
namespace {

struct SkippingPlan {
    // A pixel must nearly fill a vector of four floats.
    static bool suits(const Job& job) {
        return job.source.type == Type::f32 && job.is_packed() && job.together >= 3 &&
               job.source.shape[kColumn] >= 3 * job.resizing.width;
    }

    struct Column {
        int32_t first;
        float next_weight;  // 0 if there is no second tap
    };

    explicit SkippingPlan(const Job& job)
        : rows(job.resizing, job.source.shape[kRow], job.resizing.height, job.resizing.top, job.target.shape[kRow], 0),
          columns(job.target.shape[kColumn]) {
        const int64_t width = job.target.shape[kColumn];
        const Taps<float> taps(job.resizing, job.source.shape[kColumn], job.resizing.width, job.resizing.left, width,
                               0);
        for (int64_t x = 0; x < width; ++x) columns[x] = {int32_t(taps.first(x)), taps.weights(x)[1]};
    }

    const Taps<float> rows;
    Scratch<Column> columns;
};

class SkippingResampler {
    using Pixel = Vec<float, 4>;

  public:
    SkippingResampler(const Job& job, const SkippingPlan& plan) : job_(job), plan_(plan) {}

    // At this ratio no tap is a row's last pixel, so a load may reach into the next.
    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) const {
        const int64_t row_step = job_.source.stride[kRow];
        const Taps<float>& down = plan_.rows;
        for (int64_t y = top; y < top + rows; ++y, band += pitch) {
            const char* const upper = plane + down.first(y) * row_step;
            const float weight = down.weights(y)[1];
            if (weight) row(upper, band, [=](const char* at) { return blend(at, at + row_step, weight); });
            else row(upper, band, [](const char* at) { return load<Pixel>(at); });
        }
    }

  private:
    template <class BlendDown>
    PIXPREP_INLINE void row(const char* upper, char* out, const BlendDown& blend_down) const {
        const int64_t step = job_.source.stride[kColumn];
        const SkippingPlan::Column* column = plan_.columns.data();
        for (const auto* const end = column + job_.target.shape[kColumn]; column < end; ++column, out += step) {
            const char* const at = upper + column->first * step;
            const Pixel left = blend_down(at);
            store(out, column->next_weight ? blend(left, blend_down(at + step), column->next_weight) : left);
        }
    }

    static PIXPREP_INLINE Pixel blend(const char* a, const char* b, float weight) {
        return blend(load<Pixel>(a), load<Pixel>(b), weight);
    }

    // See Note [Exact on constants].
    static PIXPREP_INLINE Pixel blend(Pixel a, Pixel b, float weight) { return a + (b - a) * weight; }

    const Job& job_;
    const SkippingPlan& plan_;
};

}  // namespace
}  // namespace pixprep
