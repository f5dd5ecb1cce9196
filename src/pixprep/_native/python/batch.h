// The bindings of kernels/batch.
#pragma once

#include "kernels/batch/clear.h"
#include "kernels/batch/scatter.h"
#include "kernels/batch/stack.h"
#include "python/binding.h"
#include "runtime/scratch.h"

namespace pixprep {
namespace {

PIXPREP_BINDING(scatter_add) {
    Array indices, sizes, values, target;
    int write;
    if (!PyArg_ParseTuple(args, "O&O&O&O&p", Array::input, &indices, Array::input, &sizes, Array::input, &values,
                          Array::output, &target, &write)) {
        return nullptr;
    }
    return finish(
        [&] { return PIXPREP_DISPATCH(scatter_add)(indices.view, sizes.view, values.view, target.view, write); });
}

PIXPREP_BINDING(clear) {
    Array bytes;
    if (!PyArg_ParseTuple(args, "O&", Array::output, &bytes)) return nullptr;
    return finish([&] { PIXPREP_DISPATCH(clear)(bytes.view.data, bytes.view.shape[0]); });
}

PIXPREP_BINDING(stack) {
    PyObject *images, *batch;
    if (!PyArg_ParseTuple(args, "O!O", &PyList_Type, &images, &batch)) return nullptr;
    const Py_ssize_t count = PyList_Size(images);
    const Block target(batch);
    if (!target.is_open() || target.items() != count || !count) Py_RETURN_FALSE;
    try {
        // The list is the caller's own, so it keeps the arrays' memory where it is.
        const Scratch<const char*> items(count);
        for (Py_ssize_t i = 0; i < count; ++i) {
            PyObject* const image = PyList_GetItem(images, i);
            if (Py_TYPE(image) != Py_TYPE(batch)) Py_RETURN_FALSE;
            const Block item(image);
            if (!item.is_open() || !item.could_be_item_of(target) || item.overlaps(target)) Py_RETURN_FALSE;
            items[i] = item.data();
        }
        return finish([&] {
            PIXPREP_DISPATCH(stack)(items.data(), count, target.bytes() / count, target.data());
            return true;
        });
    } catch (const std::bad_alloc&) {
        return PyErr_NoMemory();
    }
}

}  // namespace
}  // namespace pixprep
