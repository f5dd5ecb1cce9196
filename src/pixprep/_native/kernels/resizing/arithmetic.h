// Weighted sums of vectors: in fixed point for bytes, and in floating point for everything else.
// Each kind sums source rows into a row of Mid, sums vectors of Mid, and stores the outcome.
#pragma once

#include "kernels/resizing/read_ahead.h"
#include "simd/casts.h"
#include "simd/lanes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

// For a vector that is loaded and then used twice. GCC would load it for each use, and loads can be the limit.
template <class V>
PIXPREP_INLINE V in_register(V v) {
#ifdef __SSE2__
    asm("" : "+v"(v));
#endif
    return v;
}

struct FixedPoint {
    using Item = uint8_t;
    using Out = Item;
    using Mid = int16_t;  // levels with 6 bits of fraction, which leaves room for a filter's overshoot
    using V = Vec<Mid>;
    using Weight = Mid;
    static constexpr int kFraction = 6, kRowBits = 21, kColumnBits = 15;
    static constexpr int kStep = kVectorBytes;  // the fewest items in a row

    // `rows` has one more entry if `count` is odd.
    static void sum_rows(const char* const* rows, const Mid* weights, int64_t count, int bits, int64_t items, Mid* out,
                         ReadAhead ahead) {
        if (kFastFours && count > 2 && count <= kMostFours * 4)
            return sum_row_fours(rows, weights, count, bits, items, out, ahead);
        int64_t i = 0;
        for (; i + 2 * kStep <= items; i += 2 * kStep)
            ahead.fetch<2 * kStep>(i), sum_row_pairs<2>(rows, weights, count, bits, i, out);
        for (; i < items; i += kStep) sum_row_pairs<1>(rows, weights, count, bits, lesser(i, items - kStep), out);
    }

    // Of taps[0], taps[step] and so on. One more is read if `count` is odd.
    template <int Channels>
    static PIXPREP_INLINE void sum_columns(const V* taps, const Mid* weights, int64_t count, int bits, V* out) {
        const int shift = bits + kFraction;
        I32 sums[Channels][2];
        for (auto& sum : sums) sum[0] = sum[1] = splat(1 << (shift - 1));
        for (int64_t k = 0; k < count; k += 2, taps += 2 * Channels) {
            const I32 pair = splat(load<int32_t>(weights + k));
            for (int c = 0; c < Channels; ++c) {
                const V a = in_register(taps[c]), b = in_register(taps[c + Channels]);
                sums[c][0] = add_pairs(sums[c][0], I32(zip_low(a, b)), pair);
                sums[c][1] = add_pairs(sums[c][1], I32(zip_high(a, b)), pair);
            }
        }
        for (int c = 0; c < Channels; ++c) out[c] = narrow_two(sums[c][0] >> shift, sums[c][1] >> shift);
    }

    // The blocks of `v` go to addresses `step` apart. Up to 16 bytes are written at each.
    static PIXPREP_INLINE void store_blocks_as_items(V v, char* first, int64_t step) {
        store_blocks(narrow_two(v, v), first, step);
    }

  private:
    static constexpr int kMostFours = 32;

    static PIXPREP_INLINE void store_sums(const I32* sums, int shift, Mid* out) {
        store_blocks_in_turn(U8(narrow_two(sums[0] >> shift, sums[1] >> shift)),
                             U8(narrow_two(sums[2] >> shift, sums[3] >> shift)), out);
    }

