// A byte is predicted from those to its left (a), above (b) and above left (c), so a row cannot be done side by side.
// But 16 rows can, if each lags one pixel behind the row above:
//
//     lane 0    . . . c b          A vector holds one byte of each row. Its `a` is the vector of one pixel earlier,
//     lane 1    . . . a x          its `b` is that moved down a lane, and its `c` is the `b` of one pixel earlier.
//     lane 2    . . a x
#include "kernels/files/unfilter.h"

#include "runtime/scratch.h"
#include "simd/lanes.h"

namespace pixprep {
namespace {

enum Filter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

constexpr int kRows = 16, kMostStep = 8;
constexpr int64_t kMargin = kRows * kMostStep + 16;  // on each side of a row, for the lag and the last tile

PIXPREP_INLINE Bytes16 distance(Bytes16 x, Bytes16 y) { return greater(x, y) - lesser(x, y); }

// Whichever is nearest to a + b - c. That sum's distance from c is the sum or the difference of the other two.
PIXPREP_INLINE Bytes16 paeth(Bytes16 a, Bytes16 b, Bytes16 c) {
    const Bytes16 from_a = distance(b, c), from_b = distance(a, c), least = lesser(from_a, from_b);
    const Bytes16 same_side = Bytes16((greater(a, c) == a) == (greater(b, c) == b));
    const Bytes16 from_c = distance(from_a, from_b) | same_side;
    return lesser(least, from_c) == least ? (least == from_a ? a : b) : c;
}

struct DownALane {
    static constexpr int source(int i) { return i ? i - 1 : 16; }
};

// In place, on kRows rows that have zeros to their left. The row before the first is finished.
template <int Step>
void unfilter_together(uint8_t* rows, int64_t pitch, int64_t size, Bytes16 filters) {
    const Bytes16 is_sub = Bytes16(filters == uint8_t(kSub)), is_up = Bytes16(filters == uint8_t(kUp));
    const Bytes16 is_average = Bytes16(filters == uint8_t(kAverage)), is_paeth = Bytes16(filters == uint8_t(kPaeth));
    Bytes16 done[Step + 16] = {}, above[Step + 16] = {};  // each begins with the last pixel of the tile before
    for (int64_t x = 0; x < size + (kRows - 1) * Step; x += 16) {
        Bytes16 tile[kRows];
        for (int row = 0; row < kRows; ++row) tile[row] = load<Bytes16>(rows + row * (pitch - Step) + x);
        transpose(tile);
        unrolled<16>([&](int i) __attribute__((always_inline)) {
            const Bytes16 a = done[i], c = above[i];
            const Bytes16 b = permute<DownALane>(a, Bytes16{}) | Bytes16{rows[x + i - pitch]};
            const Bytes16 mean = (a & b) + ((a ^ b) >> 1);
            tile[i] += (a & is_sub) | (b & is_up) | (mean & is_average);
            done[Step + i] = tile[i] += paeth(a, b, c) & is_paeth;
            above[Step + i] = b;
        });
        for (int i = 0; i < Step; ++i) done[i] = done[16 + i], above[i] = above[16 + i];
        transpose(tile);
        for (int row = 0; row < kRows; ++row) store(rows + row * (pitch - Step) + x, tile[row]);
    }
}

void unfilter_together(int step, uint8_t* rows, int64_t pitch, int64_t size, Bytes16 filters) {
    switch (step) {
        case 1: return unfilter_together<1>(rows, pitch, size, filters);
        case 2: return unfilter_together<2>(rows, pitch, size, filters);
        case 3: return unfilter_together<3>(rows, pitch, size, filters);
        case 4: return unfilter_together<4>(rows, pitch, size, filters);
        case 6: return unfilter_together<6>(rows, pitch, size, filters);
        default: return unfilter_together<kMostStep>(rows, pitch, size, filters);
    }
}

PIXPREP_INLINE bool is_zero(Bytes16 bytes) {
    const auto halves = Vec<uint64_t, 2>(bytes);
    return !(halves[0] | halves[1]);
}

// Whether the prediction is right nearly all along the row, as it is in a mask.
bool is_sparse(const uint8_t* given, int64_t size) {
    int64_t allowed = size / 16 / 8;
    for (int64_t x = 0; x + 16 <= size && allowed > 0; x += 16) allowed -= !is_zero(load<Bytes16>(given + x));
    return allowed > 0;
}

// For a sparse row, and for a picture of too few rows to fill the lanes, which may be very wide.
void unfilter_alone(int step, uint8_t* row, const uint8_t* above, int64_t size, uint8_t filter) {
    for (int64_t start = 0; start < size; start += 16) {
        if (step == 1 && filter != kAverage && is_zero(load<Bytes16>(row + start))) {
            const Bytes16 b = load<Bytes16>(above + start), c = load<Bytes16>(above + start - 1);
            const bool follows_left = filter == kSub || is_zero(b ^ c);
            if (follows_left || row[start - 1] == above[start - 1]) {
                store(row + start, follows_left ? Bytes16{} + row[start - 1] : b);
                continue;
            }
        }
        for (int64_t x = start; x < start + 16; ++x) {
            const int a = row[x - step], b = above[x], c = above[x - step];
            const int64_t from_a = magnitude(b - c), from_b = magnitude(a - c), from_c = magnitude(a + b - 2 * c);
            const int nearest = from_a <= lesser(from_b, from_c) ? a : from_b <= from_c ? b : c;
            row[x] += filter == kSub ? a : filter == kAverage ? (a + b) / 2 : nearest;
        }
    }
}

}  // namespace

void PIXPREP_ISA::unfilter(const View& filtered, int step, int64_t top, int64_t left, const View& target) {
    const int64_t end = top + target.shape[0], size = left + target.shape[1];
    const int64_t pitch =
        (((size + 2 * kMargin) / 64 + 1) | 1) * 64;  // odd in cache lines, so that rows do not collide
    const int64_t held = end < kRows ? 2 : 1 + kRows;
    const Scratch<uint8_t> memory(held * pitch);
    std::memset(memory.data(), 0, held * pitch);
    uint8_t *const last = memory.data() + kMargin, *const rows = last + pitch;
    const auto source = [&](int64_t y) { return reinterpret_cast<uint8_t*>(filtered.data + y * filtered.stride[0]); };
    const auto deliver = [&](int64_t y, const uint8_t* row) {
        if (y >= top) std::memcpy(target.data + (y - top) * target.stride[0], row + left, target.shape[1]);
    };
    for (int64_t y = 0; y < end;) {
        const uint8_t filter = *source(y), *const given = source(y) + 1;
        if (filter == kNone || filter == kUp) {
            const uint8_t kept = filter == kUp ? 0xff : 0;
            for (int64_t x = 0; x < size; ++x) last[x] = given[x] + (last[x] & kept);
            deliver(y++, last);
            continue;
        }
        const bool alone = step == 1 && filter != kAverage && is_sparse(given, size);
        const int count = alone ? 1 : int(lesser(end - y, held - 1));
        Bytes16 filters = {};
        for (int i = 0; i < count; ++i) {
            filters[i] = *source(y + i);
            std::memcpy(rows + i * pitch, source(y + i) + 1, size);
        }
        if (count == 1) unfilter_alone(step, rows, last, size, filter);
        else unfilter_together(step, rows, pitch, size, filters);
        for (int i = 0; i < count; ++i) deliver(y++, rows + i * pitch);
        std::memcpy(last, rows + (count - 1) * pitch, size);
    }
}

}  // namespace pixprep
