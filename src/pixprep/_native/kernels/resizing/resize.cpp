#include "kernels/resizing/resize.h"

#include "kernels/resizing/exact.h"
#include "kernels/resizing/growing.h"
#include "kernels/resizing/halving.h"
#include "kernels/resizing/separable.h"
#include "kernels/resizing/skipping.h"
#include "kernels/resizing/two_taps.h"

namespace pixprep {
namespace {

// Past this ratio, fixed-point weights are too coarse.
constexpr int64_t kMostFixedPointShrink = 64;
constexpr bool kWide = kVectorBytes > 32;

bool has_two_taps(const Resizing& resizing) { return resizing.filter == Filter::bilinear && !resizing.antialias; }

template <class Math>
bool resize_separably(const Job& job) {
    const SeparablePlan<Math> plan(job);
    return resize_in_bands<SeparableResampler<Math>>(job, plan, plan.items * plan.rows.longest);
}

template <class Weight>
bool resize_columns_first(const Job& job) {
    const ColumnsFirstPlan<Weight> plan(job);
    return resize_in_bands<ColumnsFirstResampler<Weight>>(job, plan, plan.bytes * plan.rows.longest);
}

bool resize_exactly(const Job& job) {
    if (job.resizing.as_torch) return resize_columns_first<ShortWeight>(job);
    if (job.resizing.rows_first) return resize_separably<ExactPoint<SplitWeight>>(job);
    return resize_columns_first<SplitWeight>(job);
}

bool is_steep(const Job& job) {
    const Resizing& resizing = job.resizing;
    return (resizing.antialias || resizing.filter == Filter::box) &&
           (job.source.shape[kRow] > kMostFixedPointShrink * resizing.height ||
            job.source.shape[kColumn] > kMostFixedPointShrink * resizing.width);
}

bool only_picks(const Job& job) {
    const Resizing& resizing = job.resizing;
    return resizing.filter == Filter::nearest ||
           (job.source.shape[kRow] == resizing.height && job.source.shape[kColumn] == resizing.width);
}

// Only these sums gain from AVX-512. The rest wait for memory or for shuffles, and go to the AVX2 code.
bool sums_bytes(const Job& job) {
    return job.source.type == Type::u8 && !only_picks(job) && !job.resizing.in_floats &&
           (job.resizing.exact || (!has_two_taps(job.resizing) && !is_steep(job) && !SmoothHalvingPlan::suits(job)));
}

bool resize_in_fixed_point(const Job& job) {
    if (job.resizing.exact) return resize_exactly(job);
    const bool positive = job.resizing.filter != Filter::bicubic && job.resizing.filter != Filter::lanczos;
    return positive ? resize_separably<PositiveFixedPoint>(job) : resize_separably<FixedPoint>(job);
}

// The choice goes by the whole image's sizes, so a crop has the same pixels as the whole.
bool resize_bytes(const Job& job) {
    const Resizing& resizing = job.resizing;
    const int64_t height = job.source.shape[kRow], width = job.source.shape[kColumn];
    // Where an image grows a lot, most of the work is the second pass, which is faster apart.
    const bool grows = 2 * width <= resizing.width;
    const bool two_taps = has_two_taps(resizing);
    if (two_taps && HalvingPlan::suits(job)) {
        return resize_in_bands<HalvingResampler>(job, HalvingPlan{}, 4 * job.row_items());
    }
    if (SmoothHalvingPlan::suits(job)) {
        return resize_in_bands<SmoothHalvingResampler, true>(job, SmoothHalvingPlan(job), 8 * job.row_items());
    }
    if (two_taps && 3 * height <= 2 * resizing.height && TwoTapPlan::suits(job)) {
        return resize_in_bands<GrowingResampler>(job, TwoTapPlan(job), job.row_items());
    }
    if (two_taps && !grows && TwoTapPlan::suits(job)) {
        return resize_in_bands<TwoTapResampler>(job, TwoTapPlan(job), 4 * job.row_items());
    }
    return is_steep(job) ? resize_separably<FloatingPoint<uint8_t>>(job) : resize_in_fixed_point(job);
}

void fill_pixels(const View& target, char* start, int64_t count, const char* items) {
    with_word(target.item_size, [&](auto word) {
        const int64_t step = target.stride[kColumn];
        for (int64_t c = 0; c < target.shape[kChannel]; ++c) {
            char* const out = start + c * target.stride[kChannel];
            word = load<decltype(word)>(items + c * sizeof word);
            constexpr int lanes = kLanes<decltype(word)>;
            if (step == sizeof word && count >= lanes) {
                for (int64_t i = 0; i < count; i += lanes) {
                    prefetch<1>(out + i * sizeof word, 1024);
                    store(out + lesser(i, count - lanes) * sizeof word, splat(word));
                }
            } else {
                for (int64_t i = 0; i < count; ++i) store(out + i * step, word);
            }
        }
    });
}

bool run(const Job& job) {
    if (kWide || sums_bytes(job)) return resize_in_fixed_point(job);
    if (job.resizing.in_floats) return resize_separably<FloatingPoint<uint8_t, float>>(job);
    if (only_picks(job)) return resize_in_bands<NearestResampler>(job, NearestPlan(job), job.row_items());
    if (has_two_taps(job.resizing) && SkippingPlan::suits(job)) {
        return resize_in_bands<SkippingResampler, true>(job, SkippingPlan(job), 16 * job.row_items());
    }
    switch (job.source.type) {
        case Type::u8: return resize_bytes(job);
        case Type::u16: return resize_separably<FloatingPoint<uint16_t>>(job);
        case Type::f16: return resize_separably<FloatingPoint<Half>>(job);
        case Type::f32: return resize_separably<FloatingPoint<float>>(job);
        default: return resize_separably<FloatingPoint<double>>(job);
    }
}

}  // namespace

bool PIXPREP_ISA::resize(const View& source, const View& target, const Resizing& resizing, const Scaling* scaling,
                         bool write) {
    const Job job(source, target, resizing, scaling, write);
    if (kWide && !sums_bytes(job)) return avx2::resize(source, target, resizing, scaling, write);
    return run(job);
}

bool PIXPREP_ISA::resize_frame(const Frames& frames, const View& target, const Resizing& resizing,
                               const Scaling& scaling) {
    if (kWide) return avx2::resize_frame(frames, target, resizing, scaling);
    const FramePlan plan(frames, target, resizing);
    Job job(plan.source(), target, resizing, &scaling, true);
    job.frames = &plan;
    return run(job);
}

void PIXPREP_ISA::reach(const Resizing& resizing, int64_t from, int64_t to, int64_t& first, int64_t& end) {
    int64_t low = nearest_index(first, from, to) - 1, high = nearest_index(end - 1, from, to) + 2, other;
    if (resizing.filter != Filter::nearest) {
        const AxisFilter axis(resizing, from, to);
        axis.reach(first, low, other), axis.reach(end - 1, other, high);
    }
    first = clamp<int64_t>(low, 0, from - 1), end = clamp<int64_t>(high + 1, first + 1, from);
}

void PIXPREP_ISA::pad(const View& target, const int64_t* box, const char* items) {
    const int64_t width = target.shape[kColumn], top = box[0], left = box[1], bottom = top + box[2],
                  right = left + box[3];
    parallel_rows(target.shape[kBatch], target.shape[kRow], kItemsPerThread / width,
                  [&](int64_t image, int64_t row, int64_t end) {
                      for (; row < end; ++row) {
                          char* const start = target.data + image * target.stride[kBatch] + row * target.stride[kRow];
                          const bool crosses = row >= top && row < bottom;
                          fill_pixels(target, start, crosses ? left : width, items);
                          if (crosses)
                              fill_pixels(target, start + right * target.stride[kColumn], width - right, items);
                      }
                  });
}

}  // namespace pixprep
