// A strided array, as the kernels see it.
#pragma once

#include <cstdint>

namespace pixprep {

enum class Type { u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64 };

// The axes of an image, by shape. Their order in memory is up to the strides.
enum Axis { kBatch, kChannel, kRow, kColumn };

struct View {
    char* data;  // not necessarily aligned
    Type type;
    int item_size;
    bool swapped;  // the bytes of each item are in the opposite order to this machine's
    int64_t shape[4];
    int64_t stride[4];  // in bytes; may be zero or negative
};

namespace {

inline int64_t magnitude(int64_t stride) { return stride < 0 ? -stride : stride; }

// Channel 0 of a pixel, counting along the rows of each image in turn.
inline char* pixel_at(const View& view, int64_t pixel) {
    const int64_t row = pixel / view.shape[kColumn], height = view.shape[kRow];
    return view.data + row / height * view.stride[kBatch] + row % height * view.stride[kRow] +
           pixel % view.shape[kColumn] * view.stride[kColumn];
}

// Folds `axis` into the columns where both images run straight on from one row to the next.
inline void join_into_columns(View& a, View& b, Axis axis) {
    auto continues = [&](const View& v) { return v.stride[axis] == v.shape[kColumn] * v.stride[kColumn]; };
    const bool single_column = a.shape[kColumn] == 1;
    if (!single_column && !(continues(a) && continues(b))) return;
    auto join = [&](View& v) {
        if (single_column) v.stride[kColumn] = v.stride[axis];
        v.shape[kColumn] *= v.shape[axis];
        v.shape[axis] = 1;
    };
    join(a);
    join(b);
}

}  // namespace
}  // namespace pixprep
