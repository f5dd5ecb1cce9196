#pragma once

#include "kernels/convert/scaling.h"
#include "runtime/isa.h"
#include "runtime/view.h"

namespace pixprep {

// Whose way of rounding to whole levels a kernel follows.
enum class Rounding { none, pillow, torchvision };

// The native side of pixprep._plans.augmentation.Jitter, which describes it.
struct Jitter {
    enum class Kind { brightness, contrast, saturation, hue };
    struct Change {
        Kind kind;
        double factor;
    };

    Change changes[4];
    int count;
    bool bgr;
    Rounding rounding;
};

// `source` is one image of three channels of bytes. `target` gets those three, or the first: through `convert`, or
// if there is no `scaling`, as packed bytes.
PIXPREP_DECLARE_WIDE_KERNEL(void jitter(const View& source, const View& target, const Jitter& jitter,
                                        const Scaling* scaling))

}  // namespace pixprep
