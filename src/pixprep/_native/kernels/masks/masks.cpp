// Masks are mostly long runs of one value. A block that is all one costs a comparison and one lookup.
#include "kernels/masks/masks.h"

#include "kernels/masks/small_table.h"
#include "runtime/pool.h"
#include "simd/casts.h"
#include "simd/integers.h"
#include "simd/lanes.h"
#include "simd/planes.h"

namespace pixprep {
namespace {

constexpr int kBlock = kVectorBytes;  // pixels
constexpr int64_t kStretch = 1024;    // pixels that are staged at once
constexpr int64_t kPixelsPerThread = 256 * 1024;
constexpr uint32_t kColorBits = 0xffffff;
constexpr int64_t kNone = INT64_MAX;

// Whether the block of `Step`-byte items at `items`, and the item after it, are all equal.
template <int Step>
PIXPREP_INLINE bool is_one_run(const char* items) {
    U8 differences{};
    for (int i = 0; i < Step * kBlock; i += kVectorBytes)
        differences |= load<U8>(items + i) ^ load<U8>(items + i + Step);
    return all(differences == 0);
}

// Calls body(source, target, count) on stretches of pixels. Each returns the first one that it
// could not translate, or `count`. Returns the first of those in the whole batch, or -1.
template <class Body>
int64_t translate(View source, View target, const Body& body) {
    join_into_columns(source, target, kRow);
    const int64_t height = source.shape[kRow], width = source.shape[kColumn];
    int64_t first_bad = kNone;
    parallel_for(source.shape[kBatch] * height * width, kPixelsPerThread, [&](int64_t pixel, int64_t end) {
        while (pixel < end) {
            const int64_t count = lesser(width - pixel % width, end - pixel);
            const int64_t done = body(pixel_at(source, pixel), pixel_at(target, pixel), count, source.stride[kColumn],
                                      target.stride[kColumn]);
            pixel += done;
            if (done == count) continue;
            int64_t seen = kNone;
            while (pixel < seen &&
                   !__atomic_compare_exchange_n(&first_bad, &seen, pixel, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            }
            return;
        }
    });
    return first_bad == kNone ? -1 : first_bad;
}

// Pixels `Step` bytes apart to contiguous labels. The last pixel's fourth byte is never read.
template <int Step, class Label>
int64_t decode_run(const char* pixels, char* labels, int64_t count, const ColorTable& given, const SmallTable& small) {
    const ColorTable table = given;
    const int shift = 32 - table.bits;
    auto entry = [&](uint32_t slot) { return load<uint32_t>(table.entries + 4 * size_t(slot)); };
    auto label = [&](uint32_t slot) { return load<int32_t>(table.labels + 4 * size_t(slot)); };
    auto decode_one = [&](int64_t i, Label& found) __attribute__((always_inline)) {
        const uint32_t color = load<uint16_t>(pixels + Step * i) | load<uint8_t>(pixels + Step * i + 2) << 16;
        for (uint32_t slot = color * table.multiplier >> shift;; ++slot) {
            if ((entry(slot) & kColorBits) == color) return found = Label(label(slot)), true;
            if (label(slot) == INT32_MIN) return found = Label(table.unknown), !table.raises;
        }
    };
    // Succeeds where every colour is in the slot that it hashes to.
    auto decode_block = [&](int64_t i) __attribute__((always_inline)) {
        constexpr int lanes = kLanes<int32_t>;
        U32 colors[4], slots[4], mismatch{};
        for (int k = 0; k < 4; ++k) {
            // Each block of a vector takes 4 of 16 pixels, which is the order that narrow_four wants.
            const char* at = pixels + Step * (i + 4 * k);
            if constexpr (Step == 4) {
                colors[k] = U32(load_blocks(at, 64)) & kColorBits;
            } else if constexpr (kFastShuffle) {
                const U32 pick =
                    from_lanes<U32>([](int j) { return kZeroByte * 0x1000000u + 0x020100 + j % 4 * 0x030303; });
                colors[k] = U32(shuffle_bytes(load_blocks(at, 48), U8(pick)));
            } else {
                colors[k] = from_lanes<U32>([&](int j) { return load<uint32_t>(at + 3 * j); }) & kColorBits;
            }
            slots[k] = colors[k] * table.multiplier >> shift;
        }
        if (sizeof(Label) == 1 && small.parts) {
            store(labels + i, small.look_up(slots, colors, mismatch));
            return all(mismatch == 0);
        }
        I32 found[4];
        for (int k = 0; k < 4; ++k) {
            const U32 entries = gather(table.entries, slots[k]);
            mismatch |= entries ^ colors[k];
            found[k] = I32(sizeof(Label) == 1 ? entries >> 24 : gather(table.labels, slots[k]));
        }
        if constexpr (sizeof(Label) == 1) {
            store(labels + i, narrow_four(found[0], found[1], found[2], found[3]));
        } else {
            for (int j = 0; j < 4 * lanes; ++j)
                store(labels + (i + j) * sizeof(Label), Label(found[j / 4 % 4][j / 16 * 4 + j % 4]));
        }
        return all((mismatch & kColorBits) == 0);
    };

    int64_t i = 0;
    Label found;
    while (i < count) {
        // A block reads up to two pixels past its own.
        for (; i + kBlock + 2 <= count; i += kBlock) {
            prefetch<Step * kBlock>(pixels + Step * i, 2048);
            if (is_one_run<Step>(pixels + Step * i)) {
                if (!decode_one(i, found)) return i;
                for (size_t k = 0; k < sizeof(Label); ++k)
                    store(labels + i * sizeof(Label) + k * kVectorBytes, splat(found));
            } else if (!decode_block(i)) {
                break;
            }
        }
        for (const int64_t end = lesser(i + kBlock, count); i < end; ++i) {
            if (!decode_one(i, found)) return i;
            store(labels + i * sizeof(Label), found);
        }
    }
    return count;
}

// Any integer pixels to 4 bytes each. Returns how many come before the first value outside 0..255.
int64_t pack_colors(const View& mask, const char* pixels, int64_t step, int64_t count, uint32_t* __restrict colors) {
    int64_t valid = count;
    with_integer(mask.type, [&](auto item) {
        using T = decltype(item);
        using Word = std::make_unsigned_t<T>;
        const int64_t channel_step = mask.stride[kChannel];
        auto value = [&](int64_t at, int c) { return load<Word>(pixels + at + c * channel_step); };
        constexpr Word limit = std::is_same_v<T, int8_t> ? 127 : 255;
        Word seen = 0;
        auto pack = [&](auto pitch) __attribute__((always_inline)) {
            for (int64_t i = 0; i < count; ++i) {
                const Word r = value(i * pitch, 0), g = value(i * pitch, 1), b = value(i * pitch, 2);
                seen |= r | g | b;
                colors[i] = uint32_t(r | g << 8 | b << 16);
            }
        };
        if (step == sizeof(T)) pack(Constant<sizeof(T)>{});
        else pack(step);
        if (seen <= limit) return;
        for (valid = 0; (value(valid * step, 0) | value(valid * step, 1) | value(valid * step, 2)) <= limit;) ++valid;
    });
    return valid;
}

template <class Label>
int64_t decode_as(const View& mask, const View& labels, const ColorTable& table, bool write) {
    const SmallTable small(table);
    return translate(mask, labels, [&](const char* from, char* to, int64_t count, int64_t step, int64_t label_step) {
        const bool reads_in_place = mask.type == Type::u8 && mask.stride[kChannel] == 1 && (step == 3 || step == 4);
        const bool writes_in_place = write && label_step == sizeof(Label);
        const auto run = reads_in_place && step == 3 ? decode_run<3, Label> : decode_run<4, Label>;
        if (reads_in_place && writes_in_place) return run(from, to, count, table, small);
        uint32_t colors[kStretch];
        char staged[kStretch * sizeof(Label)];
        for (int64_t i = 0; i < count; i += kStretch) {
            const int64_t wanted = lesser(kStretch, count - i);
            const int64_t valid = reads_in_place ? wanted : pack_colors(mask, from + i * step, step, wanted, colors);
            const char* const pixels = reads_in_place ? from + i * step : reinterpret_cast<const char*>(colors);
            const int64_t done = run(pixels, writes_in_place ? to + i * label_step : staged, valid, table, small);
            if (done < wanted) return i + done;
            if (write && !writes_in_place)
                copy_strided(staged, sizeof(Label), to + i * label_step, label_step, done, sizeof(Label));
        }
        return count;
    });
}

template <class Label>
int64_t encode_run(const char* labels, char* pixels, int64_t count, int64_t step, const View& colors, int64_t lowest) {
    const char* const table = colors.data;
    const uint64_t size = colors.shape[0];
    auto color = [&](int64_t i) __attribute__((always_inline)) {
        const Label label = load<Label>(labels + i * step);
        const uint64_t index = uint64_t(label) - lowest;
        const bool fits = !std::is_same_v<Label, uint64_t> || uint64_t(label) <= INT64_MAX;
        return fits && index < size ? load<uint32_t>(table + 4 * index) : ~0u;
    };
    int64_t i = 0;
    // Each pixel is stored with a spare byte, which the next one covers.
    for (; i + kBlock < count; i += kBlock) {
        prefetch<3 * kBlock>(pixels + 3 * i, 2048);
        uint32_t flags = 0;
        if (kFastShuffle && step == sizeof(Label) && is_one_run<sizeof(Label)>(labels + i * step)) {
            flags = color(i);
            unrolled<3>([&](int k) __attribute__((always_inline)) {
                const U8 order = from_lanes<U8>([&](int j) { return uint8_t((k * kVectorBytes + j) % 3); });
                store(pixels + 3 * i + k * kVectorBytes, shuffle_bytes(U8(splat(flags)), order));
            });
        } else if (std::is_same_v<Label, uint8_t> && step == 1 && lowest == 0 && size >= 256) {
#pragma GCC unroll 8
            for (int64_t j = i; j < i + kBlock; ++j) {
                const uint32_t found = load<uint32_t>(table + 4 * size_t(load<uint8_t>(labels + j)));
                store(pixels + 3 * j, found);
                flags |= found;
            }
        } else {
#pragma GCC unroll 4
            for (int64_t j = i; j < i + kBlock; ++j) {
                const uint32_t found = color(j);
                store(pixels + 3 * j, found);
                flags |= found;
            }
        }
        if (flags > kColorBits) break;
    }
    for (; i < count; ++i) {
        const uint32_t found = color(i);
        if (found > kColorBits) break;
        std::memcpy(pixels + 3 * i, &found, 3);
    }
    return i;
}

}  // namespace

int64_t PIXPREP_ISA::decode_mask(const View& mask, const View& labels, const ColorTable& table, bool write) {
    const auto decode = labels.item_size == 1   ? decode_as<uint8_t>
                        : labels.item_size == 2 ? decode_as<uint16_t>
                                                : decode_as<int32_t>;
    return decode(mask, labels, table, write);
}

int64_t PIXPREP_ISA::encode_mask(const View& labels, const View& mask, const View& colors, int64_t lowest) {
    auto run = encode_run<uint8_t>;
    with_integer(labels.type, [&](auto label) { run = encode_run<decltype(label)>; });
    return translate(labels, mask, [&](const char* from, char* to, int64_t count, int64_t step, int64_t) {
        return run(from, to, count, step, colors, lowest);
    });
}

}  // namespace pixprep
