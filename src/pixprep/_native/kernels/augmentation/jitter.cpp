// A few rows at a time become planes of floats in L1 cache, take each change there, and go on through `convert`.
// Contrast needs the mean grey of the whole picture, so the changes before it are first made once for that alone.
#include "kernels/augmentation/jitter.h"

#include "kernels/augmentation/colors.h"
#include "kernels/convert/convert.h"
#include "runtime/scratch.h"
#include "simd/planes.h"

namespace pixprep {
namespace {

constexpr int kPixels = kLanes<float>;
constexpr int64_t kBandPixels = 2048;

class Band {
  public:
    // The band holds each row from right to left if it is `mirrored`.
    Band(const View& source, bool bgr, bool mirrored)
        : rows(lesser(source.shape[kRow], greater<int64_t>(kBandPixels / source.shape[kColumn], 1))),
          source_(source),
          pitch_((rows * source.shape[kColumn] + 15) / 16 * 16),
          bgr_(bgr),
          mirrored_(mirrored),
          bytes_(7 * pitch_),
          levels_(3 * pitch_) {}

    void read(int64_t top) {
        const int64_t width = source_.shape[kColumn], height = lesser(rows, source_.shape[kRow] - top);
        count_ = height * width;
        // With the rows in reverse, reversing each whole plane leaves them in order and mirrored.
        char* const planes = bytes_.data() + (mirrored_ ? 3 * pitch_ : 0);
        for (int64_t y = 0; y < height; ++y) split_row(top + y, planes + (mirrored_ ? height - 1 - y : y) * width);
        for (int c = 0; c < 3; ++c) {
            if (mirrored_) reverse_items(planes + c * pitch_, bytes_.data() + c * pitch_, count_, 1);
            std::memset(bytes_.data() + c * pitch_ + count_, 0, pitch_ - count_);
        }
        const char* const bytes = bytes_.data();
        float* const levels = levels_.data();
        for (int64_t i = 0, end = 3 * pitch_; i < end; i += kPixels)
            store(levels + i, load_as<float, uint8_t>(bytes + i));
    }

    template <class Math>
    void change(const Jitter::Change& change, float mean) {
        if (change.kind == Jitter::Kind::hue) {
            return each([turns = change.factor](Rgb& rgb) { Math::turn_hue(rgb, turns); });
        }
        const Mix mix(change.factor);
        auto blend = [mix](Rgb& rgb, F32 other) __attribute__((always_inline)) {
            for (F32& level : rgb.of) level = Math::blend(level, other, mix);
        };
        if (change.kind == Jitter::Kind::saturation) return each([=](Rgb& rgb) { blend(rgb, Math::grey(rgb)); });
        each([=, other = splat(change.kind == Jitter::Kind::contrast ? mean : 0)](Rgb& rgb) { blend(rgb, other); });
    }

    // Past the last pixel all is black, and no change but contrast alters that.
    template <class Math>
    double total_grey() {
        F32 sums{};
        each([&](Rgb& rgb) { sums += Math::grey(rgb); });
        double total = 0;
        for (int i = 0; i < kPixels; ++i) total += sums[i];
        return total;
    }

    void write_bytes(char* pixels, int64_t channels) {
        char* const bytes = bytes_.data();
        const float* const levels = levels_.data();
        for (int64_t i = 0, end = channels * pitch_; i < end; i += kPixels)
            store_as<uint8_t, float>(bytes + i, load<F32>(levels + i));
        if (channels == 3) merge(bytes, pitch_, pixels, count_, 3, 1);
        else std::memcpy(pixels, bytes, count_);
    }

    View view(int64_t channels) const {
        const int64_t width = source_.shape[kColumn];
        char* const data = reinterpret_cast<char*>(levels_.data());
        return {data, Type::f32, 4, false, {1, channels, count_ / width, width}, {0, 4 * pitch_, 4 * width, 4}};
    }

    const int64_t rows;

  private:
    // It may write a fourth plane. The spare byte of the last pixel is not read, since it may lie past the end.
    void split_row(int64_t y, char* planes) const {
        const char* const row = source_.data + y * source_.stride[kRow];
        const int64_t width = source_.shape[kColumn], step = source_.stride[kColumn];
        const int64_t whole = source_.stride[kChannel] == 1 && (step == 3 || step == 4) ? width - (step == 4) : 0;
        if (whole) split(row, planes, pitch_, whole, int(step), 1);
        for (int c = 0; whole < width && c < 3; ++c) {
            copy_strided(row + whole * step + c * source_.stride[kChannel], step, planes + c * pitch_ + whole, 1,
                         width - whole, 1);
        }
    }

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
    const bool bgr_, mirrored_;
    Scratch<char> bytes_;
    Scratch<float> levels_;
    int64_t count_ = 0;
};

template <class Math>
void jitter_with(const View& source, View target, const Jitter& jitter, const Scaling* scaling) {
    const int64_t height = source.shape[kRow], width = source.shape[kColumn];
    const bool mirrored = target.stride[kColumn] < 0;
    if (mirrored) target.data += (width - 1) * target.stride[kColumn], target.stride[kColumn] *= -1;
    Band band(source, jitter.bgr, mirrored);
    int before = 0;
    while (before < jitter.count && jitter.changes[before].kind != Jitter::Kind::contrast) ++before;
    double total = 0;
    for (int64_t top = 0; before < jitter.count && top < height; top += band.rows) {
        band.read(top);
        for (int i = 0; i < before; ++i) band.change<Math>(jitter.changes[i], 0);
        total += band.total_grey<Math>();
    }
    const float mean = Math::mean(total, double(height * width));
    for (int64_t top = 0; top < height; top += band.rows) {
        band.read(top);
        for (int i = 0; i < jitter.count; ++i) band.change<Math>(jitter.changes[i], mean);
        if (!scaling) {
            band.write_bytes(target.data + top * target.stride[kRow], target.shape[kChannel]);
            continue;
        }
        const View levels = band.view(target.shape[kChannel]);
        View part = target;
        part.data += top * target.stride[kRow], part.shape[kRow] = levels.shape[kRow];
        PIXPREP_ISA::convert(levels, part, *scaling, true);
    }
}

}  // namespace

void PIXPREP_ISA::jitter(const View& source, const View& target, const Jitter& jitter, const Scaling* scaling) {
    switch (jitter.rounding) {
        case Rounding::pillow: return jitter_with<AsPillow>(source, target, jitter, scaling);
        case Rounding::torchvision: return jitter_with<AsTorchvision>(source, target, jitter, scaling);
        default: return jitter_with<Unrounded>(source, target, jitter, scaling);
    }
}

}  // namespace pixprep
