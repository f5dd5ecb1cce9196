// pixprep._core. The public functions check arguments; these trust that shapes and types agree.
#include "python/augmentation.h"
#include "python/batch.h"
#include "python/convert.h"
#include "python/detection.h"
#include "python/files.h"
#include "python/masks.h"
#include "python/resizing.h"
#include "python/runtime.h"
#include "python/sampling.h"

PyMODINIT_FUNC PyInit__core() {
    PyMethodDef* const methods = pixprep::bindings().data();
    static PyModuleDef definition = {
        PyModuleDef_HEAD_INIT, "pixprep._core", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr,
    };
    return PyModuleDef_Init(&definition);
}