    // Four rows at a time, with each weight split into two signed bytes. That takes half the shuffles, for the same
    // sums.
    static void sum_row_fours(const char* const* given, const Mid* weights, int64_t count, int bits, int64_t items,
                              Mid* out, ReadAhead ahead) {
        const char* rows[4 * kMostFours];
        int8_t high[4 * kMostFours], low[4 * kMostFours];
        const int64_t padded = (count + 3) / 4 * 4;
        for (int64_t k = 0; k < padded; ++k) {
            const int weight = k < count ? weights[k] : 0;
            rows[k] = given[lesser(k, count - 1)], low[k] = int8_t(weight), high[k] = int8_t((weight - low[k]) >> 8);
        }
        const int shift = bits - kFraction;
        const I32 half = splat(1 << (shift - 1));
        for (int64_t next = 0; next < items; next += kStep) {
            const int64_t i = lesser(next, items - kStep);
            if (i % 64 < kStep) ahead.fetch<1>(i);
            I32 sums[] = {half, half, half, half}, tops[4] = {};
            for (int64_t k = 0; k < padded; k += 4) {
                const U8 a = load<U8>(rows[k] + i), b = load<U8>(rows[k + 1] + i), c = load<U8>(rows[k + 2] + i),
                         d = load<U8>(rows[k + 3] + i);
                const V upper[] = {V(zip_low(a, b)), V(zip_high(a, b))},
                        lower[] = {V(zip_low(c, d)), V(zip_high(c, d))};
                const I32 highs = splat(load<int32_t>(high + k)), lows = splat(load<int32_t>(low + k));
                unrolled<4>([&](int j) __attribute__((always_inline)) {
                    const U8 fours =
                        U8(j % 2 ? zip_high(upper[j / 2], lower[j / 2]) : zip_low(upper[j / 2], lower[j / 2]));
                    tops[j] = add_fours(tops[j], fours, highs), sums[j] = add_fours(sums[j], fours, lows);
                });
            }
            unrolled<4>([&](int j) __attribute__((always_inline)) { sums[j] += tops[j] * 256; });
            store_sums(sums, shift, out + i);
        }
    }

    // `Width` vectors of items from `i` on, two rows at a time.
    template <int Width>
    static PIXPREP_INLINE void sum_row_pairs(const char* const* rows, const Mid* weights, int64_t count, int bits,
                                             int64_t i, Mid* out) {
        const int shift = bits - kFraction;
        I32 sums[Width][4];
        auto add = [&](int64_t k, auto so_far) __attribute__((always_inline)) {
            const I32 pair = splat(load<int32_t>(weights + k));
            unrolled<Width>([&](int v) __attribute__((always_inline)) {
                const U8 a = in_register(load<U8>(rows[k] + i + v * kStep)),
                         b = in_register(load<U8>(rows[k + 1] + i + v * kStep));
                unrolled<4>([&](int j) __attribute__((always_inline)) {
                    const U8 both = j < 2 ? zip_low(a, b) : zip_high(a, b);
                    const U8 words = j % 2 ? zip_high(both, U8{}) : zip_low(both, U8{});
                    sums[v][j] = add_pairs(so_far(v, j), I32(words), pair);
                });
            });
        };
        add(0, [=](int, int) { return splat(1 << (shift - 1)); });
        for (int64_t k = 2; k < count; k += 2) add(k, [&](int v, int j) { return sums[v][j]; });
        for (int v = 0; v < Width; ++v) store_sums(sums[v], shift, out + i + v * kStep);
    }
};

// The same where no weight is negative. Rows can then be summed in words, with no shuffles.
struct PositiveFixedPoint : FixedPoint {
    static void sum_rows(const char* const* rows, const Mid* weights, int64_t count, int bits, int64_t items, Mid* out,
                         ReadAhead ahead) {
        // Each tap is cut to 1/256 of a level. The many taps of a steep shrink would add that up.
        if (bits > 16) return FixedPoint::sum_rows(rows, weights, count, bits, items, out, ahead);
        Words scaled[kMostTaps];
        for (int64_t k = 0; k < count; ++k) scaled[k] = splat(uint16_t(lesser(weights[k] << (16 - bits), 0xffff)));
        int64_t i = 0;
        for (; i + 4 * kStep <= items; i += 4 * kStep)
            ahead.fetch<4 * kStep>(i), sum_vectors<4>(rows, scaled, count, i, out);
        for (; i < items; i += kStep) sum_vectors<1>(rows, scaled, count, lesser(i, items - kStep), out);
    }

