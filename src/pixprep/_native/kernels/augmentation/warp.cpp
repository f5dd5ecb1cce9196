// Each lane holds one pixel of the target, with weights of its own. A row's taps are taken four at a time: the four
// bytes of one channel fill a lane, so two multiplications of pairs weigh them.
#include "kernels/augmentation/warp.h"

#include "kernels/convert/convert.h"
#include "runtime/pool.h"
#include "runtime/scratch.h"
#include "simd/casts.h"
#include "simd/lanes.h"
#include "simd/planes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

constexpr int kPixels = kLanes<float>, kGroup = 4, kBandRows = 16;
constexpr int64_t kTapsPerThread = 256 * 1024;
constexpr float kOne = 1 << 14;  // as a weight of 16 bits

PIXPREP_INLINE F32 absolute(F32 v) { return F32(I32(v) & 0x7fffffff); }

// The filter along one of the source's axes.
struct AxisTaps {
    AxisTaps(const double* row, int64_t size, Filter filter, int multiple)
        : per_column(row[0]), per_row(row[1]), origin(row[2]), size(float(size)) {
        const double span = __builtin_sqrt(per_column * per_column + per_row * per_row);
        const double stretch = filter == Filter::nearest ? 1 : greater(span, 1.0);
        reach = float(stretch * (filter == Filter::nearest ? 0.5 : filter == Filter::bilinear ? 1 : 2));
        count = int64_t(lesser(__builtin_ceil(2.0 * reach), double(size)));
        count = (count + multiple - 1) / multiple * multiple;
        per_stretch = float(1 / stretch), per_span = float(1 / span);
        last_first = float(greater<int64_t>(size - count, 0));
    }

    F32 positions(int64_t x, int64_t y) const {
        const float start = float(per_column * (double(x) + 0.5) + per_row * (double(y) + 0.5) + origin);
        return multiply_add(lane_numbers<float>(), splat(float(per_column)), splat(start));
    }

    template <Filter Kind>
    PIXPREP_INLINE F32 covered(F32 position) const {
        if constexpr (Kind == Filter::nearest) return (position >= 0) & (position < size) ? splat(1.0f) : F32{};
        return clamp(multiply_add(lesser(position, size - position), splat(per_span), splat(0.5f)), F32{}, splat(1.0f));
    }

    // The first tap, moved so that all lie inside; and its distance from the centre.
    template <Filter Kind>
    PIXPREP_INLINE I32 first(F32 position, F32& distance) const {
        F32 centre = clamp(position, splat(0.5f), splat(size - 0.5f));
        centre = Kind == Filter::nearest ? round_down(centre) : centre - 0.5f;
        const F32 tap = clamp(round_down(centre + (1 - reach)), F32{}, splat(last_first));
        distance = (tap - centre) * per_stretch;
        return round_to_int(tap);
    }

    template <Filter Kind>
    static PIXPREP_INLINE F32 weight(F32 distance) {
        const F32 d = absolute(distance);
        if constexpr (Kind != Filter::bicubic) return greater(1.0f - d, F32{});
        const F32 far = lesser(d, splat(2.0f));
        return d < 1 ? (1.5f * d - 2.5f) * d * d + 1.0f : ((-0.5f * far + 2.5f) * far - 4.0f) * far + 2.0f;
    }

    double per_column, per_row, origin;
    float size, reach, per_stretch, per_span, last_first;
    int64_t count;
};

// Where each lane's first tap lies.
template <class Offset>
struct Corners {
    PIXPREP_INLINE const char* at(int lane, int64_t offset) const { return image + (offset + offsets[lane]); }

    const char* image;
    Offset offsets[kPixels];
};

// Each of these gives the group of taps at `offset` from each lane's corner, for each channel.
struct Interleaved {
    explicit Interleaved(const View& source) {
        const int64_t step = source.stride[kColumn], channel = source.stride[kChannel];
        start = lesser<int64_t>(2 * channel, 0);
        order = from_lanes<U8>([&](int i) { return uint8_t((i % 4 * step + i % 16 / 4 % 3 * channel - start) & 15); });
    }

    static bool suits(const View& source) {
        const int64_t step = source.stride[kColumn];
        return kFastShuffle && step > 0 && 3 * step + 2 * magnitude(source.stride[kChannel]) < 16 &&
               source.shape[kRow] * magnitude(source.stride[kRow]) + source.shape[kColumn] * step < INT32_MAX / 2;
    }

