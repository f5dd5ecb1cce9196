// Which source pixels each result pixel takes along one axis, and with what weights.
#pragma once

#include "kernels/resizing/resize.h"
#include "runtime/scratch.h"
#include "simd/vec.h"

namespace pixprep {
namespace {

// The target's rows that are made at a time: at least a vector of words, for SeparableResampler.
constexpr int kBandRows = kLanes<int16_t> < 16 ? 16 : kLanes<int16_t>;

// The source pixel under the centre of result pixel `index`.
inline int64_t nearest_index(int64_t index, int64_t from, int64_t to) { return (2 * index + 1) * from / (2 * to); }

// The same for `count` result pixels from `offset` on. Pillow adds its steps up, so its ties fall by rounding.
class NearestPixels {
  public:
    NearestPixels(const Resizing& resizing, int64_t from, int64_t to, int64_t offset, int64_t count)
        : from_(from), to_(to), offset_(offset), exact_(resizing.exact), listed_(exact_ ? count : 0) {
        const double step = double(from) / double(to);
        double position = step / 2;
        for (int64_t i = 0; exact_ && i < offset + count; ++i, position += step) {
            if (i >= offset) listed_[i - offset] = int32_t(lesser(int64_t(position), from - 1));
        }
    }

    int64_t operator()(int64_t i) const { return exact_ ? listed_[i] : nearest_index(offset_ + i, from_, to_); }

  private:
    const int64_t from_, to_, offset_;
    const bool exact_;
    Scratch<int32_t> listed_;
};

// A filter, at the scale of one axis.
class AxisFilter {
  public:
    AxisFilter(const Resizing& resizing, int64_t from, int64_t to)
        : filter_(from == to ? Filter::bilinear : resizing.filter),
          antialias_(resizing.antialias),
          exact_(resizing.exact),
          single_(resizing.in_floats),
          scale_(single_ ? float(from) / float(to) : double(from) / double(to)),
          stretch_(antialias_ ? greater(scale_, 1.0) : 1) {
        const double lobes = antialias_ ? 3 : 4, box = antialias_ ? 0.5 : (scale_ + 1) / 2;
        radius_ = filter_ == Filter::box       ? box
                  : filter_ == Filter::bicubic ? 2
                  : filter_ == Filter::lanczos ? lobes
                                               : 1;
    }

    int64_t most_taps() const { return int64_t(__builtin_ceil(2 * radius_ * stretch_)) + 1; }

    // Result pixel `index` takes source pixels first..end, which may lie outside the image.
    void reach(int64_t index, int64_t& first, int64_t& end) const {
        first = int64_t(__builtin_floor(centre(index) - radius_ * stretch_ + 0.5));
        end = int64_t(__builtin_floor(centre(index) + radius_ * stretch_ + 0.5));
    }

    // Calls take(pixel, weight) for each source pixel in first..end.
    template <class Take>
    PIXPREP_INLINE void weigh(int64_t index, int64_t first, int64_t end, const Take& take) const {
        const double middle = centre(index), step = 1 / stretch_;
        auto each = [&](auto weight) __attribute__((always_inline)) {
            for (int64_t i = first; i < end; ++i) take(i, weight((double(i) - middle + 0.5) * step));
        };
        if (filter_ == Filter::bilinear) return each([](double x) { return greater(1 - __builtin_fabs(x), 0.0); });
        if (filter_ == Filter::bicubic) return each([&](double x) { return cubic(__builtin_fabs(x)); });
        if (filter_ == Filter::box) return each([&](double x) { return box(x); });
        if (filter_ == Filter::hamming) return each([](double x) { return hamming(__builtin_fabs(x)); });
        if (exact_) return each([](double x) { return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0; });
        const double start = (double(first) - middle + 0.5) * step * kPi;
        Wave fast(start, step * kPi), slow(start / radius_, step * kPi / radius_);
        each([&](double x) {
            const double product = fast.next() * slow.next(), angle = x * kPi;
            if (__builtin_fabs(x) > 0.01) return product * radius_ / (angle * angle);
            return x ? __builtin_sin(angle) * __builtin_sin(angle / radius_) * radius_ / (angle * angle) : 1;
        });
    }

