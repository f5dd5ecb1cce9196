#include "kernels/clear.h"

#include "pool.h"
#include "streaming.h"

namespace pixprep {
namespace {

constexpr int64_t kBytesPerThread = 1 << 20;

}  // namespace

void PIXPREP_ISA::clear(char* target, int64_t size, bool sparse) {
    parallel_for(size, kBytesPerThread, [&](int64_t begin, int64_t end) {
        if (sparse && size >= kStreamedBytes) clear_streaming(target + begin, end - begin);
        else std::memset(target + begin, 0, end - begin);
    });
}

}  // namespace pixprep
