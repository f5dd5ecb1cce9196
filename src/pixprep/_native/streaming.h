// Stores that go around the cache. An ordinary store first reads its line from memory, which is
// wasted on a result that is too large to stay cached.
#pragma once

#include "vec.h"

namespace pixprep {
namespace {

constexpr int64_t kStreamedBytes = 8 << 20;  // the smallest result that gains

// line(i) is called for each whole cache line, at offset i, and returns where its bytes are.
// rest(i, size) has to write what lies before and after those.
template <class Line, class Rest>
PIXPREP_INLINE void write_streaming([[maybe_unused]] char* to, int64_t size, [[maybe_unused]] const Line& line,
                                    const Rest& rest) {
    int64_t done = 0;
#ifdef __SSE2__
    constexpr int length = 64;
    done = lesser<int64_t>(size, -reinterpret_cast<uintptr_t>(to) % length);
    rest(0, done);
    for (; done + length <= size; done += length) {
        const char* const from = line(done);
        for (int i = 0; i < length; i += kVectorBytes) {
#ifdef __AVX2__
            _mm256_stream_si256(reinterpret_cast<__m256i*>(to + done + i), load<__m256i>(from + i));
#else
            _mm_stream_si128(reinterpret_cast<__m128i*>(to + done + i), load<__m128i>(from + i));
#endif
        }
    }
    _mm_sfence();  // or another thread could read the result before it arrives
#endif
    rest(done, size - done);
}

inline void copy_streaming(const char* from, char* to, int64_t size) {
    write_streaming(
        to, size, [&](int64_t i) { return prefetch<64>(from + i, 2048), from + i; },
        [&](int64_t i, int64_t count) { std::memcpy(to + i, from + i, count); });
}

inline void clear_streaming(char* to, int64_t size) {
    static constexpr char zeros[64] = {};
    write_streaming(
        to, size, [](int64_t) { return zeros; }, [&](int64_t i, int64_t count) { std::memset(to + i, 0, count); });
}

}  // namespace
}  // namespace pixprep
