// pixprep._core. The public functions check arguments; these trust that shapes and types agree.
#include "python/augmentation.h"
#include "python/batch.h"
#include "python/convert.h"
#include "python/detection.h"
#include "python/masks.h"
#include "python/resizing.h"
#include "python/runtime.h"
#include "python/sampling.h"

namespace pixprep {
namespace {

PyMethodDef methods[] = {
    {"supported_isas", py_supported_isas, METH_NOARGS, nullptr},
    {"set_isa", py_set_isa, METH_VARARGS, nullptr},
    {"set_thread_count", py_set_thread_count, METH_VARARGS, nullptr},
    {"work_alone", py_work_alone, METH_NOARGS, nullptr},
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
    {"reach", py_reach, METH_VARARGS, nullptr},
    {"resize_part", py_resize_part, METH_VARARGS, nullptr},
    {"resize_frame", py_resize_frame, METH_VARARGS, nullptr},
    {"pad", py_pad, METH_VARARGS, nullptr},
    {"warp", py_warp, METH_VARARGS, nullptr},
    {"jitter", py_jitter, METH_VARARGS, nullptr},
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
