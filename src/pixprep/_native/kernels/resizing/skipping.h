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

    // Two rows at a time where it can be, which keeps more of their cache lines on the way.
    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) const {
        auto blends = [&](int y) { return y < rows && plan_.rows.weights(top + y)[1] != 0; };
        for (int y = 0; y < rows; ++y) {
            char* const out = band + y * pitch;
            if (!blends(y)) make<1, false>(plane, top + y, out, pitch);
            else if (!blends(y + 1)) make<1, true>(plane, top + y, out, pitch);
            else make<2, true>(plane, top + y++, out, pitch);
        }
    }

  private:
    // At this ratio no tap is a row's last pixel, so a load may reach into the next.
    template <int Rows, bool BlendsDown>
    void make(const char* plane, int64_t y, char* out, int64_t pitch) const {
        const int64_t step = job_.source.stride[kColumn], row_step = job_.source.stride[kRow];
        const char* upper[Rows];
        float weight[Rows];
        for (int i = 0; i < Rows; ++i) {
            upper[i] = plane + plan_.rows.first(y + i) * row_step, weight[i] = plan_.rows.weights(y + i)[1];
        }
        auto pixel = [&](int i, SkippingPlan::Column column) __attribute__((always_inline)) {
            auto down = [&](const char* at) {
                return BlendsDown ? blend(at, at + row_step, weight[i]) : load<Pixel>(at);
            };
            const char* const at = upper[i] + column.first * step;
            return column.next_weight ? blend(down(at), down(at + step), column.next_weight) : down(at);
        };
        const SkippingPlan::Column* next = plan_.columns.data();
        for (const auto* const last = next + job_.target.shape[kColumn] - 1; next < last; ++next, out += step) {
            const SkippingPlan::Column column = *next;
            for (int i = 0; i < Rows; ++i) store(out + i * pitch, pixel(i, column));
        }
        for (int i = 0; i < Rows; ++i) {
            const Pixel last = pixel(i, *next);
            std::memcpy(out + i * pitch, &last, step);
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
