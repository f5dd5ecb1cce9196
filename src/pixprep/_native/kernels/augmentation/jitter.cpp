// A few rows at a time become planes of floats in L1 cache, take each change there, and go on through `convert`.
// Contrast needs the mean grey of the whole picture, so the changes before it are first made once for that alone.
#include "kernels/augmentation/jitter.h"

#include "kernels/convert/convert.h"
#include "runtime/scratch.h"
#include "simd/casts.h"
#include "simd/planes.h"
#include "simd/products.h"

namespace pixprep {
namespace {

constexpr int kPixels = kLanes<float>;
constexpr int64_t kBandPixels = 2048;

struct Rgb {
    F32 of[3];

    PIXPREP_INLINE F32 grey() const {
        return multiply_add(of[0], splat(0.2989f), multiply_add(of[1], splat(0.587f), of[2] * 0.114f));
    }

    PIXPREP_INLINE void blend(float factor, F32 offset) {
        for (F32& level : of) level = clamp(multiply_add(level, splat(factor), offset), F32{}, splat(255.0f));
    }

    // Hue times chroma runs round the hexagon in levels, so it takes no division. `sixths` is from 0 to 6.
    PIXPREP_INLINE void turn_hue(float sixths) {
        const auto [red, green, blue] = of;
        const F32 value = greater(greater(red, green), blue), chroma = value - lesser(lesser(red, green), blue);
        const F32 two = chroma + chroma, round = chroma * 6.0f;
        F32 hue = value == red ? green - blue : value == green ? blue - red + two : red - green + two + two;
        hue = multiply_add(chroma, splat(sixths), hue);  // from -1 to 11 sixths
        hue = hue > round ? hue - round : hue;
        auto apart = [&](F32 from) __attribute__((always_inline)) { return F32(I32(hue - from) & 0x7fffffff); };
        const F32 distances[] = {lesser(apart(F32{}), apart(round)), lesser(apart(two), apart(round + two)),
                                 lesser(apart(two + two), apart(-two))};
        for (int c = 0; c < 3; ++c) of[c] = value - clamp(distances[c] - chroma, F32{}, chroma);
    }
};

class Band {
  public:
    Band(const View& source, bool bgr)
        : rows(lesser(source.shape[kRow], greater<int64_t>(kBandPixels / source.shape[kColumn], 1))),
          source_(source),
          pitch_((rows * source.shape[kColumn] + 15) / 16 * 16),
          bgr_(bgr),
          bytes_(3 * pitch_),
          levels_(3 * pitch_) {}

    void read(int64_t top) {
        const int64_t width = source_.shape[kColumn];
        const bool packed = source_.stride[kChannel] == 1 && source_.stride[kColumn] == 3;
        count_ = lesser(rows, source_.shape[kRow] - top) * width;
        for (int64_t done = 0; done < count_; done += width) {
            const char* const row = source_.data + top++ * source_.stride[kRow];
            if (packed) split(row, bytes_.data() + done, pitch_, width, 3, 1);
            for (int c = 0; !packed && c < 3; ++c) {
                copy_strided(row + c * source_.stride[kChannel], source_.stride[kColumn],
                             bytes_.data() + c * pitch_ + done, 1, width, 1);
            }
        }
        for (int c = 0; c < 3; ++c) std::memset(bytes_.data() + c * pitch_ + count_, 0, pitch_ - count_);
        const char* const bytes = bytes_.data();
        float* const levels = levels_.data();
        for (int64_t i = 0, end = 3 * pitch_; i < end; i += kPixels)
            store(levels + i, load_as<float, uint8_t>(bytes + i));
    }

    void change(const Jitter::Change& change, float mean) {
        const float factor = float(change.factor), rest = 1 - factor;
        switch (change.kind) {
            case Jitter::Kind::brightness: return each([=](Rgb& rgb) { rgb.blend(factor, F32{}); });
            case Jitter::Kind::contrast: return each([=](Rgb& rgb) { rgb.blend(factor, splat(rest * mean)); });
            case Jitter::Kind::saturation: return each([=](Rgb& rgb) { rgb.blend(factor, rest * rgb.grey()); });
            default: return each([sixths = 6 * (factor + (factor < 0))](Rgb& rgb) { rgb.turn_hue(sixths); });
        }
    }

    // Past the last pixel all is black, and no change but contrast alters that.
    double total_grey() {
        F32 sums{};
        each([&](Rgb& rgb) { sums += rgb.grey(); });
        double total = 0;
        for (int i = 0; i < kPixels; ++i) total += sums[i];
        return total;
    }

    View view(int64_t channels) const {
        const int64_t width = source_.shape[kColumn];
        char* const data = reinterpret_cast<char*>(levels_.data());
        return {data, Type::f32, 4, false, {1, channels, count_ / width, width}, {0, 4 * pitch_, 4 * width, 4}};
    }

    const int64_t rows;

  private:
    template <class Body>
    PIXPREP_INLINE void each(const Body& body) {
        float* const planes[] = {levels_.data() + 2 * bgr_ * pitch_, levels_.data() + pitch_,
                                 levels_.data() + 2 * !bgr_ * pitch_};
        for (int64_t i = 0, end = count_; i < end; i += kPixels) {
            Rgb rgb{{load<F32>(planes[0] + i), load<F32>(planes[1] + i), load<F32>(planes[2] + i)}};
            body(rgb);
            for (int c = 0; c < 3; ++c) store(planes[c] + i, rgb.of[c]);
        }
    }

    const View& source_;
    const int64_t pitch_;
    const bool bgr_;
    Scratch<char> bytes_;
    Scratch<float> levels_;
    int64_t count_ = 0;
};

}  // namespace

void PIXPREP_ISA::jitter(const View& source, const View& target, const Jitter& jitter, const Scaling& scaling) {
    const int64_t height = source.shape[kRow];
    Band band(source, jitter.bgr);
    int before = 0;
    while (before < jitter.count && jitter.changes[before].kind != Jitter::Kind::contrast) ++before;
    double total = 0;
    for (int64_t top = 0; before < jitter.count && top < height; top += band.rows) {
        band.read(top);
        for (int i = 0; i < before; ++i) band.change(jitter.changes[i], 0);
        total += band.total_grey();
    }
    const float mean = float(total / double(height * source.shape[kColumn]));
    for (int64_t top = 0; top < height; top += band.rows) {
        band.read(top);
        for (int i = 0; i < jitter.count; ++i) band.change(jitter.changes[i], mean);
        const View levels = band.view(target.shape[kChannel]);
        View part = target;
        part.data += top * target.stride[kRow], part.shape[kRow] = levels.shape[kRow];
        PIXPREP_ISA::convert(levels, part, scaling, true);
    }
}

}  // namespace pixprep
