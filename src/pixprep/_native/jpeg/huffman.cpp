// Errors leave by a longjmp, as in decoder.cpp.
#include "jpeg/huffman.h"

#if __has_include(<jpegint.h>)
#include <jpegint.h>

#include <new>
#include <optional>

#include "jpeg/scan.h"

namespace pixprep {
namespace {

template <class T, class... Arguments>
T* in_pool(jpeg_decompress_struct& info, const Arguments&... arguments) {
    return new (info.mem->alloc_large(j_common_ptr(&info), JPOOL_IMAGE, sizeof(T))) T(arguments...);
}

HuffmanTable table_of(const JHUFF_TBL& given) {
    HuffmanTable table;
    std::memcpy(table.counts, given.bits + 1, sizeof table.counts);
    std::memcpy(table.symbols, given.huffval, sizeof table.symbols);
    return table;
}

// Working a table out takes a quarter of a small picture's time, and most files have the same two.
const AcTable& remembered(int number, const HuffmanTable& table) {
    thread_local std::optional<AcTable> last[2];
    std::optional<AcTable>& held = last[number % 2];
    if (!held || std::memcmp(&held->table(), &table, sizeof table) != 0) held.emplace(table);
    return *held;
}

struct CroppedScan : Scan {
    using Scan::Scan;

    unsigned column = 0, first_column = 0, end_column = 0;  // in MCUs
};

// `blocks` is null in rows that are skipped.
inline __attribute__((always_inline)) boolean decode_mcu(j_decompress_ptr info, JBLOCKROW* blocks) {
    CroppedScan& scan = *static_cast<CroppedScan*>(info->client_data);
    const bool needed = scan.column >= scan.first_column && scan.column < scan.end_column;
    if (++scan.column == info->MCUs_per_row) scan.column = 0;
    if (!scan.decode_mcu(needed ? blocks : nullptr)) refuse(*info, scan.problem);
    return TRUE;
}

// Without BMI2, each shift by a variable takes three operations.
#ifdef __x86_64__
#define PIXPREP_BMI2 __attribute__((target("bmi2")))
bool has_bmi2() { return __builtin_cpu_supports("bmi2"); }
#else
#define PIXPREP_BMI2
bool has_bmi2() { return false; }
#endif

boolean decode_plainly(j_decompress_ptr info, JBLOCKROW* blocks) { return decode_mcu(info, blocks); }
PIXPREP_BMI2 boolean decode_with_bmi2(j_decompress_ptr info, JBLOCKROW* blocks) { return decode_mcu(info, blocks); }
PIXPREP_BMI2 bool step_with_bmi2(Scan& scan) { return scan.step_over_rest(); }

}  // namespace

void use_fast_huffman(jpeg_decompress_struct& info, int left) {
    if (info.progressive_mode || info.arith_code || jpeg_has_multiple_scans(&info)) return;
    const JOCTET* const start = info.src->next_input_byte;
    CroppedScan& scan = *in_pool<CroppedScan>(info, start, start + info.src->bytes_in_buffer);
    const int block_width = DCTSIZE * info.scale_num / info.scale_denom;
    const Codes* dc[NUM_HUFF_TBLS] = {};
    const AcTable* ac[NUM_HUFF_TBLS] = {};
    for (int i = 0; i < info.comps_in_scan; ++i) {
        const jpeg_component_info& given = *info.cur_comp_info[i];
        const int d = given.dc_tbl_no, a = given.ac_tbl_no;
        if (!dc[d]) dc[d] = in_pool<Codes>(info, table_of(*info.dc_huff_tbl_ptrs[d]));
        if (!ac[a]) ac[a] = in_pool<AcTable>(info, remembered(a, table_of(*info.ac_huff_tbl_ptrs[a])));
        // Shrunk by 8, a block is its DC term, unless it is subsampled both ways.
        const bool subsampled =
            given.h_samp_factor < info.max_h_samp_factor && given.v_samp_factor < info.max_v_samp_factor;
        scan.components[i] = {dc[d], ac[a], block_width > 1 || subsampled, 0};
    }
    scan.blocks_in_mcu = info.blocks_in_MCU, scan.restart_interval = info.restart_interval;
    std::copy_n(info.MCU_membership, info.blocks_in_MCU, scan.component_of);
    scan.mcus_left = int64_t(info.MCUs_per_row) * info.MCU_rows_in_scan;
    const int mcu_width = block_width * (info.comps_in_scan == 1 ? 1 : info.max_h_samp_factor);
    scan.first_column = left / mcu_width, scan.end_column = (left + info.output_width + mcu_width - 1) / mcu_width;
    info.client_data = &scan;
    info.entropy->decode_mcu = has_bmi2() ? decode_with_bmi2 : decode_plainly;
}

bool step_over_rest(jpeg_decompress_struct& info) {
    CroppedScan* const scan = static_cast<CroppedScan*>(info.client_data);
    if (scan && !(has_bmi2() ? step_with_bmi2(*scan) : scan->step_over_rest())) refuse(info, scan->problem);
    return scan;
}

}  // namespace pixprep
#else
void pixprep::use_fast_huffman(jpeg_decompress_struct&, int) {}
bool pixprep::step_over_rest(jpeg_decompress_struct&) { return false; }
#endif
