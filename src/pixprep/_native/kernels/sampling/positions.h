// Finds where in the source a run of target pixels falls.
//
// Note [Sampling in runs]
// Positions are worked out a vector at a time, and each vector is classed by its taps: all inside
// the image, all outside, or on an edge. Neighbours of one class then go to one loop. The inside
// loops have no bounds to check and load neighbouring taps together; only edges go tap by tap.
#pragma once

#include "kernels/sampling/matrix.h"
#include "kernels/sampling/sample.h"
#include "simd/casts.h"
#include "simd/lanes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

constexpr int kRun = 512;      // pixels
constexpr int kRowsAhead = 2;  // of the grid and the target. See Ahead

enum class Reach : uint8_t { inside, outside, edge };

template <class Real>
using Indices = Vec<int32_t, kLanes<Real>>;

template <class Real>
PIXPREP_INLINE Indices<Real> to_indices(Vec<Real> whole) {
    return __builtin_convertvector(whole, Indices<Real>);
}

template <class Real>
struct Positions {
    alignas(64) Real x[kRun];  // in source pixels, after padding; whole numbers for one tap
    alignas(64) Real y[kRun];
    alignas(64) int32_t offset[kRun];  // bytes from the image to the first tap, where the reach is inside
    Reach reach[kRun / kLanes<Real>];
};

inline double grid_value(const View& grid, const char* point, int axis) {
    point += axis * grid.stride[3];
    return grid.type == Type::f32 ? load<float>(point) : load<double>(point);
}

// One axis of the source, and what the padding mode does to positions along it.
template <class Real>
struct SourceAxis {
    using V = Vec<Real>;

    // `margin` more pixels must follow the last tap for a position to count as inside. If it is
    // negative, none does.
    SourceAxis(int64_t size, const Sampling& sampling, int margin) {
        const int before = (sampling.taps - 1) / 2, after = sampling.taps / 2;
        const Real span = Real(extent(size, sampling.align_corners));
        // Past these limits every tap is padding alike. They also keep NaN and inf from the integers.
        const int beyond = sampling.padding == Padding::zeros ? 3 : sampling.taps == 4;
        lowest = Real(-beyond), highest = Real(size - 1 + beyond);
        first_inside = Real(before), last_inside = margin < 0 ? -1 : Real(size - 1 - after - margin);
        first_touching = Real(-after), last_touching = Real(size - 1 + before);
        half_span = span / 2, period = span * 2;
        start = sampling.align_corners ? 0 : Real(-0.5);
    }

    V from_grid(V v) const { return (v + 1) * half_span + start; }

    V reflected(V v) const {
        const V distance = greater(v - start, start - v);
        const V folded = distance - round_down(lesser(distance / period, splat(Real(1 << 30)))) * period;
        return lesser(folded, period - folded) + start;
    }

    // Narrows from..to, to about the steps at which origin + slope * step is inside.
    void narrow(Real slope, Real origin, Real& from, Real& to) const {
        if (slope == 0) return;
        const Real a = (first_inside - origin) / slope, b = (last_inside - origin) / slope;
        from = clamp(lesser(a, b) + 1, from, to), to = clamp(greater(a, b), from, to);
    }

    V limited(V v) const { return clamp(v, splat(lowest), splat(highest)); }
    auto leaves(V whole) const { return (whole < first_inside) | (whole > last_inside); }
    auto holds(V v) const { return (v >= first_inside) & (v <= last_inside); }
    auto nears(V v) const { return (v > first_touching - 1) & (v < last_touching + 1); }
    auto touches(V whole) const { return (whole >= first_touching) & (whole <= last_touching); }

    Real lowest, highest, first_inside, last_inside, first_touching, last_touching, half_span, period, start;
};

template <class Real>
class Locator {
    using V = Vec<Real>;
    static constexpr int lanes = kLanes<Real>;

  public:
    // `margin` is how many pixels past its taps an inside loop may read, or -1 if there is no such loop.
    Locator(const View& source, const Sampling& sampling, int margin)
        : across_(source.shape[kColumn], sampling, has_short_offsets(source) ? margin : -1),
          down_(source.shape[kRow], sampling, 0),
          sampling_(sampling),
          steps_{uint32_t(source.stride[kColumn]), uint32_t(source.stride[kRow]),
                 sampling.taps == 4 ? uint32_t(source.stride[kColumn] + source.stride[kRow]) : 0} {}

