// The bindings that choose the instruction set and the threads.
#pragma once

#include "python/binding.h"
#include "runtime/isa.h"
#include "runtime/pool.h"
#include "runtime/scratch.h"

namespace pixprep {
namespace {

// In the order of Isa. A CPU that has one has those before it.
constexpr const char* kIsaNames[] = {"baseline", "avx2", "avx512"};

PIXPREP_BINDING(supported_isas) {
    const char* const format = is_supported(Isa::avx512) ? "(sss)" : is_supported(Isa::avx2) ? "(ss)" : "(s)";
    return Py_BuildValue(format, kIsaNames[0], kIsaNames[1], kIsaNames[2]);
}

PIXPREP_BINDING(set_isa) {
    const char* name;
    if (!PyArg_ParseTuple(args, "s", &name)) return nullptr;
    for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
        if (std::strcmp(name, kIsaNames[int(isa)]) != 0 || !is_supported(isa)) continue;
        set_active_isa(isa);
        Py_RETURN_NONE;
    }
    return PyErr_Format(PyExc_ValueError, "this CPU lacks %s", name);
}

PIXPREP_BINDING(set_thread_count) {
    int count;
    if (!PyArg_ParseTuple(args, "i", &count)) return nullptr;
    set_thread_count(count);
    Py_RETURN_NONE;
}

PIXPREP_BINDING(work_alone) {
    work_alone();
    Py_RETURN_NONE;
}

PIXPREP_BINDING(scratch_peak) {
    int reset;
    if (!PyArg_ParseTuple(args, "p", &reset)) return nullptr;
    return PyLong_FromSize_t(scratch_peak(reset));
}

}  // namespace
}  // namespace pixprep
