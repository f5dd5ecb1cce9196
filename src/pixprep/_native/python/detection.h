// The bindings of kernels/detection.
#pragma once

#include "kernels/detection/candidates.h"
#include "kernels/detection/nms.h"
#include "python/binding.h"

namespace pixprep {
namespace {

PyObject* py_nms(PyObject*, PyObject* args) {
    Array boxes, classes, order, kept;
    double threshold;
    if (!PyArg_ParseTuple(args, "O&O&O&dO&", Array::input, &boxes, Array::input, &classes, Array::input, &order,
                          &threshold, Array::output, &kept)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(nms)(boxes.view, classes.view, order.view, threshold, kept.view); });
}

PyObject* py_candidates(PyObject*, PyObject* args) {
    Array rows, found;
    int objectness;
    double confidence;
    if (!PyArg_ParseTuple(args, "O&pdO&", Array::input, &rows, &objectness, &confidence, Array::output, &found)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(candidates)(rows.view, objectness, confidence, found.view); });
}

}  // namespace
}  // namespace pixprep
