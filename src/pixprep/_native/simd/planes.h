// Moves runs of items between strided or interleaved memory and contiguous planes, bit for bit.
#pragma once

#include "simd/vec.h"

namespace pixprep {
namespace {

// Calls body(Word{}) with the unsigned type that is `size` bytes wide.
template <class Body>
PIXPREP_INLINE void with_word(int size, const Body& body) {
    switch (size) {
        case 1: return body(uint8_t{});
        case 2: return body(uint16_t{});
        case 4: return body(uint32_t{});
        default: return body(uint64_t{});
    }
}

PIXPREP_OUTLINE void copy_strided(const char* from, int64_t from_step, char* to, int64_t to_step, int64_t count,
                                  int size) {
    if (from_step == size && to_step == size) {
        std::memcpy(to, from, count * size);
        return;
    }
    with_word(size, [&](auto word) {
        using Word = decltype(word);
        for (int64_t i = 0; i < count; ++i) store(to + i * to_step, load<Word>(from + i * from_step));
    });
}

PIXPREP_OUTLINE void reverse_items(const char* __restrict from, char* __restrict to, int64_t count, int size) {
    with_word(size, [&](auto word) {
        using Word = decltype(word);
        for (int64_t i = 0; i < count; ++i) {
            store(to + i * sizeof(Word), load<Word>(from + (count - 1 - i) * sizeof(Word)));
        }
    });
}

#ifdef __AVX2__
// Three registers hold 32 RGB pixels, 16 in each half. Bytes of one channel never share a position
// in the three, so two blends collect them and one shuffle puts them in order:
//   first   r0  g0  b0  r1  g1  b1 ... r5
//   second  g5  b5  r6  g6  b6  r7 ... g10
//   third   b10 r11 g11 b11 r12 g12 ... b15      red: r0 r11 r6 r1 r12 r7 ... r5
struct RgbLanes {
    uint8_t every_third[3][16];  // set where position % 3 is the index
    uint8_t to_plane[3][16];
    uint8_t to_pixels[3][16];

    constexpr RgbLanes() : every_third{}, to_plane{}, to_pixels{} {
        for (int c = 0; c < 3; ++c) {
            for (int i = 0; i < 16; ++i) {
                every_third[c][i] = i % 3 == c ? 0xff : 0;
                to_plane[c][i] = (3 * i + c) % 16;
                to_pixels[c][(3 * i + c) % 16] = i;
            }
        }
    }
};
constexpr RgbLanes kRgbLanes;

PIXPREP_INLINE __m256i both_halves(const uint8_t* bytes) { return _mm256_broadcastsi128_si256(load<__m128i>(bytes)); }

// Takes `b` at positions whose remainder by 3 is `at_b`, `c` at `at_c`, and `a` at the rest.
PIXPREP_INLINE __m256i blend_thirds(__m256i a, __m256i b, int at_b, __m256i c, int at_c) {
    const __m256i mixed = _mm256_blendv_epi8(a, b, both_halves(kRgbLanes.every_third[at_b % 3]));
    return _mm256_blendv_epi8(mixed, c, both_halves(kRgbLanes.every_third[at_c % 3]));
}

PIXPREP_INLINE void split_32_rgb(const char* pixels, char* planes, int64_t pitch) {
    prefetch<96>(pixels, 2048);
    __m256i part[3];
    for (int i = 0; i < 3; ++i) {
        part[i] = _mm256_set_m128i(load<__m128i>(pixels + 48 + 16 * i), load<__m128i>(pixels + 16 * i));
    }
    for (int c = 0; c < 3; ++c) {
        const __m256i channel = blend_thirds(part[0], part[1], c + 2, part[2], c + 1);
        store(planes + c * pitch, _mm256_shuffle_epi8(channel, both_halves(kRgbLanes.to_plane[c])));
    }
}

PIXPREP_INLINE void merge_32_rgb(const char* planes, int64_t pitch, char* pixels) {
    prefetch<96>(pixels, 2048);
    __m256i channel[3];
    for (int c = 0; c < 3; ++c) {
        channel[c] = _mm256_shuffle_epi8(load<__m256i>(planes + c * pitch), both_halves(kRgbLanes.to_pixels[c]));
    }
    for (int i = 0; i < 3; ++i) {
        const __m256i part = blend_thirds(channel[0], channel[1], 4 - i, channel[2], 5 - i);
        store(pixels + 16 * i, _mm256_castsi256_si128(part));
        store(pixels + 48 + 16 * i, _mm256_extracti128_si256(part, 1));
    }
}
#endif

// With the channel count a constant, compilers turn these loops into shuffles (ld3 and st3 on NEON).
template <class Word, int Channels>
void split_words(const char* __restrict pixels, char* __restrict planes, int64_t pitch, int64_t count) {
    int64_t i = 0;
#ifdef __AVX2__
    if constexpr (sizeof(Word) == 1 && Channels == 3) {
        for (; i + 32 <= count; i += 32) split_32_rgb(pixels + 3 * i, planes + i, pitch);
    }
#endif
    for (; i < count; ++i) {
        for (int c = 0; c < Channels; ++c) {
            store(planes + c * pitch + i * sizeof(Word), load<Word>(pixels + (i * Channels + c) * sizeof(Word)));
        }
    }
}

template <class Word, int Channels>
void merge_words(const char* __restrict planes, int64_t pitch, char* __restrict pixels, int64_t count) {
    int64_t i = 0;
#ifdef __AVX2__
    if constexpr (sizeof(Word) == 1 && Channels == 3) {
        for (; i + 32 <= count; i += 32) merge_32_rgb(planes + i, pitch, pixels + 3 * i);
    }
#endif
    for (; i < count; ++i) {
        for (int c = 0; c < Channels; ++c) {
            store(pixels + (i * Channels + c) * sizeof(Word), load<Word>(planes + c * pitch + i * sizeof(Word)));
        }
    }
}

// `count` pixels of 2 to 4 channels, to and from planes that lie `pitch` bytes apart.
inline void split(const char* pixels, char* planes, int64_t pitch, int64_t count, int channels, int size) {
    with_word(size, [&](auto word) {
        using Word = decltype(word);
        auto run = channels == 2 ? split_words<Word, 2> : channels == 3 ? split_words<Word, 3> : split_words<Word, 4>;
        run(pixels, planes, pitch, count);
    });
}

inline void merge(const char* planes, int64_t pitch, char* pixels, int64_t count, int channels, int size) {
    with_word(size, [&](auto word) {
        using Word = decltype(word);
        auto run = channels == 2 ? merge_words<Word, 2> : channels == 3 ? merge_words<Word, 3> : merge_words<Word, 4>;
        run(planes, pitch, pixels, count);
    });
}

}  // namespace
}  // namespace pixprep