  private:
    static constexpr double kPi = 3.14159265358979323846;

    // Sines of evenly spaced angles, by turning a point.
    struct Wave {
        double sin, cos, sin_step, cos_step;

        Wave(double start, double step)
            : sin(__builtin_sin(start)),
              cos(__builtin_cos(start)),
              sin_step(__builtin_sin(step)),
              cos_step(__builtin_cos(step)) {}

        double next() {
            const double now = sin;
            sin = now * cos_step + cos * sin_step, cos = cos * cos_step - now * sin_step;
            return now;
        }
    };

    double centre(int64_t index) const {
        const double position = (double(index) + 0.5) * scale_;
        return single_ ? float(position) : position;
    }

    static double sinc(double x) { return x ? __builtin_sin(x * kPi) / (x * kPi) : 1; }

    // Pillow has the window's constants in single precision.
    static double hamming(double x) {
        return x == 0 ? 1 : x < 1 ? sinc(x) * (0.54f + 0.46f * __builtin_cos(x * kPi)) : 0;
    }

    double cubic(double x) const {
        const double a = antialias_ ? -0.5 : -0.75;
        return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
    }

    // Pillow counts the pixels whose centres are covered. OpenCV weighs them by the area covered.
    double box(double x) const {
        if (antialias_) return x > -0.5 && x <= 0.5;
        return greater(lesser(x + 0.5, scale_ / 2) - greater(x - 0.5, -scale_ / 2), 0.0);
    }

    const Filter filter_;
    const bool antialias_, exact_;
    const bool single_;  // positions are rounded to single precision, as torch has them for floats
    const double scale_, stretch_;
    double radius_;
};

// Pillow's weights have 22 bits of fraction, and vectors multiply 16 bits at a time. So each pair of
// weights is stored as four int16: the high parts of both, and then their low parts.
struct SplitWeight {
    static constexpr int kBits = 22, kLowBits = 11;
    int16_t parts[2];
};

// torch's weights for bytes. They have as many bits of fraction, up to 22, as let the largest of an axis fit.
struct ShortWeight {
    static constexpr int kFewestBits = 14, kMostBits = 22;  // no weight reaches 2
    int16_t whole;
};

// Weight is float or double, int16_t for fixed point, SplitWeight or ShortWeight.
template <class Weight>
class Taps {
  public:
    // For `count` result pixels from `offset` on. Fixed point has up to `most_bits` of fraction.
    Taps(const Resizing& resizing, int64_t from, int64_t to, int64_t offset, int64_t count, int most_bits)
        : axis_(resizing, from, to),
          pitch_((lesser(axis_.most_taps(), from) + 1) / 2 * 2),
          first_(count),
          count_(count),
          weights_(count * pitch_) {
        if constexpr (std::is_integral_v<Weight>) {
            // Shrinking by s, no weight is over 3/s, even at an edge. Otherwise none reaches 2.
            const bool averages = resizing.antialias || resizing.filter == Filter::box;
            for (bits = 14; averages && bits < most_bits && (3 * to << (bits - 14)) < from;) ++bits;
        }
        Scratch<double> exact(pitch_);
        if constexpr (std::is_same_v<Weight, ShortWeight>) bits = torchs_bits(resizing, from, to, exact);
        std::memset(weights_.data(), 0, weights_.bytes());
        for (int64_t i = 0; i < count; ++i) {
            const Span span = weigh(resizing, from, offset + i, exact);
            keep(i, span.first, exact.data(), span.count, span.sum);
        }
    }

    int64_t first(int64_t i) const { return first_[i]; }
    int64_t count(int64_t i) const { return count_[i]; }
    const Weight* weights(int64_t i) const { return weights_.data() + i * pitch_; }  // zeros follow, to an even count

    int bits = 0;
    int64_t longest = 1, lowest = INT64_MAX, end = 0;  // over all result pixels

  private:
    struct Span {
        int64_t first, count;
        double sum;
    };

