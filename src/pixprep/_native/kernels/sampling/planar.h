// Interpolates one channel at a time, with a pixel in each lane. See Note [Sampling in runs].
#pragma once

#include "kernels/sampling/packed.h"
#include "kernels/sampling/positions.h"
#include "kernels/sampling/weights.h"
#include "simd/casts.h"

namespace pixprep {
namespace {

// taps[k] gets the k-th item from each lane's offset.
template <class T, int Taps, class V>
PIXPREP_INLINE void load_neighbours(const char* row, const int32_t* offset, V* taps) {
    constexpr int bytes = Taps * sizeof(T);
    if constexpr (std::is_integral_v<T> && bytes <= 4) {
        using Word = std::conditional_t<bytes == 2, uint16_t, uint32_t>;
        const U32 words = from_lanes<U32>([&](int i) { return uint32_t(load<Word>(row + offset[i])); });
        for (int k = 0; k < Taps; ++k) taps[k] = to_float(I32(words >> (8 * sizeof(T) * k) & T(-1)));
    } else if constexpr (std::is_floating_point_v<T> && bytes == 8) {
        auto pairs = [&](int first) __attribute__((always_inline)) {
            return V(from_lanes<F64>([&](int i) { return load<double>(row + offset[first + i % 2 + i / 2 * 4]); }));
        };
        const V a = pairs(0), b = pairs(2);
        taps[0] = evens(a, b), taps[1] = odds(a, b);
    } else if constexpr (bytes == 16) {
        V runs[Taps];
        for (int i = 0; i < Taps; ++i) runs[i] = V(load_blocks([&](int b) { return row + offset[i + b * Taps]; }));
        transpose(runs);
        for (int k = 0; k < Taps; ++k) taps[k] = runs[k];
    } else {
        load_neighbours<T, 2>(row, offset, taps);
        load_neighbours<T, 2>(row + 2 * sizeof(T), offset, taps + 2);
    }
}

template <class T, int Taps, class Real = RealFor<T>>
void interpolate_planes(const Span<Real>& span) {
    using V = Vec<Real>;
    const Positions<Real>& positions = span.positions;
    const int64_t row_step = span.source.stride[kRow];
    const int64_t begin = span.begin, end = span.end;
    const Ahead ahead = span.ahead;
    for (int64_t c = 0; c < span.source.shape[kChannel]; ++c) {
        const char* const plane = span.image + c * span.source.stride[kChannel];
        char* const out = span.out + c * span.channel_step;
        for (int64_t i = begin; i < end; i += kLanes<Real>) {
            ahead.fetch<kLanes<Real>, kLanes<Real> * sizeof(T)>(plane, positions.offset + i, out + i * sizeof(T));
            const auto across = Weights<V, Taps>::at(load<V>(positions.x + i));
            const auto down = Weights<V, Taps>::at(load<V>(positions.y + i));
            const V value = interpolate(across, down, [&](int row, V* taps) __attribute__((always_inline)) {
                load_neighbours<T, Taps>(plane + row * row_step, positions.offset + i, taps);
            });
            store_as<T, Real>(out + i * sizeof(T), value);
        }
    }
}

// A pixel's four taps in a row are one load. Blending its rows as they come, and only then turning
// the result to a pixel in each lane, takes a quarter of the shuffles.
template <class T, class Real = RealFor<T>>
void bicubic_planes(const Span<Real>& span) {
    using V = Vec<Real>;
    using Cubic = Weights<V, 4>;
    constexpr int together = 4;  // planes that share their weights; more would be too many streams
    const Positions<Real>& positions = span.positions;
    const int64_t channels = span.source.shape[kChannel], begin = span.begin, end = span.end;
    const int64_t row_step = span.source.stride[kRow], plane_step = span.source.stride[kChannel];
    const int64_t out_step = span.channel_step;
    const Ahead ahead = span.ahead;
    for (int64_t first = 0; first < channels; first += together) {
        const char* const planes = span.image + first * plane_step;
        char* const out = span.out + first * out_step;
        const int64_t count = lesser<int64_t>(together, channels - first);
        for (int64_t i = begin; i < end; i += kLanes<Real>) {
            const Cubic across = Cubic::at(load<V>(positions.x + i)), down = Cubic::at(load<V>(positions.y + i));
            for (int64_t c = 0; c < count; ++c) {
                const char* const plane = planes + c * plane_step;
                char* const result = out + c * out_step + i * sizeof(T);
                ahead.fetch<kLanes<Real>, kLanes<Real> * sizeof(T)>(plane, positions.offset + i, result);
                V columns[4];
                unrolled<4>([&](auto pixel) __attribute__((always_inline)) {
                    constexpr int j = decltype(pixel)::value;
                    V rows[4];
                    for (int k = 0; k < 4; ++k) {
                        rows[k] = load_pixels<T, Real>(
                            [&](int g) { return plane + positions.offset[i + j + 4 * g] + k * row_step; });
                    }
                    columns[j] = down.template spread_from<j>().apply(rows);
                });
                transpose_fours(columns);
                store_as<T, Real>(result, across.apply(columns));
            }
        }
    }
}

// The taps of a vector of positions along one axis, wherever they fall.
template <class Real, int Taps>
struct PaddedTaps {
    using V = Vec<Real>;
    int64_t offset[Taps][kLanes<Real>];  // always within the image
    decltype(V{} < V{}) padded[Taps];    // the tap is `fill` instead

