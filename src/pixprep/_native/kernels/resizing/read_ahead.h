// Brings source rows into the L2 cache, a little at a time, from a loop that waits for no memory itself.
#pragma once

#include "simd/vec.h"

namespace pixprep {
namespace {

// For a loop that goes along the rows.
struct ReadAhead {
    // `Size` bytes of each row, from byte `offset` on. It never faults.
    template <int Size>
    PIXPREP_INLINE void fetch(int64_t offset) const {
        uintptr_t at = first_row + offset;
        for (int64_t row = 0; row < rows; ++row, at += row_step) {
            for (int line = 0; line < Size; line += 64)
                __builtin_prefetch(reinterpret_cast<const void*>(at + line), 0, 2);
            asm volatile("");  // see prefetch
        }
    }

    uintptr_t first_row;
    int64_t row_step, rows;
};

// For a loop whose steps have nothing to do with the rows' bytes.
class PacedReadAhead {
  public:
    PacedReadAhead() = default;

    // Spreads the rows over `calls` calls of fetch, or as many of their bytes as those can take.
    PacedReadAhead(const char* first_row, int64_t row_step, int64_t row_bytes, int64_t rows, int64_t calls)
        : row_(reinterpret_cast<uintptr_t>(first_row)),
          row_step_(row_step),
          row_bytes_(row_bytes),
          lines_(lesser((rows * row_bytes / kLine + calls - 1) / calls, kMostLines)) {}

    // It never faults, and may run past the last row.
    PIXPREP_INLINE void fetch() {
        if (lines_ <= 0) return;
        for (int64_t i = 0; i < lines_; ++i, done_ += kLine) {
            __builtin_prefetch(reinterpret_cast<const void*>(row_ + done_), 0, 2);
        }
        if (done_ >= row_bytes_) row_ += row_step_, done_ = 0;
    }

  private:
    static constexpr int64_t kLine = 64, kMostLines = 12;

    uintptr_t row_ = 0;
    int64_t row_step_ = 0, row_bytes_ = 0, lines_ = 0, done_ = 0;
};

}  // namespace
}  // namespace pixprep
