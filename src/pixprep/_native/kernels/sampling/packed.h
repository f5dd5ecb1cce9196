// Interpolates channels-last pixels, with a channel in each lane. See Note [Sampling in runs].
//
// Up to four lanes go to a pixel. A wider vector holds pixels j, j + 4 and so on of its positions:
//   r0 g0 b0 -  r4 g4 b4 -
#pragma once

#include "kernels/sampling/positions.h"
#include "kernels/sampling/weights.h"
#include "simd/casts.h"

namespace pixprep {
namespace {

template <class Real>
constexpr int kSlots = kLanes<Real> < 4 ? kLanes<Real> : 4;

// kSlots items from each of the vector's pixels, which lie at at(0), at(1) and so on.
template <class T, class Real, class At>
PIXPREP_INLINE Vec<Real> load_pixels(const At& at) {
    if constexpr (kLanes<Real> <= 4) {
        return load_as<Real, T>(at(0));
    } else if constexpr (std::is_same_v<T, Real>) {
        return load_fours<Real>(at);
    } else {
        using Four = std::conditional_t<sizeof(T) == 2, uint64_t, uint32_t>;
        const Narrow items = Narrow(from_lanes<Vec<Four, kNarrowBytes / sizeof(Four)>>(
            [&](int g) { return g < kBlocks ? load<Four>(at(g)) : 0; }));
        return to_float(sizeof(T) == 2 ? widen_u16(items) : widen_u8(items));
    }
}

// values[j] gets pixels j, j + 4 and so on. load_row(offset, taps) supplies a row of taps from offset(0), offset(1) and
// so on.
template <class Real, int Taps, class LoadRow>
PIXPREP_INLINE void interpolate_vector(const Positions<Real>& positions, int64_t i, int64_t row_step, Vec<Real>* values,
                                       const LoadRow& load_row) {
    using V = Vec<Real>;
    const auto across = Weights<V, Taps>::at(load<V>(positions.x + i));
    const auto down = Weights<V, Taps>::at(load<V>(positions.y + i));
    unrolled<kSlots<Real>>([&](auto pixel) __attribute__((always_inline)) {
        constexpr int j = decltype(pixel)::value;
        values[j] = interpolate(across.template spread_from<j>(), down.template spread_from<j>(),
                                [&](int row, V* taps) __attribute__((always_inline)) {
                                    load_row(
                                        [&](int g) __attribute__((always_inline)) {
                                            return positions.offset[i + j + 4 * g] + row * row_step;
                                        },
                                        taps);
                                });
    });
}

// `Kept` is the channel count, or kSlots if that is less. With fewer channels than slots, loads
// reach into the next pixel, and every store but a vector's last is overwritten by the next.
template <class T, int Taps, int Kept, class Real = RealFor<T>>
void interpolate_pixels(const Span<Real>& span) {
    using V = Vec<Real>;
    constexpr int slots = kSlots<Real>, lanes = kLanes<Real>;
    const int64_t channels = Kept < slots ? Kept : span.source.shape[kChannel], pixel_bytes = channels * sizeof(T);
    const int64_t row_step = span.source.stride[kRow], column_step = span.source.stride[kColumn];
    const int64_t begin = span.begin, end = span.end;
    const Ahead ahead = span.ahead;
    for (int64_t c = 0; c < channels; c += Kept) {
        const int64_t skipped = lesser(c, channels - Kept) * sizeof(T);  // the last group overlaps the one before
        const char* const image = span.image + skipped;
        char* out = span.out + skipped + begin * pixel_bytes;
        for (int64_t i = begin; i < end; i += lanes, out += lanes * pixel_bytes) {
            ahead.fetch<lanes, lanes * Kept * sizeof(T)>(image, span.positions.offset + i, out);
            V values[slots];
            interpolate_vector<Real, Taps>(
                span.positions, i, row_step, values, [&](const auto& offset, V* taps) __attribute__((always_inline)) {
                    for (int k = 0; k < Taps; ++k) {
                        taps[k] = load_pixels<T, Real>(
                            [&](int g) __attribute__((always_inline)) { return image + offset(g) + k * column_step; });
                    }
                });
            unrolled<lanes>([&](int j) __attribute__((always_inline)) {
                T items[lanes];
                store_as<T, Real>(items, values[j % slots]);
                std::memcpy(out + j * pixel_bytes, items + j / slots * slots,
                            (j < lanes - 1 ? slots : Kept) * sizeof(T));
            });
        }
    }
}

// For bytes, with pixels at most 4 apart, one load of 4 * Taps bytes holds a row of taps.
// These give levels[j] for pixels j, j + 4 and so on of the vector at `i`.
template <int Taps>
class ByteTaps;

template <>
class ByteTaps<4> {
  public:
    explicit ByteTaps(uint32_t column_step) {
        for (int k = 0; k < 4; ++k) {
            pick_[k] = U8(from_lanes<U32>([](int i) { return kZeroByte * 0x01010100u + i % 4; }) + k * column_step);
        }
    }

