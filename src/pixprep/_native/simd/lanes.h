// Moves values between the lanes of vectors.
#pragma once

#include <utility>

#include "simd/blocks.h"

namespace pixprep {
namespace {

template <int N>
using Constant = std::integral_constant<int, N>;

template <class Body, int... I>
PIXPREP_INLINE void unrolled(const Body& body, std::integer_sequence<int, I...>) {
    (body(Constant<I>{}), ...);
}

// Calls body(Constant<0>{}) to body(Constant<N - 1>{}).
template <int N, class Body>
PIXPREP_INLINE void unrolled(const Body& body) {
    unrolled(body, std::make_integer_sequence<int, N>{});
}

template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(V{}[0]);

template <class V, class Lane, int... I>
PIXPREP_INLINE V from_lanes(const Lane& lane, std::integer_sequence<int, I...>) {
    return V{lane(I)...};
}

// The vector whose lane i is lane(i).
template <class V, class Lane>
PIXPREP_INLINE V from_lanes(const Lane& lane) {
    return from_lanes<V>(lane, std::make_integer_sequence<int, kLanesOf<V>>{});
}

template <class Order, class V, int... I>
PIXPREP_INLINE V permute(V a, V b, std::integer_sequence<int, I...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Order::source(I)...);
#else
    return __builtin_shuffle(a, b, decltype(a < b){Order::source(I)...});
#endif
}

// Lane i of the result is lane Order::source(i) of `a` followed by `b`.
template <class Order, class V>
PIXPREP_INLINE V permute(V a, V b) {
    return permute<Order>(a, b, std::make_integer_sequence<int, kLanesOf<V>>{});
}

template <class V, int First>
struct EveryOther {
    static constexpr int source(int i) {
        constexpr int block = 16 / sizeof(V{}[0]);
        const int position = i % block * 2 + First;
        return i / block * block + position % block + position / block * kLanesOf<V>;
    }
};

// Within each block: a0 a2 .. b0 b2 .., and a1 a3 .. b1 b3 ..
template <class V>
PIXPREP_INLINE V evens(V a, V b) {
    return permute<EveryOther<V, 0>>(a, b);
}

template <class V>
PIXPREP_INLINE V odds(V a, V b) {
    return permute<EveryOther<V, 1>>(a, b);
}

template <class V, int Part>
struct InTurn {
    static constexpr int source(int i) {
        constexpr int block = 16 / sizeof(V{}[0]);
        return i / block * block + Part * block / 2 + i % block / 2 + i % 2 * kLanesOf<V>;
    }
};

// Within each block: a0 b0 a1 b1 .. from the lower lanes, and the same from the upper.
template <class V>
PIXPREP_INLINE V zip_low(V a, V b) {
    return permute<InTurn<V, 0>>(a, b);
}

template <class V>
PIXPREP_INLINE V zip_high(V a, V b) {
    return permute<InTurn<V, 1>>(a, b);
}

// Within each block, each round moves the top bit of an item's (row, column) index to the bottom.
template <int Rounds, class V, int N>
PIXPREP_INLINE void interleave(V (&rows)[N]) {
    unrolled<Rounds>([&](int) __attribute__((always_inline)) {
        V zipped[N];
        for (int i = 0; i < N / 2; ++i) {
            zipped[2 * i] = zip_low(rows[i], rows[i + N / 2]), zipped[2 * i + 1] = zip_high(rows[i], rows[i + N / 2]);
        }
        for (int i = 0; i < N; ++i) rows[i] = zipped[i];
    });
}

// Within each block, exchanges the rows and columns of a square.
template <class V, int N>
PIXPREP_INLINE void transpose(V (&rows)[N]) {
    static_assert(N * sizeof rows[0][0] == 16);
    interleave<__builtin_ctz(N)>(rows);
}

template <class V, int Part>
struct HalfOfEach {
    static constexpr int source(int i) { return i % 4 / 2 * kLanesOf<V> + i / 4 * 4 + Part * 2 + i % 2; }
};

// The same within each group of four lanes, however wide they are.
template <class V>
PIXPREP_INLINE void transpose_fours(V (&rows)[4]) {
    if constexpr (sizeof rows[0][0] == 4) {
        transpose(rows);
    } else {
        const V upper[] = {evens(rows[0], rows[1]), odds(rows[0], rows[1])};
        const V lower[] = {evens(rows[2], rows[3]), odds(rows[2], rows[3])};
        for (int i = 0; i < 2; ++i) {
            rows[i] = permute<HalfOfEach<V, 0>>(upper[i], lower[i]);
            rows[i + 2] = permute<HalfOfEach<V, 1>>(upper[i], lower[i]);
        }
    }
}

template <int Lane>
struct OfEachFour {
    static constexpr int source(int i) { return i / 4 * 4 + Lane; }
};

// Fills each group of four lanes with one of its own.
template <int Lane, class V>
PIXPREP_INLINE V spread(V v) {
    return permute<OfEachFour<Lane>>(v, v);
}

// The 32-bit items of `table` at these indices.
PIXPREP_INLINE U32 gather(const char* table, U32 indices) {
#if defined(__AVX512F__)
    return U32(_mm512_i32gather_epi32(__m512i(indices), table, 4));
#elif defined(__AVX2__)
    return U32(_mm256_i32gather_epi32(reinterpret_cast<const int*>(table), __m256i(indices), 4));
#else
    return from_lanes<U32>([&](int i) { return load<uint32_t>(table + 4 * size_t(indices[i])); });
#endif
}

// 0, 1, 2 ..
template <class T>
PIXPREP_INLINE Vec<T> lane_numbers() {
    return from_lanes<Vec<T>>([](int i) { return T(i); });
}

}  // namespace
}  // namespace pixprep
