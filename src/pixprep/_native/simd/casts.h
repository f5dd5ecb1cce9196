// Loads and stores that change the element type. Narrow data travels in the low end of a Narrow.
#pragma once

#include "simd/blocks.h"

namespace pixprep {
namespace {

// round_to_int rounds half to even. The narrow_ functions saturate. An F64 has half the lanes of an
// F32 or I32, and pairs with their low half.
#if defined(__AVX512F__)

PIXPREP_INLINE I32 widen_u8(Narrow v) { return I32(_mm512_cvtepu8_epi32(_mm256_castsi256_si128(__m256i(v)))); }
PIXPREP_INLINE I32 widen_u16(Narrow v) { return I32(_mm512_cvtepu16_epi32(__m256i(v))); }
PIXPREP_INLINE F32 widen_half(Narrow v) { return _mm512_cvtph_ps(__m256i(v)); }
PIXPREP_INLINE F64 widen_float(Narrow v) { return _mm512_cvtps_pd(__m256(v)); }
PIXPREP_INLINE Narrow low_bytes(U8 v) { return Narrow(_mm512_castsi512_si256(__m512i(v))); }
PIXPREP_INLINE F64 to_double(I32 v) { return _mm512_cvtepi32_pd(__m256i(low_bytes(U8(v)))); }
PIXPREP_INLINE F32 to_float(F64 v) { return _mm512_castps256_ps512(_mm512_cvtpd_ps(v)); }
PIXPREP_INLINE I32 round_to_int(F32 v) { return I32(_mm512_cvtps_epi32(v)); }
PIXPREP_INLINE I32 round_to_int(F64 v) { return I32(_mm512_castsi256_si512(_mm512_cvtpd_epi32(v))); }
PIXPREP_INLINE Narrow narrow_half(F32 v) { return Narrow(_mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT)); }
PIXPREP_INLINE Narrow narrow_u16(I32 v) { return Narrow(_mm512_cvtusepi32_epi16(__m512i(greater(v, I32{})))); }
PIXPREP_INLINE Narrow narrow_u8(I32 v) {
    return Narrow(_mm256_castsi128_si256(_mm512_cvtusepi32_epi8(__m512i(greater(v, I32{})))));
}

#elif defined(__AVX2__)

PIXPREP_INLINE I32 widen_u8(Narrow v) { return I32(_mm256_cvtepu8_epi32(__m128i(v))); }
PIXPREP_INLINE I32 widen_u16(Narrow v) { return I32(_mm256_cvtepu16_epi32(__m128i(v))); }
PIXPREP_INLINE F32 widen_half(Narrow v) { return _mm256_cvtph_ps(__m128i(v)); }
PIXPREP_INLINE F64 widen_float(Narrow v) { return _mm256_cvtps_pd(__m128(v)); }
PIXPREP_INLINE Narrow low_bytes(U8 v) { return Narrow(_mm256_castsi256_si128(__m256i(v))); }
PIXPREP_INLINE F64 to_double(I32 v) { return _mm256_cvtepi32_pd(__m128i(low_bytes(U8(v)))); }
PIXPREP_INLINE F32 to_float(F64 v) { return _mm256_castps128_ps256(_mm256_cvtpd_ps(v)); }
PIXPREP_INLINE I32 round_to_int(F32 v) { return I32(_mm256_cvtps_epi32(v)); }
PIXPREP_INLINE I32 round_to_int(F64 v) { return I32(_mm256_castsi128_si256(_mm256_cvtpd_epi32(v))); }
PIXPREP_INLINE Narrow narrow_half(F32 v) { return Narrow(_mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT)); }
PIXPREP_INLINE Narrow narrow_u16(I32 v) {
    return Narrow(_mm_packus_epi32(__m128i(low_bytes(U8(v))), _mm256_extracti128_si256(__m256i(v), 1)));
}
PIXPREP_INLINE Narrow narrow_u8(I32 v) {
    const __m128i words = _mm_packs_epi32(__m128i(low_bytes(U8(v))), _mm256_extracti128_si256(__m256i(v), 1));
    return Narrow(_mm_packus_epi16(words, words));
}

#elif defined(__SSE2__)

