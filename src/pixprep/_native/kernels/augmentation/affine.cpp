// The source is first copied to words of one pixel each, with its edges repeated, so that one load of 16 bytes holds a
// row of taps. Each lane then makes one pixel, in doubles: see Note [Whole levels] in colors.h.
#include "kernels/augmentation/affine.h"

#include "runtime/scratch.h"
#include "simd/casts.h"
#include "simd/lanes.h"
#include "simd/planes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

constexpr int kPixels = kLanes<int32_t>, kHalf = kLanes<double>, kMargin = 2;

struct UpperHalf {
    static constexpr int source(int i) { return (i + kHalf) % kPixels; }
};
struct LowerHalves {
    static constexpr int source(int i) { return i % kHalf + i / kHalf * kPixels; }
};

// A double for each lane of an I32.
struct Reals {
    static PIXPREP_INLINE Reals of(I32 v) { return {{to_double(v), to_double(permute<UpperHalf>(v, v))}}; }

    // Towards zero. Values must fit an int32.
    PIXPREP_INLINE I32 cut() const { return permute<LowerHalves>(cut_to_int(half[0]), cut_to_int(half[1])); }

    PIXPREP_INLINE Reals floor() const { return {{round_down(half[0]), round_down(half[1])}}; }
    PIXPREP_INLINE bool is_zero() const { return !any((half[0] != 0) | (half[1] != 0)); }
    PIXPREP_INLINE Reals operator+(const Reals& b) const { return {{half[0] + b.half[0], half[1] + b.half[1]}}; }
    PIXPREP_INLINE Reals operator-(const Reals& b) const { return {{half[0] - b.half[0], half[1] - b.half[1]}}; }
    PIXPREP_INLINE Reals operator*(const Reals& b) const { return {{half[0] * b.half[0], half[1] * b.half[1]}}; }
    PIXPREP_INLINE Reals operator+(double b) const { return {{half[0] + b, half[1] + b}}; }
    PIXPREP_INLINE Reals operator*(double b) const { return {{half[0] * b, half[1] * b}}; }

    F64 half[2];
};

PIXPREP_INLINE Reals real(I32 v) { return Reals::of(v); }
PIXPREP_INLINE Reals real(const Reals& v) { return v; }

template <class V>
PIXPREP_INLINE Reals between(const V (&taps)[2], const Reals& at) {
    return real(taps[0]) + real(taps[1] - taps[0]) * at;
}

template <class V>
PIXPREP_INLINE Reals between(const V (&taps)[4], const Reals& at) {
    const V drop = taps[0] - taps[1];
    const V second = drop + drop + taps[2] - taps[3], third = taps[1] - taps[0] - taps[2] + taps[3];
    return real(taps[1]) + at * (real(taps[2] - taps[0]) + at * (real(second) + at * real(third)));
}

class Words {
  public:
    explicit Words(const View& source)
        : height(int32_t(source.shape[kRow])),
          width(int32_t(source.shape[kColumn])),
          pitch(width + 2 * kMargin),
          words_(int64_t(height + 2 * kMargin) * pitch + 2) {
        for (int64_t y = 0; y < height; ++y) {
            uint32_t* const row = words_.data() + (y + kMargin) * pitch + kMargin;
            read_row(source, source.data + y * source.stride[kRow], row);
            for (int k = 1; k <= kMargin; ++k) row[-k] = row[0], row[width - 1 + k] = row[width - 1];
        }
        auto row = [&](int64_t y) { return words_.data() + (y + kMargin) * pitch; };
        for (int k = 1; k <= kMargin; ++k) {
            std::memcpy(row(-k), row(0), 4 * pitch), std::memcpy(row(height - 1 + k), row(height - 1), 4 * pitch);
        }
    }

