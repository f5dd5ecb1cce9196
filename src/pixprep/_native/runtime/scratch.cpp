#include "runtime/scratch.h"

#include <atomic>
#include <cstdlib>
#include <new>

namespace pixprep {
namespace {

std::atomic<size_t> in_use{0}, peak{0};

}  // namespace

void* allocate_scratch(size_t bytes) {
    void* memory;
    if (posix_memalign(&memory, 64, bytes ? bytes : 1) != 0) throw std::bad_alloc();
    const size_t now = in_use += bytes;
    size_t highest = peak.load();
    while (highest < now && !peak.compare_exchange_weak(highest, now)) {
    }
    return memory;
}

void release_scratch(void* memory, size_t bytes) {
    std::free(memory);
    in_use -= bytes;
}

size_t scratch_peak(bool reset) { return reset ? peak.exchange(in_use.load()) : peak.load(); }

}  // namespace pixprep
