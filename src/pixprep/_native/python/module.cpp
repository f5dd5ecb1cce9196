// pixprep._core. The public functions check arguments; these trust that shapes and types agree.
#include "kernels/batch/clear.h"
#include "kernels/batch/scatter.h"
#include "kernels/batch/stack.h"
#include "kernels/convert/convert.h"
#include "kernels/detection/candidates.h"
#include "kernels/detection/nms.h"
#include "kernels/masks/masks.h"
#include "kernels/resizing/resize.h"
#include "kernels/sampling/sample.h"
#include "python/binding.h"
#include "runtime/isa.h"
#include "runtime/pool.h"
#include "runtime/scratch.h"

namespace pixprep {
namespace {

PyObject* py_supported_isas(PyObject*, PyObject*) {
    return is_supported(Isa::avx2) ? Py_BuildValue("(ss)", "baseline", "avx2") : Py_BuildValue("(s)", "baseline");
}

PyObject* py_set_isa(PyObject*, PyObject* args) {
    const char* name;
    if (!PyArg_ParseTuple(args, "s", &name)) return nullptr;
    const Isa isa = std::strcmp(name, "avx2") == 0 ? Isa::avx2 : Isa::baseline;
    if (!is_supported(isa)) return PyErr_Format(PyExc_ValueError, "this CPU lacks %s", name);
    set_active_isa(isa);
    Py_RETURN_NONE;
}

PyObject* py_set_thread_count(PyObject*, PyObject* args) {
    int count;
    if (!PyArg_ParseTuple(args, "i", &count)) return nullptr;
    set_thread_count(count);
    Py_RETURN_NONE;
}

PyObject* py_scratch_peak(PyObject*, PyObject* args) {
    int reset;
    if (!PyArg_ParseTuple(args, "p", &reset)) return nullptr;
    return PyLong_FromSize_t(scratch_peak(reset));
}

// Converter for "O&": a pixprep._scaling.Scaling, which must outlive the call.
int parse_scaling(PyObject* object, void* address) {
    Scaling& scaling = *static_cast<Scaling*>(address);
    PyObject* terms;
    int divide, swap;
    if (!PyArg_ParseTuple(object, "Sppddd", &terms, &divide, &swap, &scaling.lowest, &scaling.highest,
                          &scaling.ceiling)) {
        return false;
    }
    scaling.terms = PyBytes_AsString(terms);
    scaling.divide = divide;
    scaling.swap = swap;
    return true;
}

PyObject* py_convert(PyObject*, PyObject* args) {
    Array source, target;
    Scaling scaling;
    int write;
    if (!PyArg_ParseTuple(args, "O&O&O&p", Array::input, &source, Array::output, &target, parse_scaling, &scaling,
                          &write)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(convert)(source.view, target.view, scaling, write); });
}

PyObject* py_sample(PyObject*, PyObject* args) {
    Array source, map, target;
    int affine, taps, padding, align_corners;
    PyObject* fill;
    if (!PyArg_ParseTuple(args, "O&O&pO&(iipS)", Array::input, &source, Array::input, &map, &affine, Array::output,
                          &target, &taps, &padding, &align_corners, &fill)) {
        return nullptr;
    }
    const Sampler sampler{taps, Padding(padding), bool(align_corners), PyBytes_AsString(fill)};
    return finish([&] { PIXPREP_DISPATCH(sample)(source.view, map.view, affine, target.view, sampler); });
}

PyObject* py_affine_grid(PyObject*, PyObject* args) {
    Array theta, grid;
    int align_corners;
    if (!PyArg_ParseTuple(args, "O&O&p", Array::input, &theta, Array::output, &grid, &align_corners)) return nullptr;
    return finish([&] { PIXPREP_DISPATCH(affine_grid)(theta.view, grid.view, align_corners); });
}

PyObject* py_decode_mask(PyObject*, PyObject* args) {
    Array mask, labels;
    PyObject *entries, *values;
    ColorTable table;
    int raises, write;
    if (!PyArg_ParseTuple(args, "O&O&(SSIipi)p", Array::input, &mask, Array::output, &labels, &entries, &values,
                          &table.multiplier, &table.bits, &raises, &table.unknown, &write)) {
        return nullptr;
    }
    table.entries = PyBytes_AsString(entries), table.labels = PyBytes_AsString(values), table.raises = raises;
    return finish([&] { return PIXPREP_DISPATCH(decode_mask)(mask.view, labels.view, table, write); });
}

PyObject* py_encode_mask(PyObject*, PyObject* args) {
    Array labels, mask, colors;
    long long lowest;
    if (!PyArg_ParseTuple(args, "O&O&O&L", Array::input, &labels, Array::output, &mask, Array::input, &colors,
                          &lowest)) {
        return nullptr;
    }
    return finish([&] { return PIXPREP_DISPATCH(encode_mask)(labels.view, mask.view, colors.view, lowest); });
}

PyObject* py_scatter_add(PyObject*, PyObject* args) {
    Array indices, sizes, values, target;
    int write;
    if (!PyArg_ParseTuple(args, "O&O&O&O&p", Array::input, &indices, Array::input, &sizes, Array::input, &values,
                          Array::output, &target, &write)) {
        return nullptr;
    }
    return finish(
        [&] { return PIXPREP_DISPATCH(scatter_add)(indices.view, sizes.view, values.view, target.view, write); });
}

PyObject* py_clear(PyObject*, PyObject* args) {
    Array bytes;
    if (!PyArg_ParseTuple(args, "O&", Array::output, &bytes)) return nullptr;
    return finish([&] { PIXPREP_DISPATCH(clear)(bytes.view.data, bytes.view.shape[0]); });
}

PyObject* py_stack(PyObject*, PyObject* args) {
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

PyObject* py_resize(PyObject*, PyObject* args) {
    Array source, target;
    int filter, antialias, write;
    long long height, width, top, left;
    PyObject* optional;
    Scaling scaling;
    if (!PyArg_ParseTuple(args, "O&O&(ipLLLL)Op", Array::input, &source, Array::output, &target, &filter, &antialias,
                          &height, &width, &top, &left, &optional, &write) ||
        (optional != Py_None && !parse_scaling(optional, &scaling))) {
        return nullptr;
    }
    const Resizer resizer{Filter(filter), bool(antialias), height, width, top, left};
    const Scaling* const given = optional == Py_None ? nullptr : &scaling;
    return finish([&] { return PIXPREP_DISPATCH(resize)(source.view, target.view, resizer, given, write); });
}

PyObject* py_pad(PyObject*, PyObject* args) {
    Array target, items;
    long long top, left, height, width;
    if (!PyArg_ParseTuple(args, "O&(LLLL)O&", Array::output, &target, &top, &left, &height, &width, Array::input,
                          &items)) {
        return nullptr;
    }
    const int64_t box[] = {top, left, height, width};
    return finish([&] { PIXPREP_DISPATCH(pad)(target.view, box, items.view.data); });
}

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

PyMethodDef methods[] = {
    {"supported_isas", py_supported_isas, METH_NOARGS, nullptr},
    {"set_isa", py_set_isa, METH_VARARGS, nullptr},
    {"set_thread_count", py_set_thread_count, METH_VARARGS, nullptr},
    {"scratch_peak", py_scratch_peak, METH_VARARGS, nullptr},
    {"convert", py_convert, METH_VARARGS, nullptr},
    {"sample", py_sample, METH_VARARGS, nullptr},
    {"affine_grid", py_affine_grid, METH_VARARGS, nullptr},
    {"decode_mask", py_decode_mask, METH_VARARGS, nullptr},
    {"encode_mask", py_encode_mask, METH_VARARGS, nullptr},
    {"scatter_add", py_scatter_add, METH_VARARGS, nullptr},
    {"clear", py_clear, METH_VARARGS, nullptr},
    {"stack", py_stack, METH_VARARGS, nullptr},
    {"resize", py_resize, METH_VARARGS, nullptr},
    {"pad", py_pad, METH_VARARGS, nullptr},
    {"nms", py_nms, METH_VARARGS, nullptr},
    {"candidates", py_candidates, METH_VARARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};

PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "pixprep._core", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr,
};

}  // namespace
}  // namespace pixprep

PyMODINIT_FUNC PyInit__core() { return PyModuleDef_Init(&pixprep::definition); }
