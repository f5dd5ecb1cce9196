// Reads a plan's fields by name, so that Python and C++ need agree on no order.
#pragma once

#include <initializer_list>
#include <utility>

#include "python/binding.h"

// Sets `plan.name` from the object's attribute of that name. False, with an exception set, if it cannot.
#define PIXPREP_READ(object, plan, name)                                \
    [&] {                                                               \
        static PyObject* const key = PyUnicode_InternFromString(#name); \
        return read_field(object, key, plan.name);                      \
    }()

namespace pixprep {
namespace {

// Each type of field has a parse(object, value, Field). The last argument lets read_field find those declared after it.
struct Field {};

bool parse(PyObject* object, double& value, Field) {
    return (value = PyFloat_AsDouble(object)) != -1 || !PyErr_Occurred();
}

// The bytes belong to the plan.
bool parse(PyObject* object, const char*& value, Field) { return (value = PyBytes_AsString(object)); }

template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
bool parse(PyObject* object, Integer& value, Field) {
    const long long wide = PyLong_AsLongLong(object);
    value = Integer(wide);
    return wide != -1 || !PyErr_Occurred();
}

// From a tuple of as many.
template <class T, size_t Size>
bool parse(PyObject* object, T (&values)[Size], Field) {
    for (size_t i = 0; i < Size; ++i) {
        PyObject* const item = PyTuple_GetItem(object, i);
        if (!item || !parse(item, values[i], Field{})) return false;
    }
    return true;
}

template <class Enum>
bool parse_name(PyObject* name, Enum& value, std::initializer_list<std::pair<const char*, Enum>> choices) {
    const char* const text = PyUnicode_AsUTF8AndSize(name, nullptr);
    if (!text) return false;
    for (const auto& choice : choices) {
        if (std::strcmp(text, choice.first) == 0) return value = choice.second, true;
    }
    return PyErr_Format(PyExc_ValueError, "the native core knows no %R", name);
}

template <class T>
bool read_field(PyObject* object, PyObject* key, T& value) {
    PyObject* const field = key ? PyObject_GetAttr(object, key) : PyErr_NoMemory();
    const bool parsed = field && parse(field, value, Field{});
    Py_XDECREF(field);
    return parsed;
}

}  // namespace
}  // namespace pixprep
