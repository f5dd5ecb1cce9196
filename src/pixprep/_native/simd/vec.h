// The vector layer: GCC and Clang vector types, and the few operations that operators do not cover.
// Vectors are 64 bytes under AVX-512, 32 under AVX2 and 16 under SSE2 and NEON.
// See Note [Compiled twice] in runtime/isa.h.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#if defined(__AVX2__)
// GCC 12 warns of its own way to leave lanes undefined.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#else
#error "pixprep's native core needs x86-64 or aarch64"
#endif

#define PIXPREP_INLINE inline __attribute__((always_inline))
#define PIXPREP_OUTLINE __attribute__((noinline, unused))

namespace pixprep {
namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

template <class T>
constexpr int kLanes = kVectorBytes / sizeof(T);

template <class T, int N>
struct VectorOf {
    typedef T type __attribute__((vector_size(N * sizeof(T))));
};
template <class T, int N = kLanes<T>>
using Vec = typename VectorOf<T, N>::type;

using F32 = Vec<float>;
using F64 = Vec<double>;
using I32 = Vec<int32_t>;
using U32 = Vec<uint32_t>;
using U8 = Vec<uint8_t>;
using Bytes16 = Vec<uint8_t, 16>;

// Room for a vector's lanes at half their width, or less.
constexpr int kNarrowBytes = kVectorBytes > 32 ? kVectorBytes / 2 : 16;
using Narrow = Vec<uint8_t, kNarrowBytes>;

struct Half {
    uint16_t bits;
};

// Unaligned access, to scalars and vectors alike.
template <class T>
PIXPREP_INLINE T load(const void* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
}

template <class T>
PIXPREP_INLINE void store(void* address, T value) {
    std::memcpy(address, &value, sizeof value);
}

// Asks for the `Size` bytes that lie `ahead` of an address. It never faults, wherever they are.
// Hardware prefetchers stop at each page and start late on stores, which costs a stream a fifth of its speed.
template <int Size>
PIXPREP_INLINE void prefetch(const void* address, intptr_t ahead) {
    for (int line = 0; line < Size; line += 64) {
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(address) + ahead + line));
    }
    asm volatile("");  // GCC drops a loop or a function that does nothing but prefetch
}

// Exactly `Size` bytes into the low end of a register, and back.
template <int Size>
PIXPREP_INLINE Narrow load_low(const void* address) {
    using Longs = Vec<uint64_t, kNarrowBytes / 8>;
    if constexpr (Size == kNarrowBytes) {
        return load<Narrow>(address);
    } else if constexpr (Size == 16) {
        const auto two = load<Vec<uint64_t, 2>>(address);
        return Narrow(Longs{two[0], two[1]});
    } else if constexpr (Size == 8) {
        return Narrow(Longs{load<uint64_t>(address)});
    } else {
        uint32_t word = 0;
        std::memcpy(&word, address, Size);
        return Narrow(Vec<uint32_t, kNarrowBytes / 4>{word});
    }
}

template <int Size, class Bytes>
PIXPREP_INLINE void store_low(void* address, Bytes bytes) {
    if constexpr (Size >= 16) {
        std::memcpy(address, &bytes, Size);
    } else {
        const uint64_t low = Vec<uint64_t, sizeof bytes / 8>(bytes)[0];
        std::memcpy(address, &low, Size);
    }
}

template <class T>
PIXPREP_INLINE Vec<T> splat(T value) {
    return value - Vec<T>{};
}

// For scalars and vectors. Both give `b` where `a` is NaN.
template <class T>
PIXPREP_INLINE T lesser(T a, T b) {
    return a < b ? a : b;
}

template <class T>
PIXPREP_INLINE T greater(T a, T b) {
    return a > b ? a : b;
}

// GCC makes a compare and a blend of the above when one side is a constant.
#if defined(__AVX512F__)
PIXPREP_INLINE F32 lesser(F32 a, F32 b) { return _mm512_min_ps(a, b); }
PIXPREP_INLINE F64 lesser(F64 a, F64 b) { return _mm512_min_pd(a, b); }
PIXPREP_INLINE F32 greater(F32 a, F32 b) { return _mm512_max_ps(a, b); }
PIXPREP_INLINE F64 greater(F64 a, F64 b) { return _mm512_max_pd(a, b); }
#elif defined(__AVX2__)
PIXPREP_INLINE F32 lesser(F32 a, F32 b) { return _mm256_min_ps(a, b); }
PIXPREP_INLINE F64 lesser(F64 a, F64 b) { return _mm256_min_pd(a, b); }
PIXPREP_INLINE F32 greater(F32 a, F32 b) { return _mm256_max_ps(a, b); }
PIXPREP_INLINE F64 greater(F64 a, F64 b) { return _mm256_max_pd(a, b); }
#elif defined(__SSE2__)
PIXPREP_INLINE F32 lesser(F32 a, F32 b) { return _mm_min_ps(a, b); }
PIXPREP_INLINE F64 lesser(F64 a, F64 b) { return _mm_min_pd(a, b); }
PIXPREP_INLINE F32 greater(F32 a, F32 b) { return _mm_max_ps(a, b); }
PIXPREP_INLINE F64 greater(F64 a, F64 b) { return _mm_max_pd(a, b); }
#endif

// NaN gives `low`.
template <class T>
PIXPREP_INLINE T clamp(T value, T low, T high) {
    return lesser(greater(value, low), high);
}

// Whether any lane of a comparison's result is set.
template <class Mask>
PIXPREP_INLINE bool any(Mask mask) {
#if defined(__AVX512F__)
    return _mm512_test_epi64_mask(__m512i(mask), __m512i(mask)) != 0;
#elif defined(__AVX2__)
    return _mm256_movemask_epi8(__m256i(mask)) != 0;
#elif defined(__SSE2__)
    return _mm_movemask_epi8(__m128i(mask)) != 0;
#else
    return vmaxvq_u32(uint32x4_t(mask)) != 0;
#endif
}

template <class Mask>
PIXPREP_INLINE bool all(Mask mask) {
#if defined(__AVX512F__)
    return !any(~mask);
#elif defined(__AVX2__)
    return _mm256_movemask_epi8(__m256i(mask)) == -1;
#elif defined(__SSE2__)
    return _mm_movemask_epi8(__m128i(mask)) == 0xffff;
#else
    return !any(~mask);
#endif
}

}  // namespace
}  // namespace pixprep
