// The vector layer: GCC and Clang vector types, and the few operations that operators do not cover.
// Vectors are 32 bytes under AVX2 and 16 under SSE2 and NEON. See Note [Compiled twice] in runtime/isa.h.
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

// Two runs of 16 bytes side by side. A 16-byte vector takes only the first.
PIXPREP_INLINE U8 load_halves(const void* low, [[maybe_unused]] const void* high) {
#ifdef __AVX2__
    return U8(_mm256_set_m128i(load<__m128i>(high), load<__m128i>(low)));
#else
    return load<U8>(low);
#endif
}

// The reverse, lower half first.
PIXPREP_INLINE void store_apart(U8 v, void* low, [[maybe_unused]] void* high) {
#ifdef __AVX2__
    store(low, _mm256_castsi256_si128(__m256i(v)));
    store(high, _mm256_extracti128_si256(__m256i(v), 1));
#else
    store(low, v);
#endif
}

// load_halves for runs of 8 or 16 bytes. Each starts its half, and what follows it is unspecified.
template <int Size>
PIXPREP_INLINE U8 load_low_halves(const void* low, const void* high) {
    if constexpr (Size == 16) return load_halves(low, high);
#ifdef __AVX2__
    return U8(_mm256_blend_pd(_mm256_set1_pd(load<double>(low)), _mm256_set1_pd(load<double>(high)), 0b1100));
#else
    return load_low<8>(low);
#endif
}

// The first `Size` bytes of each half, one after the other, and nothing more. Size is 8, 12 or 16.
template <int Size>
PIXPREP_INLINE void store_halves(char* address, U8 v) {
#ifdef __AVX2__
    if constexpr (Size == 16) return store(address, v);
    store(address, _mm256_castsi256_si128(__m256i(v)));
    address += Size;
    const Bytes16 last = Bytes16(_mm256_extracti128_si256(__m256i(v), 1));
#else
    const Bytes16 last = v;
#endif
    store_low<Size == 16 ? 16 : 8>(address, last);
    if constexpr (Size == 12) store(address + 8, Vec<uint32_t, 4>(last)[2]);
}

// Within each 16-byte half, result[i] = v[index[i]], or 0 where the index is kZeroByte.
constexpr uint8_t kZeroByte = 0x80;
#if defined(__AVX2__)
constexpr bool kFastShuffle = true;
PIXPREP_INLINE U8 shuffle_bytes(U8 v, U8 index) { return U8(_mm256_shuffle_epi8(__m256i(v), __m256i(index))); }
#elif defined(__aarch64__)
constexpr bool kFastShuffle = true;
PIXPREP_INLINE U8 shuffle_bytes(U8 v, U8 index) { return U8(vqtbl1q_u8(uint8x16_t(v), uint8x16_t(index))); }
#else
constexpr bool kFastShuffle = false;
PIXPREP_INLINE U8 shuffle_bytes(U8 v, U8 index) {
    U8 result{};
    for (int i = 0; i < 16; ++i) result[i] = index[i] < 16 ? v[index[i] & 15] : 0;
    return result;
}
#endif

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

template <class Mask>
PIXPREP_INLINE bool all(Mask mask) {
#if defined(__AVX2__)
    return _mm256_movemask_epi8(__m256i(mask)) == -1;
#elif defined(__SSE2__)
    return _mm_movemask_epi8(__m128i(mask)) == 0xffff;
#else
    return !any(~mask);
#endif
}

}  // namespace
}  // namespace pixprep