    // Each of these fills whole vectors, the last one with harmless positions past `count`.
    void along_matrix(const Matrix& matrix, int64_t row, int64_t column, int count, Positions<Real>& found) const {
        const Real dx = Real(matrix.per_column[0]), x0 = Real(matrix.row_start(0, row));
        const Real dy = Real(matrix.per_column[1]), y0 = Real(matrix.row_start(1, row));
        auto at = [&](V steps, V& x, V& y) __attribute__((always_inline)) {
            const V columns = steps + Real(column);
            x = columns * dx + x0, y = columns * dy + y0;
        };
        auto next = [&](int i, V& x, V& y) __attribute__((always_inline)) { at(lane_numbers<Real>() + Real(i), x, y); };

        // A line whose ends are inside needs no checks between them, unless reflecting is to round it.
        Real from = 0, to = Real(count);
        across_.narrow(dx, Real(column) * dx + x0, from, to), down_.narrow(dy, Real(column) * dy + y0, from, to);
        int begin = (int(from) + lanes - 1) / lanes * lanes, end = int(to) / lanes * lanes;
        V x, y;
        at(lane_numbers<Real>() > 0 ? splat(Real(begin)) : splat(Real(end - 1)), x, y);
        if (begin >= end || sampling_.padding == Padding::reflection || !all(across_.holds(x) & down_.holds(y))) {
            begin = end = 0;
        }
        locate(0, begin, found, next);
        locate(end, count, found, next);
        std::memset(found.reach + begin / lanes, int(Reach::inside), (end - begin) / lanes);
        const Steps steps = steps_;
        const bool nearest = sampling_.taps == 1;
        V offsets = lane_numbers<Real>() + Real(begin);
        for (int i = begin; i < end; i += lanes, offsets += lanes) {
            at(offsets, x, y);
            keep_inside(steps, nearest, i, x, y, found);
        }
    }

    void along_grid(const View& grid, const char* points, int count, Positions<Real>& found) const {
        const int64_t ahead = kRowsAhead * grid.stride[1];
        // Whole vectors are read where they lie, if they can be. The rest are copied.
        const bool dense =
            grid.item_size == sizeof(Real) && grid.stride[3] == sizeof(Real) && grid.stride[2] == 2 * sizeof(Real);
        const int in_place = dense ? count - count % lanes : 0;
        Real copy[2 * kRun];
        for (int i = 2 * in_place; i < 2 * count; ++i)
            copy[i] = Real(grid_value(grid, points + i / 2 * grid.stride[2], i % 2));
        for (int i = 2 * count; i % (2 * lanes); ++i) copy[i] = 0;
        const SourceAxis<Real> across = across_, down = down_;
        locate(0, count, found, [&](int i, V& x, V& y) __attribute__((always_inline)) {
            const char* at = (i < in_place ? points : reinterpret_cast<const char*>(copy)) + 2 * sizeof(Real) * i;
            prefetch<2 * kVectorBytes>(at, ahead);
            const V a = V(load_blocks(at, 32)), b = V(load_blocks(at + 16, 32));
            x = across.from_grid(evens(a, b)), y = down.from_grid(odds(a, b));
        });
    }

  private:
    struct Steps {
        uint32_t column, row, back_to_first_tap;

        // For positions that are inside, and so not negative.
        PIXPREP_INLINE auto offsets(Indices<Real> x, Indices<Real> y) const {
            using Offsets = Vec<uint32_t, lanes>;
            return Offsets(x) * column + Offsets(y) * row;
        }
        PIXPREP_INLINE auto first_taps(V x, V y) const {
            return offsets(to_indices<Real>(x), to_indices<Real>(y)) - back_to_first_tap;
        }
    };

    // The loops for one tap need only its offset.
    static PIXPREP_INLINE void keep_inside(const Steps& steps, bool nearest, int i, V x, V y, Positions<Real>& found) {
        if (!nearest) {
            store(found.x + i, x), store(found.y + i, y), store(found.offset + i, steps.first_taps(x, y));
        } else if constexpr (sizeof(Real) == 4) {
            store(found.offset + i, steps.offsets(round_to_int(x), round_to_int(y)));
        } else {
            store(found.offset + i, steps.first_taps(rounded(x), rounded(y)));
        }
    }

