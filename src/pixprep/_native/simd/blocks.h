// Note [Blocks]
// A vector is one, two or four blocks of 16 bytes. Shuffles, zips and narrowing stay within each block, on every
// instruction set. So a kernel is written for one block, and says where in memory block `b` comes from and goes to.
#pragma once

#include "simd/vec.h"

namespace pixprep {
namespace {

constexpr int kBlocks = kVectorBytes / 16;

// Block b is the 16 bytes at address at(b).
template <class At>
PIXPREP_INLINE U8 load_blocks(const At& at) {
#if defined(__AVX512F__)
    __m512i v = _mm512_broadcast_i32x4(load<__m128i>(at(0)));
    v = _mm512_inserti32x4(v, load<__m128i>(at(1)), 1);
    v = _mm512_inserti32x4(v, load<__m128i>(at(2)), 2);
    return U8(_mm512_inserti32x4(v, load<__m128i>(at(3)), 3));
#elif defined(__AVX2__)
    return U8(_mm256_set_m128i(load<__m128i>(at(1)), load<__m128i>(at(0))));
#else
    return load<U8>(at(0));
#endif
}

// From addresses `step` bytes apart.
PIXPREP_INLINE U8 load_blocks(const void* first, int64_t step) {
    return load_blocks([=](int b)
                           __attribute__((always_inline)) { return static_cast<const char*>(first) + b * step; });
}

// Block b starts with the 8 bytes at at(b). What follows them is unspecified.
template <class At>
PIXPREP_INLINE U8 load_half_blocks(const At& at) {
#if defined(__AVX2__)
    auto two = [&](int b) __attribute__((always_inline)) {
        return _mm256_blend_pd(_mm256_set1_pd(load<double>(at(b))), _mm256_set1_pd(load<double>(at(b + 1))), 0b1100);
    };
#endif
#if defined(__AVX512F__)
    return U8(_mm512_insertf64x4(_mm512_castpd256_pd512(two(0)), two(2), 1));
#elif defined(__AVX2__)
    return U8(two(0));
#else
    return load_low<8>(at(0));
#endif
}

// Each four lanes come from an address of their own. For doubles, that is two blocks.
template <class Real, class At>
PIXPREP_INLINE Vec<Real> load_fours(const At& at) {
    if constexpr (sizeof(Real) == 4) return Vec<Real>(load_blocks(at));
#ifdef __AVX512F__
    return Vec<Real>(_mm512_insertf64x4(_mm512_castpd256_pd512(load<__m256d>(at(0))), load<__m256d>(at(1)), 1));
#else
    return load<Vec<Real> >(at(0));
#endif
}

template <int Block>
PIXPREP_INLINE Bytes16 block_of(U8 v) {
#if defined(__AVX512F__)
    return Bytes16(Block ? _mm512_extracti32x4_epi32(__m512i(v), Block) : _mm512_castsi512_si128(__m512i(v)));
#elif defined(__AVX2__)
    return Bytes16(Block ? _mm256_extracti128_si256(__m256i(v), 1) : _mm256_castsi256_si128(__m256i(v)));
#else
    return v;
#endif
}

// The first `Count` blocks, in order, to addresses `step` bytes apart.
template <int Count = kBlocks>
PIXPREP_INLINE void store_blocks([[maybe_unused]] U8 v, [[maybe_unused]] void* first, [[maybe_unused]] int64_t step) {
    if constexpr (Count > 0) {
        store_blocks<Count - 1>(v, first, step);
        store(static_cast<char*>(first) + (Count - 1) * step, block_of<Count - 1>(v));
    }
}

// A block of `a`, then one of `b`, and so on: the order in which zip_low and zip_high took a vector apart.
PIXPREP_INLINE void store_blocks_in_turn(U8 a, U8 b, void* address) {
    char* const out = static_cast<char*>(address);
#ifdef __AVX512F__
    store(out, _mm512_permutex2var_epi64(__m512i(a), __m512i{0, 1, 8, 9, 2, 3, 10, 11}, __m512i(b)));
    store(out + 64, _mm512_permutex2var_epi64(__m512i(a), __m512i{4, 5, 12, 13, 6, 7, 14, 15}, __m512i(b)));
#else
    store_blocks(a, out, 32), store_blocks(b, out + 16, 32);
#endif
}

// The first `Size` bytes of each block, one after the other, and nothing more. Size is 8, 12 or 16.
template <int Size>
PIXPREP_INLINE void store_blocks_closely(char* address, U8 v) {
    if constexpr (Size == 16) return store(address, v);
    store_blocks<kBlocks - 1>(v, address, Size);
    const Bytes16 last = block_of<kBlocks - 1>(v);
    store_low<8>(address += (kBlocks - 1) * Size, last);
    if constexpr (Size == 12) store(address + 8, Vec<uint32_t, 4>(last)[2]);
}

// Within each block, result[i] = v[index[i]], or 0 where the index is kZeroByte.
constexpr uint8_t kZeroByte = 0x80;
#if defined(__AVX512F__)
constexpr bool kFastShuffle = true;
PIXPREP_INLINE U8 shuffle_bytes(U8 v, U8 index) { return U8(_mm512_shuffle_epi8(__m512i(v), __m512i(index))); }
#elif defined(__AVX2__)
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

}  // namespace
}  // namespace pixprep
