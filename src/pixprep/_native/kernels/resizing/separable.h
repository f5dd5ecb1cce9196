// Any filter, in two passes that both have whole vectors to work on.
//
// Rows are summed first, straight from the source. As many summed rows as a vector has lanes are
// then transposed, so that a vector holds one item of each. Summing columns is then the same kind
// of loop, whatever the filter and the channel count, and the outcome is transposed back.
#pragma once

#include "kernels/resizing/arithmetic.h"
#include "kernels/resizing/picking.h"
#include "kernels/resizing/read_ahead.h"

namespace pixprep {
namespace {

template <class Math>
struct SeparablePlan {
    explicit SeparablePlan(const Job& job)
        : rows(job.resizing, job.source.shape[kRow], job.resizing.height, job.resizing.top, job.target.shape[kRow],
               Math::kRowBits),
          columns(job.resizing, job.source.shape[kColumn], job.resizing.width, job.resizing.left,
                  job.target.shape[kColumn], Math::kColumnBits),
          sparse(4 * columns.longest * job.target.shape[kColumn] < columns.end - columns.lowest),
          width(sparse ? columns.longest * job.target.shape[kColumn] : columns.end - columns.lowest),
          items(greater<int64_t>(width * job.together, Math::kStep)),
          staged(sparse || !job.is_packed() || items > width * job.together),
          picker(job, staged ? width : 0, [&](int64_t i) {
              return sparse ? lesser(columns.first(i / columns.longest) + i % columns.longest, columns.end - 1)
                            : columns.lowest + i;
          }) {}

    // Where result column `x` has its first tap in a summed row.
    int64_t start(int64_t x) const { return sparse ? x * columns.longest : columns.first(x) - columns.lowest; }

    const Taps<typename Math::Weight> rows, columns;
    const bool sparse;    // the taps skip most columns, so only theirs are picked out and summed
    const int64_t width;  // pixels in a summed row
    const int64_t items;
    const bool staged;  // source rows go through `picker`
    const ColumnPicker picker;
};

template <class Math>
class SeparableResampler {
    using Item = typename Math::Item;
    using Out = typename Math::Out;
    using Mid = typename Math::Mid;
    using V = Vec<Mid>;
    static constexpr int kRows = kLanes<Mid>, kBlock = 16 / sizeof(Mid);
    static constexpr int64_t kChunk =
        12288 / (kVectorBytes < 32 ? 32 : kVectorBytes);  // items that are transposed at once, to stay in L1 cache
    static constexpr int64_t kCachedBytes = 1 << 20;      // a smaller source gains nothing from reading ahead

  public:
    SeparableResampler(const Job& job, const SeparablePlan<Math>& plan)
        : job_(job),
          plan_(plan),
          pitch_(odd_lines((plan.items + 2 * kBlock) * sizeof(Mid)) / sizeof(Mid)),
          staged_pitch_(plan.staged ? odd_lines((plan.items + 1) * sizeof(Item)) : 0),
          taps_(plan.rows.longest + 1),
          staged_from_(plan.rows.longest),
          staged_(plan.rows.longest * staged_pitch_),
          summed_(kRows * pitch_),
          turned_(kChunk + (plan.columns.longest + 4) * job.together + kBlock),
          outcome_(kChunk + kBlock) {
        std::memset(staged_from_.data(), 0, staged_from_.bytes());
        std::memset(staged_.data(), 0, staged_.bytes());
    }

    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) {
        for (int done = 0; done < rows; done += kRows) {
            // Lanes past the last row, and items past a row's end, are carried along but reach no result.
            const int count = lesser(kRows, rows - done);
            for (int i = 0; i < count; ++i) sum_rows(plane, top + done + i, summed_.data() + i * pitch_);
            switch (job_.together) {
                case 1: sum_columns<1>(band + done * pitch, pitch); break;
                case 2: sum_columns<2>(band + done * pitch, pitch); break;
                case 3: sum_columns<3>(band + done * pitch, pitch); break;
                default: sum_columns<4>(band + done * pitch, pitch);
            }
        }
    }

  private:
    // Rows that lie an odd number of cache lines apart do not compete for the same cache sets.
    static int64_t odd_lines(int64_t bytes) { return ((bytes + 63) / 64 | 1) * 64; }

