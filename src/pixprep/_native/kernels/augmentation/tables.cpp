#include "kernels/augmentation/tables.h"

#include "simd/lanes.h"
#include "simd/planes.h"

namespace pixprep {
namespace {

constexpr int64_t kRunPixels = 2048;

// A shuffle looks up 16 entries, and gives 0 for an index with its top bit set. Each half of the table is stored as the
// differences between its rows of 16, so that a level's entry is the XOR of its own row and those before it.
class Table {
  public:
    explicit Table(const char* entries) : entries_(entries) {
        for (int row = 0; row < 16; ++row) {
            const U8 before = row % 8 ? load_blocks(entries + 16 * (row - 1), 0) : U8{};
            rows_[row] = load_blocks(entries + 16 * row, 0) ^ before;
        }
    }

    void apply(const char* from, char* to, int64_t count) const {
        int64_t i = 0;
        for (; kFastShuffle && i + kVectorBytes <= count; i += kVectorBytes) {
            const U8 levels = load<U8>(from + i);
            U8 index = levels & 0x7f, low{}, high{};
            for (int row = 0; row < 8; ++row, index -= 16) {
                const U8 within = index & (kZeroByte | 15);
                low ^= shuffle_bytes(rows_[row], within), high ^= shuffle_bytes(rows_[row + 8], within);
            }
            store(to + i, Vec<int8_t>(levels) < 0 ? high : low);
        }
        for (; i < count; ++i) to[i] = entries_[uint8_t(from[i])];
    }

  private:
    const char* const entries_;
    U8 rows_[16];
};

}  // namespace

void PIXPREP_ISA::look_up(const View& source, const View& target, const char* tables) {
    const int64_t channels = source.shape[kChannel], pixels = source.shape[kRow] * source.shape[kColumn];
    if (std::memcmp(tables, tables + 256, 256 * (channels - 1)) == 0) {
        return Table(tables).apply(source.data, target.data, pixels * channels);
    }
    const Table each[] = {Table(tables), Table(tables + 256), Table(tables + 512)};
    alignas(64) char planes[3 * kRunPixels];
    for (int64_t done = 0; done < pixels; done += kRunPixels) {
        const int64_t count = lesser(kRunPixels, pixels - done);
        split_words<uint8_t, 3>(source.data + 3 * done, planes, kRunPixels, count);
        for (int c = 0; c < 3; ++c) each[c].apply(planes + c * kRunPixels, planes + c * kRunPixels, count);
        merge_words<uint8_t, 3>(planes, kRunPixels, target.data + 3 * done, count);
    }
}

// Neighbours often have the same level, and a count that was just stored is slow to load. So they count apart.
void PIXPREP_ISA::histogram(const View& source, int64_t* counts) {
    constexpr int kApart = 6;
    const int64_t channels = source.shape[kChannel], items = channels * source.shape[kRow] * source.shape[kColumn];
    const uint8_t* const levels = reinterpret_cast<const uint8_t*>(source.data);
    int64_t apart[kApart][256 + 8] = {}, i = 0;
    for (; i + kApart <= items; i += kApart) {
        for (int k = 0; k < kApart; ++k) ++apart[k][levels[i + k]];
    }
    for (; i < items; ++i) ++apart[i % kApart][levels[i]];
    std::memset(counts, 0, 256 * channels * sizeof *counts);
    for (int k = 0; k < kApart; ++k) {
        for (int level = 0; level < 256; ++level) counts[k % channels * 256 + level] += apart[k][level];
    }
}

}  // namespace pixprep
