// Copies chosen columns of a source row into a packed row: nearest resizing, and staging for the filters.
#pragma once

#include "kernels/resizing/bands.h"
#include "kernels/resizing/taps.h"

namespace pixprep {
namespace {

class ColumnPicker {
  public:
    // Takes source column column_of(i) for each i below `count`.
    template <class ColumnOf>
    ColumnPicker(const Job& job, int64_t count, const ColumnOf& column_of) : job_(job), count_(count), offsets_(count) {
        const int64_t bytes = job.together * job.source.item_size, last = job.source.shape[kColumn] - 1;
        const bool adjacent = job.together == 1 || job.source.stride[kChannel] == job.source.item_size;
        // A pixel of 3 items is copied as 4, so the one at the row's highest address needs care.
        const int64_t highest = greater<int64_t>(job.item_offset(last, 0), 0);
        whole_end_ = adjacent ? count : 0;
        for (int64_t i = 0; i < count; ++i) {
            offsets_[i] = job.item_offset(column_of(i), 0);
            if (job.together != 3 || offsets_[i] + bytes <= highest) continue;
            if (i == whole_begin_) ++whole_begin_;
            else whole_end_ = lesser(whole_end_, i);
        }
        whole_end_ = greater(whole_end_, whole_begin_);
    }

    // It may write one item past the last pixel.
    void pick(const char* row, char* out) const {
        const int size = job_.source.item_size, bytes = job_.together * size;
        switch (job_.together == 3 ? 4 * size : bytes) {
            case 1: copy_whole<1>(row, out, bytes); break;
            case 2: copy_whole<2>(row, out, bytes); break;
            case 4: copy_whole<4>(row, out, bytes); break;
            case 8: copy_whole<8>(row, out, bytes); break;
            case 16: copy_whole<16>(row, out, bytes); break;
            default: copy_whole<32>(row, out, bytes);
        }
        with_word(size, [&](auto word) {
            for (int c = 0; c < job_.together; ++c) {
                const char* const channel = row + job_.item_offset(0, c);
                auto copy = [&](int64_t i) {
                    store(out + i * bytes + c * size, load<decltype(word)>(channel + offsets_[i]));
                };
                for (int64_t i = 0; i < whole_begin_; ++i) copy(i);
                for (int64_t i = whole_end_; i < count_; ++i) copy(i);
            }
        });
    }

  private:
    template <int Size>
    void copy_whole(const char* row, char* out, int64_t bytes) const {
        const int64_t* const offsets = offsets_.data();
        const int64_t end = whole_end_;
#pragma GCC unroll 8
        for (int64_t i = whole_begin_; i < end; ++i) std::memcpy(out + i * bytes, row + offsets[i], Size);
    }

    const Job& job_;
    const int64_t count_;
    Scratch<int64_t> offsets_;
    int64_t whole_begin_ = 0, whole_end_;  // these pixels are copied in one piece, the rest item by item
};

struct NearestPlan {
    explicit NearestPlan(const Job& job)
        : rows(job.resizing, job.source.shape[kRow], job.resizing.height, job.resizing.top, job.target.shape[kRow]),
          columns(job, job.target.shape[kColumn],
                  NearestPixels(job.resizing, job.source.shape[kColumn], job.resizing.width, job.resizing.left,
                                job.target.shape[kColumn])) {}

    const NearestPixels rows;
    const ColumnPicker columns;
};

class NearestResampler {
  public:
    NearestResampler(const Job& job, const NearestPlan& plan) : job_(job), plan_(plan) {}

    void fill(const char* plane, int64_t top, int rows, char* band, int64_t pitch) const {
        const View& source = job_.source;
        const int64_t bytes = job_.row_items() * source.item_size;
        const bool same_columns = job_.resizing.width == source.shape[kColumn] && job_.is_packed();
        for (int64_t i = 0, previous = -1; i < rows; ++i, band += pitch) {
            const int64_t row = plan_.rows(top + i);
            const char* const pixels = plane + row * source.stride[kRow];
            if (row == previous) std::memcpy(band, band - pitch, bytes);
            else if (same_columns) std::memcpy(band, pixels + job_.item_offset(job_.resizing.left, 0), bytes);
            else plan_.columns.pick(pixels, band);
            previous = row;
        }
    }

  private:
    const Job& job_;
    const NearestPlan& plan_;
};

}  // namespace
}  // namespace pixprep
