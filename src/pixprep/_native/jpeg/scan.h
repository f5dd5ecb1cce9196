// Decodes or steps over a sequential Huffman scan, and finds the damage in it. It needs no libjpeg, so that a file
// that Pillow decodes can be checked too. The section numbers are those of the JPEG standard, ITU T.81.
#pragma once

#include <array>

#include "jpeg/scan_bytes.h"

namespace pixprep {
namespace {

constexpr int kLookupBits = 10, kLast = 63, kEndOfBlock = 128;

// Where the k-th coefficient lies in its block. Past the end it is the last, as libjpeg has it.
constexpr auto kZigzag = [] {
    std::array<uint8_t, 256> places{};
    int k = 0;
    for (int sum = 0; sum < 15; ++sum) {
        for (int i = 0; i <= sum; ++i) {
            const int row = sum % 2 ? i : sum - i, column = sum - row;
            if (row < 8 && column < 8) places[k++] = 8 * row + column;
        }
    }
    while (k < 256) places[k++] = kLast;
    return places;
}();

// F.2.2.1: the lower half of a size's bit patterns stand for its negative values.
inline int extended(uint64_t bits, int mask) {
    const int value = bits & mask;
    return value - (mask & (2 * value - mask) >> 31);
}

struct Symbol {
    uint8_t length, code;  // a length of 0 means that none was found

    int size() const { return code & 15; }  // of the value that follows, in bits
    int bits() const { return length + size(); }
    int mask() const { return (1 << size()) - 1; }
    int advance() const { return size() || code == 0xf0 ? (code >> 4) + 1 : kEndOfBlock; }
    int value(uint64_t window) const { return extended(window >> (64 - bits()), mask()); }
};

// B.2.4.2: how many codes have each length from 1 to 16, and their symbols in order.
struct HuffmanTable {
    uint8_t counts[16], symbols[256];
};

class Codes {
  public:
    explicit Codes(const HuffmanTable& table) : table_(table) {
        int code = 0, count = 0;
        for (int length = 1; length <= 16; ++length, code *= 2) {
            offset_[length] = count - code;
            for (int i = 0; i < table.counts[length - 1] && code < 1 << length && count < 256; ++i, ++code, ++count) {
                if (length > kLookupBits) continue;
                const int spare = kLookupBits - length;
                std::fill_n(short_ + (code << spare), 1 << spare, Symbol{uint8_t(length), table.symbols[count]});
            }
            end_[length] = code;
        }
    }

    const HuffmanTable& table() const { return table_; }
    Symbol short_symbol(int index) const { return short_[index]; }

    // Bits that are no code set `problem`, and end their block.
    Symbol symbol(uint64_t window, const char*& problem) const {
        if (const Symbol found = short_[window >> (64 - kLookupBits)]; found.length) return found;
        for (int length = kLookupBits + 1; length <= 16; ++length) {
            const int code = window >> (64 - length);
            if (code < end_[length]) return {uint8_t(length), table_.symbols[code + offset_[length]]};
        }
        problem = "its data holds a bad Huffman code";
        return {16, 0};
    }

  private:
    HuffmanTable table_;
    Symbol short_[1 << kLookupBits] = {};
    int end_[17], offset_[17];
};

// What the next kLookupBits hold: a whole coefficient if one fits, and then the code of one whose value may lie beyond.
struct alignas(8) Step {
    uint8_t bits;           // of both
    uint8_t first, second;  // how far on each lies. With no first, a zero goes to the next place
    int8_t first_value;
    uint16_t second_mask;
};

struct AcTable : Codes {
    explicit AcTable(const HuffmanTable& table) : Codes(table) {
        for (int index = 0; index < 1 << kLookupBits; ++index) steps[index] = step_at(index);
    }

    Step step_at(int index) const {
        const Symbol a = short_symbol(index);
        if (!a.length) return {0, kLast, 0, 0, 0};
        if (a.advance() != kEndOfBlock && a.bits() < kLookupBits && a.size() < 8) {
            const Symbol b = short_symbol(index << a.bits() & ((1 << kLookupBits) - 1));
            if (b.length && a.bits() + b.length <= kLookupBits) {
                return {uint8_t(a.bits() + b.bits()), uint8_t(a.advance()), uint8_t(a.advance() + b.advance()),
                        int8_t(a.value(uint64_t(index) << (64 - kLookupBits))), uint16_t(b.mask())};
            }
        }
        return {uint8_t(a.bits()), 1, uint8_t(a.advance()), 0, uint16_t(a.mask())};
    }