    PIXPREP_INLINE void blend(const Positions<float>& positions, int64_t i, const char* image, int64_t row_step,
                              I32* levels) const {
        F32 values[4];
        interpolate_vector<float, 4>(
            positions, i, row_step, values, [&](const auto& offset, F32* taps) __attribute__((always_inline)) {
                const U8 row = load_blocks([&](int b) __attribute__((always_inline)) { return image + offset(b); });
                for (int k = 0; k < 4; ++k) taps[k] = to_float(I32(shuffle_bytes(row, pick_[k])));
            });
        for (int j = 0; j < 4; ++j) levels[j] = round_to_int(values[j]);
    }

  private:
    U8 pick_[4];
};

// In fixed point, with four weights that add up to exactly 1. They cost at most 1/32 of a level.
template <>
class ByteTaps<2> {
  public:
    explicit ByteTaps(uint32_t column_step)
        : pairs_(U8(from_lanes<U32>([](int i) { return kZeroByte * 0x01000100u + i % 4 * 0x10001u; }) +
                    (column_step << 16))) {}

    PIXPREP_INLINE void blend(const Positions<float>& positions, int64_t i, const char* image, int64_t row_step,
                              I32* levels) const {
        constexpr int bits = 14, one = 1 << bits;
        const F32 across = Weights<F32, 2>::at(load<F32>(positions.x + i)).of[0] * float(one);
        const F32 down = Weights<F32, 2>::at(load<F32>(positions.y + i)).of[0];
        const I32 right = round_to_int(across), below = round_to_int(down * float(one)),
                  both = round_to_int(across * down);
        const I32 upper = ((one - right - below + both) & 0xffff) | (right - both) << 16;
        const I32 lower = (below - both) | both << 16;
        unrolled<4>([&](auto pixel) __attribute__((always_inline)) {
            constexpr int j = decltype(pixel)::value;
            auto weigh = [&](const char* row, I32 weights) __attribute__((always_inline)) {
                return multiply_pairs(
                    I32(shuffle_bytes(load_half_blocks([&](int b) { return row + positions.offset[i + j + 4 * b]; }),
                                      pairs_)),
                    spread<j>(weights));
            };
            levels[j] = (weigh(image, upper) + weigh(image + row_step, lower) + one / 2) >> bits;
        });
    }

  private:
    const U8 pairs_;  // r r' g g' b b' a a' as words, from a pixel and the next
};

template <int Taps, int Channels>
void interpolate_byte_pixels(const Span<float>& span) {
    constexpr int lanes = kLanes<float>;
    const char* const image = span.image;
    const int64_t row_step = span.source.stride[kRow];
    const ByteTaps<Taps> taps(uint32_t(span.source.stride[kColumn]));
    const U8 close_up = from_lanes<U8>([](int i) { return uint8_t((i % 16 / Channels * 4 + i % 16 % Channels) % 16); });
    const Positions<float>& positions = span.positions;
    const int64_t end = span.end;
    const Ahead ahead = span.ahead;
    char* out = span.out + span.begin * Channels;
    for (int64_t i = span.begin; i < end; i += lanes, out += lanes * Channels) {
        ahead.fetch<lanes, lanes * Channels>(image, positions.offset + i, out);
        I32 levels[4];
        taps.blend(positions, i, image, row_step, levels);
        U8 bytes = narrow_four(levels[0], levels[1], levels[2], levels[3]);
        if constexpr (Channels < 4) bytes = shuffle_bytes(bytes, close_up);
        store_blocks_closely<4 * Channels>(out, bytes);
    }
}

}  // namespace
}  // namespace pixprep
