// Pixels go through in blocks that stay in L1 cache: into planes, through scale_run, and out of
// planes. The first and last steps drop out wherever the memory is already in the right order.
#include "kernels/convert/convert.h"

#include "kernels/convert/scale_run.h"
#include "runtime/pool.h"
#include "simd/integers.h"
#include "simd/planes.h"

namespace pixprep {
namespace {

constexpr int kGroup = 4;                        // channels handled together
constexpr int64_t kBlock = 16 * kPeriod;         // pixels
constexpr int64_t kPitch = kBlock * 8 + 64;      // bytes between staged planes
constexpr int64_t kItemsPerThread = 384 * 1024;  // below this, waking a thread costs more than it saves

bool has_vector_load(Type type) {
    return type == Type::u8 || type == Type::u16 || type == Type::f16 || type == Type::f32 || type == Type::f64;
}

void swap_bytes(char* items, int64_t count, int size) {
    for (char* item = items; item < items + count * size; item += size) {
        if (size == 2) store(item, __builtin_bswap16(load<uint16_t>(item)));
        else if (size == 4) store(item, __builtin_bswap32(load<uint32_t>(item)));
        else store(item, __builtin_bswap64(load<uint64_t>(item)));
    }
}

template <class Real>
void integers_to_real(const char* from, Type type, Real* to, int64_t count) {
    with_integer(type, [&](auto item) {
        for (int64_t i = 0; i < count; ++i) to[i] = Real(load<decltype(item)>(from + i * sizeof item));
    });
}

// Whether bytes keep their levels, so that they are only moved.
bool keeps_bytes(const View& source, const View& target, const Scaling& scaling) {
    bool keeps = source.type == Type::u8 && target.type == Type::u8 && scaling.ceiling == 255;
    for (int64_t i = 0; keeps && i < 3 * source.shape[kChannel]; ++i) {
        keeps = load<double>(scaling.terms + i * sizeof(double)) == (i % 3 == 1);
    }
    return keeps;
}

template <class Real>
bool move_bytes(const char* from, char* to, int64_t count, const Terms<Real>&, const Scaling&) {
    std::memmove(to, from, count);
    return true;
}

// Converts up to kGroup channels, a row at a time.
template <class Real>
class RowConverter {
  public:
    RowConverter(const View& source, const View& target, const Scaling& scaling, bool write, int64_t first_channel)
        : source_(source),
          target_(target),
          scaling_(scaling),
          write_(write),
          first_(first_channel),
          channels_(int(lesser<int64_t>(kGroup, source.shape[kChannel] - first_channel))),
          cast_first_(!has_vector_load(source.type)),
          scale_(write && keeps_bytes(source, target, scaling)
                     ? move_bytes<Real>
                     : choose_scale_run<Real>(cast_first_ ? Type::f64 : source.type, target.type, write)) {
        const int size = source.item_size;
        const int64_t channel_step = source.stride[kChannel], pixel_step = magnitude(source.stride[kColumn]);
        const bool interleaved = source.shape[kChannel] <= kGroup && channels_ > 1 && magnitude(channel_step) == size &&
                                 pixel_step % size == 0 && pixel_step >= channels_ * size &&
                                 pixel_step <= kGroup * size;
        slots_ = interleaved ? int(pixel_step / size) : 0;
        merges_ = channels_ > 1 && target.stride[kChannel] == target.item_size &&
                  target.stride[kColumn] == channels_ * target.item_size;
        const bool plain = !source.swapped && !cast_first_;
        const bool packed = channel_step == size && source.stride[kColumn] == channels_ * size;
        flat_ = plain && packed && channels_ > 1 && (!write || (merges_ && !scaling.swap));
        // In place, a swap would overwrite a plane before reading it.
        reads_planes_ =
            source.stride[kColumn] == size && !source.swapped && !(scaling.swap && source.data == target.data);
        stages_ = !flat_ && !(plain && reads_planes_ && target.stride[kColumn] == target.item_size);
        if (flat_) {
            terms_[0].set(scaling, first_, channels_);
        } else {
            for (int c = 0; c < channels_; ++c) terms_[c].set(scaling, first_ + c, 1);
        }
    }

    // `from` and `to` point at channel 0 of the first pixel. Returns whether the input was in range.
    bool convert(const char* from, char* to, int64_t count) {
        from += first_ * source_.stride[kChannel];
        to += first_ * target_.stride[kChannel];
        bool in_range = true;
        const int64_t block = stages_ ? kBlock : count;
        for (int64_t done = convert_rgb(from, to, count); done < count; done += block) {
            in_range &= convert_block(from + done * source_.stride[kColumn], to + done * target_.stride[kColumn],
                                      lesser(block, count - done));
        }
        return in_range;
    }

  private:
    // Returns how many pixels scale_rgb_to_planes could do.
    int64_t convert_rgb(const char* from, char* to, int64_t count) {
        if constexpr (kFastShuffle && std::is_same_v<Real, float>) {
            if (source_.type == Type::u8 && slots_ == 3 && channels_ == 3 &&
                target_.stride[kColumn] == target_.item_size && write_ && !scaling_.divide &&
                target_.type != Type::u8) {
                const bool reversed = source_.stride[kChannel] < 0, swap = reversed != scaling_.swap;
                const int order[] = {swap ? 2 : 0, 1, swap ? 0 : 2};
                const bool mirrored = source_.stride[kColumn] < 0, single = target_.type == Type::f32;
                auto run = single ? scale_rgb_to_planes<float, false> : scale_rgb_to_planes<Half, false>;
                if (mirrored) {
                    run = single ? scale_rgb_to_planes<float, true> : scale_rgb_to_planes<Half, true>;
                    from -= 3 * (count - 1);
                }
                return run(reversed ? from - 2 : from, to, target_.stride[kChannel], count, order, terms_);
            }
        }
        return 0;
    }

