// Errors leave by a longjmp, as in decoder.cpp. The section numbers are those of the JPEG standard, ITU T.81.
#include "jpeg/huffman.h"

#if __has_include(<jpegint.h>)
#include <jerror.h>
#include <jpegint.h>

#include <array>
#include <new>

#include "jpeg/scan_bytes.h"

namespace pixprep {
namespace {

constexpr int kLookupBits = 10, kLast = DCTSIZE2 - 1, kEndOfBlock = 128;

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

// libjpeg has checked that the table is a prefix code.
class Codes {
  public:
    explicit Codes(const JHUFF_TBL& table) : table_(table) {
        int code = 0, count = 0;
        for (int length = 1; length <= 16; ++length, code *= 2) {
            offset_[length] = count - code;
            for (int i = 0; i < table.bits[length]; ++i, ++code, ++count) {
                if (length > kLookupBits) continue;
                const int spare = kLookupBits - length;
                std::fill_n(short_ + (code << spare), 1 << spare, Symbol{uint8_t(length), table.huffval[count]});
            }
            end_[length] = code;
        }
    }

    Symbol short_symbol(int index) const { return short_[index]; }

    Symbol symbol(uint64_t window, j_decompress_ptr info) const {
        if (const Symbol found = short_[window >> (64 - kLookupBits)]; found.length) return found;
        for (int length = kLookupBits + 1; length <= 16; ++length) {
            const int code = window >> (64 - length);
            if (code < end_[length]) return {uint8_t(length), table_.huffval[code + offset_[length]]};
        }
        ERREXIT(info, JWRN_HUFF_BAD_CODE);
        __builtin_unreachable();
    }

  private:
    const JHUFF_TBL& table_;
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
    explicit AcTable(const JHUFF_TBL& table) : Codes(table) {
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
                                                        JCOEF* block, j_decompress_ptr info) {
    uint64_t window = bytes.at(position), index = window >> (64 - kLookupBits);
    for (size_t k = 0; k < kLast;) {
        const Step& step = table.steps[index];
        int bits = step.bits;
        if (__builtin_expect(k + step.first < kLast, true)) {
            if (Keep) block[kZigzag[k + step.first]] = step.first_value;
            k += step.second;
            if (Keep) block[kZigzag[k]] = extended(window >> (-bits & 63), step.second_mask);
        } else {  // a long code, or the block may end between the two
            const Symbol symbol = table.symbol(window, info);
            bits = symbol.bits(), k += symbol.advance();
            if (Keep) block[kZigzag[k]] = symbol.value(window);
        }
        // The next lookup need not wait for the next load.
        index = window << bits >> (64 - kLookupBits);
        window = bytes.at(position += bits);
    }
    return position;
}

template <class T, class... Arguments>
T* in_pool(jpeg_decompress_struct& info, const Arguments&... arguments) {
    return new (info.mem->alloc_large(j_common_ptr(&info), JPOOL_IMAGE, sizeof(T))) T(arguments...);
}

struct Scan {
    struct Component {
        const Codes* dc;
        const AcTable* ac;
        bool needs_ac;
        unsigned last_dc;
    };

    Scan(const uint8_t* start, const uint8_t* end) : bytes(start, end) {}

    void restart(j_decompress_ptr info) {
        const int found = bytes.pass_marker(), expected = restarts++ % 8;
        if (found != JPEG_RST0 + expected) ERREXIT2(info, JWRN_MUST_RESYNC, found, expected);
        for (Component& component : components) component.last_dc = 0;
        since_restart = 0;
    }

    ScanBytes bytes;
    Component components[MAX_COMPS_IN_SCAN] = {};
    unsigned column = 0, first_column = 0, end_column = 0;  // in MCUs
    unsigned since_restart = 0, restarts = 0;
};

// `blocks` is null in rows that are skipped.
inline __attribute__((always_inline)) boolean decode_mcu(j_decompress_ptr info, JBLOCKROW* blocks) {
    Scan& scan = *static_cast<Scan*>(info->client_data);
    if (info->restart_interval && scan.since_restart == info->restart_interval) scan.restart(info);
    ++scan.since_restart;
    const bool needed = blocks && scan.column >= scan.first_column && scan.column < scan.end_column;
    if (++scan.column == info->MCUs_per_row) scan.column = 0;

    scan.bytes.prepare();
    int64_t position = scan.bytes.position;
    for (int i = 0; i < info->blocks_in_MCU; ++i) {
        Scan::Component& component = scan.components[info->MCU_membership[i]];
        const uint64_t window = scan.bytes.at(position);
        const Symbol symbol = component.dc->symbol(window, info);
        component.last_dc += symbol.value(window), position += symbol.bits();
        if (needed) blocks[i][0][0] = JCOEF(component.last_dc);
        position = needed && component.needs_ac
                       ? decode_ac<true>(scan.bytes, position, *component.ac, blocks[i][0], info)
                       : decode_ac<false>(scan.bytes, position, *component.ac, nullptr, info);
    }
    scan.bytes.position = position;
    if (scan.bytes.ran_out()) ERREXIT(info, JWRN_HIT_MARKER);
    return TRUE;
}

auto fastest_decode_mcu() -> boolean (*)(j_decompress_ptr, JBLOCKROW*) {
#ifdef __x86_64__
    // Without BMI2, each shift by a variable takes three operations.
    if (__builtin_cpu_supports("bmi2")) {
        return [](j_decompress_ptr info, JBLOCKROW* blocks)
                   __attribute__((target("bmi2"))) { return decode_mcu(info, blocks); };
    }
#endif
    return [](j_decompress_ptr info, JBLOCKROW* blocks) { return decode_mcu(info, blocks); };
}

}  // namespace

void use_fast_huffman(jpeg_decompress_struct& info, int left) {
    const bool sequential = !info.progressive_mode && info.Ss == 0 && info.Se == kLast;
    if (!sequential || info.arith_code || jpeg_has_multiple_scans(&info)) return;
    Scan& scan = *in_pool<Scan>(info, info.src->next_input_byte, info.src->next_input_byte + info.src->bytes_in_buffer);
    const int block_width = DCTSIZE * info.scale_num / info.scale_denom;
    const Codes* dc[NUM_HUFF_TBLS] = {};
    const AcTable* ac[NUM_HUFF_TBLS] = {};
    for (int i = 0; i < info.comps_in_scan; ++i) {
        const jpeg_component_info& given = *info.cur_comp_info[i];
        const int d = given.dc_tbl_no, a = given.ac_tbl_no;
        if (!dc[d]) dc[d] = in_pool<Codes>(info, *info.dc_huff_tbl_ptrs[d]);
        if (!ac[a]) ac[a] = in_pool<AcTable>(info, *info.ac_huff_tbl_ptrs[a]);
        // Shrunk by 8, a block is its DC term, unless it is subsampled both ways.
        const bool subsampled =
            given.h_samp_factor < info.max_h_samp_factor && given.v_samp_factor < info.max_v_samp_factor;
        scan.components[i] = {dc[d], ac[a], block_width > 1 || subsampled, 0};
    }
    const int mcu_width = block_width * (info.comps_in_scan == 1 ? 1 : info.max_h_samp_factor);
    scan.first_column = left / mcu_width, scan.end_column = (left + info.output_width + mcu_width - 1) / mcu_width;
    info.client_data = &scan;
    info.entropy->decode_mcu = fastest_decode_mcu();
}

}  // namespace pixprep
#else
void pixprep::use_fast_huffman(jpeg_decompress_struct&, int) {}
#endif
