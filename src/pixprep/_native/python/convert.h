// The binding of kernels/convert.
#pragma once

#include "kernels/convert/convert.h"
#include "python/fields.h"

namespace pixprep {
namespace {

// Converter for "O&". The object must outlive the call.
int parse_scaling(PyObject* object, void* address) {
    Scaling& scaling = *static_cast<Scaling*>(address);
    return PIXPREP_READ(object, scaling, terms) && PIXPREP_READ(object, scaling, divide) &&
           PIXPREP_READ(object, scaling, swap) && PIXPREP_READ(object, scaling, lowest) &&
           PIXPREP_READ(object, scaling, highest) && PIXPREP_READ(object, scaling, ceiling);
}

// A Scaling, or None.
struct OptionalScaling {
    static int parse(PyObject* object, void* address) {
        OptionalScaling& self = *static_cast<OptionalScaling*>(address);
        self.given = object == Py_None ? nullptr : &self.value;
        return !self.given || parse_scaling(object, &self.value);
    }

    Scaling value;
    const Scaling* given;
};

PIXPREP_BINDING(convert) {
    Array source, target;
    Scaling scaling;
    int write;
    if (!PyArg_ParseTuple(args, "O&O&O&p", Array::input, &source, Array::output, &target, parse_scaling, &scaling,
                          &write)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(convert)(source.view, target.view, scaling, write); });
}

}  // namespace
}  // namespace pixprep