    bool convert_block(const char* from, char* to, int64_t count) {
        if (flat_) return scale_(from, to, count * channels_, terms_[0], scaling_);

        const char* planes[kGroup];
        read_planes(from, count, planes);
        const int size = target_.item_size;
        const bool writes_planes = write_ && target_.stride[kColumn] == size;
        bool in_range = true;
        for (int c = 0; c < channels_; ++c) {
            const int64_t channel = first_ + c;
            const char* plane = planes[scaling_.swap && channel < 3 ? 2 - c : c];
            if (cast_first_) {
                integers_to_real(plane, source_.type, cast_, count);
                plane = reinterpret_cast<const char*>(cast_);
            }
            char* const destination = to + c * target_.stride[kChannel];
            char* const staged = output_ + c * kPitch;
            in_range &= scale_(plane, writes_planes ? destination : staged, count, terms_[c], scaling_);
            if (write_ && !writes_planes && !merges_) {
                copy_strided(staged, size, destination, target_.stride[kColumn], count, size);
            }
        }
        if (write_ && merges_) merge(output_, kPitch, to, count, channels_, size);
        return in_range;
    }

    // Points `planes` at each channel's items, contiguous and in this machine's byte order.
    void read_planes(const char* from, int64_t count, const char** planes) {
        const int size = source_.item_size;
        const int64_t channel_step = source_.stride[kChannel], pixel_step = source_.stride[kColumn];
        if (reads_planes_) {
            for (int c = 0; c < channels_; ++c) planes[c] = from + c * channel_step;
            return;
        }
        if (slots_) {
            split_pixels(from, count);
        } else {
            for (int c = 0; c < channels_; ++c) {
                copy_strided(from + c * channel_step, pixel_step, input_ + c * kPitch, size, count, size);
            }
        }
        for (int c = 0; c < channels_; ++c) {
            char* const plane = input_ + (slots_ && channel_step < 0 ? channels_ - 1 - c : c) * kPitch;
            if (source_.swapped) swap_bytes(plane, count, size);
            planes[c] = plane;
        }
    }

    // Splits interleaved pixels into input_, channels in the order of their addresses.
    void split_pixels(const char* from, int64_t count) {
        const int size = source_.item_size;
        const bool mirrored = source_.stride[kColumn] < 0;
        if (mirrored) from += (count - 1) * source_.stride[kColumn];
        if (source_.stride[kChannel] < 0) from -= (channels_ - 1) * size;
        char* const planes = mirrored ? output_ : input_;
        // The unused slots of the last pixel (RGB within RGBA) may lie past the end of the buffer.
        const int64_t whole = slots_ == channels_ ? count : count - 1;
        split(from, planes, kPitch, whole, slots_, size);
        if (whole < count)
            copy_strided(from + whole * slots_ * size, size, planes + whole * size, kPitch, channels_, size);
        if (!mirrored) return;
        for (int c = 0; c < channels_; ++c) reverse_items(planes + c * kPitch, input_ + c * kPitch, count, size);
    }

    const View& source_;
    const View& target_;
    const Scaling& scaling_;
    const bool write_;
    const int64_t first_;
    const int channels_;
    const bool cast_first_;  // an integer type that scale_run does not load
    const ScaleRun<Real> scale_;
    int slots_;          // items from one interleaved source pixel to the next; 0 if not interleaved
    bool merges_;        // the target is interleaved
    bool flat_;          // both are interleaved alike, so a row is one run
    bool reads_planes_;  // the source's planes can be read where they are
    bool stages_;        // some step needs the buffers below
    Terms<Real> terms_[kGroup];
    alignas(64) char input_[kGroup * kPitch];
    alignas(64) char output_[kGroup * kPitch];
    alignas(64) Real cast_[kBlock];
};

template <class Real>
bool convert_as(View source, View target, const Scaling& scaling, bool write) {
    join_into_columns(source, target, kRow);
    const int64_t channels = source.shape[kChannel], height = source.shape[kRow], width = source.shape[kColumn];
    bool all_in_range = true;
    parallel_for(source.shape[kBatch] * height * width, kItemsPerThread / channels, [&](int64_t begin, int64_t end) {
        // With several groups, go in stretches that are still in cache when the next group reads them.
        const int64_t stretch = channels > kGroup ? kBlock : end - begin;
        for (int64_t start = begin; start < end; start += stretch) {
            const int64_t stop = lesser(start + stretch, end);
            for (int64_t first = 0; first < channels; first += kGroup) {
                RowConverter<Real> converter(source, target, scaling, write, first);
                for (int64_t pixel = start; pixel < stop;) {
                    const int64_t count = lesser(width - pixel % width, stop - pixel);
                    if (!converter.convert(pixel_at(source, pixel), pixel_at(target, pixel), count)) {
                        __atomic_store_n(&all_in_range, false, __ATOMIC_RELAXED);
                    }
                    pixel += count;
                }
            }
        }
    });
    return all_in_range;
}

}  // namespace

bool PIXPREP_ISA::convert(const View& source, const View& target, const Scaling& scaling, bool write) {
    const bool wide = source.type == Type::f64 || target.type == Type::f64;
    return (wide ? convert_as<double> : convert_as<float>)(source, target, scaling, write);
}

}  // namespace pixprep
