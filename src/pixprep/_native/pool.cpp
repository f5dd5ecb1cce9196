#include "pool.h"

#include <pthread.h>
#include <signal.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

namespace pixprep {
namespace {

// More pieces than threads, so that a thread that wakes late or shares its core holds nobody up.
constexpr int kPiecesPerThread = 4;

struct Job {
    RangeTask task;
    const void* context;
    int64_t count;
    int64_t pieces;
    int threads;
    int64_t started = 0;
    int64_t finished = 0;
    std::exception_ptr error = nullptr;

    int64_t boundary(int64_t piece) const { return count / pieces * piece + std::min(piece, count % pieces); }
};

class Pool {
  public:
    // Returns false, with nothing done, if another thread's job has the pool.
    bool try_run(Job& job) {
        std::unique_lock<std::mutex> lock(mutex_);
        if (job_) return false;
        grow_to(job.threads - 1);
        job_ = &job;
        work_.notify_all();
        take_pieces(job, lock);
        done_.wait(lock, [&] { return job.finished == job.pieces; });
        job_ = nullptr;
        if (job.error) std::rethrow_exception(job.error);
        return true;
    }

  private:
    void take_pieces(Job& job, std::unique_lock<std::mutex>& lock) {
        while (job.started < job.pieces) {
            const int64_t piece = job.started++;
            lock.unlock();
            std::exception_ptr error;
            try {
                job.task(job.context, job.boundary(piece), job.boundary(piece + 1));
            } catch (...) {
                error = std::current_exception();
            }
            lock.lock();
            if (error) job.error = error;
            if (++job.finished == job.pieces) done_.notify_one();
        }
    }

    void serve(int worker) {
        std::unique_lock<std::mutex> lock(mutex_);
        for (;;) {
            work_.wait(lock, [&] { return job_ && worker < job_->threads - 1 && job_->started < job_->pieces; });
            take_pieces(*job_, lock);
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
    int workers_ = 0;
};

// A pool is never destroyed: its workers outlive the interpreter. A forked child has none of the
// workers and may hold a copy of a locked mutex, so it abandons the parent's pool for a new one.
Pool* pool = new Pool;
[[maybe_unused]] const int fork_hook = pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
std::atomic<int> threads{1};

}  // namespace

int thread_count() { return threads.load(std::memory_order_relaxed); }
void set_thread_count(int count) { threads.store(count, std::memory_order_relaxed); }

void run_ranges(int64_t count, int64_t grain, RangeTask task, const void* context) {
    if (count <= 0) return;
    const int64_t most = thread_count();
    const int64_t pieces = std::min(count / std::max<int64_t>(grain, 1), most * kPiecesPerThread);
    if (most > 1 && pieces > 1) {
        Job job{task, context, count, pieces, int(std::min(most, pieces))};
        if (pool->try_run(job)) return;
    }
    task(context, 0, count);
}

}  // namespace pixprep
