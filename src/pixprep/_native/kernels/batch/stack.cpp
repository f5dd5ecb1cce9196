#include "kernels/batch/stack.h"

#include "runtime/pool.h"
#include "simd/streaming.h"

namespace pixprep {
namespace {

constexpr int64_t kBytesPerThread = 1 << 20;
// memcpy streams too, but it sees one item at a time and so takes any batch for a small one.
constexpr int64_t kStreamedBatch = 8 << 20, kStreamedItem = 8 << 10;

}  // namespace

void PIXPREP_ISA::stack(const char* const* items, int64_t count, int64_t size, char* target) {
    const bool streams = count * size >= kStreamedBatch && size >= kStreamedItem;
    parallel_rows(count, size, kBytesPerThread, [&](int64_t item, int64_t begin, int64_t end) {
        char* const to = target + item * size + begin;
        if (streams) copy_streaming(items[item] + begin, to, end - begin);
        else std::memcpy(to, items[item] + begin, end - begin);
    });
}

}  // namespace pixprep