    const char* data() const { return reinterpret_cast<const char*>(words_.data()); }
    PIXPREP_INLINE I32 holds(I32 x, I32 y) const { return (U32(x) < uint32_t(width)) & (U32(y) < uint32_t(height)); }
    PIXPREP_INLINE U32 index(I32 x, I32 y) const { return (U32(y) + kMargin) * uint32_t(pitch) + U32(x) + kMargin; }

    const int32_t height, width, pitch;

  private:
    void read_row(const View& source, const char* from, uint32_t* to) const {
        const int64_t step = source.stride[kColumn], next = source.shape[kChannel] == 3 ? source.stride[kChannel] : 0;
        int64_t x = 0;
        if (kFastShuffle && next == 1 && magnitude(step) == 3) {
            // A block's four pixels are loaded with the four bytes after them, so the outermost are left for later.
            const U8 order =
                from_lanes<U8>([&](int i) { return uint8_t(3 * (step > 0 ? i / 4 % 4 : 3 - i / 4 % 4) + i % 4); });
            for (; step < 0 && x < lesser(2, width); ++x) to[x] = word(from + x * step, next);
            for (; x + kPixels + 2 <= width; x += kPixels) {
                store(to + x, shuffle_bytes(load_blocks(from + (step > 0 ? x : x + 3) * step, 4 * step), order));
            }
        } else if (next == 1 && step == 4) {
            std::memcpy(to, from, 4 * (x = width - 1));
        }
        for (; x < width; ++x) to[x] = word(from + x * step, next);
    }

    static uint32_t word(const char* pixel, int64_t next) {
        return uint8_t(pixel[0]) | uint8_t(pixel[next]) << 8 | uint8_t(pixel[2 * next]) << 16;
    }

    Scratch<uint32_t> words_;
};

// Calls make(x, y) for the words of each vector of the target's pixels.
template <class Make>
PIXPREP_INLINE void each_vector(const View& target, const Make& make) {
    const int64_t width = target.shape[kColumn], channels = target.shape[kChannel];
    const U8 order = from_lanes<U8>([](int i) { return uint8_t(i % 16 < 12 ? i % 16 + i % 16 / 3 : kZeroByte); });
    Scratch<char> row(3 * (width + kPixels));
    for (int64_t y = 0; y < target.shape[kRow]; ++y) {
        for (int64_t x = 0; x < width; x += kPixels) {
            const U32 words = make(int32_t(x), int32_t(y));
            if (channels == 3) store_blocks_closely<12>(row.data() + 3 * x, shuffle_bytes(U8(words), order));
            else store_low<kPixels>(row.data() + x, narrow_u8(I32(words & 0xff)));
        }
        std::memcpy(target.data + y * width * channels, row.data(), width * channels);
    }
}

// Without a turn or a shear, Pillow adds up the steps in doubles. Otherwise it has 16 bits of fraction.
void pick_nearest(const Words& words, const View& target, const double* m, U32 fill) {
    auto pick = [&](I32 x, I32 y) __attribute__((always_inline)) {
        const I32 inside = words.holds(x, y);
        return inside ? gather(words.data(), words.index(x, y) & U32(inside)) : fill;
    };
    if (m[1] == 0 && m[3] == 0) {
        Scratch<int32_t> columns(target.shape[kColumn] + kPixels), rows(target.shape[kRow]);
        auto tabulate = [](const Scratch<int32_t>& table, double start, double step) {
            double at = start + step * 0.5;
            for (size_t i = 0; i < table.bytes() / 4; ++i, at += step) table[i] = at < 0 ? -1 : int32_t(at);
        };
        tabulate(columns, m[2], m[0]), tabulate(rows, m[5], m[4]);
        return each_vector(target, [&](int32_t x, int32_t y) { return pick(load<I32>(&columns[x]), splat(rows[y])); });
    }
    auto fixed = [](double v) { return uint32_t(int64_t(__builtin_floor(v * 65536 + 0.5))); };
    const uint32_t xx = fixed(m[0]), xy = fixed(m[1]), x0 = fixed(m[2] + m[0] * 0.5 + m[1] * 0.5);
    const uint32_t yx = fixed(m[3]), yy = fixed(m[4]), y0 = fixed(m[5] + m[3] * 0.5 + m[4] * 0.5);
    each_vector(target, [&](uint32_t x, uint32_t y) {
        const U32 columns = lane_numbers<uint32_t>() + x;
        return pick(I32(columns * xx + (y * xy + x0)) >> 16, I32(columns * yx + (y * yy + y0)) >> 16);
    });
}

