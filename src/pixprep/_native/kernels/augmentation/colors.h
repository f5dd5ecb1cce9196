// Changes of colour on vectors of levels from 0 to 255, in three kinds of arithmetic.
//
// Note [Whole levels]
// Pillow and torchvision cut a result down to a whole level. So the last bit of a float decides the level wherever the
// true value is whole, and a later step such as posterising can make a large difference of that one level. Their kinds
// of arithmetic therefore round where those libraries round, at the same precision. Do not reorder or fuse them.
#pragma once

#include "simd/casts.h"
#include "simd/products.h"

namespace pixprep {
namespace {

// As many doubles as an F32 has floats. They are never passed to a function, whose ABI would depend on the ISA.
using WideF64 = Vec<double, kLanes<float>>;
#define PIXPREP_WIDEN(v) __builtin_convertvector(v, WideF64)

PIXPREP_INLINE F32 cut(F32 v) { return to_float(__builtin_convertvector(v, I32)); }
PIXPREP_INLINE F32 whole_level(F32 v) { return cut(clamp(v, F32{}, splat(255.0f))); }

// a * b + c, rounded once on every instruction set.
PIXPREP_INLINE F32 fused(F32 a, F32 b, F32 c) {
#if defined(__SSE2__) && !defined(__AVX2__)
    return __builtin_convertvector(PIXPREP_WIDEN(a) * PIXPREP_WIDEN(b) + PIXPREP_WIDEN(c), F32);
#else
    return multiply_add(a, b, c);
#endif
}

struct Rgb {
    PIXPREP_INLINE F32 highest() const { return greater(greater(of[0], of[1]), of[2]); }
    PIXPREP_INLINE F32 lowest() const { return lesser(lesser(of[0], of[1]), of[2]); }

    // The sector counts sixths of the hexagon from red, and 6 is red again.
    PIXPREP_INLINE void place(I32 sector, F32 high, F32 middle, F32 low) {
        const I32 bit = 1 << sector;
        of[0] = (bit & 0b1100001) != 0 ? high : (bit & 0b0010010) != 0 ? middle : low;
        of[1] = (bit & 0b0000110) != 0 ? high : (bit & 0b1001001) != 0 ? middle : low;
        of[2] = (bit & 0b0011000) != 0 ? high : (bit & 0b0100100) != 0 ? middle : low;
    }

    F32 of[3];
};

// How much of a level is kept in a blend, and how much of the other value is added.
struct Mix {
    explicit Mix(double factor) : kept(splat(float(factor))), rest(splat(float(1 - factor))) {}
    const F32 kept, rest;
};

struct Unrounded {
    static PIXPREP_INLINE F32 grey(const Rgb& rgb) {
        return multiply_add(rgb.of[0], splat(0.2989f), multiply_add(rgb.of[1], splat(0.587f), rgb.of[2] * 0.114f));
    }

    static float mean(double total, double count) { return float(total / count); }

    static PIXPREP_INLINE F32 blend(F32 level, F32 other, const Mix& mix) {
        return clamp(multiply_add(level, mix.kept, other * mix.rest), F32{}, splat(255.0f));
    }

    // Hue times chroma runs round the hexagon in levels, so it takes no division.
    static PIXPREP_INLINE void turn_hue(Rgb& rgb, double turns) {
        const auto [red, green, blue] = rgb.of;
        const F32 value = rgb.highest(), chroma = value - rgb.lowest(), two = chroma + chroma, round = chroma * 6.0f;
        F32 hue = value == red ? green - blue : value == green ? blue - red + two : red - green + two + two;
        hue = multiply_add(chroma, splat(6 * (float(turns) + (turns < 0))), hue);  // from -1 to 11 sixths
        hue = hue > round ? hue - round : hue;
        auto apart = [&](F32 from) __attribute__((always_inline)) { return F32(I32(hue - from) & 0x7fffffff); };
        const F32 distances[] = {lesser(apart(F32{}), apart(round)), lesser(apart(two), apart(round + two)),
                                 lesser(apart(two + two), apart(-two))};
        for (int c = 0; c < 3; ++c) rgb.of[c] = value - clamp(distances[c] - chroma, F32{}, chroma);
    }
};

struct AsPillow {
    // Every sum is a multiple of 2^-16 below 256, which a float holds.
    static PIXPREP_INLINE F32 grey(const Rgb& rgb) {
        const F32 blue = multiply_add(rgb.of[2], splat(7471 * 0x1p-16f), splat(0.5f));
        const F32 green = multiply_add(rgb.of[1], splat(38470 * 0x1p-16f), blue);
        return cut(multiply_add(rgb.of[0], splat(19595 * 0x1p-16f), green));
    }