    PIXPREP_INLINE void operator()(const Corners<int32_t>& corners, int64_t offset, int64_t, I32* taps) const {
        I32 pixels[4];
        for (int j = 0; j < 4; ++j) {
            const U8 run = load_blocks([&](int b) { return corners.at(j + 4 * b, offset + start); });
            pixels[j] = I32(shuffle_bytes(run, order));
        }
        transpose(pixels);
        for (int c = 0; c < 3; ++c) taps[c] = pixels[c];
    }

    int64_t start;
    U8 order;
};

struct Planar {
    PIXPREP_INLINE void operator()(const Corners<int64_t>& corners, int64_t offset, int64_t, I32* taps) const {
        for (int c = 0; c < 3; ++c, offset += source.stride[kChannel]) {
            taps[c] = from_lanes<I32>([&](int i) { return load<int32_t>(corners.at(i, offset)); });
        }
    }

    const View& source;
};

// For any strides, and for an image that ends within the group.
struct Bytewise {
    PIXPREP_OUTLINE void operator()(const Corners<int64_t>& corners, int64_t offset, int64_t remaining,
                                    I32* taps) const {
        for (int c = 0; c < 3; ++c, offset += source.stride[kChannel]) {
            U8 bytes{};
            for (int i = 0; i < kPixels; ++i) {
                for (int k = 0; k < lesser<int64_t>(remaining, kGroup); ++k) {
                    bytes[kGroup * i + k] = *corners.at(i, offset + k * source.stride[kColumn]);
                }
            }
            taps[c] = I32(bytes);
        }
    }

    const View& source;
};

template <Filter Kind>
class Warper {
  public:
    Warper(const View& source, const Warping& warping)
        : source_(source),
          across_(warping.to_source, source.shape[kColumn], Kind, kGroup),
          down_(warping.to_source + 3, source.shape[kRow], Kind, 1),
          interleaved_(source),
          row_weights_(down_.count) {
        int64_t highest = 0;
        for (int axis = kChannel; axis <= kColumn; ++axis) {
            highest += greater<int64_t>((source.shape[axis] - 1) * source.stride[axis], 0);
        }
        last_corner_ = highest - 15 - interleaved_.start - (across_.count - kGroup) * source.stride[kColumn] -
                       greater<int64_t>((down_.count - 1) * source.stride[kRow], 0);
        for (int c = 0; c < 3; ++c) fill_[c] = splat(float(warping.fill[c]));
    }

    // Writes whole vectors to three planes.
    void row(int64_t y, int64_t width, char* planes, int64_t pitch) const {
        const bool one_group = across_.count == kGroup;
        if (one_group && down_.count == 2) return row<2>(y, width, planes, pitch);
        if (one_group && down_.count == 3) return row<3>(y, width, planes, pitch);
        if (one_group && down_.count == 4) return row<4>(y, width, planes, pitch);
        row<0>(y, width, planes, pitch);
    }

  private:
    // For one group of taps in each of `Rows` rows, or with 0 for any number of taps.
    template <int Rows>
    __attribute__((noinline)) void row(int64_t y, int64_t width, char* planes, int64_t pitch) const {
        const bool interleaved = source_.shape[kColumn] >= across_.count && Interleaved::suits(source_);
        const AxisTaps across = across_, down = down_;
        for (int64_t x = 0; x < width; x += kPixels) {
            const F32 u = across.positions(x, y), v = down.positions(x, y);
            const F32 covered = across.covered<Kind>(u) * down.covered<Kind>(v);
            F32 levels[] = {fill_[0], fill_[1], fill_[2]};
            if (any(covered > 0)) {
                F32 du, dv;
                bool done = false;
                const I32 left = across.first<Kind>(u, du), top = down.first<Kind>(v, dv);
                if (interleaved) {
                    const I32 offsets = left * int32_t(source_.stride[kColumn]) + top * int32_t(source_.stride[kRow]);
                    done = !any(offsets > int32_t(last_corner_));
                    Corners<int32_t> corners{source_.data, {}};
                    store(corners.offsets, offsets);
                    if (done) sum<Rows>(interleaved_, corners, du, dv, levels);
                }
                if (!done) sum_anywhere(left, top, du, dv, levels);
                for (int c = 0; c < 3; ++c) {
                    levels[c] = multiply_add(clamp(levels[c], F32{}, splat(255.0f)) - fill_[c], covered, fill_[c]);
                }
            }
            for (int c = 0; c < 3; ++c) store_as<uint8_t, float>(planes + c * pitch + x, levels[c]);
        }
    }

