/* The C call of explain_rates.py's project. The compiler is free to inline every stage. */
#include <Python.h>
#include <math.h>

enum { SIZE = 1 << 16 };
static unsigned words[SIZE];
static volatile double sink;

static void scramble(void) {
    unsigned state = words[0] + 1;
    for (int i = 0; i < 30000; ++i) {
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        words[i % SIZE] = state;
    }
}

static void hash(void) {
    unsigned long total = 5381;
    for (int i = 0; i < 45000; ++i) total = (total ^ words[i % 30000]) * 1099511628211;
    sink = total;
}

static void smooth(void) {
    double level = 0;
    for (int i = 0; i < 25000; ++i) level = 0.9 * level + words[i % 30000];
    sink = level;
}

static void wave(void) {
    for (int i = 0; i < 6000; ++i) sink = sin(i * 0.001);
}

static void chase(void) {
    unsigned at = 0;
    for (int i = 0; i < 20000; ++i) at = (words[at] + i) % 4096;
    sink = at;
}

static PyObject* run(PyObject* module, PyObject* nothing) {
    scramble();
    hash();
    smooth();
    wave();
    chase();
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"run", run, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "native_stages", NULL, -1, methods};

PyMODINIT_FUNC PyInit_native_stages(void) { return PyModule_Create(&module); }
