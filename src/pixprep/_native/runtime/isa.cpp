#include "runtime/isa.h"

#include <atomic>

#ifdef PIXPREP_HAS_AVX2
#include <cpuid.h>
#endif

namespace pixprep {
namespace {

std::atomic<Isa> active{Isa::baseline};

bool cpu_has_avx2() {
#ifdef PIXPREP_HAS_AVX2
    // The builtin also checks that the OS saves the wide registers, but not every compiler's knows F16C.
    unsigned eax, ebx, ecx, edx;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) &&
           (ecx & bit_F16C);
#else
    return false;
#endif
}

}  // namespace

bool is_supported(Isa isa) { return isa == Isa::baseline || cpu_has_avx2(); }
Isa active_isa() { return active.load(std::memory_order_relaxed); }
void set_active_isa(Isa isa) { active.store(isa, std::memory_order_relaxed); }

}  // namespace pixprep