    __attribute__((noinline)) void sum_anywhere(I32 left, I32 top, F32 du, F32 dv, F32* levels) const {
        Corners<int64_t> corners{source_.data, {}};
        for (int i = 0; i < kPixels; ++i) {
            corners.offsets[i] = left[i] * source_.stride[kColumn] + top[i] * source_.stride[kRow];
        }
        const bool planar = source_.shape[kColumn] >= across_.count && source_.stride[kColumn] == 1;
        if (planar) sum<0>(Planar{source_}, corners, du, dv, levels);
        else sum<0>(Bytewise{source_}, corners, du, dv, levels);
    }

    template <int Rows, class Load, class Offset>
    PIXPREP_INLINE void sum(const Load& load_taps, const Corners<Offset>& corners, F32 du, F32 dv, F32* levels) const {
        const int64_t rows = Rows ? Rows : down_.count, columns = Rows ? kGroup : across_.count;
        F32 sums[3] = {}, across_total{}, down_total{}, few_weights[Rows + 1];
        F32* const row_weights = Rows ? few_weights : row_weights_.data();
        for (int64_t row = 0; row < rows; ++row) {
            down_total += row_weights[row] = AxisTaps::weight<Kind>(dv + float(row) * down_.per_stretch);
        }
        for (int64_t column = 0; column < columns; column += kGroup) {
            const int64_t remaining = source_.shape[kColumn] - column;
            I32 w[kGroup] = {};
            for (int k = 0; k < kGroup; ++k) {
                if (std::is_same_v<Load, Bytewise> && k >= remaining) break;
                w[k] = round_to_int(AxisTaps::weight<Kind>(du + float(column + k) * across_.per_stretch) * kOne);
            }
            across_total += to_float(w[0] + w[1] + w[2] + w[3]);
            const I32 even = (w[0] & 0xffff) | I32(U32(w[2]) << 16), odd = (w[1] & 0xffff) | I32(U32(w[3]) << 16);
            for (int64_t row = 0; row < rows; ++row) {
                I32 taps[3];
                load_taps(corners, row * source_.stride[kRow] + column * source_.stride[kColumn], remaining, taps);
                for (int c = 0; c < 3; ++c) {
                    const I32 weighed =
                        add_pairs(multiply_pairs(taps[c] & 0xff00ff, even), I32(Vec<uint16_t>(taps[c]) >> 8), odd);
                    sums[c] = multiply_add(to_float(weighed), row_weights[row], sums[c]);
                }
            }
        }
        const F32 share = 1.0f / (across_total * down_total);
        for (int c = 0; c < 3; ++c) levels[c] = sums[c] * share;
    }

    const View& source_;
    const AxisTaps across_, down_;
    const Interleaved interleaved_;
    int64_t last_corner_;  // past this offset, an interleaved load would leave the image's memory
    F32 fill_[3];
    Scratch<F32> row_weights_;
};

template <Filter Kind>
void warp_with(const View& source, const View& target, const Warping& warping, const Scaling* scaling) {
    const int64_t height = target.shape[kRow], width = target.shape[kColumn], pitch = width + kPixels;
    parallel_for(height, kTapsPerThread / (16 * width) + 1, [&](int64_t begin, int64_t end) {
        const Warper<Kind> warper(source, warping);
        Scratch<char> planes(3 * kBandRows * pitch);
        View band{
            planes.data(), Type::u8, 1, false, {1, target.shape[kChannel], 0, width}, {0, kBandRows * pitch, pitch, 1}};
        for (int64_t top = begin; top < end; top += kBandRows) {
            View part = target;
            part.data += top * target.stride[kRow];
            part.shape[kRow] = band.shape[kRow] = lesser<int64_t>(kBandRows, end - top);
            for (int64_t y = 0; y < part.shape[kRow]; ++y) {
                warper.row(top + y, width, band.data + y * pitch, band.stride[kChannel]);
                for (int64_t c = 0; !scaling && c < target.shape[kChannel]; ++c) {
                    copy_strided(band.data + y * pitch + c * band.stride[kChannel], 1,
                                 part.data + y * target.stride[kRow] + c * target.stride[kChannel],
                                 target.stride[kColumn], width, 1);
                }
            }
            if (scaling) PIXPREP_ISA::convert(band, part, *scaling, true);
        }
    });
}

}  // namespace

void PIXPREP_ISA::warp(const View& source, const View& target, const Warping& warping, const Scaling* scaling) {
    switch (warping.filter) {
        case Filter::nearest: return warp_with<Filter::nearest>(source, target, warping, scaling);
        case Filter::bilinear: return warp_with<Filter::bilinear>(source, target, warping, scaling);
        default: return warp_with<Filter::bicubic>(source, target, warping, scaling);
    }
}

}  // namespace pixprep
