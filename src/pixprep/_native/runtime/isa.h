// Chooses an instruction set at run time.
//
// Note [Compiled twice]
// Each .cpp under kernels/ is compiled once per instruction set, with PIXPREP_ISA naming the namespace
// of its entry point. If two copies shared an inline function or a template instance, the linker
// would keep one of them, and a machine without AVX2 might be handed the AVX2 one. So everything
// else that a kernel defines or includes sits in an unnamed namespace, and kernels instantiate
// nothing from the standard library that makes code.
#pragma once

namespace pixprep {

enum class Isa { baseline, avx2 };

bool is_supported(Isa isa);
Isa active_isa();
void set_active_isa(Isa isa);

}  // namespace pixprep

// Declares a kernel's entry point for every instruction set.
#define PIXPREP_DECLARE_KERNEL(declaration) \
    namespace baseline {                    \
    declaration;                            \
    }                                       \
    namespace avx2 {                        \
    declaration;                            \
    }

// The entry point for the active instruction set.
#ifdef PIXPREP_HAS_AVX2
#define PIXPREP_DISPATCH(name) (active_isa() == Isa::avx2 ? avx2::name : baseline::name)
#else
#define PIXPREP_DISPATCH(name) baseline::name
#endif
