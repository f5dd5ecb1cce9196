// Scattered adds gain nothing from vectors, so this is compiled once. They wait on memory instead,
// so each batch of places is prefetched before any of it is touched.
#include "scatter.h"

#include "planes.h"

namespace pixprep {
namespace {

constexpr int64_t kBatchSize = 128;

template <class T>
void add_all(const uint64_t* places, const char* values, int64_t step, int64_t count, char* target) {
    for (int64_t i = 0; i < count; ++i) {
        char* const item = target + places[i] * sizeof(T);
        store(item, T(load<T>(item) + load<T>(values + i * step)));
    }
}

}  // namespace

int64_t scatter_add(const View& indices, const View& sizes, const View& values, const View& target, bool write) {
    auto add = target.type == Type::f32 ? add_all<float> : add_all<double>;
    if (target.type != Type::f32 && target.type != Type::f64) {
        with_word(target.item_size, [&](auto word) { add = add_all<decltype(word)>; });
    }
    uint64_t places[kBatchSize];
    for (int64_t first = 0; first < indices.shape[0]; first += kBatchSize) {
        const int64_t count = lesser(kBatchSize, indices.shape[0] - first);
        for (int64_t i = 0; i < count; ++i) {
            const char* const row = indices.data + (first + i) * indices.stride[0];
            uint64_t place = 0;
            for (int64_t axis = 0; axis < indices.shape[1]; ++axis) {
                const uint64_t index = load<uint64_t>(row + axis * indices.stride[1]);
                const uint64_t size = load<uint64_t>(sizes.data + axis * sizes.stride[0]);
                if (index >= size) return first + i;
                place = place * size + index;
            }
            places[i] = place;
            if (write) __builtin_prefetch(target.data + place * target.item_size, 1);
        }
        if (write) add(places, values.data + first * values.stride[0], values.stride[0], count, target.data);
    }
    return -1;
}

}  // namespace pixprep
