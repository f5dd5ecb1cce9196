// Nearly every candidate fails, so a first look reads as little as it can, in the order of memory.
#include "kernels/detection/candidates.h"

#include "simd/vec.h"

namespace pixprep {
namespace {

constexpr int64_t kStretch = 2048;  // candidates
constexpr int kClasses = 4;         // that are read side by side

// Raises each bound to the candidate's highest score among `Classes` classes.
template <int Classes, class Real>
void raise_bounds(const View& rows, const char* scores, int64_t length, Real* bound) {
    const int64_t row_step = rows.stride[0], step = rows.stride[1];
    auto raise = [&](auto best, int64_t i) __attribute__((always_inline)) {
        best = load<decltype(best)>(bound + i);
        for (int c = 0; c < Classes; ++c) best = greater(load<decltype(best)>(scores + c * step + i * row_step), best);
        store(bound + i, best);
    };
    int64_t i = 0;
    for (; row_step == sizeof(Real) && i + kLanes<Real> <= length; i += kLanes<Real>) raise(Vec<Real>{}, i);
    for (; i < length; ++i) raise(Real{}, i);
}

// The first candidate from `i` on whose bound does not rule it out, or `length`. A NaN rules nothing out.
template <class Real>
int64_t next_hopeful(const Real* bound, int64_t i, int64_t length, Real confidence) {
    while (i + kLanes<Real> <= length && !any(~(load<Vec<Real>>(bound + i) <= confidence))) i += kLanes<Real>;
    while (i < length && bound[i] <= confidence) ++i;
    return i;
}

// The first class with the highest score, if that is above `best`, which it then replaces. Otherwise -1.
template <class Real>
int64_t best_class(const char* scores, int64_t step, int64_t classes, Real factor, Real& best) {
    int64_t label = -1, c = 0;
    auto look_up_to = [&](int64_t end) __attribute__((always_inline)) {
        for (; c < end; ++c) {
            const Real score = load<Real>(scores + c * step) * factor;
            if (score > best) best = score, label = c;
        }
    };
    while (step == sizeof(Real) && c + kLanes<Real> <= classes) {
        if (any(load<Vec<Real>>(scores + c * step) * factor > best)) look_up_to(c + kLanes<Real>);
        else c += kLanes<Real>;
    }
    look_up_to(classes);
    return label;
}

template <class Real>
int64_t candidates_as(const View& rows, bool objectness, Real confidence, const double* picture, const View& found) {
    const int64_t row_step = rows.stride[0], step = rows.stride[1], first_class = 4 + objectness,
                  extra = found.shape[1] - 6, values = rows.shape[1] - extra;
    int64_t count = 0;
    Real bound[kStretch];  // no score of the candidate is higher
    for (int64_t start = 0; start < rows.shape[0]; start += kStretch) {
        const int64_t length = lesser(kStretch, rows.shape[0] - start);
        const char* const stretch = rows.data + start * row_step;
        for (int64_t i = 0; i < length; ++i) bound[i] = load<Real>(stretch + i * row_step + 4 * step);
        const int64_t end = objectness ? 5 : values;
        int64_t c = 5;
        for (; c + kClasses <= end; c += kClasses) raise_bounds<kClasses>(rows, stretch + c * step, length, bound);
        for (; c < end; ++c) raise_bounds<1>(rows, stretch + c * step, length, bound);
        for (int64_t i = 0; (i = next_hopeful(bound, i, length, confidence)) < length; ++i) {
            const char* const candidate = stretch + i * row_step;
            auto at = [&](int64_t column) { return load<Real>(candidate + column * step); };
            const Real factor = objectness ? at(4) : 1;
            Real best = confidence;
            const int64_t label = best_class(candidate + first_class * step, step, values - first_class, factor, best);
            if (label < 0) continue;
            const Real row[] = {at(0) - at(2) / 2, at(1) - at(3) / 2, at(0) + at(2) / 2, at(1) + at(3) / 2, best,
                                Real(label)};
            if (!(row[2] > picture[0] && row[3] > picture[1] && row[0] < picture[2] && row[1] < picture[3])) continue;
            char* const out = found.data + count++ * found.stride[0];
            std::memcpy(out, row, sizeof row);
            for (int64_t c = 0; c < extra; ++c) store(out + sizeof row + c * sizeof(Real), at(values + c));
        }
    }
    return count;
}

}  // namespace

int64_t PIXPREP_ISA::candidates(const View& rows, bool objectness, double confidence, const double* picture,
                                const View& found) {
    return rows.type == Type::f32 ? candidates_as(rows, objectness, float(confidence), picture, found)
                                  : candidates_as(rows, objectness, confidence, picture, found);
}

}  // namespace pixprep
