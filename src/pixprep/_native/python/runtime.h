// The bindings that choose the instruction set and the threads.
#pragma once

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

PyObject* py_work_alone(PyObject*, PyObject*) {
    work_alone();
    Py_RETURN_NONE;
}

PyObject* py_scratch_peak(PyObject*, PyObject* args) {
    int reset;
    if (!PyArg_ParseTuple(args, "p", &reset)) return nullptr;
    return PyLong_FromSize_t(scratch_peak(reset));
}

}  // namespace
}  // namespace pixprep
