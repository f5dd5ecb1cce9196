// libjpeg reports an error by a longjmp, so no function here may hold anything that needs a destructor.
#include "jpeg/decoder.h"

#include <jerror.h>

#include <algorithm>
#include <cstring>

#include "jpeg/huffman.h"
#include "jpeg/scan_bytes.h"

namespace pixprep {
namespace {

// Each scan is a pass over the whole picture, and a small file can hold thousands. Encoders write about ten.
constexpr int kMostScans = 500;

// As Pillow has it: the inks are stored inverted, and no profile is applied.
void inks_to_rgb(unsigned char* row, int64_t width) {
    for (int64_t x = 0; x < width; ++x) {
        const int white = row[4 * x + 3];
        for (int c = 0; c < 3; ++c) {
            const int ink = (255 - row[4 * x + c]) * white + 128;
            row[3 * x + c] = white - ((ink + (ink >> 8)) >> 8);
        }
    }
}

struct Run {
    int64_t count, from_step, to_step;
};

// Copies RGB pixels along two axes. The source has a byte to spare after each.
void copy_pixels(const unsigned char* from, char* to, Run outer, Run inner) {
    if (magnitude(outer.to_step) < magnitude(inner.to_step)) std::swap(outer, inner);
    const int64_t last = inner.count - 1;
    if (inner.to_step < 0) {
        from += last * inner.from_step, to += last * inner.to_step;
        inner.from_step *= -1, inner.to_step *= -1;
    }
    // Where pixels touch, each is copied as four bytes, of which the next overwrites one.
    const int64_t wide = inner.to_step == 3 ? last : 0;
    for (int64_t i = 0; i < outer.count; ++i) {
        const unsigned char* const in = from + i * outer.from_step;
        char* const out = to + i * outer.to_step;
        __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(out) + 8 * outer.to_step + 3 * last), 1);
#pragma GCC unroll 8
        for (int64_t k = 0; k < wide; ++k) std::memcpy(out + 3 * k, in + k * inner.from_step, 4);
        for (int64_t k = wide; k <= last; ++k) std::memcpy(out + k * inner.to_step, in + k * inner.from_step, 3);
    }
}

// A window may end above the place where a file was cut, and that must be an error all the same.
bool has_end_marker(const jpeg_source_mgr& rest) {
    const unsigned char *const start = rest.next_input_byte, *const end = start + rest.bytes_in_buffer;
    if (end - start >= 2 && end[-2] == 0xff && end[-1] == JPEG_EOI) return true;
    const unsigned char marker[] = {0xff, JPEG_EOI};
    return memmem(start, end - start, marker, 2);
}

}  // namespace

void refuse(jpeg_decompress_struct& info, const char* problem) {
    JpegErrors& errors = *static_cast<JpegErrors*>(info.err);
    std::snprintf(errors.message, sizeof errors.message, "%s", problem);
    std::longjmp(errors.escape, 1);
}

void JpegDecoder::on_error(j_common_ptr info) {
    JpegErrors& errors = *static_cast<JpegErrors*>(info->err);
    errors.format_message(info, errors.message);
    std::longjmp(errors.escape, 1);
}

// After these, libjpeg would go on with made-up pixels. The others, such as stray bytes between segments, do no harm.
void JpegDecoder::on_warning(j_common_ptr info, int level) {
    if (level >= 0) return;
    switch (info->err->msg_code) {
        case JWRN_JPEG_EOF:
        case JWRN_HIT_MARKER:
        case JWRN_MUST_RESYNC:
        case JWRN_HUFF_BAD_CODE:
#ifdef D_ARITH_CODING_SUPPORTED
        case JWRN_ARITH_BAD_CODE:
#endif
            return on_error(info);
        case JWRN_EXTRANEOUS_DATA: {
            // Those bytes end where libjpeg stands. One sequential Huffman scan is judged elsewhere, more closely.
            jpeg_decompress_struct& state = *reinterpret_cast<j_decompress_ptr>(info);
            if (!state.input_scan_number || !(state.arith_code || jpeg_has_multiple_scans(&state))) return;
            const JOCTET* const end = state.src->next_input_byte;
            if (changes_in(end - info->err->msg_parm.i[0], end) > kMostChangesInPadding) refuse(state, kDataLeftOver);
        }
    }
}

void JpegDecoder::on_progress(j_common_ptr info) {
    jpeg_decompress_struct& state = *reinterpret_cast<j_decompress_ptr>(info);
    if (state.input_scan_number > kMostScans) refuse(state, "it has over 500 scans");
}

bool JpegDecoder::fail(const char* message) {
    std::snprintf(errors_.message, sizeof errors_.message, "%s", message);
    return false;
}

bool JpegDecoder::out_of_memory() const { return errors_.msg_code == JERR_OUT_OF_MEMORY; }

