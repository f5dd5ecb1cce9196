// The bindings of kernels/augmentation.
#pragma once

#include "kernels/augmentation/affine.h"
#include "kernels/augmentation/blur.h"
#include "kernels/augmentation/jitter.h"
#include "kernels/augmentation/tables.h"
#include "kernels/augmentation/warp.h"
#include "python/resizing.h"

namespace pixprep {
namespace {

int parse_warping(PyObject* object, void* address) {
    Warping& warping = *static_cast<Warping*>(address);
    return PIXPREP_READ(object, warping, filter) && PIXPREP_READ(object, warping, to_source) &&
           PIXPREP_READ(object, warping, fill);
}

bool parse(PyObject* changes, Jitter& jitter, Field) {
    using Kind = Jitter::Kind;
    jitter.count = int(std::min<Py_ssize_t>(PyTuple_Size(changes), 4));
    for (int i = 0; i < jitter.count; ++i) {
        PyObject* name;
        if (!PyArg_ParseTuple(PyTuple_GetItem(changes, i), "Od", &name, &jitter.changes[i].factor) ||
            !parse_name(name, jitter.changes[i].kind,
                        {{"brightness", Kind::brightness},
                         {"contrast", Kind::contrast},
                         {"saturation", Kind::saturation},
                         {"hue", Kind::hue}})) {
            return false;
        }
    }
    return jitter.count >= 0;
}

bool parse(PyObject* name, Rounding& rounding, Field) {
    return parse_name(name, rounding,
                      {{"none", Rounding::none}, {"pillow", Rounding::pillow}, {"torchvision", Rounding::torchvision}});
}

int parse_box_blur(PyObject* object, void* address) {
    BoxBlur& blur = *static_cast<BoxBlur*>(address);
    return PIXPREP_READ(object, blur, radius) && PIXPREP_READ(object, blur, inner) && PIXPREP_READ(object, blur, outer);
}

int parse_jitter(PyObject* object, void* address) {
    Jitter& jitter = *static_cast<Jitter*>(address);
    static PyObject* const changes = PyUnicode_InternFromString("changes");
    return read_field(object, changes, jitter) && PIXPREP_READ(object, jitter, bgr) &&
           PIXPREP_READ(object, jitter, rounding);
}

PIXPREP_BINDING(warp) {
    Array source, target;
    Warping warping;
    OptionalScaling scaling;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", Array::input, &source, Array::output, &target, parse_warping, &warping,
                          OptionalScaling::parse, &scaling)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(warp)(source.view, target.view, warping, scaling.given); });
}

PIXPREP_BINDING(jitter) {
    Array source, target;
    Jitter changes;
    OptionalScaling scaling;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", Array::input, &source, Array::output, &target, parse_jitter, &changes,
                          OptionalScaling::parse, &scaling)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(jitter)(source.view, target.view, changes, scaling.given); });
}

PIXPREP_BINDING(affine) {
    Array source, target;
    Warping warping;
    if (!PyArg_ParseTuple(args, "O&O&O&", Array::input, &source, Array::output, &target, parse_warping, &warping)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(affine)(source.view, target.view, warping); });
}

PIXPREP_BINDING(look_up) {
    Array source, target, tables;
    if (!PyArg_ParseTuple(args, "O&O&O&", Array::input, &source, Array::output, &target, Array::input, &tables)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(look_up)(source.view, target.view, tables.view.data); });
}

PIXPREP_BINDING(histogram) {
    Array source, counts;
    if (!PyArg_ParseTuple(args, "O&O&", Array::input, &source, Array::output, &counts)) return nullptr;
    return finish([&] { PIXPREP_DISPATCH(histogram)(source.view, reinterpret_cast<int64_t*>(counts.view.data)); });
}

PIXPREP_BINDING(box_blur) {
    Array source, target;
    BoxBlur blur;
    if (!PyArg_ParseTuple(args, "O&O&O&", Array::input, &source, Array::output, &target, parse_box_blur, &blur)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(box_blur)(source.view, target.view, blur); });
}

PIXPREP_BINDING(gaussian_blur) {
    Array source, target, across, down;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", Array::input, &source, Array::output, &target, Array::input, &across,
                          Array::input, &down)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(gaussian_blur)(source.view, target.view, across.view, down.view); });
}

PIXPREP_BINDING(sharpen) {
    Array source, target;
    double factor;
    PyObject* name;
    Rounding rounding;
    if (!PyArg_ParseTuple(args, "O&O&dO", Array::input, &source, Array::output, &target, &factor, &name) ||
        !parse(name, rounding, Field{})) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(sharpen)(source.view, target.view, factor, rounding); });
}

}  // namespace
}  // namespace pixprep
