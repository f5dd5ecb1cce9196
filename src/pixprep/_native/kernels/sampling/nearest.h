// Copies the nearest pixel, whatever its type. See Note [Sampling in runs].
#pragma once

#include "kernels/sampling/positions.h"
#include "simd/planes.h"

namespace pixprep {
namespace {

template <class Real, class Word>
void nearest_planes(const Span<Real>& span) {
    constexpr int lanes = kLanes<Real>;
    const int32_t* offset = span.positions.offset;
    const int64_t begin = span.begin, end = span.end;
    const Ahead ahead = span.ahead;
    for (int64_t c = 0; c < span.source.shape[kChannel]; ++c) {
        const char* plane = span.image + c * span.source.stride[kChannel];
        char* out = span.out + c * span.channel_step;
        for (int64_t i = begin; i < end; i += lanes) {
            ahead.fetch<lanes, lanes * sizeof(Word)>(plane, offset + i, out + i * sizeof(Word));
            auto item = [&](int j) { return load<Word>(plane + offset[i + j]); };
            if constexpr (sizeof(Word) == sizeof(Real)) store(out + i * sizeof(Word), from_lanes<Vec<Word>>(item));
            else unrolled<lanes>([&](int j) { store(out + (i + j) * sizeof(Word), item(j)); });
        }
    }
}

// Pixels of over half `Size` bytes and at most that, or of any size if it is 0.
// All but the last are copied with some of what follows them.
template <class Real, int Size>
void nearest_pixels(const Span<Real>& span) {
    constexpr int lanes = kLanes<Real>, vector_bytes = lanes * (Size ? Size : 64);
    const int32_t *offset = span.positions.offset + span.begin, *const last = span.positions.offset + span.end - 1;
    const char* const image = span.image;
    const int64_t bytes = span.pixel_step;
    const Ahead ahead = span.ahead;
    char* out = span.out + span.begin * bytes;
    auto copy = [&](int) __attribute__((always_inline)) {
        std::memcpy(out, image + *offset++, Size ? Size : bytes);
        out += bytes;
    };
    while (true) {
        ahead.fetch<lanes, vector_bytes>(image, offset, out);
        unrolled<lanes - 1>(copy);
        if (offset == last) break;
        copy(lanes - 1);
    }
    const int64_t half = Size ? Size / 2 : (bytes + 1) / 2;
    std::memcpy(out, image + *last, half);
    std::memcpy(out + bytes - half, image + *last + bytes - half, half);
}

template <class Real, class Word>
void nearest_edge(const Span<Real>& span) {
    // Copies, since the compiler must assume that each store changes the originals.
    const Span<Real> at = span;
    const View source = span.source;
    const Sampling sampling = span.sampling;
    for (int i = at.begin; i < at.end; ++i) {
        const int64_t x = int64_t(at.positions.x[i]), y = int64_t(at.positions.y[i]);
        const bool inside = x >= 0 && x < source.shape[kColumn] && y >= 0 && y < source.shape[kRow];
        const char* from = inside ? at.image + x * source.stride[kColumn] + y * source.stride[kRow] : sampling.fill;
        const int64_t step = inside ? source.stride[kChannel] : sampling.fill_step;
        char* out = at.out + i * at.pixel_step;
        if (source.shape[kChannel] == 3) {
            unrolled<3>([&](int c) { store(out + c * at.channel_step, load<Word>(from + c * step)); });
            continue;
        }
        for (int64_t c = source.shape[kChannel]; c > 0; --c, from += step, out += at.channel_step) {
            store(out, load<Word>(from));
        }
    }
}

template <class Real>
Loops<Real> nearest_loops(const View& source) {
    Loops<Real> loops{};
    with_word(source.item_size, [&](auto word) {
        loops = {nearest_planes<Real, decltype(word)>, nearest_edge<Real, decltype(word)>, false, 0};
    });
    if (has_packed_pixels(source)) {
        const int64_t bytes = source.shape[kChannel] * source.item_size;
        loops.inside = bytes == 2    ? nearest_pixels<Real, 2>
                       : bytes <= 4  ? nearest_pixels<Real, 4>
                       : bytes <= 8  ? nearest_pixels<Real, 8>
                       : bytes <= 16 ? nearest_pixels<Real, 16>
                       : bytes <= 32 ? nearest_pixels<Real, 32>
                                     : nearest_pixels<Real, 0>;
        loops.packed = true;
        loops.margin = (bytes & (bytes - 1)) != 0;
    }
    return loops;
}

}  // namespace
}  // namespace pixprep
