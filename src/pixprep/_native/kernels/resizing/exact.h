// Pillow's or torch's pixels, bit for bit: the library's weights and order of passes, and whole levels between the two.
#pragma once

#include "kernels/resizing/separable.h"

namespace pixprep {
namespace {

// A weighted sum of levels, two taps at a time. Each lane of `taps` holds two levels.
template <class Weight>
struct LevelSum;

// The parts may wrap, but the whole fits.
template <>
struct LevelSum<SplitWeight> {
    struct Pair {
        PIXPREP_INLINE explicit Pair(const SplitWeight* two)
            : high(splat(load<int32_t>(two))), low(splat(load<int32_t>(two + 1))) {}
        const I32 high, low;
    };

    static bool is_one(SplitWeight weight, int) {
        return weight.parts[0] == 1 << (SplitWeight::kBits - SplitWeight::kLowBits);
    }
    PIXPREP_INLINE void start(int) { high = I32{}, low = splat(1 << (SplitWeight::kBits - 1)); }
    PIXPREP_INLINE void add(I32 taps, const Pair& pair) {
        high = add_pairs(high, taps, pair.high), low = add_pairs(low, taps, pair.low);
    }
    PIXPREP_INLINE I32 level(int) const {
        return I32((U32(high) << SplitWeight::kLowBits) + U32(low)) >> SplitWeight::kBits;
    }

    I32 high, low;
};

template <>
struct LevelSum<ShortWeight> {
    struct Pair {
        PIXPREP_INLINE explicit Pair(const ShortWeight* two) : both(splat(load<int32_t>(two))) {}
        const I32 both;
    };

    static bool is_one(ShortWeight weight, int bits) { return weight.whole == 1 << bits; }
    PIXPREP_INLINE void start(int bits) { total = splat(1 << (bits - 1)); }
    PIXPREP_INLINE void add(I32 taps, const Pair& pair) { total = add_pairs(total, taps, pair.both); }
    PIXPREP_INLINE I32 level(int bits) const { return total >> bits; }

    I32 total;
};

// Arithmetic for SeparableResampler, as in arithmetic.h.
template <class LibrarysWeight>
struct ExactPoint : FixedPoint {
    using Weight = LibrarysWeight;

    static void sum_rows(const char* const* rows, const Weight* weights, int64_t count, int bits, int64_t items,
                         Mid* out, ReadAhead ahead) {
        each_level(rows, weights, count, bits, items, [&](int64_t i, U8 levels) __attribute__((always_inline)) {
            if (i % 64 < kStep) ahead.fetch<1>(i);
            store_blocks_in_turn(zip_low(levels, U8{}), zip_high(levels, U8{}), out + i);
        });
    }

    // Calls take(i, levels) with the rows' sum for a vector of items from i on.
    template <class Take>
    static PIXPREP_INLINE void each_level(const char* const* rows, const Weight* weights, int64_t count, int bits,
                                          int64_t items, const Take& take) {
        if (count == 1 && Sum::is_one(weights[0], bits)) {
            const char* const row = rows[0];
            for (int64_t i = 0; i < items; i += kStep)
                take(lesser(i, items - kStep), load<U8>(row + lesser(i, items - kStep)));
            return;
        }
        switch ((count + 1) / 2) {
            case 1: return each_sum(rows, weights, Constant<1>{}, bits, items, take);
            case 2: return each_sum(rows, weights, Constant<2>{}, bits, items, take);
            default: return each_sum(rows, weights, (count + 1) / 2, bits, items, take);
        }
    }

    // A pixel's taps lie `step` vectors after those of the one before.
    template <int Channels>
    static PIXPREP_INLINE void sum_columns(const V* taps, const Weight* weights, int64_t count, int bits, V* out,
                                           int64_t step = Channels) {
        Sum sums[Channels][2];
        for (auto& both : sums) both[0].start(bits), both[1].start(bits);
        auto add = [&](int64_t k) __attribute__((always_inline)) {
            const Pair pair(weights + k);
            for (int c = 0; c < Channels; ++c) {
                V a = taps[k * step + c], b = taps[(k + 1) * step + c];
                // Split weights leave no register to spare.
                if constexpr (std::is_same_v<Weight, ShortWeight>) a = in_register(a), b = in_register(b);
                sums[c][0].add(I32(zip_low(a, b)), pair), sums[c][1].add(I32(zip_high(a, b)), pair);
            }
        };
        add(0);
        for (int64_t k = 2; k < count; k += 2) add(k);
        for (int c = 0; c < Channels; ++c) out[c] = narrow_two(sums[c][0].level(bits), sums[c][1].level(bits));
    }

  private:
    using Sum = LevelSum<Weight>;
    using Pair = typename Sum::Pair;

