// The bindings of kernels/files, and the check of a JPEG scan.
#pragma once

#include <memory>

#include "jpeg/scan.h"
#include "kernels/files/pack_rgb.h"
#include "kernels/files/unfilter.h"
#include "python/binding.h"

namespace pixprep {
namespace {

PIXPREP_BINDING(unfilter) {
    Array filtered, target;
    int step;
    long long top, left;
    if (!PyArg_ParseTuple(args, "O&iLLO&", Array::input, &filtered, &step, &top, &left, Array::output, &target)) {
        return nullptr;
    }
    return finish([&] { PIXPREP_DISPATCH(unfilter)(filtered.view, step, top, left, target.view); });
}

PIXPREP_BINDING(pack_rgb) {
    Array source, target;
    if (!PyArg_ParseTuple(args, "O&O&", Array::input, &source, Array::output, &target)) return nullptr;
    return finish([&] { PIXPREP_DISPATCH(pack_rgb)(source.view, target.view); });
}

// Takes a sequential Huffman scan's bytes; for each of up to 4 components, its blocks in an MCU and its two tables,
// as the bytes of a ScanComponent; the number of MCUs; and the restart interval. Gives what is wrong, or None.
PIXPREP_BINDING(damage_in_scan) {
    struct ScanComponent {
        uint8_t blocks;
        HuffmanTable dc, ac;
    };
    Array data, given;
    long long mcus;
    unsigned restart_interval;
    if (!PyArg_ParseTuple(args, "O&O&LI", Array::input, &data, Array::input, &given, &mcus, &restart_interval)) {
        return nullptr;
    }
    const char* problem = nullptr;
    PyObject* const finished = finish([&] {
        const auto* const start = reinterpret_cast<const uint8_t*>(data.view.data);
        const auto scan = std::make_unique<Scan>(start, start + data.view.shape[0]);
        std::unique_ptr<Codes> dc[Scan::kMostComponents];
        std::unique_ptr<AcTable> ac[Scan::kMostComponents];
        for (int i = 0; i < std::min<int>(given.view.shape[0] / sizeof(ScanComponent), Scan::kMostComponents); ++i) {
            const ScanComponent& component = reinterpret_cast<const ScanComponent*>(given.view.data)[i];
            dc[i] = std::make_unique<Codes>(component.dc), ac[i] = std::make_unique<AcTable>(component.ac);
            scan->components[i] = {dc[i].get(), ac[i].get(), false, 0};
            for (int block = 0; block < component.blocks && scan->blocks_in_mcu < Scan::kMostBlocks; ++block) {
                scan->component_of[scan->blocks_in_mcu++] = i;
            }
        }
        scan->mcus_left = mcus, scan->restart_interval = restart_interval;
        scan->step_over_rest();
        problem = scan->problem;
    });
    if (!finished) return nullptr;
    Py_DECREF(finished);
    return Py_BuildValue("z", problem);
}

}  // namespace
}  // namespace pixprep
