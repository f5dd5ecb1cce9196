#include "runtime/isa.h"

#include <atomic>

#ifdef PIXPREP_X86
#include <cpuid.h>
#endif

namespace pixprep {
namespace {

std::atomic<Isa> active{Isa::baseline};

bool cpu_has_avx2() {
#ifdef PIXPREP_X86
    // The builtin also checks that the OS saves the wide registers, but not every compiler's knows F16C.
    unsigned eax, ebx, ecx, edx;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) &&
           (ecx & bit_F16C);
#else
    return false;
#endif
}

// Those without VBMI2, which came before Ice Lake, slow their clocks for wide vectors.
bool cpu_has_avx512() {
#ifdef PIXPREP_X86
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni") &&
           __builtin_cpu_supports("avx512vbmi2");
#else
    return false;
#endif
}

}  // namespace

bool is_supported(Isa isa) {
    return isa == Isa::baseline || (cpu_has_avx2() && (isa == Isa::avx2 || cpu_has_avx512()));
}
Isa active_isa() { return active.load(std::memory_order_relaxed); }
void set_active_isa(Isa isa) { active.store(isa, std::memory_order_relaxed); }

}  // namespace pixprep
