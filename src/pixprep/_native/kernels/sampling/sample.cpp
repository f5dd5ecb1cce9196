// The target goes in wide tiles: wide enough for the hardware to prefetch its rows and the grid's,
// and narrow enough that the source lines which one row crosses are in L2 cache for the next.
// See Note [Sampling in runs] in positions.h.
#include "kernels/sampling/sample.h"

#include "kernels/sampling/nearest.h"
#include "kernels/sampling/packed.h"
#include "kernels/sampling/planar.h"
#include "runtime/pool.h"
#include "runtime/scratch.h"

namespace pixprep {
namespace {

constexpr int64_t kTileRows = 64;
constexpr int64_t kTapsPerThread = 128 * 1024;
constexpr int64_t kLongestFloatSide = 1 << 21;  // past this, a float cannot tell which pixel is nearest

template <class T, int Taps, class Real = RealFor<T>>
Loops<Real> interpolating_loops(const View& source) {
    const Loop<Real> edge = interpolate_edge<T, Taps>;
    const int64_t channels = source.shape[kChannel], column_step = source.stride[kColumn];
    if (!has_packed_pixels(source)) {
        const int margin = column_step == sizeof(T) ? 0 : -1;
        if constexpr (Taps == 4 && kSlots<Real> == 4) return {bicubic_planes<T>, edge, false, margin};
        else return {interpolate_planes<T, Taps>, edge, false, margin};
    }
    if constexpr (kFastShuffle && sizeof(T) == 1) {
        if (column_step <= 4) {
            const Loop<Real> inside = channels == 2   ? interpolate_byte_pixels<Taps, 2>
                                      : channels == 3 ? interpolate_byte_pixels<Taps, 3>
                                                      : interpolate_byte_pixels<Taps, 4>;
            const int64_t pixels_read = (4 * Taps - channels + column_step - 1) / column_step + 1;
            return {inside, edge, true, int(pixels_read - Taps)};
        }
    }
    if constexpr (kSlots<Real> == 4) {
        if (channels == 2) return {interpolate_pixels<T, Taps, 2>, edge, true, 1};
        if (channels == 3) return {interpolate_pixels<T, Taps, 3>, edge, true, 1};
    }
    return {interpolate_pixels<T, Taps, kSlots<Real>>, edge, true, 0};
}

template <class Real>
void fill_outside(const Span<Real>& span, bool packed) {
    const int64_t channels = span.source.shape[kChannel], pixels = span.end - span.begin;
    const int fill_step = span.sampling.fill_step;
    const bool one_run = packed && !fill_step;
    with_word(span.source.item_size, [&](auto word) {
        for (int64_t c = 0; c < (one_run ? 1 : channels); ++c) {
            word = load<decltype(word)>(span.sampling.fill + c * fill_step);
            char* const out = span.out + c * span.channel_step + span.begin * span.pixel_step;
            const int64_t count = one_run ? pixels * channels : pixels, step = span.pixel_step;
            if (one_run || !packed) {
                for (int64_t i = 0; i < count; ++i) store(out + i * sizeof word, word);
            } else {
                for (int64_t i = 0; i < count; ++i) store(out + i * step, word);
            }
        }
    });
}

// See Ahead. The L3 cache of AMD's CPUs is so near that asking for what it holds costs a tenth more than it saves.
bool gains_from_fetching_ahead([[maybe_unused]] const View& source, [[maybe_unused]] const View& target) {
#ifdef PIXPREP_X86
    const int64_t pixels = source.shape[kRow] * source.shape[kColumn] + target.shape[kRow] * target.shape[kColumn];
    const int64_t bytes = pixels * target.shape[kBatch] * target.shape[kChannel] * target.item_size;
    if (__builtin_cpu_is("amd") && bytes <= 8 << 20) return false;
#endif
    return true;
}

struct Job {
    const View &source, &map, &target;
    const bool affine;
    const Sampling& sampling;
    const bool fetches_ahead = gains_from_fetching_ahead(source, target);