PIXPREP_INLINE I32 widen_u16(Narrow v) { return I32(_mm_unpacklo_epi16(__m128i(v), __m128i{})); }
PIXPREP_INLINE I32 widen_u8(Narrow v) { return widen_u16(Narrow(_mm_unpacklo_epi8(__m128i(v), __m128i{}))); }
PIXPREP_INLINE F64 widen_float(Narrow v) { return _mm_cvtps_pd(__m128(v)); }
PIXPREP_INLINE Narrow low_bytes(U8 v) { return v; }
PIXPREP_INLINE F64 to_double(I32 v) { return _mm_cvtepi32_pd(__m128i(v)); }
PIXPREP_INLINE F32 to_float(F64 v) { return _mm_cvtpd_ps(v); }
PIXPREP_INLINE I32 round_to_int(F32 v) { return I32(_mm_cvtps_epi32(v)); }
PIXPREP_INLINE I32 round_to_int(F64 v) { return I32(_mm_cvtpd_epi32(v)); }
PIXPREP_INLINE Narrow narrow_u16(I32 v) {
    // SSE2 packs only to signed words, so move the range down and back up.
    const __m128i centred = __m128i(v - 0x8000);
    return Narrow(_mm_xor_si128(_mm_packs_epi32(centred, centred), _mm_set1_epi16(-0x8000)));
}
PIXPREP_INLINE Narrow narrow_u8(I32 v) {
    const __m128i words = _mm_packs_epi32(__m128i(v), __m128i(v));
    return Narrow(_mm_packus_epi16(words, words));
}