    // Half to even: the sum has no bits left for a fraction.
    static PIXPREP_INLINE V rounded(V v) {
        constexpr Real large = sizeof(Real) == 4 ? 0x1.8p23 : 0x1.8p52;
        return v + large - large;
    }

    // Whether offsets fit an int32, and indices a float.
    static bool has_short_offsets(const View& source) {
        auto bytes = [&](Axis axis) { return source.shape[axis] * magnitude(source.stride[axis]); };
        return bytes(kRow) + bytes(kColumn) <= INT32_MAX &&
               greater(source.shape[kRow], source.shape[kColumn]) < 1 << 24;
    }

    template <class Next>
    PIXPREP_INLINE void locate(int begin, int end, Positions<Real>& found, const Next& next) const {
        const SourceAxis<Real> across = across_, down = down_;
        const bool reflects = sampling_.padding == Padding::reflection, pads = sampling_.padding == Padding::zeros;
        const bool nearest = sampling_.taps == 1;
        const Steps steps = steps_;
        for (int i = begin; i < end; i += lanes) {
            V x, y;
            next(i, x, y);
            // Most vectors are well inside, and a loop of their own keeps its constants in registers.
            while (!reflects && all(across.holds(x) & down.holds(y))) {
                keep_inside(steps, nearest, i, x, y, found);
                found.reach[unsigned(i) / lanes] = Reach::inside;
                if ((i += lanes) >= end) return;
                next(i, x, y);
            }
            if (pads && !any(across.nears(x) & down.nears(y))) {
                found.reach[unsigned(i) / lanes] = Reach::outside;
                continue;
            }
            if (reflects) x = across.reflected(x), y = down.reflected(y);
            x = across.limited(x), y = down.limited(y);
            if (nearest) x = rounded(x), y = rounded(y);
            store(found.x + i, x);
            store(found.y + i, y);
            if (!nearest) x = round_down(x), y = round_down(y);
            Reach reach = Reach::inside;
            if (any(across.leaves(x) | down.leaves(y))) {
                reach = pads && !any(across.touches(x) & down.touches(y)) ? Reach::outside : Reach::edge;
            } else {
                store(found.offset + i, steps.first_taps(x, y));
            }
            found.reach[i / lanes] = reach;
        }
    }

    const SourceAxis<Real> across_, down_;
    const Sampling& sampling_;
    const Steps steps_;
};

// A turned row crosses many source rows and meets only a few new cache lines, in no order that the hardware can
// predict. It also starts late on each of a tile's rows. So the loops ask for the lines of later rows, a few with each
// vector: asking for a whole run's at once would stall them.
struct Ahead {
    // For a vector of pixels with these offsets, whose results are the `Bytes` at `out`.
    template <int Lanes, int Bytes>
    PIXPREP_INLINE void fetch(const char* image, const int32_t* offset, const char* out) const {
        constexpr int every = Bytes <= 64 ? Lanes : Bytes <= 128 ? Lanes / 2 : 1;
        if (!target) return;
        for (int i = 0; i < Lanes; i += every) prefetch<1>(image, source + offset[i + phase % every]);
        prefetch<Bytes>(out, target);
    }

    int64_t source, target;  // bytes from a pixel to that of a later row. With a `target` of 0, nothing is asked for
    unsigned phase;          // which of a vector's pixels ask. It changes with the row, so that no line is passed over
};

// What a sampling loop works on: some whole vectors of one run.
template <class Real>
struct Span {
    const View& source;
    const Sampling& sampling;
    const Positions<Real>& positions;
    const char* image;
    char* out;                         // channel 0 of the run's first pixel
    int64_t channel_step, pixel_step;  // of `out`
    int begin, end;
    Ahead ahead;
};

template <class Real>
using Loop = void (*)(const Span<Real>&);

// The loops for one source. `inside` writes pixels if `packed`, and otherwise planes.
template <class Real>
struct Loops {
    Loop<Real> inside, edge;
    bool packed;
    int margin;  // see Locator
};

inline bool has_packed_pixels(const View& image) {
    return image.shape[kChannel] > 1 && image.stride[kChannel] == image.item_size &&
           image.stride[kColumn] >= image.shape[kChannel] * image.item_size;
}

}  // namespace
}  // namespace pixprep
