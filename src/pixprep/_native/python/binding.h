// What every function of the extension needs: arrays as views, and running without the GIL.
#pragma once

#include <Python.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <type_traits>
#include <vector>

#include "runtime/interrupt.h"
#include "runtime/view.h"

// Opens the body of the extension's function `name`, whose arguments are the tuple `args`.
#define PIXPREP_BINDING(name)                                       \
    PyObject* py_##name(PyObject*, PyObject*);                      \
    [[maybe_unused]] const bool bound_##name = bind(#name, py_##name); \
    PyObject* py_##name(PyObject*, [[maybe_unused]] PyObject* args)

namespace pixprep {

// The extension's functions, and the empty entry that ends their table.
inline std::vector<PyMethodDef>& bindings() {
    static std::vector<PyMethodDef> table(1);
    return table;
}

inline bool bind(const char* name, PyCFunction function) {
    bindings().insert(bindings().begin(), {name, function, METH_VARARGS, nullptr});
    return true;
}

// Holds an object's buffer for the length of a call. Axes past the object's last have length 1.
class Array {
  public:
    Array() = default;
    Array(const Array&) = delete;
    ~Array() {
        if (buffer_.obj) PyBuffer_Release(&buffer_);
    }

    // Converters for PyArg_ParseTuple's "O&".
    static int input(PyObject* object, void* array) {
        return static_cast<Array*>(array)->open(object, PyBUF_RECORDS_RO);
    }
    static int output(PyObject* object, void* array) { return static_cast<Array*>(array)->open(object, PyBUF_RECORDS); }

    View view{};

  private:
    bool open(PyObject* object, int flags) {
        if (PyObject_GetBuffer(object, &buffer_, flags) != 0) return false;
        view.data = static_cast<char*>(buffer_.buf);
        view.item_size = int(buffer_.itemsize);
        if (buffer_.ndim > 4 || !parse_format(buffer_.format)) {
            PyErr_Format(PyExc_TypeError, "expected up to 4 axes of numbers, got %d of format '%s'", buffer_.ndim,
                         buffer_.format);
            return false;
        }
        for (int axis = 0; axis < 4; ++axis) {
            view.shape[axis] = axis < buffer_.ndim ? buffer_.shape[axis] : 1;
            view.stride[axis] = axis < buffer_.ndim ? buffer_.strides[axis] : 0;
        }
        return true;
    }

    bool parse_format(const char* format) {
        const char foreign_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
        view.swapped = view.item_size > 1 && *format == foreign_order;
        if (*format && std::strchr("@=<>", *format)) ++format;
        if (!format[0] || format[1]) return false;
        const int width = __builtin_ctz(view.item_size);
        constexpr Type kUnsigned[] = {Type::u8, Type::u16, Type::u32, Type::u64};
        constexpr Type kSigned[] = {Type::i8, Type::i16, Type::i32, Type::i64};
        constexpr Type kFloat[] = {Type::f16, Type::f32, Type::f64};
        if (std::strchr("?BHILQ", *format)) {
            view.type = kUnsigned[width];
        } else if (std::strchr("bhilq", *format)) {
            view.type = kSigned[width];
        } else if (std::strchr("efd", *format)) {
            view.type = kFloat[width - 1];
        } else {
            return false;
        }
        return true;
    }

    Py_buffer buffer_{};
};

// A C-contiguous buffer with any number of axes. Any other object leaves it closed, and raises nothing.
class Block {
  public:
    explicit Block(PyObject* object) {
        if (PyObject_GetBuffer(object, &buffer_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) PyErr_Clear();
    }
    Block(const Block&) = delete;
    ~Block() {
        if (buffer_.obj) PyBuffer_Release(&buffer_);
    }

    bool is_open() const { return buffer_.obj; }
    char* data() const { return static_cast<char*>(buffer_.buf); }
    int64_t bytes() const { return buffer_.len; }
    int64_t items() const { return buffer_.ndim ? buffer_.shape[0] : 0; }

    bool could_be_item_of(const Block& batch) const {
        const Py_buffer& whole = batch.buffer_;
        return buffer_.ndim == whole.ndim - 1 && std::strcmp(buffer_.format, whole.format) == 0 &&
               std::equal(whole.shape + 1, whole.shape + whole.ndim, buffer_.shape);
    }
    bool overlaps(const Block& other) const {
        return data() < other.data() + other.bytes() && other.data() < data() + bytes();
    }

  private:
    Py_buffer buffer_{};
};

// Runs the interpreter's signal handlers from a thread that has let go of the GIL. True if one of them raised.
inline bool handler_raises(void* thread_state) {
    PyEval_RestoreThread(static_cast<PyThreadState*>(thread_state));
    const bool raised = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    return raised;
}

// Runs `work` with the GIL released, and returns what it does: nothing, a bool or an integer.
template <class Work>
PyObject* finish(const Work& work) {
    using Result = decltype(work());
    long long result = 0;
    bool finished = true;
    PyThreadState* state = PyEval_SaveThread();
    try {
        const InterruptWatch watch(handler_raises, state);
        if constexpr (std::is_void_v<Result>) work();
        else result = work();
    } catch (const std::bad_alloc&) {
        finished = false;
    } catch (const Interrupted&) {
        finished = false;
    }
    PyEval_RestoreThread(state);
    if (!finished) return PyErr_Occurred() ? nullptr : PyErr_NoMemory();
    if (std::is_void_v<Result>) Py_RETURN_NONE;
    return std::is_same_v<Result, bool> ? PyBool_FromLong(result) : PyLong_FromLongLong(result);
}

}  // namespace pixprep