// SSE2 has no half-precision instructions. The exponent biases differ by 112, the mantissas by 13 bits.
PIXPREP_INLINE F32 widen_half(Narrow v) {
    const U32 bits = U32(widen_u16(v)), magnitude = bits & 0x7fff;
    const U32 finite = U32(F32(magnitude << 13) * 0x1p112f);
    const U32 inf_or_nan = U32(I32(magnitude) >= 0x7c00) & 0x7f800000;
    return F32(finite | inf_or_nan | (bits ^ magnitude) << 16);
}
PIXPREP_INLINE Narrow narrow_half(F32 v) {
    const U32 magnitude = U32(v) & 0x7fffffff;
    const F32 size = F32(magnitude);
    const I32 normal = I32((magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13);
    I32 bits = size < 0x1p-14f ? round_to_int(size * 0x1p24f) : normal;
    bits = size >= 65520.0f ? splat(0x7c00) : bits;
    bits = size != size ? splat(0x7e00) : bits;
    return narrow_u16(bits | I32((U32(v) ^ magnitude) >> 16));
}

#else

PIXPREP_INLINE I32 widen_u16(Narrow v) { return I32(vmovl_u16(vget_low_u16(uint16x8_t(v)))); }
PIXPREP_INLINE I32 widen_u8(Narrow v) { return widen_u16(Narrow(vmovl_u8(vget_low_u8(uint8x16_t(v))))); }
PIXPREP_INLINE F32 widen_half(Narrow v) { return F32(vcvt_f32_f16(vget_low_f16(float16x8_t(v)))); }
PIXPREP_INLINE F64 widen_float(Narrow v) { return F64(vcvt_f64_f32(vget_low_f32(float32x4_t(v)))); }
PIXPREP_INLINE Narrow low_bytes(U8 v) { return v; }
PIXPREP_INLINE F64 to_double(I32 v) { return F64(vcvtq_f64_s64(vmovl_s32(vget_low_s32(int32x4_t(v))))); }
PIXPREP_INLINE F32 to_float(F64 v) { return F32(vcombine_f32(vcvt_f32_f64(float64x2_t(v)), vdup_n_f32(0))); }
PIXPREP_INLINE I32 round_to_int(F32 v) { return I32(vcvtnq_s32_f32(float32x4_t(v))); }
PIXPREP_INLINE I32 round_to_int(F64 v) {
    return I32(vcombine_s32(vqmovn_s64(vcvtnq_s64_f64(float64x2_t(v))), vdup_n_s32(0)));
}
PIXPREP_INLINE Narrow narrow_half(F32 v) {
    const float16x4_t halves = vcvt_f16_f32(float32x4_t(v));
    return Narrow(vcombine_f16(halves, halves));
}
PIXPREP_INLINE Narrow narrow_u16(I32 v) { return Narrow(vcombine_u16(vqmovun_s32(int32x4_t(v)), vdup_n_u16(0))); }
PIXPREP_INLINE Narrow narrow_u8(I32 v) {
    return Narrow(vcombine_u8(vqmovn_u16(uint16x8_t(narrow_u16(v))), vdup_n_u8(0)));
}

#endif

PIXPREP_INLINE F32 to_float(I32 v) { return __builtin_convertvector(v, F32); }

// Towards zero, into the lower half of the lanes.
PIXPREP_INLINE I32 cut_to_int(F64 v) {
#if defined(__AVX512F__)
    return I32(_mm512_castsi256_si512(_mm512_cvttpd_epi32(v)));
#elif defined(__AVX2__)
    return I32(_mm256_castsi128_si256(_mm256_cvttpd_epi32(v)));
#elif defined(__SSE2__)
    return I32(_mm_cvttpd_epi32(v));
#else
    return I32(vcombine_s32(vqmovn_s64(vcvtq_s64_f64(float64x2_t(v))), vdup_n_s32(0)));
#endif
}

// Two vectors, saturated to lanes of half the width. Each block of the result holds that block of a, then of b.
using I16 = Vec<int16_t>;
#if defined(__AVX512F__)
PIXPREP_INLINE I16 narrow_two(I32 a, I32 b) { return I16(_mm512_packs_epi32(__m512i(a), __m512i(b))); }
PIXPREP_INLINE U8 narrow_two(I16 a, I16 b) { return U8(_mm512_packus_epi16(__m512i(a), __m512i(b))); }
#elif defined(__AVX2__)
PIXPREP_INLINE I16 narrow_two(I32 a, I32 b) { return I16(_mm256_packs_epi32(__m256i(a), __m256i(b))); }
PIXPREP_INLINE U8 narrow_two(I16 a, I16 b) { return U8(_mm256_packus_epi16(__m256i(a), __m256i(b))); }
#elif defined(__SSE2__)
PIXPREP_INLINE I16 narrow_two(I32 a, I32 b) { return I16(_mm_packs_epi32(__m128i(a), __m128i(b))); }
PIXPREP_INLINE U8 narrow_two(I16 a, I16 b) { return U8(_mm_packus_epi16(__m128i(a), __m128i(b))); }
#else
PIXPREP_INLINE I16 narrow_two(I32 a, I32 b) { return I16(vqmovn_high_s32(vqmovn_s32(int32x4_t(a)), int32x4_t(b))); }
PIXPREP_INLINE U8 narrow_two(I16 a, I16 b) { return U8(vqmovun_high_s16(vqmovun_s16(int16x8_t(a)), int16x8_t(b))); }
#endif

PIXPREP_INLINE U8 narrow_four(I32 a, I32 b, I32 c, I32 d) { return narrow_two(narrow_two(a, b), narrow_two(c, d)); }

// One vector of Real from as many items of type T. Reads those items and nothing more.
template <class Real, class T>
PIXPREP_INLINE Vec<Real> load_as(const void* address) {
    if constexpr (std::is_same_v<Real, T>) {
        return load<Vec<Real>>(address);
    } else {
        const Narrow bytes = load_low<kLanes<Real> * sizeof(T)>(address);
        constexpr bool single = std::is_same_v<Real, float>;
        if constexpr (std::is_same_v<T, float>) {
            return widen_float(bytes);
        } else if constexpr (std::is_same_v<T, Half>) {
            if constexpr (single) return widen_half(bytes);
            else return widen_float(low_bytes(U8(widen_half(bytes))));
        } else {
            const I32 whole = sizeof(T) == 1 ? widen_u8(bytes) : widen_u16(bytes);
            if constexpr (single) return to_float(whole);
            else return to_double(whole);
        }
    }
}

// The reverse. Integers are rounded and saturated, provided that the value fits an int32.
template <class T, class Real>
PIXPREP_INLINE void store_as(void* address, Vec<Real> v) {
    constexpr int size = kLanes<Real> * sizeof(T);
    if constexpr (std::is_same_v<Real, T>) {
        store(address, v);
    } else if constexpr (std::is_same_v<T, float>) {
        store_low<size>(address, low_bytes(U8(to_float(v))));
    } else if constexpr (std::is_same_v<T, Half>) {
        if constexpr (std::is_same_v<Real, float>) store_low<size>(address, narrow_half(v));
        else store_low<size>(address, narrow_half(to_float(v)));
    } else {
        store_low<size>(address, sizeof(T) == 1 ? narrow_u8(round_to_int(v)) : narrow_u16(round_to_int(v)));
    }
}

}  // namespace
}  // namespace pixprep
