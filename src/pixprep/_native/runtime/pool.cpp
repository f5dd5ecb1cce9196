#include "runtime/pool.h"

#include <pthread.h>
#include <signal.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "runtime/interrupt.h"

namespace pixprep {
namespace {

// More pieces than threads, so that a thread that wakes late or shares its core holds nobody up.
constexpr int kPiecesPerThread = 4;
// A grain takes up to a millisecond or so, and Ctrl-C is seen between pieces.
constexpr int kMostGrainsPerPiece = 128;

// Waking a thread can take as long as a small image does, above all on a virtual machine. So a thread
// stays awake for this long before it sleeps. An idle worker yields meanwhile. The caller does not,
// since on a busy machine that would cost it a whole time slice.
constexpr std::chrono::microseconds kPatience{100};

using Lock = std::unique_lock<std::mutex>;

void relax() {
#ifdef __aarch64__
    asm volatile("isb");
#else
    __builtin_ia32_pause();
#endif
}

// The mutex is held only briefly, unless its holder has lost the CPU.
void acquire(Lock& lock) {
    for (int tries = 0; tries < 100; ++tries, relax()) {
        if (lock.try_lock()) return;
    }
    lock.lock();
}

// Lets go of the lock, and calls pause() until ready() or for kPatience.
template <class Ready, class Pause>
void linger(Lock& lock, const Ready& ready, const Pause& pause) {
    lock.unlock();
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (!ready() && std::chrono::steady_clock::now() < deadline) pause();
    acquire(lock);
}

struct Job {
    RangeTask task;
    const void* context;
    int64_t count;
    int64_t pieces;
    int threads;
    int64_t started = 0;
    std::atomic<int64_t> finished{0};
    std::exception_ptr error = nullptr;

    int64_t boundary(int64_t piece) const { return count / pieces * piece + std::min(piece, count % pieces); }

    void run(int64_t piece) const {
        if (piece) check_interrupt();
        task(context, boundary(piece), boundary(piece + 1));
    }
};

class Pool {
  public:
    // Returns false, with nothing done, if another thread's job has the pool.
    bool try_run(Job& job) {
        Lock lock(mutex_, std::defer_lock);
        acquire(lock);
        if (job_) return false;
        grow_to(job.threads - 1);
        job_ = &job;
        ++posted_;
        work_.notify_all();
        take_pieces(job, lock);
        const auto finished = [&] { return job.finished == job.pieces; };
        linger(lock, finished, relax);
        done_.wait(lock, finished);
        job_ = nullptr;
        if (job.error) std::rethrow_exception(job.error);
        return true;
    }

  private:
    void take_pieces(Job& job, Lock& lock) {
        while (job.started < job.pieces) {
            const int64_t piece = job.started++;
            lock.unlock();
            std::exception_ptr error;
            try {
                job.run(piece);
            } catch (...) {
                error = std::current_exception();
            }
            acquire(lock);
            if (error) job.error = error, job.finished += job.pieces - job.started, job.started = job.pieces;
            if (++job.finished == job.pieces) done_.notify_one();
        }
    }

    void serve(int worker) {
        Lock lock(mutex_);
        for (;;) {
            work_.wait(lock, [&] { return job_ && worker < job_->threads - 1 && job_->started < job_->pieces; });
            take_pieces(*job_, lock);
            const uint64_t seen = posted_;
            const auto another = [&] { return posted_ != seen; };
            linger(lock, another, std::this_thread::yield);
        }
    }

    void grow_to(int workers) {
        if (workers_ >= workers) return;
        // Workers inherit a full signal mask, which leaves signals to the interpreter's threads.
        sigset_t all, previous;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &previous);
        try {
            for (; workers_ < workers; ++workers_) std::thread(&Pool::serve, this, workers_).detach();
        } catch (const std::system_error&) {
            // The system has no more threads to give. The job runs on those that exist.
        }
        pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    }

    std::mutex mutex_;
    std::condition_variable work_, done_;
    Job* job_ = nullptr;
    std::atomic<uint64_t> posted_{0};  // jobs so far
    int workers_ = 0;
};

// A pool is never destroyed: its workers outlive the interpreter. A forked child has none of the
// workers and may hold a copy of a locked mutex, so it abandons the parent's pool for a new one.
Pool* pool = new Pool;
[[maybe_unused]] const int fork_hook = pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
std::atomic<int> threads{1};
thread_local bool alone = false;

}  // namespace

int thread_count() { return threads.load(std::memory_order_relaxed); }
void set_thread_count(int count) { threads.store(count, std::memory_order_relaxed); }

void work_alone() { alone = true; }

void run_ranges(int64_t count, int64_t grain, RangeTask task, const void* context) {
    if (count <= 0) return;
    const int64_t most = alone ? 1 : thread_count(), grains = count / std::max<int64_t>(grain, 1);
    const int64_t fewest_pieces = grains / kMostGrainsPerPiece + 1;
    if (most > 1 && grains > 1) {
        const int64_t pieces = std::max(std::min(grains, most * kPiecesPerThread), fewest_pieces);
        Job job{task, context, count, pieces, int(std::min(most, pieces))};
        if (pool->try_run(job)) return;
    }
    if (fewest_pieces == 1) return task(context, 0, count);
    const Job job{task, context, count, fewest_pieces, 1};
    for (int64_t piece = 0; piece < job.pieces; ++piece) job.run(piece);
}

}  // namespace pixprep
