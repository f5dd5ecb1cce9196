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

enum class Isa { baseline, avx2, avx512 };

bool is_supported(Isa isa);
Isa active_isa();
void set_active_isa(Isa isa);

}  // namespace pixprep

namespace pixprep::avx2 {}
namespace pixprep::avx512 {
using namespace avx2;  // for the kernels that have no entry point here
}

// Declares a kernel's entry point for every instruction set up to AVX2.
#define PIXPREP_DECLARE_KERNEL(declaration) \
    namespace baseline {                    \
    declaration;                            \
    }                                       \
    namespace avx2 {                        \
    declaration;                            \
    }

// The same with AVX-512, for a kernel that measures faster so. All in one header must be declared alike.
#define PIXPREP_DECLARE_WIDE_KERNEL(declaration) \
    PIXPREP_DECLARE_KERNEL(declaration)          \
    namespace avx512 {                           \
    declaration;                                 \
    }

// The entry point for the active instruction set.
#ifdef PIXPREP_X86
#define PIXPREP_DISPATCH(name) \
    (active_isa() == Isa::avx512 ? avx512::name : active_isa() == Isa::avx2 ? avx2::name : baseline::name)
#else
#define PIXPREP_DISPATCH(name) baseline::name
#endif
