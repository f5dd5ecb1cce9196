// The bindings of kernels/masks.
#pragma once

#include "kernels/masks/masks.h"
#include "python/fields.h"

namespace pixprep {
namespace {

int parse_color_table(PyObject* object, void* address) {
    ColorTable& table = *static_cast<ColorTable*>(address);
    return PIXPREP_READ(object, table, entries) && PIXPREP_READ(object, table, labels) &&
           PIXPREP_READ(object, table, multiplier) && PIXPREP_READ(object, table, bits);
}

PIXPREP_BINDING(decode_mask) {
    Array mask, labels;
    ColorTable table{};
    PyObject* unknown;
    int write;
    if (!PyArg_ParseTuple(args, "O&O&O&Op", Array::input, &mask, Array::output, &labels, parse_color_table, &table,
                          &unknown, &write)) {
        return nullptr;
    }
    table.raises = unknown == Py_None;
    if (!table.raises && !parse(unknown, table.unknown, Field{})) return nullptr;
    return finish([&] { return PIXPREP_DISPATCH(decode_mask)(mask.view, labels.view, table, write); });
}

PIXPREP_BINDING(encode_mask) {
    Array labels, mask, colors;
    long long lowest;
    if (!PyArg_ParseTuple(args, "O&O&O&L", Array::input, &labels, Array::output, &mask, Array::input, &colors,
                          &lowest)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(encode_mask)(labels.view, mask.view, colors.view, lowest); });
}

}  // namespace
}  // namespace pixprep
