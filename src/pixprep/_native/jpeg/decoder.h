// Decodes a rectangle of a JPEG file with libjpeg-turbo, from the top down, some rows at a time.
#pragma once

#include <csetjmp>
#include <cstddef>
#include <cstdint>
#include <cstdio>

// It needs size_t and FILE first.
#include <jpeglib.h>

#include "runtime/view.h"

namespace pixprep {

struct JpegErrors : jpeg_error_mgr {
    std::jmp_buf escape;
    char message[JMSG_LENGTH_MAX];
};

// A method that fails returns false. `problem` then says why, and the decoder is of no further use.
class JpegDecoder {
  public:
    struct Bytes {
        const unsigned char* data = nullptr;
        size_t size = 0;
    };

    JpegDecoder() = default;
    JpegDecoder(const JpegDecoder&) = delete;
    ~JpegDecoder() { jpeg_destroy_decompress(&info_); }

    // Reads the header, and allocates nothing that grows with the picture. `file` must outlive the decoder.
    bool open(Bytes file);
    int64_t height() const { return info_.image_height; }
    int64_t width() const { return info_.image_width; }
    // The APP1 segments, which hold EXIF and XMP.
    const jpeg_marker_struct* segments() const { return info_.marker_list; }

    // Shrinks by 1, 2, 4 or 8. Widens the columns left..right to those that it has to decode to get them right.
    bool start(int shrink, int64_t& left, int64_t& right);

    // Fills `target`, which is (rows, started columns, 3) bytes with any strides for the first two axes, with RGB
    // from row `top` on. That must not be above a row that was read.
    bool read(int64_t top, const View& target);

    // Goes through the rest of the data, where damage to the rows that were read may first show. `checked` is false
    // for a sequential Huffman scan that libjpeg decoded by itself, since it passes over much damage there.
    bool finish(bool& checked);

    const char* problem() const { return errors_.message; }
    bool out_of_memory() const;

  private:
    static constexpr int kBatchRows = 16;

    static void on_error(j_common_ptr info);
    static void on_warning(j_common_ptr info, int level);
    static void on_progress(j_common_ptr info);
    bool fail(const char* message);
    void skip_to(int64_t row);
    void read_rows(JSAMPARRAY rows, int count);
    void read_all(const View& target);

    jpeg_decompress_struct info_{};
    JpegErrors errors_{};
    jpeg_progress_mgr progress_{};
    JSAMPROW staged_ = nullptr;  // kBatchRows rows, for a target that libjpeg cannot write to
};

}  // namespace pixprep