    // Writes the weights of result pixel `index`, which are still to be divided by their sum.
    PIXPREP_INLINE Span weigh(const Resizing& resizing, int64_t from, int64_t index, Scratch<double>& exact) const {
        int64_t first, end;
        axis_.reach(index, first, end);
        const int64_t low = clamp<int64_t>(first, 0, from - 1), high = clamp<int64_t>(end - 1, low, from - 1);
        double sum = 0;
        if (resizing.antialias || (first == low && end == high + 1)) {
            // Pillow leaves out what lies past an edge.
            axis_.weigh(index, low, high + 1, [&](int64_t pixel, double weight) { sum += exact[pixel - low] = weight; });
        } else {
            // OpenCV repeats the edge.
            std::memset(exact.data(), 0, exact.bytes());
            axis_.weigh(index, first, end, [&](int64_t pixel, double weight) {
                exact[clamp(pixel, low, high) - low] += weight, sum += weight;
            });
        }
        // A box can miss by rounding where its edge meets a pixel's centre.
        // Pillow then gives black.
        if (sum == 0) sum = 1, exact[0] = !resizing.exact;
        return {low, high + 1 - low, sum};
    }

    // They depend on the whole axis, which a file's bands would each go over again, so the last two are remembered.
    int torchs_bits(const Resizing& resizing, int64_t from, int64_t to, Scratch<double>& exact) const {
        static thread_local struct {
            int64_t from, to;
            int kind, bits;
        } known[2];
        const int kind = 2 * int(resizing.filter) + resizing.antialias;
        for (const auto& axis : known) {
            if (axis.from == from && axis.to == to && axis.kind == kind) return axis.bits;
        }
        int fitting = ShortWeight::kMostBits;
        for (int64_t i = 0; i < to && fitting > ShortWeight::kFewestBits; ++i) {
            const Span span = weigh(resizing, from, i, exact);
            double largest = 0;
            for (int64_t k = 0; k < span.count; ++k) largest = greater(largest, exact[k]);
            while (largest / span.sum * (1 << fitting) + 0.5 >= 1 << 15) --fitting;
        }
        known[1] = known[0], known[0] = {from, to, kind, fitting};
        return fitting;
    }

    void keep(int64_t i, int64_t first, const double* exact, int64_t count, double sum) {
        while (count > 1 && exact[count - 1] == 0) --count;
        while (count > 1 && exact[0] == 0) --count, ++first, ++exact;
        first_[i] = int32_t(first), count_[i] = int32_t(count);
        longest = greater(longest, count), lowest = lesser(lowest, first), end = greater(end, first + count);
        Weight* const kept = weights_.data() + i * pitch_;
        const double scale = double(1 << bits) / sum;
        if constexpr (std::is_same_v<Weight, SplitWeight>) {
            for (int64_t k = 0; k < count; ++k) {
                const double scaled = exact[k] / sum * (1 << Weight::kBits);
                const int32_t whole = int32_t(scaled < 0 ? scaled - 0.5 : scaled + 0.5);
                kept[k & ~1].parts[k & 1] = int16_t(whole >> Weight::kLowBits);
                kept[k | 1].parts[k & 1] = int16_t(whole & ((1 << Weight::kLowBits) - 1));
            }
        } else if constexpr (std::is_same_v<Weight, ShortWeight>) {
            for (int64_t k = 0; k < count; ++k) {
                const double scaled = exact[k] / sum * (1 << bits);
                kept[k].whole = int16_t(scaled < 0 ? scaled - 0.5 : scaled + 0.5);
            }
        } else if constexpr (std::is_integral_v<Weight>) {
            // Rounding the running total, not each weight, makes them add up to exactly 1.
            double total = 0;
            for (int64_t k = 0, given = 0; k < count; ++k) {
                const int64_t due = int64_t((total += exact[k]) * scale + (0x1p30 + 0.5)) - (1 << 30);
                kept[k] = Weight(due - given), given = due;
            }
        } else {
            for (int64_t k = 0; k < count; ++k) kept[k] = Weight(exact[k] * scale);
        }
    }

    const AxisFilter axis_;
    const int64_t pitch_;
    Scratch<int32_t> first_, count_;
    Scratch<Weight> weights_;
};

}  // namespace
}  // namespace pixprep
