// The kernels' only source of heap memory. It is counted, so that benchmarks can see a hidden copy.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pixprep {

void* allocate_scratch(size_t bytes);  // aligned to a cache line; throws std::bad_alloc
void release_scratch(void* memory, size_t bytes);
size_t scratch_peak(bool reset);

namespace {

// An uninitialised array that lives until the end of its scope.
template <class T>
class Scratch {
  public:
    explicit Scratch(int64_t count)
        : bytes_(size_t(count) * sizeof(T)), data_(static_cast<T*>(allocate_scratch(bytes_))) {}
    ~Scratch() { release_scratch(data_, bytes_); }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    T* data() const { return data_; }
    size_t bytes() const { return bytes_; }
    T& operator[](int64_t index) const { return data_[index]; }

  private:
    size_t bytes_;
    T* data_;
};

}  // namespace
}  // namespace pixprep
