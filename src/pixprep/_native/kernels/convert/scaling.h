// The native side of pixprep._plans.scaling.Scaling, which describes the fields.
#pragma once

namespace pixprep {

struct Scaling {
    const char* terms;  // three doubles for each channel of the target: subtract, factor, add
    bool divide;
    bool swap;
    double lowest, highest;
    double ceiling;
};

}  // namespace pixprep
