// The bits of a JPEG scan, some kilobytes at a time, less the zero that follows each 0xff.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace pixprep {

// See Note [Damage in a scan] in scan.h.
constexpr int64_t kMostChangesInPadding = 32;
constexpr char kDataLeftOver[] = "data is left over after its last block";

// How many bytes differ from the one before.
inline int64_t changes_in(const uint8_t* start, const uint8_t* end) {
    int64_t count = 0;
    for (; end - start > 1; ++start) count += start[0] != start[1];
    return count;
}

class ScanBytes {
  public:
    ScanBytes(const uint8_t* start, const uint8_t* end) : next_(start), end_(end) {}

    int64_t position = 0;  // in bits

    // Makes it safe to read one MCU from `position`, whatever it holds.
    void prepare() {
        if (at_marker_ || size_ - position / 8 >= kMcuBytes) return;
        size_ -= position / 8;
        std::memmove(bytes_, bytes_ + position / 8, size_);
        position %= 8;
        fill();
    }

    // At least 57 bits, from the top down.
    uint64_t at(int64_t bit) const {
        uint64_t word;
        std::memcpy(&word, bytes_ + (bit >> 3), sizeof word);
        return __builtin_bswap64(word) << (bit & 7);
    }

    bool ran_out() const { return position > 8 * size_; }

    bool is_filled_with_ones() const { return position % 8 == 0 || !(~at(position) >> (56 + position % 8)); }

    bool zeros_follow() const {
        const uint8_t* const start = bytes_ + position / 8 + 1;
        return start + kZeroBytes <= bytes_ + size_ && !*start && !changes_in(start, start + kZeroBytes);
    }

    struct Marker {
        int code;         // 0 at the end of the file
        int64_t changes;  // among the bytes before it that were not used
    };

    // Drops all up to the next marker.
    Marker pass_marker() {
        int64_t changes = changes_in(bytes_ + position / 8, bytes_ + size_);
        while (!at_marker_) size_ = 0, fill(), changes += changes_in(bytes_, bytes_ + size_);
        size_ = position = 0, at_marker_ = false;
        return {next_ < end_ ? *next_++ : 0, changes};
    }

  private:
    static constexpr int64_t kMcuBytes = 10 * 64 * 4 + 8;  // ten blocks, of codes and values of up to 31 bits
    static constexpr int64_t kCapacity = 8192, kZeroBytes = 64;

    void fill() {
        while (size_ < kCapacity && !at_marker_) {
            const size_t room = std::min<int64_t>(kCapacity - size_, end_ - next_);
            const auto* const found = static_cast<const uint8_t*>(std::memchr(next_, 0xff, room));
            const size_t plain = found ? found - next_ : room;
            std::memcpy(bytes_ + size_, next_, plain);
            size_ += plain, next_ += plain;
            while (found && next_ < end_ && *next_ == 0xff) ++next_;
            at_marker_ = next_ == end_ || (found && *next_ != 0);
            if (found && !at_marker_) bytes_[size_++] = 0xff, ++next_;
        }
    }

    const uint8_t *next_, *end_;  // in the file
    bool at_marker_ = false;
    int64_t size_ = 0;
    uint8_t bytes_[kCapacity + kMcuBytes] = {};
};

}  // namespace pixprep