  private:
    using Words = Vec<uint16_t>;
    static constexpr int kMostTaps = 32;  // 16 bits means a shrink of at most 12

    // Even and odd items are summed apart, each at the top of its word.
    template <int Width>
    static PIXPREP_INLINE void sum_vectors(const char* const* rows, const Words* weights, int64_t count, int64_t i,
                                           Mid* out) {
        Words even[Width] = {}, odd[Width] = {};
        for (int64_t k = 0; k < count; ++k) {
            for (int j = 0; j < Width; ++j) {
                const Words pairs = load<Words>(rows[k] + i + j * kStep);
                even[j] += multiply_high(pairs << 8, weights[k]), odd[j] += multiply_high(pairs & 0xff00, weights[k]);
            }
        }
        const Words lost = splat(uint16_t(count / 2 + 2));
        for (int j = 0; j < Width; ++j) {
            const Words a = (even[j] + lost) >> (8 - kFraction), b = (odd[j] + lost) >> (8 - kFraction);
            store_blocks_in_turn(U8(zip_low(a, b)), U8(zip_high(a, b)), out + i + j * kStep);
        }
    }
};

// Sums are differences from the middle tap, for the reason in Note [Exact on constants].
template <class T, class Result = T>
struct FloatingPoint {
    using Item = T;
    using Out = Result;
    using Mid = std::conditional_t<std::is_same_v<T, double>, double, float>;
    using V = Vec<Mid>;
    using Weight = Mid;
    static constexpr int kRowBits = 0, kColumnBits = 0;
    static constexpr int kStep = 4 * kLanes<Mid>;

    static void sum_rows(const char* const* rows, const Mid* weights, int64_t count, int, int64_t items, Mid* out,
                         ReadAhead ahead) {
        for (int64_t start = 0; start < items; start += kStep) {
            const int64_t i = lesser(start, items - kStep);
            auto tap = [&](int64_t k, int j) __attribute__((always_inline)) {
                return load_as<Mid, T>(rows[k] + (i + j * kLanes<Mid>)*sizeof(T));
            };
            ahead.fetch<kStep * sizeof(T)>(i * sizeof(T));
            sum<4>(tap, weights, count, out + i);
        }
    }

    template <int Channels>
    static PIXPREP_INLINE void sum_columns(const V* taps, const Mid* weights, int64_t count, int, V* out) {
        sum<Channels>([&](int64_t k, int c) { return taps[k * Channels + c]; }, weights, count,
                      reinterpret_cast<Mid*>(out));
    }

    static PIXPREP_INLINE void store_blocks_as_items(V v, char* first, int64_t step) {
        if constexpr (std::is_same_v<Out, Mid>) {
            store_blocks(U8(v), first, step);
        } else {
            char items[kLanes<Mid> * sizeof(Out)];
            store_as<Out, Mid>(items, v);
            for (int b = 0; b < kBlocks; ++b)
                std::memcpy(first + b * step, items + 4 * b * sizeof(Out), 4 * sizeof(Out));
        }
    }

  private:
    template <int Width, class Tap>
    static PIXPREP_INLINE void sum(const Tap& tap, const Mid* weights, int64_t count, Mid* out) {
        V base[Width], total[Width] = {};
        for (int j = 0; j < Width; ++j) base[j] = tap(count / 2, j);
        for (int64_t k = 0; k < count; ++k) {
            if (k == count / 2) continue;
            for (int j = 0; j < Width; ++j) total[j] = multiply_add(tap(k, j) - base[j], splat(weights[k]), total[j]);
        }
        for (int j = 0; j < Width; ++j) store(out + j * kLanes<Mid>, base[j] + total[j]);
    }
};

}  // namespace
}  // namespace pixprep
