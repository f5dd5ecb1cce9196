// pixprep._jpeg. It is apart from pixprep._core, so that the kernels load where libjpeg-turbo is missing.
#include <memory>

#include "jpeg/decoder.h"
#include "python/binding.h"

#ifndef LIBJPEG_TURBO_VERSION
#error "this is a libjpeg, but not libjpeg-turbo"
#endif
#define PIXPREP_QUOTE(text) #text
#define PIXPREP_TEXT_OF(macro) PIXPREP_QUOTE(macro)

namespace pixprep {
namespace {

constexpr char kCapsule[] = "pixprep._jpeg.decoder";

struct OpenJpeg {
    explicit OpenJpeg(PyObject* bytes) : file(bytes) {}

    const Block file;
    JpegDecoder decoder;
};

int parse_decoder(PyObject* capsule, void* address) {
    auto* const jpeg = static_cast<OpenJpeg*>(PyCapsule_GetPointer(capsule, kCapsule));
    if (jpeg) *static_cast<JpegDecoder**>(address) = &jpeg->decoder;
    return jpeg != nullptr;
}

bool raise_problem(const JpegDecoder& decoder) {
    PyErr_SetString(decoder.out_of_memory() ? PyExc_MemoryError : PyExc_ValueError, decoder.problem());
    return false;
}

// Runs a method with the GIL released.
template <class Step>
bool succeeds(const JpegDecoder& decoder, const Step& step) {
    PyThreadState* const state = PyEval_SaveThread();
    const bool done = step();
    PyEval_RestoreThread(state);
    return done || raise_problem(decoder);
}

PyObject* segments_of(const JpegDecoder& decoder) {
    PyObject* list = PyList_New(0);
    for (const jpeg_marker_struct* segment = decoder.segments(); list && segment; segment = segment->next) {
        PyObject* const body = PyBytes_FromStringAndSize(reinterpret_cast<char*>(segment->data), segment->data_length);
        if (!body || PyList_Append(list, body) != 0) Py_CLEAR(list);
        Py_XDECREF(body);
    }
    return list;
}

PyObject* py_open(PyObject*, PyObject* data) {
    std::unique_ptr<OpenJpeg> jpeg(new (std::nothrow) OpenJpeg(data));
    if (!jpeg) return PyErr_NoMemory();
    if (!jpeg->file.is_open()) return PyErr_Format(PyExc_TypeError, "expected contiguous bytes");
    JpegDecoder& decoder = jpeg->decoder;
    if (!decoder.open({reinterpret_cast<unsigned char*>(jpeg->file.data()), size_t(jpeg->file.bytes())})) {
        return raise_problem(decoder), nullptr;
    }
    PyObject* const capsule = PyCapsule_New(jpeg.get(), kCapsule, [](PyObject* self) {
        delete static_cast<OpenJpeg*>(PyCapsule_GetPointer(self, kCapsule));
    });
    if (!capsule) return nullptr;
    jpeg.release();
    return Py_BuildValue("N(LL)N", capsule, (long long)decoder.height(), (long long)decoder.width(),
                         segments_of(decoder));
}

PyObject* py_start(PyObject*, PyObject* args) {
    JpegDecoder* decoder;
    int shrink;
    long long first, end;
    if (!PyArg_ParseTuple(args, "O&iLL", parse_decoder, &decoder, &shrink, &first, &end)) return nullptr;
    int64_t left = first, right = end;
    if (!succeeds(*decoder, [&] { return decoder->start(shrink, left, right); })) return nullptr;
    return Py_BuildValue("LL", (long long)left, (long long)right);
}

// After the last rows it finishes, and gives False if the scan has yet to be checked for damage.
PyObject* py_read(PyObject*, PyObject* args) {
    JpegDecoder* decoder;
    long long top;
    Array target;
    int last;
    if (!PyArg_ParseTuple(args, "O&LO&p", parse_decoder, &decoder, &top, Array::output, &target, &last)) return nullptr;
    bool checked = true;
    if (!succeeds(*decoder, [&] { return decoder->read(top, target.view) && (!last || decoder->finish(checked)); })) {
        return nullptr;
    }
    return PyBool_FromLong(checked);
}

PyObject* py_version(PyObject*, PyObject*) { return PyUnicode_FromString(PIXPREP_TEXT_OF(LIBJPEG_TURBO_VERSION)); }

PyMethodDef methods[] = {
    {"open", py_open, METH_O, nullptr},       {"start", py_start, METH_VARARGS, nullptr},
    {"read", py_read, METH_VARARGS, nullptr}, {"version", py_version, METH_NOARGS, nullptr},
    {nullptr, nullptr, 0, nullptr},
};

PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "pixprep._jpeg", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr,
};

}  // namespace
}  // namespace pixprep

PyMODINIT_FUNC PyInit__jpeg() { return PyModuleDef_Init(&pixprep::definition); }