    PIXPREP_INLINE PaddedTaps(V position, int64_t size, int64_t stride, const Sampling& sampling) {
        const Real last = Real(size - 1), mirror = sampling.align_corners ? 0 : 1;
        for (int k = 0; k < Taps; ++k) {
            V index = round_down(position) + Real(k - (Taps - 1) / 2);
            padded[k] = sampling.padding == Padding::zeros ? (index < 0) | (index > last) : V{} < V{};
            if (sampling.padding == Padding::reflection) {
                index = greater(index, -mirror - index);
                index = lesser(index, 2 * last + mirror - index);
            }
            const Indices<Real> held =
                clamp(to_indices<Real>(index), Indices<Real>{}, Indices<Real>{} + int32_t(size - 1));
            for (int i = 0; i < kLanes<Real>; ++i) offset[k][i] = held[i] * stride;
        }
    }
};

// Tap by tap, for any position and any strides.
template <class T, int Taps, class Real = RealFor<T>>
void interpolate_edge(const Span<Real>& span) {
    using V = Vec<Real>;
    using Item = std::conditional_t<std::is_integral_v<T>, int32_t, T>;
    const View& source = span.source;
    for (int i = span.begin; i < span.end; i += kLanes<Real>) {
        const V x = load<V>(span.positions.x + i), y = load<V>(span.positions.y + i);
        const PaddedTaps<Real, Taps> columns(x, source.shape[kColumn], source.stride[kColumn], span.sampling);
        const PaddedTaps<Real, Taps> rows(y, source.shape[kRow], source.stride[kRow], span.sampling);
        const auto across = Weights<V, Taps>::at(x), down = Weights<V, Taps>::at(y);
        for (int64_t c = 0; c < source.shape[kChannel]; ++c) {
            const char* const plane = span.image + c * source.stride[kChannel];
            const V fill = splat(Real(load<T>(span.sampling.fill + c * span.sampling.fill_step)));
            V blended[Taps];
#pragma GCC unroll 1
            for (int row = 0; row < Taps; ++row) {
                V taps[Taps];
                for (int k = 0; k < Taps; ++k) {
                    const auto items = from_lanes<Vec<Item>>(
                        [&](int j) { return Item(load<T>(plane + rows.offset[row][j] + columns.offset[k][j])); });
                    taps[k] = rows.padded[row] | columns.padded[k] ? fill : __builtin_convertvector(items, V);
                }
                blended[row] = across.apply(taps);
            }
            T values[kLanes<Real>];
            store_as<T, Real>(values, down.apply(blended));
            char* const out = span.out + c * span.channel_step + i * span.pixel_step;
            for (int j = 0; j < kLanes<Real>; ++j) store(out + j * span.pixel_step, values[j]);
        }
    }
}

}  // namespace
}  // namespace pixprep