bool JpegDecoder::open(Bytes file) {
    info_.err = jpeg_std_error(&errors_);
    errors_.error_exit = on_error, errors_.emit_message = on_warning, progress_.progress_monitor = on_progress;
    if (setjmp(errors_.escape)) return false;
    jpeg_create_decompress(&info_);
    info_.progress = &progress_;
    jpeg_mem_src(&info_, file.data, file.size);
    jpeg_save_markers(&info_, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&info_, TRUE);
    // libjpeg-turbo 3 reads lossless files, but no part of one. Only they have a predictor in the place of Ss.
    const bool lossless = !info_.progressive_mode && info_.Ss != 0;
    if (lossless || info_.data_precision != 8 || info_.jpeg_color_space == JCS_UNKNOWN)
        return fail("it is an unusual kind of JPEG");
    return has_end_marker(*info_.src) || fail("it has no end marker");
}

bool JpegDecoder::start(int shrink, int64_t& left, int64_t& right) {
    if (setjmp(errors_.escape)) return false;
    info_.out_color_space = info_.num_components == 4 ? JCS_CMYK : JCS_RGB;
    info_.scale_num = 1, info_.scale_denom = shrink;
    jpeg_start_decompress(&info_);
    // Chroma is blended from its neighbours, which the cut's own edge lacks. Where a progressive file leaves out its
    // last scans, blocks are blended too, from two on each side.
    const int64_t margin = (2 + 2 * DCTSIZE * info_.progressive_mode) * info_.max_h_samp_factor,
                  whole = info_.output_width;
    JDIMENSION first = std::max<int64_t>(left - margin, 0), count = std::min(right + margin, whole) - first;
    if (count < whole) jpeg_crop_scanline(&info_, &first, &count);
    left = first, right = first + count;
    use_fast_huffman(info_, first);
    return true;
}

void JpegDecoder::read_rows(JSAMPARRAY rows, int count) {
    for (int done = 0; done < count;) done += jpeg_read_scanlines(&info_, rows + done, count - done);
}

bool JpegDecoder::read(int64_t top, const View& target) {
    const bool fits = top >= info_.output_scanline && top + target.shape[0] <= info_.output_height &&
                      target.shape[1] == info_.output_width && target.shape[2] == 3 && target.stride[2] == 1;
    if (!fits) return fail("the rows asked for are not among those that remain");
    if (setjmp(errors_.escape)) return false;
    skip_to(top);
    read_all(target);
    return true;
}

void JpegDecoder::skip_to(int64_t row) {
    // From within a group of rows that share their chroma, a longer skip can land on the wrong row.
    while (row > info_.output_scanline && info_.output_scanline % info_.max_v_samp_factor) {
        jpeg_skip_scanlines(&info_, 1);
    }
    if (row > info_.output_scanline) jpeg_skip_scanlines(&info_, row - info_.output_scanline);
}

bool JpegDecoder::finish(bool& checked) {
    if (setjmp(errors_.escape)) return false;
    checked = jpeg_has_multiple_scans(&info_) || step_over_rest(info_);
    if (checked || !info_.arith_code) return true;
    if (info_.output_scanline < info_.output_height) {
        skip_to(info_.output_height - 1);  // a skip to the very end would decode nothing
        const JDIMENSION row_bytes = info_.output_width * info_.output_components;
        read_rows(info_.mem->alloc_sarray(j_common_ptr(&info_), JPOOL_IMAGE, row_bytes, 1), 1);
    }
    jpeg_finish_decompress(&info_);
    return checked = true;
}

void JpegDecoder::read_all(const View& target) {
    const int64_t width = info_.output_width, pitch = ((width * info_.output_components + 64) / 64 | 1) * 64;
    const bool inks = info_.output_components == 4, direct = target.stride[1] == 3 && !inks;
    if (!direct && !staged_) {
        staged_ = static_cast<JSAMPROW>(info_.mem->alloc_large(j_common_ptr(&info_), JPOOL_IMAGE, kBatchRows * pitch));
    }
    for (int64_t done = 0; done < target.shape[0]; done += kBatchRows) {
        const int count = int(std::min<int64_t>(kBatchRows, target.shape[0] - done));
        char* const start = target.data + done * target.stride[0];
        JSAMPROW rows[kBatchRows];
        for (int i = 0; i < count; ++i) rows[i] = direct ? JSAMPROW(start + i * target.stride[0]) : staged_ + i * pitch;
        read_rows(rows, count);
        for (int i = 0; inks && i < count; ++i) inks_to_rgb(rows[i], width);
        if (!direct) copy_pixels(staged_, start, {count, pitch, target.stride[0]}, {width, 3, target.stride[1]});
    }
}

}  // namespace pixprep
