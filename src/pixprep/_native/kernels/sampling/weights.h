// Bilinear and bicubic interpolation along one axis, a vector at a time.
//
// Note [Exact on constants]
// Rounded weights do not add up to 1. So the result is the tap at or before the position, plus the
// weighted differences of the others from it. Where all taps are equal, those are exactly 0.
#pragma once

#include "simd/lanes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

template <class T>
using RealFor = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class V, int Taps>
struct Weights {
    V of[Taps - 1];  // every tap but the one at or before the position

    static PIXPREP_INLINE Weights at(V position) {
        const V t = position - round_down(position);
        if constexpr (Taps == 2) {
            return {{t}};
        } else {
            // Keys' cubic with a = -0.75, factored.
            const V u = 1 - t, outer = t * u * -0.75f;
            return {{outer * u, t * multiply_add(t, 1.5f - t * 1.25f, V{} + 0.75f), outer * t}};
        }
    }

    template <int Lane>
    PIXPREP_INLINE Weights spread_from() const {
        Weights result;
        for (int k = 0; k < Taps - 1; ++k) result.of[k] = spread<Lane>(of[k]);
        return result;
    }

    PIXPREP_INLINE V apply(const V* taps) const {
        if constexpr (Taps == 2) {
            return multiply_add(taps[1] - taps[0], of[0], taps[0]);
        } else {
            const V outer = multiply_add(taps[0] - taps[1], of[0], multiply_add(taps[3] - taps[1], of[2], taps[1]));
            return multiply_add(taps[2] - taps[1], of[1], outer);
        }
    }
};

// Interpolates a square of taps. load_row(row, taps) supplies them.
template <class V, int Taps, class LoadRow>
PIXPREP_INLINE V interpolate(const Weights<V, Taps>& across, const Weights<V, Taps>& down, const LoadRow& load_row) {
    V rows[Taps];
    unrolled<Taps>([&](int row) __attribute__((always_inline)) {
        V taps[Taps];
        load_row(row, taps);
        rows[row] = across.apply(taps);
    });
    return down.apply(rows);
}

}  // namespace
}  // namespace pixprep
