// A row is a run of items, in which a pixel's neighbour is one item further for each channel. So one loop serves grey
// and RGB, along the rows and down the columns.
#include "kernels/augmentation/blur.h"

#include "kernels/augmentation/colors.h"
#include "runtime/scratch.h"

namespace pixprep {
namespace {

using U16 = Vec<uint16_t>;
constexpr int kPasses = 3;

struct Shape {
    explicit Shape(const View& image)
        : height(image.shape[kRow]),
          step(image.shape[kChannel]),
          items(image.shape[kColumn] * step),
          pitch((items + 63) / 64 * 64) {}

    const int64_t height, step, items;
    const int64_t pitch;  // items rounded up to whole vectors
};

// Rows of bytes that can be read and written in whole vectors, and for `margin` bytes on each side.
class Rows {
  public:
    Rows(const Shape& shape, int64_t count, int64_t margin)
        : margin_((margin + 63) / 64 * 64), pitch_(shape.pitch + 2 * margin_), bytes_(count * pitch_) {
        std::memset(bytes_.data(), 0, bytes_.bytes());
    }

    char* operator[](int64_t row) const { return bytes_.data() + row * pitch_ + margin_; }

  private:
    const int64_t margin_, pitch_;
    Scratch<char> bytes_;
};

// `taps` has the addresses of 2 * radius + 3 runs. Even and odd bytes are summed apart, so nothing is shuffled.
template <class Radius>
PIXPREP_INLINE void sum_box(const char* const* __restrict taps, Radius radius, BoxBlur blur, int64_t items, char* out) {
    for (int64_t i = 0; i < items; i += kVectorBytes) {
        const U16 first = load<U16>(taps[0] + i), last = load<U16>(taps[2 * radius + 2] + i);
        const U16 outer[] = {(first & 0xff) + (last & 0xff), (first >> 8) + (last >> 8)};
        U16 inner[2] = {};
        for (int k = 1; k <= 2 * radius + 1; ++k) {
            const U16 levels = load<U16>(taps[k] + i);
            inner[0] += levels & 0xff, inner[1] += levels >> 8;
        }
        U32 levels{};
        for (int odd = 0; odd < 2; ++odd) {
            const U32 a = U32(inner[odd]), b = U32(outer[odd]);
            const U32 low = (a & 0xffff) * blur.inner + (b & 0xffff) * blur.outer + (1 << 23);
            const U32 high = (a >> 16) * blur.inner + (b >> 16) * blur.outer + (1 << 23);
            levels |= (low >> 24 | (high >> 24) << 16) << 8 * odd;
        }
        store(out + i, levels);
    }
}

PIXPREP_OUTLINE void box_pass(const char* const* taps, const BoxBlur& blur, int64_t items, char* out) {
    if (blur.radius == 0) return sum_box(taps, std::integral_constant<int, 0>{}, blur, items, out);
    if (blur.radius == 1) return sum_box(taps, std::integral_constant<int, 1>{}, blur, items, out);
    sum_box(taps, blur.radius, blur, items, out);
}

template <bool Pillow>
void sharpen_row(const char* above, const char* row, const char* below, const Shape& shape, const Mix& mix, char* out) {
    for (int64_t i = 0; i < shape.items; i += kLanes<float>) {
        auto at = [&](const char* items)
                      __attribute__((always_inline)) { return widen_u8(load_low<kLanes<float>>(items + i)); };
        I32 sum = 4 * at(row);
        for (int k = -1; k <= 1; ++k) {
            sum += at(above + k * shape.step) + at(row + k * shape.step) + at(below + k * shape.step);
        }
        // A thirteenth is never near a half, so every way to round it agrees.
        const F32 level = to_float(at(row)), smooth = to_float(round_to_int(to_float(sum) * (1.0f / 13)));
        store_as<uint8_t, float>(out + i, Pillow ? AsPillow::blend(level, smooth, mix)
                                                 : whole_level(fused(smooth - level, mix.rest, level)));
    }
}

int64_t reflected(int64_t index, int64_t size) { return index < 0 ? -index : lesser(index, 2 * (size - 1) - index); }

// The weighted sum of 2 * reach + 1 runs of floats, where tap(k) is the run at k from the centre.
template <class Tap, class Take>
PIXPREP_INLINE void sum_symmetric(const Tap& tap, const float* weights, int64_t reach, int64_t items,
                                  const Take& take) {
    constexpr int kAtOnce = 64 / kLanes<float>;
    for (int64_t i = 0; i < items; i += 64) {
        F32 sums[kAtOnce] = {};
        for (int64_t k = reach; k >= 0; --k) {
            const float *const before = tap(-k) + i, *const after = tap(k) + i;
            const F32 weight = splat(k ? weights[k] : weights[0] / 2);
            for (int j = 0; j < kAtOnce; ++j) {
                const F32 both = load<F32>(before + j * kLanes<float>) + load<F32>(after + j * kLanes<float>);
                sums[j] = multiply_add(both, weight, sums[j]);
            }
        }
        for (int j = 0; j < kAtOnce; ++j) take(i + j * kLanes<float>, sums[j]);
    }
}

}  // namespace

void PIXPREP_ISA::box_blur(const View& source, const View& target, const BoxBlur& blur) {
    const Shape shape(source);
    const int64_t reach = blur.radius + 1, count = 2 * reach + 1, height = shape.height, step = shape.step;
    Scratch<const char*> taps(count);
    // Each pass down the columns reads a ring of rows, and runs `reach` rows behind the pass that fills it.
    const Rows along(shape, 2, reach * step), rings(shape, kPasses * count + 1, 0);
    for (int64_t y = 0; y < height + kPasses * reach; ++y) {
        if (y < height) std::memcpy(along[0], source.data + y * shape.items, shape.items);
        for (int pass = 0; y < height && pass < kPasses; ++pass) {
            char* const row = along[pass % 2];
            for (int64_t i = 0; i < reach * step; ++i) {
                row[-1 - i] = row[step - 1 - i], row[shape.items + i] = row[shape.items + i - step];
            }
            for (int64_t k = 0; k < count; ++k) taps[k] = row + (k - reach) * step;
            box_pass(taps.data(), blur, shape.items, pass + 1 < kPasses ? along[1 - pass % 2] : rings[y % count]);
        }
        for (int pass = 0; pass < kPasses; ++pass) {
            const int64_t row = y - (pass + 1) * reach;
            if (row < 0 || row >= height) continue;
            for (int64_t k = 0; k < count; ++k) {
                taps[k] =
                    rings[pass * count + uint32_t(clamp<int64_t>(row + k - reach, 0, height - 1)) % uint32_t(count)];
            }
            char* const out = rings[(pass + 1) * count + (pass + 1 < kPasses ? row % count : 0)];
            box_pass(taps.data(), blur, shape.items, out);
            if (pass + 1 == kPasses) std::memcpy(target.data + row * shape.items, out, shape.items);
        }
    }
}

void PIXPREP_ISA::gaussian_blur(const View& source, const View& target, const View& across, const View& down) {
    const Shape shape(source);
    const int64_t sideways = across.shape[0] - 1, reach = down.shape[0] - 1, count = 2 * reach + 1;
    const int64_t step = shape.step, width = source.shape[kColumn];
    const Rows bytes(shape, 1, 0);
    Scratch<float> padded(shape.pitch + 2 * sideways * step), ring(count * shape.pitch);
    Scratch<const float*> taps(count);
    std::memset(padded.data(), 0, padded.bytes());
    float* const levels = padded.data() + sideways * step;
    char* const row = bytes[0];
    for (int64_t y = 0, next = 0; y < shape.height; ++y) {
        for (; next < lesser(y + reach + 1, shape.height); ++next) {
            std::memcpy(row, source.data + next * shape.items, shape.items);
            for (int64_t i = 0; i < shape.items; i += kLanes<float>)
                store(levels + i, load_as<float, uint8_t>(row + i));
            for (int64_t k = 1; k <= sideways; ++k) {
                for (int64_t c = 0; c < step; ++c) {
                    levels[-k * step + c] = levels[k * step + c];
                    levels[(width - 1 + k) * step + c] = levels[(width - 1 - k) * step + c];
                }
            }
            float* const out = ring.data() + next % count * shape.pitch;
            sum_symmetric([=](int64_t k) { return levels + k * step; }, reinterpret_cast<const float*>(across.data),
                          sideways, shape.items, [=](int64_t i, F32 sum) { store(out + i, sum); });
        }
        const float** const centre = taps.data() + reach;
        for (int64_t k = -reach; k <= reach; ++k) {
            centre[k] = ring.data() + reflected(y + k, shape.height) % count * shape.pitch;
        }
        sum_symmetric([=](int64_t k) { return centre[k]; }, reinterpret_cast<const float*>(down.data), reach,
                      shape.items, [=](int64_t i, F32 sum) { store_as<uint8_t, float>(row + i, sum); });
        std::memcpy(target.data + y * shape.items, row, shape.items);
    }
}

void PIXPREP_ISA::sharpen(const View& source, const View& target, double factor, Rounding rounding) {
    const Shape shape(source);
    std::memcpy(target.data, source.data, shape.height * shape.items);
    if (source.shape[kColumn] < 3) return;
    const Rows rows(shape, 4, shape.step);
    const auto run = rounding == Rounding::pillow ? sharpen_row<true> : sharpen_row<false>;
    for (int64_t y = 0; y < shape.height; ++y) {
        std::memcpy(rows[y % 3], source.data + y * shape.items, shape.items);
        if (y < 2) continue;
        run(rows[(y - 2) % 3], rows[(y - 1) % 3], rows[y % 3], shape, Mix(factor), rows[3]);
        std::memcpy(target.data + (y - 1) * shape.items + shape.step, rows[3] + shape.step,
                    shape.items - 2 * shape.step);
    }
}

}  // namespace pixprep
