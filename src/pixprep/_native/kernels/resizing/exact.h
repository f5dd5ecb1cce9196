// Pillow's pixels, bit for bit: its weights, its order of passes, and whole levels between the two.
#pragma once

#include "kernels/resizing/separable.h"

namespace pixprep {
namespace {

// Arithmetic for SeparableResampler, as in arithmetic.h.
struct PillowPoint : FixedPoint {
    using Weight = SplitWeight;

    static void sum_rows(const char* const* rows, const Weight* weights, int64_t count, int, int64_t items, Mid* out) {
        each_level(rows, weights, count, items, [&](int64_t i, U8 levels) __attribute__((always_inline)) {
            store_apart(zip_low(levels, U8{}), out + i, out + i + 16);
            store_apart(zip_high(levels, U8{}), out + i + 8, out + i + 24);
        });
    }

    // Calls take(i, levels) with the rows' sum for a vector of items from i on.
    template <class Take>
    static PIXPREP_INLINE void each_level(const char* const* rows, const Weight* weights, int64_t count, int64_t items,
                                          const Take& take) {
        if (count == 1 && weights[0].parts[0] == 1 << (Weight::kBits - Weight::kLowBits)) {
            const char* const row = rows[0];
            for (int64_t i = 0; i < items; i += kStep)
                take(lesser(i, items - kStep), load<U8>(row + lesser(i, items - kStep)));
            return;
        }
        for (int64_t next = 0; next < items; next += kStep) {
            const int64_t i = lesser(next, items - kStep);
            Sum sums[4];
            for (int64_t k = 0; k < count; k += 2) {
                const U8 a = load<U8>(rows[k] + i), b = load<U8>(rows[k + 1] + i),
                         both[] = {zip_low(a, b), zip_high(a, b)};
                const Pair pair(weights + k);
                for (int j = 0; j < 2; ++j) {
                    sums[2 * j].add(I32(zip_low(both[j], U8{})), pair);
                    sums[2 * j + 1].add(I32(zip_high(both[j], U8{})), pair);
                }
            }
            take(i, narrow_four(sums[0].level(), sums[1].level(), sums[2].level(), sums[3].level()));
        }
    }

    template <int Channels>
    static PIXPREP_INLINE void sum_columns(const V* taps, const Weight* weights, int64_t count, int, V* out) {
        Sum sums[Channels][2];
        for (int64_t k = 0; k < count; k += 2, taps += 2 * Channels) {
            const Pair pair(weights + k);
            for (int c = 0; c < Channels; ++c) {
                sums[c][0].add(I32(zip_low(taps[c], taps[c + Channels])), pair);
                sums[c][1].add(I32(zip_high(taps[c], taps[c + Channels])), pair);
            }
        }
        for (int c = 0; c < Channels; ++c) out[c] = narrow_two(sums[c][0].level(), sums[c][1].level());
    }

  private:
    struct Pair {
        PIXPREP_INLINE explicit Pair(const Weight* two)
            : high(splat(load<int32_t>(two))), low(splat(load<int32_t>(two + 1))) {}
        const I32 high, low;
    };

    // The parts may wrap, but the whole fits.
    struct Sum {
        // Each lane of `taps` holds two levels.
        PIXPREP_INLINE void add(I32 taps, const Pair& pair) {
            high += U32(multiply_pairs(taps, pair.high)), low += U32(multiply_pairs(taps, pair.low));
        }
        PIXPREP_INLINE I32 level() const { return I32((high << Weight::kLowBits) + low) >> Weight::kBits; }

        U32 high{}, low = splat(1u << (Weight::kBits - 1));
    };
};

// Pillow's usual order. A resize that keeps the height narrows the source's rows, and those are then summed.
struct ColumnsFirstPlan {
    explicit ColumnsFirstPlan(const Job& job)
        : rows(job.resizing, job.source.shape[kRow], job.resizing.height, job.resizing.top, job.target.shape[kRow], 0),
          narrowed(rows_between(job.target, rows.lowest, rows.end)),
          narrowing(keeping_height(job, rows.lowest)),
          first_pass(job.source, narrowed, narrowing, nullptr, true),
          across(first_pass) {}

    const Taps<SplitWeight> rows;
    const View narrowed;  // only its shape counts
    const Resizing narrowing;
    const Job first_pass;
    const SeparablePlan<PillowPoint> across;

  private:
    static View rows_between(View view, int64_t first, int64_t end) { return view.shape[kRow] = end - first, view; }

    static Resizing keeping_height(const Job& job, int64_t top) {
        Resizing resizing = job.resizing;
        resizing.height = job.source.shape[kRow], resizing.top = top;
        return resizing;
    }
};

// Narrowed rows are kept in blocks of kBandRows, in a ring for each plane.
class ColumnsFirstResampler {
  public:
    ColumnsFirstResampler(const Job& job, const ColumnsFirstPlan& plan)
        : plan_(plan),
          first_pass_(plan.first_pass, plan.across),
          items_(greater<int64_t>(job.row_items(), PillowPoint::kStep)),
          pitch_(((items_ + kRowSlack + 63) / 64 | 1) * 64),
          planes_(job.source.shape[kChannel] / job.together),
          ring_((plan.rows.longest + kBandRows - 1) / kBandRows + 1),
          held_(planes_ * ring_),
          blocks_(planes_ * ring_ * kBandRows * pitch_),
          taps_(plan.rows.longest + 1) {
        for (int64_t i = 0; i < planes_ * ring_; ++i) held_[i] = {nullptr, -1};
    }

    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) {
        const int64_t first_slot = fills_++ % planes_ * ring_;
        for (int64_t y = top; y < top + rows; ++y, band += pitch) {
            const int64_t first = plan_.rows.first(y) - plan_.rows.lowest, count = plan_.rows.count(y);
            for (int64_t k = 0; k < count; ++k) {
                const int64_t row = first + k;
                const bool follows = k && row % kBandRows;
                taps_[k] = follows ? taps_[k - 1] + pitch_
                                   : block(plane, first_slot, row / kBandRows) + row % kBandRows * pitch_;
            }
            taps_[count] = taps_[count - 1];
            PillowPoint::each_level(taps_.data(), plan_.rows.weights(y), count, items_,
                                    [band](int64_t i, U8 levels) { store(band + i, levels); });
        }
    }

  private:
    struct Held {
        const char* plane;
        int64_t block;
    };

    const char* block(const char* plane, int64_t first_slot, int64_t index) {
        const int64_t slot = first_slot + index % ring_, top = index * kBandRows;
        char* const rows = blocks_.data() + slot * kBandRows * pitch_;
        if (held_[slot].plane != plane || held_[slot].block != index) {
            first_pass_.fill(plane, top, int(lesser<int64_t>(kBandRows, plan_.narrowed.shape[kRow] - top)), rows,
                             pitch_);
            held_[slot] = {plane, index};
        }
        return rows;
    }

    const ColumnsFirstPlan& plan_;
    SeparableResampler<PillowPoint> first_pass_;
    const int64_t items_, pitch_, planes_, ring_;
    int64_t fills_ = 0;
    Scratch<Held> held_;
    Scratch<char> blocks_;
    Scratch<const char*> taps_;
};

}  // namespace
}  // namespace pixprep
