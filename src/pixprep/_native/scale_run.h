// Applies a Scaling to a contiguous run of items, casting on the way in and out.
#pragma once

#include "casts.h"
#include "scaling.h"
#include "view.h"

namespace pixprep {
namespace {

// A whole number of vectors, and of pixels with 1 to 4 channels.
constexpr int kPeriod = 24;

// The terms for one plane, or for interleaved pixels, spelled out item by item.
template <class Real>
struct Terms {
    Real subtract[kPeriod], factor[kPeriod], add[kPeriod];

    void set(const Scaling& scaling, int64_t first_channel, int channels) {
        for (int c = 0; c < channels; ++c) {
            const char* terms = scaling.terms + (first_channel + c) * 3 * sizeof(double);
            for (int i = c; i < kPeriod; i += channels) {
                subtract[i] = Real(load<double>(terms));
                factor[i] = Real(load<double>(terms + sizeof(double)));
                add[i] = Real(load<double>(terms + 2 * sizeof(double)));
            }
        }
    }
};

// Returns whether the input was in range. `from` may equal `to`. Integer input is never checked:
// only types that cannot be out of range arrive here as integers.
template <class Real, class In, class Out>
bool scale_run(const char* from, char* to, int64_t count, const Terms<Real>& terms, const Scaling& scaling) {
    using V = Vec<Real>;
    constexpr int lanes = kLanes<Real>, vectors = kPeriod / lanes;
    V subtract[vectors], factor[vectors], add[vectors];
    for (int k = 0; k < vectors; ++k) {
        subtract[k] = load<V>(terms.subtract + k * lanes);
        factor[k] = load<V>(terms.factor + k * lanes);
        add[k] = load<V>(terms.add + k * lanes);
    }
    const V ceiling = splat(Real(scaling.ceiling));
    const bool divide = scaling.divide;
    V least{}, most{};

    auto periods = [&](const char* in, char* out, int64_t items) __attribute__((always_inline)) {
        for (; items > 0; items -= kPeriod, in += kPeriod * sizeof(In), out += kPeriod * sizeof(Out)) {
            V v[vectors], low{}, high{};
            for (int k = 0; k < vectors; ++k) {
                v[k] = load_as<Real, In>(in + k * lanes * sizeof(In));
                if constexpr (!std::is_integral_v<In>) low = lesser(v[k], low), high = greater(v[k], high);
                v[k] -= subtract[k];
            }
            if constexpr (!std::is_integral_v<In>) least = lesser(low, least), most = greater(high, most);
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

    const int64_t rest = count % kPeriod, whole = count - rest;
    periods(from, to, whole);
    if (rest) {
        char in[kPeriod * sizeof(In)] = {}, out[kPeriod * sizeof(Out)];
        std::memcpy(in, from + whole * sizeof(In), rest * sizeof(In));
        periods(in, out, kPeriod);
        std::memcpy(to + whole * sizeof(Out), out, rest * sizeof(Out));
    }
    return !any((least < Real(scaling.lowest)) | (most > Real(scaling.highest)));
}

template <class Real>
using ScaleRun = bool (*)(const char*, char*, int64_t, const Terms<Real>&, const Scaling&);

// Real is double exactly when either type is f64. Integers go only to floats.
template <class Real, class In>
ScaleRun<Real> scale_run_to(Type out) {
    if constexpr (std::is_same_v<Real, double> && !std::is_same_v<In, double>) {
        return scale_run<Real, In, double>;
    } else {
        if constexpr (!std::is_integral_v<In>) {
            if (out == Type::u8) return scale_run<Real, In, uint8_t>;
            if (out == Type::u16) return scale_run<Real, In, uint16_t>;
        }
        if (out == Type::f16) return scale_run<Real, In, Half>;
        return out == Type::f32 ? scale_run<Real, In, float> : scale_run<Real, In, Real>;
    }
}

template <class Real>
ScaleRun<Real> choose_scale_run(Type in, Type out) {
    switch (in) {
        case Type::u8: return scale_run_to<Real, uint8_t>(out);
        case Type::u16: return scale_run_to<Real, uint16_t>(out);
        case Type::f16: return scale_run_to<Real, Half>(out);
        case Type::f32: return scale_run_to<Real, float>(out);
        default: return scale_run_to<Real, Real>(out);
    }
}

}  // namespace
}  // namespace pixprep
