// The bindings of kernels/detection.
#pragma once

#include "kernels/detection/candidates.h"
#include "kernels/detection/nms.h"
#include "python/binding.h"

namespace pixprep {
namespace {

PIXPREP_BINDING(nms) {
    Array boxes, classes, order, kept;
    double threshold;
    if (!PyArg_ParseTuple(args, "O&O&O&dO&", Array::input, &boxes, Array::input, &classes, Array::input, &order,
                          &threshold, Array::output, &kept)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(nms)(boxes.view, classes.view, order.view, threshold, kept.view); });
}

PIXPREP_BINDING(candidates) {
    Array rows, found;
    int objectness;
    double confidence, picture[4];
    if (!PyArg_ParseTuple(args, "O&pd(dddd)O&", Array::input, &rows, &objectness, &confidence, picture, picture + 1,
                          picture + 2, picture + 3, Array::output, &found)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(candidates)(rows.view, objectness, confidence, picture, found.view); });
}

}  // namespace
}  // namespace pixprep
