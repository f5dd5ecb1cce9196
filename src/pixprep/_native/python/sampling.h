// The bindings of kernels/sampling.
#pragma once

#include "kernels/sampling/sample.h"
#include "python/fields.h"

namespace pixprep {
namespace {

bool parse(PyObject* name, Padding& padding, Field) {
    return parse_name(name, padding,
                      {{"zeros", Padding::zeros}, {"border", Padding::border}, {"reflection", Padding::reflection}});
}

int parse_sampling(PyObject* object, void* address) {
    Sampling& sampling = *static_cast<Sampling*>(address);
    return PIXPREP_READ(object, sampling, taps) && PIXPREP_READ(object, sampling, padding) &&
           PIXPREP_READ(object, sampling, align_corners) && PIXPREP_READ(object, sampling, fill) &&
           PIXPREP_READ(object, sampling, fill_step) && PIXPREP_READ(object, sampling, pixels);
}

PIXPREP_BINDING(sample) {
    Array source, map, target;
    Sampling sampling;
    int affine;
    if (!PyArg_ParseTuple(args, "O&O&pO&O&", Array::input, &source, Array::input, &map, &affine, Array::output, &target,
                          parse_sampling, &sampling)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(sample)(source.view, map.view, affine, target.view, sampling); });
}

PIXPREP_BINDING(affine_grid) {
    Array theta, grid;
    int align_corners;
    if (!PyArg_ParseTuple(args, "O&O&p", Array::input, &theta, Array::output, &grid, &align_corners)) return nullptr;
    return finish([&] { PIXPREP_DISPATCH(affine_grid)(theta.view, grid.view, align_corners); });
}

}  // namespace
}  // namespace pixprep