    static float mean(double total, double count) { return float(int(total / count + 0.5)); }

    static PIXPREP_INLINE F32 blend(F32 level, F32 other, const Mix& mix) {
        return whole_level(other + mix.kept * (level - other));
    }

    // Through an HSV image of bytes, in which a turn is 255 levels of hue but wraps at 256.
    static PIXPREP_INLINE void turn_hue(Rgb& rgb, double turns) {
        const auto [red, green, blue] = rgb.of;
        const F32 one = splat(1.0f), value = rgb.highest(), low = rgb.lowest(), chroma = value - low;
        const F32 below =
            (value - greater(lesser(red, green), lesser(greater(red, green), blue))) / greater(chroma, one);
        const F32 sixths = value == red     ? (blue == low ? one - below : below - one)
                           : value == green ? (red == low ? 3.0f - below : one + below)
                                            : (green == low ? 5.0f - below : 3.0f + below);
        const F32 turned =
            __builtin_convertvector(PIXPREP_WIDEN(sixths) * (1.0 / 6) + PIXPREP_WIDEN(sixths < 0 ? one : F32{}), F32);
        const I32 hue = __builtin_convertvector(times_255(turned), I32) + int(turns * 255);
        const F32 saturation = times_255(chroma / greater(value, one)) / 255.0f;

        const F32 around = to_float(hue & 255) * 6.0f, whole = cut((around + 0.5f) * (1.0f / 255));
        const F32 part = (around - whole * 255.0f) / 255.0f;
        const I32 sector = __builtin_convertvector(whole, I32), falls = (sector & 1) != 0;
        const WideF64 lost =
            PIXPREP_WIDEN(falls ? saturation * part : saturation) * (1.0 - PIXPREP_WIDEN(falls ? F32{} : part));
        const I32 middle = __builtin_convertvector(PIXPREP_WIDEN(value) * (1.0 - lost) + 0.5, I32);
        rgb.place(sector, value, to_float(middle), cut(value * (one - saturation) + 0.5f));
    }

  private:
    // The whole part of the exact product.
    static PIXPREP_INLINE F32 times_255(F32 v) {
        const F32 whole = cut(v * 255.0f);
        return v * 256.0f - whole < v ? whole - 1.0f : whole;
    }
};

// Its v2 kernels on uint8 tensors, on a CPU that fuses a multiply and an add.
struct AsTorchvision {
    static PIXPREP_INLINE F32 grey(const Rgb& rgb) {
        return cut(fused(rgb.of[2], splat(0.114f), fused(rgb.of[1], splat(0.587f), rgb.of[0] * 0.2989f)));
    }

    static float mean(double total, double count) { return float(total) / float(count); }

    static PIXPREP_INLINE F32 blend(F32 level, F32 other, const Mix& mix) {
        return whole_level(fused(other, mix.rest, level * mix.kept));
    }

    static PIXPREP_INLINE void turn_hue(Rgb& rgb, double turns) {
        for (F32& level : rgb.of) level *= float(1.0 / 255);
        const auto [red, green, blue] = rgb.of;
        const F32 one = splat(1.0f), value = rgb.highest(), chroma = value - rgb.lowest();
        const F32 saturation = chroma / (chroma == 0 ? one : value), divisor = chroma == 0 ? one : chroma;
        const I32 is_red = value == red, is_green = value == green;
        const F32 ahead = (value - (is_red ? blue : is_green ? red : green)) / divisor;
        const F32 behind = (value - (is_red ? green : is_green ? blue : red)) / divisor;
        F32 hue = (ahead + (is_red ? F32{} : is_green ? splat(2.0f) : splat(4.0f)) - behind) * float(1.0 / 6) + one;
        hue = hue - cut(hue) + float(turns);
        hue = (hue < 0 ? hue + one : hue - cut(hue)) * 6.0f;

        const I32 sector = __builtin_convertvector(hue, I32);
        const F32 lost = saturation * (hue - to_float(sector)), least = one - saturation;
        auto level = [&](F32 share) __attribute__((always_inline)) {
            return cut(clamp(share * value, F32{}, one) * float(256 - 0.001));
        };
        rgb.place(sector, level(one), level((sector & 1) != 0 ? one - lost : lost + least), level(least));
    }
};

}  // namespace
}  // namespace pixprep