// taps[k] gets the word that lies k further than each lane's index.
PIXPREP_INLINE void load_taps(const char* words, const uint32_t* indices, U32 (&taps)[4]) {
    for (int k = 0; k < 4; ++k)
        taps[k] = U32(load_blocks([&](int b) { return words + 4 * size_t(indices[4 * b + k]); }));
    transpose(taps);
}

// Each lane's pixel, from `Rows` rows of taps that start `first` rows below its index.
template <int Taps, int Rows>
PIXPREP_INLINE U32 mix_taps(const Words& words, int64_t first, const uint32_t* indices, const Reals& across,
                            const Reals& down, int channels) {
    const bool one_column = across.is_zero();
    U32 taps[Rows][4], result{};
    for (int j = 0; j < Rows; ++j) load_taps(words.data() + 4 * (first + j) * words.pitch, indices, taps[j]);
    for (int shift = 0; shift < 8 * channels; shift += 8) {
        Reals rows[Rows];
        unrolled<Rows>([&](int j) __attribute__((always_inline)) {
            I32 levels[Taps];
            for (int k = 0; k < Taps; ++k) levels[k] = I32(taps[j][k] >> shift & 0xff);
            rows[j] = one_column ? real(levels[Taps / 2 - 1]) : between(levels, across);
        });
        if constexpr (Rows > 1) rows[0] = between(rows, down);
        result |= U32(clamp(rows[0].cut(), I32{}, splat(255))) << shift;
    }
    return result;
}

template <int Taps>
void interpolate(const Words& words, const View& target, const double* matrix, U32 fill) {
    constexpr int kBefore = Taps / 2 - 1;
    const double m[] = {matrix[0], matrix[1], matrix[2], matrix[3], matrix[4], matrix[5]};
    const int channels = int(target.shape[kChannel]);
    each_vector(target, [&](int32_t left, int32_t row) {
        const Reals columns = real(lane_numbers<int32_t>() + left) + 0.5;
        Reals x = columns * m[0] + m[1] * (row + 0.5) + m[2], y = columns * m[3] + m[4] * (row + 0.5) + m[5];
        const I32 inside = words.holds(x.floor().cut(), y.floor().cut());
        if (!any(inside)) return fill;
        x = x + -0.5, y = y + -0.5;
        const Reals across = x - x.floor(), down = y - y.floor();
        alignas(64) uint32_t indices[kPixels];
        store(indices, words.index(x.floor().cut() - kBefore, y.floor().cut() - kBefore) & U32(inside));

        // A shear or a shift along one axis lands on whole pixels along the other, where the result is that pixel's.
        const U32 result = down.is_zero() ? mix_taps<Taps, 1>(words, kBefore, indices, across, down, channels)
                                          : mix_taps<Taps, Taps>(words, 0, indices, across, down, channels);
        return inside ? result : fill;
    });
}

}  // namespace

void PIXPREP_ISA::affine(const View& source, const View& target, const Warping& warping) {
    const Words words(source);
    const auto [red, green, blue] = warping.fill;
    const U32 fill = splat(uint32_t(red) | uint32_t(green) << 8 | uint32_t(blue) << 16);
    switch (warping.filter) {
        case Filter::nearest: return pick_nearest(words, target, warping.to_source, fill);
        case Filter::bilinear: return interpolate<2>(words, target, warping.to_source, fill);
        default: return interpolate<4>(words, target, warping.to_source, fill);
    }
}

}  // namespace pixprep