    Matrix matrix(int64_t image) const {
        if (sampling.pixels) return {map, image};
        const int64_t height = source.shape[kRow], width = source.shape[kColumn];
        const double span[] = {extent(width, sampling.align_corners), extent(height, sampling.align_corners)};
        const double centre[] = {double(width - 1) / 2, double(height - 1) / 2};
        return {map, image, target.shape[kRow], target.shape[kColumn], sampling.align_corners, span, centre};
    }
};

// Samples one image of the batch, in bands of kTileRows rows.
template <class Real>
class BandSampler {
  public:
    BandSampler(const Job& job, int64_t image, const Sampling& sampling, const Loops<Real>& loops)
        : job_(job),
          image_(job.source.data + image * job.source.stride[kBatch]),
          grid_(job.map.data + image % job.map.shape[0] * job.map.stride[0]),
          result_(job.target.data + image * job.target.stride[kBatch]),
          matrix_(job.affine ? job.matrix(image) : Matrix{}),
          sampling_(sampling),
          loops_(loops),
          locator_(job.source, sampling, loops.margin),
          channels_(job.source.shape[kChannel]),
          size_(job.source.item_size),
          staged_(channels_ * kRun * size_) {}

    void sample(int64_t top, int64_t bottom) {
        const int64_t width = job_.target.shape[kColumn];
        for (int64_t band = top; band < bottom; band += kTileRows) {
            for (int64_t column = 0; column < width; column += kRun) {
                const int count = int(lesser<int64_t>(kRun, width - column));
                for (int64_t row = band; row < lesser(band + kTileRows, bottom); ++row) {
                    if (job_.affine) locator_.along_matrix(matrix_, row, column, count, positions_);
                    else locator_.along_grid(job_.map, grid_at(row, column), count, positions_);
                    if (job_.fetches_ahead) look_ahead(row, column + count / 2);
                    write_run(target_at(row, column), count);
                }
            }
        }
    }

  private:
    char* target_at(int64_t row, int64_t column) const {
        return result_ + row * job_.target.stride[kRow] + column * job_.target.stride[kColumn];
    }

    const char* grid_at(int64_t row, int64_t column) const {
        return grid_ + row * job_.map.stride[1] + column * job_.map.stride[2];
    }

    // Notes how far the source pixel moves between this row and a later one.
    void look_ahead(int64_t row, int64_t column) {
        const int rows = magnitude(job_.source.stride[kColumn]) < 4 ? 32 : 12;
        const int64_t later = lesser(row + rows, job_.target.shape[kRow] - 1);
        ahead_ = {0, kRowsAhead * job_.target.stride[kRow], unsigned(row * 3)};
        for (int axis = 0; axis < 2; ++axis) {
            const Axis along = axis ? kRow : kColumn;
            const double size = double(job_.source.shape[along]);
            auto at = [&](int64_t y) { return grid_value(job_.map, grid_at(y, column), axis) * size / 2; };
            const double moved = job_.affine ? matrix_.per_row[axis] * rows : at(later) - at(row);
            ahead_.source += int64_t(clamp(moved, -size, size)) * job_.source.stride[along];
        }
    }

    // Whole vectors go straight to a target that is in the loops' order. The rest go through staged_.
    void write_run(char* out, int count) {
        const int64_t channel_step = job_.target.stride[kChannel], pixel_step = job_.target.stride[kColumn];
        const int64_t staged_channel = loops_.packed ? size_ : kRun * size_;
        const int64_t staged_pixel = loops_.packed ? channels_ * size_ : size_;
        const bool in_order = pixel_step == staged_pixel && (!loops_.packed || channel_step == size_);
        const int direct = in_order ? count - count % kLanes<Real> : 0;
        run_loops(out, channel_step, pixel_step, 0, direct);
        if (direct == count) return;
        run_loops(staged_.data(), staged_channel, staged_pixel, direct, count);
        for (int64_t c = 0; c < channels_; ++c) {
            copy_strided(staged_.data() + c * staged_channel + direct * staged_pixel, staged_pixel,
                         out + c * channel_step + direct * pixel_step, pixel_step, count - direct, size_);
        }
    }

    void run_loops(char* out, int64_t channel_step, int64_t pixel_step, int begin, int end) {
        constexpr int lanes = kLanes<Real>;
        Span<Real> span{job_.source,  sampling_,  positions_, image_, out,
                        channel_step, pixel_step, begin,      begin,  ahead_};
        for (; span.begin < end; span.begin = span.end) {
            const Reach reach = positions_.reach[span.begin / lanes];
            const uint64_t eight_alike = 0x0101010101010101 * uint64_t(reach);
            while (span.end + 8 * lanes <= end && load<uint64_t>(positions_.reach + span.end / lanes) == eight_alike) {
                span.end += 8 * lanes;
            }
            while (span.end < end && positions_.reach[span.end / lanes] == reach) span.end += lanes;
            if (reach == Reach::outside) fill_outside(span, loops_.packed);
            else (reach == Reach::inside ? loops_.inside : loops_.edge)(span);
        }
    }

