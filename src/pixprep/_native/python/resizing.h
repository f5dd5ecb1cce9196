// The bindings of kernels/resizing.
#pragma once

#include "kernels/resizing/resize.h"
#include "python/convert.h"

namespace pixprep {
namespace {

bool parse(PyObject* name, Filter& filter, Field) {
    return parse_name(name, filter,
                      {{"nearest", Filter::nearest},
                       {"box", Filter::box},
                       {"bilinear", Filter::bilinear},
                       {"hamming", Filter::hamming},
                       {"bicubic", Filter::bicubic},
                       {"lanczos", Filter::lanczos}});
}

int parse_resizing(PyObject* object, void* address) {
    Resizing& resizing = *static_cast<Resizing*>(address);
    return PIXPREP_READ(object, resizing, filter) && PIXPREP_READ(object, resizing, antialias) &&
           PIXPREP_READ(object, resizing, height) && PIXPREP_READ(object, resizing, width) &&
           PIXPREP_READ(object, resizing, top) && PIXPREP_READ(object, resizing, left) &&
           PIXPREP_READ(object, resizing, exact) && PIXPREP_READ(object, resizing, rows_first) &&
           PIXPREP_READ(object, resizing, as_torch) && PIXPREP_READ(object, resizing, in_floats);
}

PIXPREP_BINDING(resize) {
    Array source, target;
    Resizing resizing;
    OptionalScaling scaling;
    int write;
    if (!PyArg_ParseTuple(args, "O&O&O&O&p", Array::input, &source, Array::output, &target, parse_resizing, &resizing,
                          OptionalScaling::parse, &scaling, &write)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(resize)(source.view, target.view, resizing, scaling.given, write); });
}

int parse_frame_format(PyObject* object, void* address) {
    Frames& frames = *static_cast<Frames*>(address);
    return PIXPREP_READ(object, frames, interleaved) && PIXPREP_READ(object, frames, black) &&
           PIXPREP_READ(object, frames, luma) && PIXPREP_READ(object, frames, red_from_v) &&
           PIXPREP_READ(object, frames, green_from_u) && PIXPREP_READ(object, frames, green_from_v) &&
           PIXPREP_READ(object, frames, blue_from_u);
}

PIXPREP_BINDING(resize_frame) {
    Array y, u, v, target;
    Frames frames;
    Resizing resizing;
    Scaling scaling;
    long long top, left, height, width;
    if (!PyArg_ParseTuple(args, "O&O&O&O&(LLLL)O&O&O&", Array::input, &y, Array::input, &u, Array::input, &v,
                          parse_frame_format, &frames, &top, &left, &height, &width, Array::output, &target,
                          parse_resizing, &resizing, parse_scaling, &scaling)) {
        return nullptr;
    }
    frames.y = y.view, frames.u = u.view, frames.v = v.view;
    frames.top = top, frames.left = left, frames.height = height, frames.width = width;
    return finish([&] { return PIXPREP_DISPATCH(resize_frame)(frames, target.view, resizing, scaling); });
}

PIXPREP_BINDING(reach) {
    Resizing resizing;
    long long from, to, start, stop;
    if (!PyArg_ParseTuple(args, "O&LLLL", parse_resizing, &resizing, &from, &to, &start, &stop)) return nullptr;
    int64_t first = start, end = stop;
    PIXPREP_DISPATCH(reach)(resizing, from, to, first, end);
    return Py_BuildValue("LL", (long long)first, (long long)end);
}

// `part` holds the source's pixels from a corner on, as far as the target reaches. The kernel sees a whole source, so
// that it takes the same path, and loads whole vectors: 128 bytes before and after `part` must be readable too.
PIXPREP_BINDING(resize_part) {
    Array part, target;
    Resizing resizing;
    OptionalScaling scaling;
    long long top, left, height, width;
    if (!PyArg_ParseTuple(args, "O&(LL)(LL)O&O&O&", Array::input, &part, &top, &left, &height, &width, Array::output,
                          &target, parse_resizing, &resizing, OptionalScaling::parse, &scaling)) {
        return nullptr;
    }
    View source = part.view;
    const uintptr_t corner = top * source.stride[kRow] + left * source.stride[kColumn];
    source.data = reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(source.data) - corner);
    source.shape[kRow] = height, source.shape[kColumn] = width;
    return finish([&] { PIXPREP_DISPATCH(resize)(source, target.view, resizing, scaling.given, true); });
}

PIXPREP_BINDING(pad) {
    Array target, items;
    long long top, left, height, width;
    if (!PyArg_ParseTuple(args, "O&(LLLL)O&", Array::output, &target, &top, &left, &height, &width, Array::input,
                          &items)) {
        return nullptr;
    }
    const int64_t box[] = {top, left, height, width};
    return finish([&] { PIXPREP_DISPATCH(pad)(target.view, box, items.view.data); });
}

}  // namespace
}  // namespace pixprep
