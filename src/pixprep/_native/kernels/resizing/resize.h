#pragma once

#include "kernels/convert/scaling.h"
#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

enum class Filter { nearest, box, bilinear, hamming, bicubic, lanczos };

// The native side of pixprep._plans.geometry.Resizing, which describes the fields.
struct Resizing {
    Filter filter;
    bool antialias;
    int64_t height, width, top, left;
    bool exact, rows_first, as_torch, in_floats;
};

// Fills `target` with its part of the resized `source`: as it is, or if there is a `scaling`,
// through `convert`, whose `write` and result these then are.
PIXPREP_DECLARE_WIDE_KERNEL(bool resize(const View& source, const View& target, const Resizing& resizing,
                                        const Scaling* scaling, bool write))

// The native side of pixprep._plans.frames.FrameFormat, with a batch of frames: planes of bytes, (N, 1, H, W) and half
// that. Luma's columns are contiguous, and so are chroma's, alone or in pairs of U and V.
struct Frames {
    View y, u, v;
    bool interleaved;
    int black, luma, red_from_v, green_from_u, green_from_v, blue_from_u;
    int64_t top, left, height, width;  // the part to resize
};

// The same as `resize` on their RGB. Only the rows that have a tap, and the columns that the target reaches, are made.
PIXPREP_DECLARE_WIDE_KERNEL(bool resize_frame(const Frames& frames, const View& target, const Resizing& resizing,
                                              const Scaling& scaling))

// Source pixels first..end hold every tap of result pixels first..end, along an axis that goes from `from` to `to`.
PIXPREP_DECLARE_WIDE_KERNEL(void reach(const Resizing& resizing, int64_t from, int64_t to, int64_t& first,
                                       int64_t& end))

// Sets the pixels of `target` that are outside a box (top, left, height, width) to one item for each channel.
PIXPREP_DECLARE_WIDE_KERNEL(void pad(const View& target, const int64_t* box, const char* items))

}  // namespace pixprep
