// Reads integers of any width.
#pragma once

#include "runtime/view.h"
#include "simd/vec.h"

namespace pixprep {
namespace {

// Calls body(T{}) with the C++ type of an integer Type.
template <class Body>
PIXPREP_INLINE void with_integer(Type type, const Body& body) {
    switch (type) {
        case Type::u8: return body(uint8_t{});
        case Type::i8: return body(int8_t{});
        case Type::u16: return body(uint16_t{});
        case Type::i16: return body(int16_t{});
        case Type::u32: return body(uint32_t{});
        case Type::i32: return body(int32_t{});
        case Type::i64: return body(int64_t{});
        default: return body(uint64_t{});
    }
}

}  // namespace
}  // namespace pixprep
