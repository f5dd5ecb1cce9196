// An affine map in torch's convention, where -1..1 spans each image, restated in pixels.
#pragma once

#include "runtime/view.h"
#include "simd/vec.h"

namespace pixprep {
namespace {

// How many pixels -1..1 spans.
inline double extent(int64_t size, bool align_corners) { return double(size - align_corners); }

// Along each axis (x, y), position = per_column * column + (per_row * row + origin).
struct Matrix {
    double per_column[2], per_row[2], origin[2];

    Matrix() = default;

    // From one that is in pixels already.
    Matrix(const View& given, int64_t image) {
        for (int axis = 0; axis < 2; ++axis) {
            const char* row = given.data + image % given.shape[0] * given.stride[0] + axis * given.stride[1];
            auto at = [&](int i) { return load<double>(row + i * given.stride[2]); };
            per_column[axis] = at(0), per_row[axis] = at(1), origin[axis] = at(2);
        }
    }

    // `span` is the length of -1..1 in the position's units, and `centre` is where 0 lies. Working
    // from the centres keeps flips, quarter turns and the identity in whole numbers.
    Matrix(const View& theta, int64_t image, int64_t height, int64_t width, bool align_corners, const double* span,
           const double* centre) {
        const double across = extent(width, align_corners), down = extent(height, align_corners);
        for (int axis = 0; axis < 2; ++axis) {
            const char* row = theta.data + image % theta.shape[0] * theta.stride[0] + axis * theta.stride[1];
            auto scaled = [&](int i) { return load<double>(row + i * theta.stride[2]) * span[axis]; };
            per_column[axis] = across ? scaled(0) / across : 0;
            per_row[axis] = down ? scaled(1) / down : 0;
            origin[axis] = centre[axis] +
                           (scaled(2) - per_column[axis] * double(width - 1) - per_row[axis] * double(height - 1)) / 2;
        }
    }

    double row_start(int axis, int64_t row) const { return per_row[axis] * double(row) + origin[axis]; }

    // Whether every position is the centre of a pixel.
    bool is_whole() const {
        auto whole = [](const double* pair) {
            return pair[0] == __builtin_floor(pair[0]) && pair[1] == __builtin_floor(pair[1]);
        };
        return whole(per_column) && whole(per_row) && whole(origin);
    }
};

}  // namespace
}  // namespace pixprep