    template <class Count, class Take>
    static PIXPREP_INLINE void each_sum(const char* const* __restrict rows, const Weight* __restrict weights,
                                        Count pairs, int bits, int64_t items, const Take& take) {
        for (int64_t next = 0; next < items; next += kStep) {
            const int64_t i = lesser(next, items - kStep);
            Sum sums[4];
            for (Sum& sum : sums) sum.start(bits);
            for (int64_t k = 0; k < 2 * pairs; k += 2) {
                const U8 a = load<U8>(rows[k] + i), b = load<U8>(rows[k + 1] + i),
                         both[] = {zip_low(a, b), zip_high(a, b)};
                const Pair pair(weights + k);
                for (int j = 0; j < 2; ++j) {
                    sums[2 * j].add(I32(zip_low(both[j], U8{})), pair);
                    sums[2 * j + 1].add(I32(zip_high(both[j], U8{})), pair);
                }
            }
            take(i, narrow_four(sums[0].level(bits), sums[1].level(bits), sums[2].level(bits), sums[3].level(bits)));
        }
    }
};

// Pillow's usual order, and torch's only one: the source's rows are narrowed, and those are then summed.
template <class Weight>
struct ColumnsFirstPlan {
    static constexpr int kRun = 16;  // bytes of a row that are transposed at once

    explicit ColumnsFirstPlan(const Job& job)
        : rows(job.resizing, job.source.shape[kRow], job.resizing.height, job.resizing.top, job.target.shape[kRow], 0),
          columns(job.resizing, job.source.shape[kColumn], job.resizing.width, job.resizing.left,
                  job.target.shape[kColumn], 0),
          width(columns.end - columns.lowest),
          staged(!is_close(job) || (width - 1) * job.source.stride[kColumn] + job.together < kRun),
          step(staged ? job.together : job.source.stride[kColumn]),
          bytes(greater<int64_t>((width - 1) * step + job.together, kRun)),
          chunk(clamp<int64_t>(kChunkPixels * job.target.shape[kColumn] / width / kRun * kRun, kRun, kChunkPixels)),
          picker(job, staged ? width : 0, [&](int64_t i) { return columns.lowest + i; }) {
        for (int64_t left = 0, first, end; left < job.target.shape[kColumn]; left += chunk) {
            taps_of(left, lesser(left + chunk, job.target.shape[kColumn]), first, end);
            widest_chunk = greater(widest_chunk, end - first);
        }
    }

    // The source columns that result columns left..right take.
    void taps_of(int64_t left, int64_t right, int64_t& first, int64_t& end) const {
        first = columns.end, end = 0;
        for (int64_t x = left; x < right; ++x) {
            first = lesser(first, columns.first(x)), end = greater(end, columns.first(x) + columns.count(x));
        }
    }

    const Taps<Weight> rows, columns;
    const int64_t width;  // source columns that are read
    const bool staged;    // source rows go through `picker`
    const int64_t step;   // bytes from pixel to pixel
    const int64_t bytes;  // of a row that are read
    const int64_t chunk;  // result columns that are made at once
    const ColumnPicker picker;
    int64_t widest_chunk = 0;  // in source columns

  private:
    static constexpr int64_t kChunkPixels = 96;  // to stay in L1 cache

    // Packed, or with a spare byte to a pixel as in Pillow's own memory.
    static bool is_close(const Job& job) {
        const int64_t step = job.source.stride[kColumn];
        return step >= job.together && step <= 4 && (job.together == 1 || job.source.stride[kChannel] == 1);
    }
};

// Resizes rows along their length. They are transposed as in separable.h, but while they are bytes.
template <class Weight>
class Narrower {
    using V = FixedPoint::V;
    static constexpr int kRows = kLanes<int16_t>, kRun = ColumnsFirstPlan<Weight>::kRun;

  public:
    Narrower(const Job& job, const ColumnsFirstPlan<Weight>& plan)
        : job_(job),
          plan_(plan),
          staged_(plan.staged ? kRows * (plan.bytes + 1) : 0),
          turned_((plan.widest_chunk + 1) * plan.step + 2 * kRun),
          outcome_(plan.chunk * job.together) {
        std::memset(staged_.data(), 0, staged_.bytes());
    }