    void sum_rows(const char* plane, int64_t y, Mid* out) {
        const int64_t first = plan_.rows.first(y), count = plan_.rows.count(y);
        for (int64_t k = 0; k < count; ++k) {
            const char* const row = plane + (first + k) * job_.source.stride[kRow];
            taps_[k] = plan_.staged ? stage(row, (first + k) % plan_.rows.longest)
                                    : row + job_.item_offset(plan_.columns.lowest, 0);
        }
        taps_[count] = taps_[count - 1];
        Math::sum_rows(taps_.data(), plan_.rows.weights(y), count, plan_.rows.bits, plan_.items, out,
                       rows_after(plane, y));
    }

    // The source rows that the next result row adds to those of row `y`.
    ReadAhead rows_after(const char* plane, int64_t y) const {
        const int64_t last = lesser(y + 1, job_.target.shape[kRow] - 1), step = job_.source.stride[kRow];
        if (last == y || plan_.staged || plan_.items * int64_t(sizeof(Item)) * job_.source.shape[kRow] < kCachedBytes)
            return {};
        auto end = [&](int64_t row) { return plan_.rows.first(row) + plan_.rows.count(row); };
        const int64_t from = greater(end(y), plan_.rows.first(y + 1));
        const int64_t offset = from * step + job_.item_offset(plan_.columns.lowest, 0);
        return {reinterpret_cast<uintptr_t>(plane) + offset, step, end(last) - from};
    }

    const char* stage(const char* row, int64_t slot) {
        char* const staged = staged_.data() + slot * staged_pitch_;
        if (staged_from_[slot] != row) plan_.picker.pick(row, staged);
        staged_from_[slot] = row;
        return staged;
    }

    template <int Channels>
    __attribute__((noinline)) void sum_columns(char* band, int64_t pitch) {
        const auto& columns = plan_.columns;
        const int64_t width = job_.target.shape[kColumn];
        const int bits = columns.bits;
        V *const turned = turned_.data(), *const outcome = outcome_.data();
        // A chunk takes as many result columns as keep both its source items and its own within kChunk.
        const int64_t step = clamp<int64_t>(kChunk / Channels * width / plan_.width, 1, kChunk / Channels);
        for (int64_t left = 0, right; left < width; left = right) {
            int64_t first = plan_.start(left), end = first + columns.count(left);
            for (right = left + 1; right < lesser(left + step, width); ++right) {
                const int64_t low = lesser(first, plan_.start(right)),
                              high = greater(end, plan_.start(right) + columns.count(right));
                if (high - low > kChunk / Channels + columns.longest) break;
                first = low, end = high;
            }
            turn(summed_.data() + first * Channels, (end - first) * Channels, turned);
            for (int64_t x = left; x < right; ++x) {
                Math::template sum_columns<Channels>(turned + (plan_.start(x) - first) * Channels, columns.weights(x),
                                                     columns.count(x), bits, outcome + (x - left) * Channels);
            }
            turn_back(outcome, (right - left) * Channels, band + left * Channels * sizeof(Out), pitch);
        }
    }

    __attribute__((noinline)) void turn(const Mid* summed, int64_t items, V* turned) const {
        const int64_t pitch = pitch_;
        for (int64_t i = 0; i < items; i += kBlock) {
            V block[kBlock];
            for (int j = 0; j < kBlock; ++j) {
                block[j] = V(load_blocks(summed + j * pitch + i, kBlock * pitch * sizeof(Mid)));
            }
            transpose(block);
            for (int j = 0; j < kBlock; ++j) turned[i + j] = block[j];
        }
    }

    static __attribute__((noinline)) void turn_back(const V* turned, int64_t items, char* band, int64_t pitch) {
        for (int64_t i = 0; i < items; i += kBlock, band += kBlock * sizeof(Out)) {
            V block[kBlock];
            for (int j = 0; j < kBlock; ++j) block[j] = turned[i + j];
            transpose(block);
            for (int j = 0; j < kBlock; ++j) {
                Math::store_blocks_as_items(block[j], band + j * pitch, kBlock * pitch);
            }
        }
    }

    const Job& job_;
    const SeparablePlan<Math>& plan_;
    const int64_t pitch_, staged_pitch_;
    Scratch<const char*> taps_, staged_from_;
    Scratch<char> staged_;
    Scratch<Mid> summed_;
    Scratch<V> turned_, outcome_;
};

}  // namespace
}  // namespace pixprep
