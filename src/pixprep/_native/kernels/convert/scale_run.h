// Applies a Scaling to a contiguous run of items, casting on the way in and out.
#pragma once

#include <initializer_list>

#include "kernels/convert/scaling.h"
#include "runtime/view.h"
#include "simd/casts.h"

namespace pixprep {
namespace {

// A whole number of vectors, and of pixels with 1 to 4 channels.
constexpr int kPeriod = 3 * (kLanes<float> < 8 ? 8 : kLanes<float>);
constexpr int64_t kAlignedRun = 2048;  // the fewest items that repay aligning

// The terms for one plane, or for interleaved pixels, spelled out item by item.
template <class Real>
struct Terms {
    static constexpr int kLength = kPeriod + kLanes<Real>;  // so that a period can start at any lane
    Real subtract[kLength], factor[kLength], add[kLength];

    void set(const Scaling& scaling, int64_t first_channel, int channels) {
        for (int c = 0; c < channels; ++c) {
            const char* terms = scaling.terms + (first_channel + c) * 3 * sizeof(double);
            for (int i = c; i < kLength; i += channels) {
                subtract[i] = Real(load<double>(terms));
                factor[i] = Real(load<double>(terms + sizeof(double)));
                add[i] = Real(load<double>(terms + 2 * sizeof(double)));
            }
        }
    }
};

template <class Real>
PIXPREP_INLINE bool within_limits(Vec<Real> least, Vec<Real> most, const Scaling& scaling) {
    return !any((least < Real(scaling.lowest)) | (most > Real(scaling.highest)));
}

// Returns whether the input was in range. `from` may equal `to`. Integer input is never checked:
// only types that cannot be out of range arrive here as integers.
template <class Real, class In, class Out>
bool scale_run(const char* from, char* to, int64_t count, const Terms<Real>& terms, const Scaling& scaling) {
    using V = Vec<Real>;
    constexpr int lanes = kLanes<Real>, vectors = kPeriod / lanes;
    V subtract[vectors], factor[vectors], add[vectors];
    auto start_at = [&](int64_t item) __attribute__((always_inline)) {
        for (int k = 0; k < vectors; ++k) {
            subtract[k] = load<V>(terms.subtract + item + k * lanes);
            factor[k] = load<V>(terms.factor + item + k * lanes);
            add[k] = load<V>(terms.add + item + k * lanes);
        }
    };
    const V ceiling = splat(Real(scaling.ceiling));
    const bool divide = scaling.divide, checks = !std::is_integral_v<In> && scaling.highest < __builtin_inf();
    V least{}, most{};

    auto periods = [&](const char* in, char* out, int64_t items) __attribute__((always_inline)) {
        for (; items > 0; items -= kPeriod, in += kPeriod * sizeof(In), out += kPeriod * sizeof(Out)) {
            prefetch<kPeriod * sizeof(In)>(in, 2048);
            prefetch<kPeriod * sizeof(Out)>(out, 1024);
            V v[vectors];
            for (int k = 0; k < vectors; ++k) v[k] = load_as<Real, In>(in + k * lanes * sizeof(In));
            if (checks) {
                V low{}, high{};
                for (int k = 0; k < vectors; ++k) low = lesser(v[k], low), high = greater(v[k], high);
                least = lesser(low, least), most = greater(high, most);
            }
            for (int k = 0; k < vectors; ++k) v[k] -= subtract[k];
            if (divide) {
                for (int k = 0; k < vectors; ++k) v[k] /= factor[k];
            } else {
                for (int k = 0; k < vectors; ++k) v[k] *= factor[k];
            }
            for (int k = 0; k < vectors; ++k) {
                // Only the inverse adds, and it takes floats.
                if constexpr (!std::is_integral_v<In>) v[k] += add[k];
                if constexpr (std::is_integral_v<Out>) v[k] = clamp(v[k], V{}, ceiling);
                store_as<Out, Real>(out + k * lanes * sizeof(Out), v[k]);
            }
        }
    };

    // Three parts: up to where the stores are aligned, whole periods, and the rest.
    const int64_t head = count < kAlignedRun ? 0 : -reinterpret_cast<uintptr_t>(to) / sizeof(Out) % lanes;
    const int64_t rest = (count - head) % kPeriod;
    int64_t done = 0;
    for (const int64_t part : {head, count - head - rest, rest}) {
        if (!part) continue;
        const char* const source = from + done * sizeof(In);
        char* const target = to + done * sizeof(Out);
        const bool staged = part < kPeriod;
        char in[kPeriod * sizeof(In)], out[kPeriod * sizeof(Out)];
        if (staged) std::memset(in, 0, sizeof in), std::memcpy(in, source, part * sizeof(In));
        start_at(done % kPeriod);
        periods(staged ? in : source, staged ? out : target, part);
        if (staged) std::memcpy(target, out, part * sizeof(Out));
        done += part;
    }
    return within_limits<Real>(least, most, scaling);
}

// The same check, with nothing written.
template <class Real, class In>
bool check_run(const char* from, char*, int64_t count, const Terms<Real>&, const Scaling& scaling) {
    constexpr int step = 4 * kLanes<Real>;
    Vec<Real> least{}, most{};
    auto take = [&](const char* in) __attribute__((always_inline)) {
        Vec<Real> low{}, high{};
        for (int i = 0; i < step; i += kLanes<Real>) {
            const Vec<Real> v = load_as<Real, In>(in + i * sizeof(In));
            low = lesser(v, low), high = greater(v, high);
        }
        least = lesser(low, least), most = greater(high, most);
    };
    for (; count >= step; count -= step, from += step * sizeof(In)) {
        prefetch<step * sizeof(In)>(from, 2048);
        take(from);
    }
    if (count) {
        char rest[step * sizeof(In)] = {};
        std::memcpy(rest, from, count * sizeof(In));
        take(rest);
    }
    return within_limits<Real>(least, most, scaling);
}

// The commonest job, with no staging: 3-byte pixels to three planes, by multiplying. Plane c takes
// byte order[c] of each pixel. Returns how many pixels it did: all, or of a short run none.
// Where Mirrored, `from` is the pixel with the lowest address, which goes to the end of the planes.
template <class Out, bool Mirrored>
int64_t scale_rgb_to_planes(const char* from, char* to, int64_t pitch, int64_t count, const int* order,
                            const Terms<float>* terms) {
    constexpr int lanes = kLanes<float>, step = 2 * lanes;
    constexpr int margin = 2;  // a 16-byte load of four pixels reaches into two more
    if (count < 2 * step + margin) return 0;
    U8 pick[3];
    F32 subtract[3], factor[3];
    for (int c = 0; c < 3; ++c) {
        U32 index;
        for (int i = 0; i < lanes; ++i) {
            index[i] = kZeroByte * 0x01010100u + (Mirrored ? 3 - i % 4 : i % 4) * 3 + order[c];
        }
        pick[c] = U8(index);
        subtract[c] = load<F32>(terms[c].subtract);
        factor[c] = load<F32>(terms[c].factor);
    }
    auto convert = [&](const char* in, int64_t i) __attribute__((always_inline)) {
        if (!Mirrored) prefetch<3 * step>(in, 1536);
        constexpr int block = Mirrored ? -12 : 12;
        if (Mirrored) in += 3 * step - 12;
        const U8 pixels[] = {load_blocks(in, block), load_blocks(in + lanes / 4 * block, block)};
        for (int c = 0; c < 3; ++c) {
            char* out = to + c * pitch + i * sizeof(Out);
            prefetch<step * sizeof(Out)>(out, 768);
            for (int k = 0; k < 2; ++k) {
                const F32 v = to_float(I32(shuffle_bytes(pixels[k], pick[c])));
                store_as<Out, float>(out + k * lanes * sizeof(Out), (v - subtract[c]) * factor[c]);
            }
        }
    };
    char last[3 * (step + margin)] = {};
    std::memcpy(last, from + 3 * (count - step), 3 * step);
    // After the first step, go back as far as it takes for the stores to be aligned.
    convert(Mirrored ? last : from, 0);
    int64_t i = step - reinterpret_cast<uintptr_t>(to) / sizeof(Out) % step;
    if (Mirrored) {
        if (i < margin) convert(from + 3 * (count - step - margin), margin), i += step;
        for (; i + step < count; i += step) convert(from + 3 * (count - step - i), i);
        convert(from, count - step);
        return count;
    }
    for (; i + step + margin <= count; i += step) convert(from + 3 * i, i);
    if (i < count - step) convert(from + 3 * (count - step - margin), count - step - margin);
    convert(last, count - step);
    return count;
}

template <class Real>
using ScaleRun = bool (*)(const char*, char*, int64_t, const Terms<Real>&, const Scaling&);

// Real is double exactly when either type is f64. Integers go only to floats and bytes.
template <class Real, class In>
ScaleRun<Real> scale_run_to(Type out, bool write) {
    if (!write) return check_run<Real, In>;
    if constexpr (std::is_same_v<Real, double> && !std::is_same_v<In, double>) {
        return scale_run<Real, In, double>;
    } else {
        if (out == Type::u8) return scale_run<Real, In, uint8_t>;
        if constexpr (!std::is_integral_v<In>) {
            if (out == Type::u16) return scale_run<Real, In, uint16_t>;
        }
        if (out == Type::f16) return scale_run<Real, In, Half>;
        return out == Type::f32 ? scale_run<Real, In, float> : scale_run<Real, In, Real>;
    }
}

template <class Real>
ScaleRun<Real> choose_scale_run(Type in, Type out, bool write) {
    switch (in) {
        case Type::u8: return scale_run_to<Real, uint8_t>(out, write);
        case Type::u16: return scale_run_to<Real, uint16_t>(out, write);
        case Type::f16: return scale_run_to<Real, Half>(out, write);
        case Type::f32: return scale_run_to<Real, float>(out, write);
        default: return scale_run_to<Real, Real>(out, write);
    }
}

}  // namespace
}  // namespace pixprep
