// Runs a loop on several threads.
#pragma once

#include <cstdint>

namespace pixprep {

int thread_count();
void set_thread_count(int count);
void work_alone();  // from now on, this thread's calls do without the pool

using RangeTask = void (*)(const void* context, int64_t begin, int64_t end);
void run_ranges(int64_t count, int64_t grain, RangeTask task, const void* context);

namespace {

// Calls body(begin, end) on ranges that cover 0..count, each at least `grain` long. The split
// varies with the thread count, so no item's result may depend on the range that it falls in.
template <class Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
    auto task = [](const void* context, int64_t begin, int64_t end) {
        (*static_cast<const Body*>(context))(begin, end);
    };
    run_ranges(count, grain, task, &body);
}

// The same over the rows of a batch: calls body(image, top, bottom).
template <class Body>
void parallel_rows(int64_t images, int64_t height, int64_t grain, const Body& body) {
    parallel_for(images * height, grain, [&](int64_t begin, int64_t end) {
        for (int64_t image = begin / height; image * height < end; ++image) {
            const int64_t top = begin - image * height, bottom = end - image * height;
            body(image, top < 0 ? 0 : top, bottom < height ? bottom : height);
        }
    });
}

}  // namespace
}  // namespace pixprep