    // Of the kBandRows source rows from `top` on. The last that is needed stands in for any after it.
    void fill(const char* plane, int64_t top, char* band, int64_t pitch) {
        for (int done = 0; done < kBandRows; done += kRows) {
            const char* rows[kRows];
            for (int i = 0; i < kRows; ++i) {
                const char* const row = plane + lesser(top + done + i, plan_.rows.end - 1) * job_.source.stride[kRow];
                rows[i] = plan_.staged ? stage(row, i) : row + job_.item_offset(plan_.columns.lowest, 0);
            }
            const PacedReadAhead ahead = rows_from(plane, top + done + kRows);
            switch (job_.together) {
                case 1: narrow<1>(rows, band + done * pitch, pitch, ahead); break;
                case 2: narrow<2>(rows, band + done * pitch, pitch, ahead); break;
                case 3: narrow<3>(rows, band + done * pitch, pitch, ahead); break;
                default: narrow<4>(rows, band + done * pitch, pitch, ahead);
            }
        }
    }

  private:
    const char* stage(const char* row, int slot) {
        char* const staged = staged_.data() + slot * (plan_.bytes + 1);
        plan_.picker.pick(row, staged);
        return staged;
    }

    PacedReadAhead rows_from(const char* plane, int64_t top) const {
        if (plan_.staged || top >= plan_.rows.end) return {};
        const int64_t step = job_.source.stride[kRow];
        return {plane + top * step + job_.item_offset(plan_.columns.lowest, 0), step, plan_.bytes,
                lesser<int64_t>(kRows, plan_.rows.end - top), job_.target.shape[kColumn]};
    }

    template <int Channels>
    __attribute__((noinline)) void narrow(const char* const* rows, char* band, int64_t pitch, PacedReadAhead ahead) {
        const auto& columns = plan_.columns;
        const int64_t width = job_.target.shape[kColumn], step = plan_.step;
        const int bits = columns.bits;
        V *const turned = turned_.data() + kRun, *const outcome = outcome_.data();
        for (int64_t left = 0, first, end; left < width; left += plan_.chunk) {
            const int64_t right = lesser(left + plan_.chunk, width);
            plan_.taps_of(left, right, first, end);
            turn(rows, (first - columns.lowest) * step, (end - columns.lowest) * step, turned);
            for (int64_t x = left; x < right; ++x) {
                ahead.fetch();
                ExactPoint<Weight>::template sum_columns<Channels>(turned + (columns.first(x) - first) * step,
                                                                   columns.weights(x), columns.count(x), bits,
                                                                   outcome + (x - left) * Channels, step);
            }
            turn_back(outcome, (right - left) * Channels, band + left * Channels, pitch);
        }
    }

    // A vector for each of bytes from..to. The row's last run starts early, so some may land before `turned`.
    __attribute__((noinline)) void turn(const char* const* rows, int64_t from, int64_t to, V* turned) const {
        const int64_t last = plan_.bytes - kRun;
        for (int64_t next = from; next < to; next += kRun) {
            const int64_t i = lesser(next, last);
            U8 block[8];
            for (int j = 0; j < 8; ++j) block[j] = load_blocks([&](int b) { return rows[j + 8 * b] + i; });
            interleave<3>(block);
            V* const out = turned + (i - from);
            for (int j = 0; j < 8; ++j) {
                out[2 * j] = V(zip_low(block[j], U8{})), out[2 * j + 1] = V(zip_high(block[j], U8{}));
            }
        }
    }

    static __attribute__((noinline)) void turn_back(const V* turned, int64_t items, char* band, int64_t pitch) {
        for (int64_t i = 0; i < items; i += kRun) {
            U8 block[8];
            for (int j = 0; j < 8; ++j) block[j] = narrow_two(turned[i + 2 * j], turned[i + 2 * j + 1]);
            interleave<4>(block);
            for (int j = 0; j < 8; ++j) store_blocks(block[j], band + j * pitch + i, 8 * pitch);
        }
    }

    const Job& job_;
    const ColumnsFirstPlan<Weight>& plan_;
    Scratch<char> staged_;
    Scratch<V> turned_, outcome_;
};

// Narrowed rows are kept in blocks of kBandRows, in a ring for each plane.
template <class Weight>
class ColumnsFirstResampler {
  public:
    ColumnsFirstResampler(const Job& job, const ColumnsFirstPlan<Weight>& plan)
        : plan_(plan),
          narrower_(job, plan),
          items_(greater<int64_t>(job.row_items(), FixedPoint::kStep)),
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
            ExactPoint<Weight>::each_level(taps_.data(), plan_.rows.weights(y), count, plan_.rows.bits, items_,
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
            narrower_.fill(plane, plan_.rows.lowest + top, rows, pitch_);
            held_[slot] = {plane, index};
        }
        return rows;
    }

    const ColumnsFirstPlan<Weight>& plan_;
    Narrower<Weight> narrower_;
    const int64_t items_, pitch_, planes_, ring_;
    int64_t fills_ = 0;
    Scratch<Held> held_;
    Scratch<char> blocks_;
    Scratch<const char*> taps_;
};

}  // namespace
}  // namespace pixprep
