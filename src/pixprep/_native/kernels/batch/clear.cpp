#include "kernels/batch/clear.h"

#include <cstring>

#include "runtime/pool.h"

namespace pixprep {
namespace {

constexpr int64_t kBytesPerThread = 1 << 20;

}  // namespace

// Streaming stores were faster on Zen 3, but slower by more on Zen 5, where the points then miss the cache.
void PIXPREP_ISA::clear(char* target, int64_t size) {
    parallel_for(size, kBytesPerThread,
                 [&](int64_t begin, int64_t end) { std::memset(target + begin, 0, end - begin); });
}

}  // namespace pixprep
