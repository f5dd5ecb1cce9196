// Scattered adds gain nothing from vectors. They wait on memory, so each place is prefetched well before it is touched.
#include "kernels/batch/scatter.h"

#include "simd/planes.h"

namespace pixprep {
namespace {

constexpr int64_t kAhead = 32;

// The views are copies, which the compiler knows that no store changes.
template <class T, bool Flat>
int64_t add_all(View indices, View sizes, View values, char* target, bool write) {
    const int64_t count = indices.shape[0], axes = Flat ? 1 : indices.shape[1];
    char* pending[kAhead];
    auto add = [&](int64_t i) {
        char* const item = pending[uint64_t(i) % kAhead];
        store(item, T(load<T>(item) + load<T>(values.data + i * values.stride[0])));
    };
    for (int64_t i = 0; i < count; ++i) {
        uint64_t place = 0;
        for (int64_t axis = 0; axis < axes; ++axis) {
            const uint64_t index = load<uint64_t>(indices.data + i * indices.stride[0] + axis * indices.stride[1]);
            const uint64_t size = load<uint64_t>(sizes.data + axis * sizes.stride[0]);
            if (index >= size) return i;
            place = place * size + index;
        }
        if (!write) continue;
        if (i >= kAhead) add(i - kAhead);
        __builtin_prefetch(pending[uint64_t(i) % kAhead] = target + place * sizeof(T), 1);
    }
    for (int64_t i = greater<int64_t>(count - kAhead, 0); write && i < count; ++i) add(i);
    return -1;
}

}  // namespace

int64_t PIXPREP_ISA::scatter_add(const View& indices, const View& sizes, const View& values, const View& target,
                                 bool write) {
    int64_t bad = -1;
    auto run = [&](auto item) {
        const auto add = indices.shape[1] == 1 ? add_all<decltype(item), true> : add_all<decltype(item), false>;
        bad = add(indices, sizes, values, target.data, write);
    };
    if (target.type == Type::f32) run(float{});
    else if (target.type == Type::f64) run(double{});
    else with_word(target.item_size, run);
    return bad;
}

}  // namespace pixprep
