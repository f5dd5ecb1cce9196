#include "runtime/interrupt.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>

namespace pixprep {
namespace {

constexpr double kSecondsBetween = 0.1;  // asking may wait for another thread to let go of the GIL

thread_local InterruptWatch* watch = nullptr;

// Only there do handlers run. Another thread that asked for the GIL as the interpreter exits would be ended on the
// spot.
bool is_main_thread() {
#ifdef __APPLE__
    return pthread_main_np();
#else
    return syscall(SYS_gettid) == getpid();
#endif
}

}  // namespace

InterruptWatch::InterruptWatch(bool (*ask)(void*), void* context) : ask_(ask), context_(context), outer_(watch) {
    watch = this;
}

InterruptWatch::~InterruptWatch() { watch = outer_; }

void check_interrupt() {
    if (!watch) return;
    const double now = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
    if (!watch->last_asked_) watch->last_asked_ = now;
    if (now - watch->last_asked_ < kSecondsBetween) return;
    watch->last_asked_ = now;
    if (is_main_thread() && watch->ask_(watch->context_)) throw Interrupted{};
}

}  // namespace pixprep
