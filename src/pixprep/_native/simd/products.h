// Multiplying and rounding in ways that operators do not cover.
#pragma once

#include "simd/vec.h"

namespace pixprep {
namespace {

// a * b + c, rounded once where the instruction set can.
template <class V>
PIXPREP_INLINE V multiply_add(V a, V b, V c) {
    return a * b + c;
}
#if defined(__AVX512F__)
PIXPREP_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return _mm512_fmadd_ps(a, b, c); }
PIXPREP_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return _mm512_fmadd_pd(a, b, c); }
#elif defined(__AVX2__)
PIXPREP_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return _mm256_fmadd_ps(a, b, c); }
PIXPREP_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return _mm256_fmadd_pd(a, b, c); }
#elif defined(__aarch64__)
PIXPREP_INLINE F32 multiply_add(F32 a, F32 b, F32 c) { return vfmaq_f32(c, a, b); }
PIXPREP_INLINE F64 multiply_add(F64 a, F64 b, F64 c) { return vfmaq_f64(c, a, b); }
#endif

// Each 32-bit lane of a and b holds two int16. Gives the sum of their two products.
PIXPREP_INLINE I32 multiply_pairs(I32 a, I32 b) {
#if defined(__AVX512F__)
    return I32(_mm512_madd_epi16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
    return I32(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
    return I32(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
    const int16x8_t x = int16x8_t(a), y = int16x8_t(b);
    return I32(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
#endif
}

// The same, added to `sum`. It wraps.
PIXPREP_INLINE I32 add_pairs(I32 sum, I32 a, I32 b) {
#ifdef __AVX512VNNI__
    return I32(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
#else
    return I32(U32(sum) + U32(multiply_pairs(a, b)));
#endif
}

// Each lane of `levels` holds four uint8, and of `weights` four int8. Adds their four products to `sum`.
#ifdef __AVX512VNNI__
constexpr bool kFastFours = true;
PIXPREP_INLINE I32 add_fours(I32 sum, U8 levels, I32 weights) {
    return I32(_mm512_dpbusd_epi32(__m512i(sum), __m512i(levels), __m512i(weights)));
}
#else
constexpr bool kFastFours = false;
PIXPREP_INLINE I32 add_fours(I32 sum, U8 levels, I32 weights) {
    for (int k = 0; k < 32; k += 8) sum += (I32(levels) >> k & 0xff) * (I32(U32(weights) << (24 - k)) >> 24);
    return sum;
}
#endif

// The weighted sum of the two bytes in each word. The weights are bytes too, from 0 to 64.
PIXPREP_INLINE Vec<int16_t> add_byte_pairs(U8 v, Vec<uint16_t> weights = splat<uint16_t>(0x0101)) {
#if defined(__AVX512F__)
    return Vec<int16_t>(_mm512_maddubs_epi16(__m512i(v), __m512i(weights)));
#elif defined(__AVX2__)
    return Vec<int16_t>(_mm256_maddubs_epi16(__m256i(v), __m256i(weights)));
#else
    return Vec<int16_t>((Vec<uint16_t>(v) & 0xff) * (weights & 0xff) + (Vec<uint16_t>(v) >> 8) * (weights >> 8));
#endif
}

// The upper 16 bits of each product.
PIXPREP_INLINE Vec<uint16_t> multiply_high(Vec<uint16_t> a, Vec<uint16_t> b) {
#if defined(__AVX512F__)
    return Vec<uint16_t>(_mm512_mulhi_epu16(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
    return Vec<uint16_t>(_mm256_mulhi_epu16(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
    return Vec<uint16_t>(_mm_mulhi_epu16(__m128i(a), __m128i(b)));
#else
    return vuzp2q_u16(uint16x8_t(vmull_u16(vget_low_u16(a), vget_low_u16(b))), uint16x8_t(vmull_high_u16(a, b)));
#endif
}

// Values must fit an int32.
#if defined(__AVX512F__)
PIXPREP_INLINE F32 round_down(F32 v) { return _mm512_roundscale_ps(v, _MM_FROUND_FLOOR); }
PIXPREP_INLINE F64 round_down(F64 v) { return _mm512_roundscale_pd(v, _MM_FROUND_FLOOR); }
#elif defined(__AVX2__)
PIXPREP_INLINE F32 round_down(F32 v) { return _mm256_floor_ps(v); }
PIXPREP_INLINE F64 round_down(F64 v) { return _mm256_floor_pd(v); }
#elif defined(__SSE2__)
template <class V>
PIXPREP_INLINE V round_down(V v) {
    using Whole = Vec<int32_t, kVectorBytes / sizeof v[0]>;
    const V cut = __builtin_convertvector(__builtin_convertvector(v, Whole), V);
    return cut > v ? cut - 1 : cut;
}
#else
PIXPREP_INLINE F32 round_down(F32 v) { return vrndmq_f32(v); }
PIXPREP_INLINE F64 round_down(F64 v) { return vrndmq_f64(v); }
#endif

}  // namespace
}  // namespace pixprep