    Step steps[1 << kLookupBits];
};

// F.2.2.2. Gives the position after the block, which has to be all zeros beforehand.
template <bool Keep>
inline __attribute__((always_inline)) int64_t decode_ac(const ScanBytes& bytes, int64_t position, const AcTable& table,
                                                        int16_t* block, const char*& problem) {
    uint64_t window = bytes.at(position), index = window >> (64 - kLookupBits);
    for (size_t k = 0; k < kLast;) {
        const Step& step = table.steps[index];
        int bits = step.bits;
        if (__builtin_expect(k + step.first < kLast, true)) {
            if (Keep) block[kZigzag[k + step.first]] = step.first_value;
            k += step.second;
            if (Keep) block[kZigzag[k]] = extended(window >> (-bits & 63), step.second_mask);
        } else {  // a long code, or the block may end between the two
            const Symbol symbol = table.symbol(window, problem);
            bits = symbol.bits(), k += symbol.advance();
            if (Keep) block[kZigzag[k]] = symbol.value(window);
        }
        // The next lookup need not wait for the next load.
        index = window << bits >> (64 - kLookupBits);
        window = bytes.at(position += bits);
    }
    return position;
}

// Note [Damage in a scan]
// A scan has no checksum, and Huffman codes fall back into step after any bytes. What damage leaves behind is a wrong
// count of blocks, which shows only at the next marker: the data runs out early, or some is left over. Cameras leave
// bytes over too, but a few, or all alike, or after a last byte that is properly filled with ones.
// Zeros, which is what a disk or a download leaves, are known at once, unless they are the code for a flat area.
struct Scan {
    static constexpr int kMostComponents = 4, kMostBlocks = 10;

    struct Component {
        const Codes* dc;
        const AcTable* ac;
        bool needs_ac;
        unsigned last_dc;
    };

    Scan(const uint8_t* start, const uint8_t* end) : bytes(start, end) {}

    // Null `blocks` steps over it. False leaves the reason in `problem`.
    __attribute__((always_inline)) bool decode_mcu(int16_t (**blocks)[64]) {
        if (restart_interval && since_restart == restart_interval) restart();
        ++since_restart, --mcus_left;
        bytes.prepare();
        int64_t position = bytes.position;
        if (!bytes.at(position) && bytes.zeros_follow()) judge_zeros();
        for (int i = 0; i < blocks_in_mcu; ++i) {
            Component& component = components[component_of[i]];
            const uint64_t window = bytes.at(position);
            const Symbol symbol = component.dc->symbol(window, problem);
            component.last_dc += symbol.value(window), position += symbol.bits();
            if (blocks) blocks[i][0][0] = int16_t(component.last_dc);
            position = blocks && component.needs_ac
                           ? decode_ac<true>(bytes, position, *component.ac, blocks[i][0], problem)
                           : decode_ac<false>(bytes, position, *component.ac, nullptr, problem);
        }
        bytes.position = position;
        if (bytes.ran_out()) problem = "its data comes to a premature end";
        return !problem;
    }

    __attribute__((always_inline)) bool step_over_rest() {
        while (mcus_left > 0) {
            if (!decode_mcu(nullptr)) return false;
        }
        pass_marker();
        return !problem;
    }

    ScanBytes bytes;
    Component components[kMostComponents] = {};
    int blocks_in_mcu = 0, component_of[kMostBlocks] = {};
    int64_t mcus_left = 0;
    unsigned restart_interval = 0;
    const char* problem = nullptr;

  private:
    void restart() {
        if (pass_marker() != 0xd0 + int(restarts++ % 8)) problem = "a restart marker is missing";
        for (Component& component : components) component.last_dc = 0;
        since_restart = 0;
    }

    int pass_marker() {
        const bool ends_properly = bytes.is_filled_with_ones() && !saw_zeros;
        const ScanBytes::Marker marker = bytes.pass_marker();
        if (marker.changes > kMostChangesInPadding && !ends_properly) problem = kDataLeftOver;
        return marker.code;
    }

    void judge_zeros() {
        saw_zeros = true;
        for (int i = 0; i < blocks_in_mcu; ++i) {
            const Symbol zeros = components[component_of[i]].ac->symbol(0, problem);
            if (zeros.advance() != kEndOfBlock) problem = "a stretch of its data is all zeros";
        }
    }

    unsigned since_restart = 0, restarts = 0;
    bool saw_zeros = false;
};

}  // namespace
}  // namespace pixprep
