// Nearly every candidate fails, so a first look reads as little as it can, in the order of memory.
#include "kernels/candidates.h"

#include "vec.h"

namespace pixprep {
namespace {

constexpr int64_t kStretch = 2048;  // candidates

template <class Real>
int64_t candidates_as(const View& rows, bool objectness, Real confidence, const View& found) {
    const int64_t row_step = rows.stride[0], step = rows.stride[1], first_class = 4 + objectness,
                  values = rows.shape[1];
    int64_t count = 0;
    Real bound[kStretch];  // no score of the candidate is higher
    for (int64_t start = 0; start < rows.shape[0]; start += kStretch) {
        const int64_t length = lesser(kStretch, rows.shape[0] - start);
        const char* const stretch = rows.data + start * row_step;
        for (int64_t i = 0; i < length; ++i) bound[i] = load<Real>(stretch + i * row_step + 4 * step);
        for (int64_t c = 5; c < (objectness ? 5 : values); ++c) {
            const char* const scores = stretch + c * step;
            int64_t i = 0;
            for (; row_step == sizeof(Real) && i + kLanes<Real> <= length; i += kLanes<Real>) {
                prefetch<1>(scores + i * sizeof(Real), step);
                store(bound + i, greater(load<Vec<Real>>(scores + i * sizeof(Real)), load<Vec<Real>>(bound + i)));
            }
            for (; i < length; ++i) bound[i] = greater(load<Real>(scores + i * row_step), bound[i]);
        }
        for (int64_t i = 0; i < length; ++i) {
            if (bound[i] <= confidence) continue;
            auto at = [&](int64_t column) { return load<Real>(stretch + i * row_step + column * step); };
            const Real factor = objectness ? at(4) : 1;
            Real best = confidence;
            int64_t label = -1;
            for (int64_t c = first_class; c < values; ++c) {
                if (at(c) * factor > best) best = at(c) * factor, label = c - first_class;
            }
            if (label < 0) continue;
            const Real row[] = {at(0) - at(2) / 2, at(1) - at(3) / 2, at(0) + at(2) / 2, at(1) + at(3) / 2, best,
                                Real(label)};
            std::memcpy(found.data + count++ * found.stride[0], row, sizeof row);
        }
    }
    return count;
}

}  // namespace

int64_t PIXPREP_ISA::candidates(const View& rows, bool objectness, double confidence, const View& found) {
    return rows.type == Type::f32 ? candidates_as(rows, objectness, float(confidence), found)
                                  : candidates_as(rows, objectness, confidence, found);
}

}  // namespace pixprep
