// The vector layer: GCC and Clang vector types, and the few operations that operators do not cover.
// Vectors are 32 bytes under AVX2 and 16 under SSE2 and NEON. See Note [Compiled twice] in isa.h.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#if defined(__AVX2__)
#include <immintrin.h>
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

#ifdef __AVX2__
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

// Exactly `Size` bytes into the low end of a register, and back.
template <int Size>
PIXPREP_INLINE Bytes16 load_low(const void* address) {
    if constexpr (Size == 16) {
        return load<Bytes16>(address);
    } else if constexpr (Size == 8) {
        return Bytes16(Vec<uint64_t, 2>{load<uint64_t>(address), 0});
    } else {
        uint32_t word = 0;
        std::memcpy(&word, address, Size);
        return Bytes16(Vec<uint32_t, 4>{word, 0, 0, 0});
    }
}

template <int Size>
PIXPREP_INLINE void store_low(void* address, Bytes16 bytes) {
    if constexpr (Size == 16) {
        store(address, bytes);
    } else {
        const uint64_t low = Vec<uint64_t, 2>(bytes)[0];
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
#if defined(__AVX2__)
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
#if defined(__AVX2__)
    return _mm256_movemask_epi8(__m256i(mask)) != 0;
#elif defined(__SSE2__)
    return _mm_movemask_epi8(__m128i(mask)) != 0;
#else
    return vmaxvq_u32(uint32x4_t(mask)) != 0;
#endif
}

}  // namespace
}  // namespace pixprep
