// Entropy decoding is over half of libjpeg-turbo's time, and it decodes the blocks beside a window as fully as those
// inside. This stands in for that one stage, for sequential Huffman scans, which most photos are. It takes up to two
// coefficients with each lookup, and only steps over the blocks that are not needed.
#pragma once

#include <cstddef>
#include <cstdio>

// It needs size_t and FILE first.
#include <jpeglib.h>

namespace pixprep {

// Call it once decompression has started and is cropped, with the first column that is decoded. It does nothing for
// another kind of scan, or if libjpeg-turbo was installed without jpegint.h, which declares the stage.
void use_fast_huffman(jpeg_decompress_struct& info, int left);

// Goes through what is left of the scan for its damage. False if that stage is not in use.
bool step_over_rest(jpeg_decompress_struct& info);

// Leaves by the decoder's longjmp, as libjpeg's own errors do.
[[noreturn]] void refuse(jpeg_decompress_struct& info, const char* problem);

}  // namespace pixprep
