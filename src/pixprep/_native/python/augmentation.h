// The bindings of kernels/augmentation.
#pragma once

#include "kernels/augmentation/jitter.h"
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

int parse_jitter(PyObject* object, void* address) {
    Jitter& jitter = *static_cast<Jitter*>(address);
    static PyObject* const changes = PyUnicode_InternFromString("changes");
    return read_field(object, changes, jitter) && PIXPREP_READ(object, jitter, bgr);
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
    Scaling scaling;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", Array::input, &source, Array::output, &target, parse_jitter, &changes,
                          parse_scaling, &scaling)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(jitter)(source.view, target.view, changes, scaling); });
}

}  // namespace
}  // namespace pixprep