    const Job& job_;
    const char* const image_;
    const char* const grid_;
    char* const result_;
    const Matrix matrix_;
    const Sampling& sampling_;
    const Loops<Real> loops_;
    const Locator<Real> locator_;
    const int64_t channels_;
    const int size_;
    Ahead ahead_{};
    Scratch<char> staged_;
    Positions<Real> positions_;
};

template <class Real>
__attribute__((noinline)) void sample_with(const Job& job, int64_t image, int64_t top, int64_t bottom,
                                           const Sampling& sampling, const Loops<Real>& loops) {
    BandSampler<Real>(job, image, sampling, loops).sample(top, bottom);
}

void sample_rows(const Job& job, int64_t image, int64_t top, int64_t bottom) {
    const View& source = job.source;
    Sampling sampling = job.sampling;
    // Copying is exact where interpolating is not: on infinities, NaN and negative zero.
    if (job.affine && job.matrix(image).is_whole()) sampling.taps = 1;
    auto run = [&](const auto& loops) { sample_with(job, image, top, bottom, sampling, loops); };
    auto interpolating = [&](auto item) {
        using T = decltype(item);
        run(sampling.taps == 2 ? interpolating_loops<T, 2>(source) : interpolating_loops<T, 4>(source));
    };
    if (sampling.taps == 1) {
        auto longest = [](const View& view) { return greater(view.shape[kRow], view.shape[kColumn]); };
        const bool wide = source.type == Type::f64 || greater(longest(source), longest(job.target)) > kLongestFloatSide;
        return wide ? run(nearest_loops<double>(source)) : run(nearest_loops<float>(source));
    }
    switch (source.type) {
        case Type::u8: return interpolating(uint8_t{});
        case Type::u16: return interpolating(uint16_t{});
        case Type::f32: return interpolating(float{});
        default: return interpolating(double{});
    }
}

}  // namespace

void PIXPREP_ISA::sample(const View& source, const View& map, bool affine, const View& target,
                         const Sampling& sampling) {
    const Job job{source, map, target, affine, sampling};
    const int64_t height = target.shape[kRow];
    const int64_t taps_per_row = target.shape[kColumn] * target.shape[kChannel] * sampling.taps;
    parallel_rows(target.shape[kBatch], height, kTapsPerThread / greater<int64_t>(taps_per_row, 1),
                  [&](int64_t image, int64_t top, int64_t bottom) { sample_rows(job, image, top, bottom); });
}

void PIXPREP_ISA::affine_grid(const View& theta, const View& grid, bool align_corners) {
    const int64_t height = grid.shape[1], width = grid.shape[2];
    parallel_rows(grid.shape[0], height, kTapsPerThread / greater<int64_t>(width, 1),
                  [&](int64_t image, int64_t top, int64_t bottom) {
                      constexpr double span[] = {2, 2}, centre[] = {0, 0};
                      constexpr int points = kLanes<double> / 2;
                      const Matrix matrix(theta, image, height, width, align_corners, span, centre);
                      const F64 slope = from_lanes<F64>([&](int i) { return matrix.per_column[i % 2]; });
                      auto write_row = [&](auto item, int64_t row) {
                          using T = decltype(item);
                          char* out = grid.data + image * grid.stride[0] + row * grid.stride[1];
                          const F64 start = from_lanes<F64>([&](int i) { return matrix.row_start(i % 2, row); });
                          F64 columns = from_lanes<F64>([](int i) { return double(i / 2); });
                          for (int64_t left = width; left > 0;
                               left -= points, columns += points, out += 2 * points * sizeof(T)) {
                              const F64 values = columns * slope + start;
                              if (left >= points) store_as<T, double>(out, values);
                              for (int i = 0; left < points && i < 2 * left; ++i)
                                  store(out + i * sizeof(T), T(values[i]));
                          }
                      };
                      for (int64_t row = top; row < bottom; ++row) {
                          if (grid.type == Type::f32) write_row(float{}, row);
                          else write_row(double{}, row);
                      }
                  });
}

}  // namespace pixprep
