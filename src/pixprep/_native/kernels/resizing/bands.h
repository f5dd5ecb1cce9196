// Carries resized rows to the target, a band at a time, so that no full-size intermediate exists.
#pragma once

#include <optional>

#include "kernels/convert/convert.h"
#include "kernels/resizing/frames.h"
#include "kernels/resizing/resize.h"
#include "runtime/pool.h"
#include "runtime/scratch.h"
#include "simd/planes.h"

namespace pixprep {
namespace {

constexpr int kRowSlack = 128;  // bytes past a band's row that a resampler may write
constexpr int64_t kItemsPerThread = 256 * 1024;

struct Job {
    Job(const View& image, const View& result, const Resizing& resizing, const Scaling* scaling, bool write)
        : source(image), target(result), resizing(resizing), scaling(scaling), write(write) {
        const int64_t channels = source.shape[kChannel];
        const bool interleaved = magnitude(source.stride[kChannel]) < magnitude(source.stride[kColumn]);
        together = interleaved && channels <= 4 ? int(channels) : 1;
        reversed = together > 1 && source.stride[kChannel] < 0;
        if (reversed) source.data += (channels - 1) * source.stride[kChannel], source.stride[kChannel] *= -1;
    }

    int64_t row_items() const { return target.shape[kColumn] * together; }
    int64_t item_offset(int64_t column, int channel) const {
        return column * source.stride[kColumn] + channel * source.stride[kChannel];
    }
    // Whether a source row is one run of items.
    bool is_packed() const {
        return source.stride[kColumn] == together * source.item_size &&
               (together == 1 || source.stride[kChannel] == source.item_size);
    }

    View source;
    const View& target;
    const Resizing& resizing;
    const Scaling* const scaling;
    const bool write;
    int together;   // channels that are resized at once, interleaved: all of them, or one
    bool reversed;  // `source` was turned round to have its channels in the order of their addresses
    const FramePlan* frames = nullptr;  // where `source` is still to be made, band by band
};

inline void copy_band(const View& band, const View& target, int together) {
    const int size = band.item_size;
    const bool interleaved = together > 1 && band.stride[kChannel] == size && target.stride[kChannel] == size;
    const bool alike = interleaved && band.stride[kColumn] == target.stride[kColumn];
    const bool mirrored_rgb =
        interleaved && together * size == 3 && band.stride[kColumn] == -3 && target.stride[kColumn] == 3;
    for (int64_t row = 0; row < band.shape[kRow]; ++row) {
        const char* const from = band.data + row * band.stride[kRow];
        char* const to = target.data + row * target.stride[kRow];
        if (alike) {
            std::memcpy(to, from, band.shape[kColumn] * band.stride[kColumn]);
            continue;
        }
        if (mirrored_rgb) {
            const int64_t last = 3 * (band.shape[kColumn] - 1);
            for (int64_t i = 0; i < last; i += 3) std::memcpy(to + i, from - i, 4);
            std::memcpy(to + last, from - last, 3);
            continue;
        }
        for (int64_t c = 0; c < band.shape[kChannel]; ++c) {
            copy_strided(from + c * band.stride[kChannel], band.stride[kColumn], to + c * target.stride[kChannel],
                         target.stride[kColumn], band.shape[kColumn], size);
        }
    }
}

// Each thread makes a Resampler(job, plan), whose fill(plane, top, rows, band, pitch) writes up to
// kBandRows rows of `job.together` channels in the source's type, or as floats where the resizing says so.
// One that `KeepsToRows` writes nothing else, so it can be given the target itself. Returns whether all was in range.
template <class Resampler, bool KeepsToRows = false, class Plan>
bool resize_in_bands(const Job& job, const Plan& plan, int64_t items_read_per_row) {
    const View &source = job.source, &target = job.target;
    const int64_t channels = source.shape[kChannel], planes = channels / job.together, height = target.shape[kRow];
    const int64_t bands = (height + kBandRows - 1) / kBandRows, size = job.resizing.in_floats ? 4 : source.item_size;
    const int64_t pitch = (job.row_items() * size + kRowSlack + 63) / 64 * 64;
    const int64_t work = kBandRows * (items_read_per_row * planes + target.shape[kColumn] * channels * 4);
    const bool direct = KeepsToRows && !job.scaling && !job.reversed && target.stride[kColumn] == job.together * size &&
                        (job.together == 1 || target.stride[kChannel] == size);
    bool all_in_range = true;
    parallel_for(source.shape[kBatch] * bands, (kItemsPerThread + work - 1) / work, [&](int64_t begin, int64_t end) {
        std::optional<Resampler> resampler(std::in_place, job, plan);
        std::optional<FrameRows> frame_rows;
        if (job.frames) frame_rows.emplace(*job.frames);
        Scratch<char> buffer(direct ? 0 : planes * kBandRows * pitch);
        View band = source, part = target;
        if (job.resizing.in_floats) band.type = Type::f32, band.item_size = 4;
        band.stride[kChannel] = job.together == 1 ? kBandRows * pitch : job.reversed ? -size : size;
        band.stride[kRow] = pitch, band.stride[kColumn] = job.together * size;
        band.data = buffer.data() + job.reversed * (channels - 1) * size;
        band.shape[kBatch] = part.shape[kBatch] = 1, band.shape[kColumn] = target.shape[kColumn];
        // For a flip, reading the band backwards is faster than writing the target so.
        const int64_t mirror = target.stride[kColumn] < 0 ? target.shape[kColumn] - 1 : 0;
        if (mirror) band.data += mirror * band.stride[kColumn], band.stride[kColumn] *= -1, part.stride[kColumn] *= -1;
        for (int64_t index = begin; index < end; ++index) {
            const int64_t image = index / bands, top = index % bands * kBandRows;
            const int rows = int(lesser<int64_t>(kBandRows, height - top));
            const char* const pixels =
                frame_rows ? frame_rows->make(image, top) : source.data + image * source.stride[kBatch];
            // A resampler knows the rows that it has seen by their addresses, and a frame's bands share theirs.
            if (frame_rows && index > begin) resampler.emplace(job, plan);
            band.shape[kRow] = part.shape[kRow] = rows;
            part.data = target.data + image * target.stride[kBatch] + top * target.stride[kRow] +
                        mirror * target.stride[kColumn];
            for (int64_t p = 0; p < planes; ++p) {
                char* const out =
                    direct ? part.data + p * target.stride[kChannel] : buffer.data() + p * kBandRows * pitch;
                resampler->fill(pixels + p * source.stride[kChannel], top, rows, out,
                                direct ? target.stride[kRow] : pitch);
            }
            if (direct) continue;
            if (!job.scaling) {
                copy_band(band, part, job.together);
            } else if (!PIXPREP_ISA::convert(band, part, *job.scaling, job.write)) {
                __atomic_store_n(&all_in_range, false, __ATOMIC_RELAXED);
            }
        }
    });
    return all_in_range;
}

}  // namespace
}  // namespace pixprep
