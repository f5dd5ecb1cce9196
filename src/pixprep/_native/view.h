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

}  // namespace pixprep
