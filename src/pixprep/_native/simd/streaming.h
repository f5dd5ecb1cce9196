// Copies that go around the cache. An ordinary store first reads its line from memory, which is
// wasted on a result that is too large to stay cached.
#pragma once

#include "simd/vec.h"

namespace pixprep {
namespace {

inline void copy_streaming(const char* from, char* to, int64_t size) {
    int64_t done = 0;
#ifdef __SSE2__
    constexpr int line = 64;
    done = lesser<int64_t>(size, -reinterpret_cast<uintptr_t>(to) % line);
    std::memcpy(to, from, done);
    for (; done + line <= size; done += line) {
        prefetch<line>(from + done, 2048);
        for (int64_t i = done; i < done + line; i += kVectorBytes) {
#if defined(__AVX512F__)
            _mm512_stream_si512(reinterpret_cast<__m512i*>(to + i), load<__m512i>(from + i));
#elif defined(__AVX2__)
            _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i), load<__m256i>(from + i));
#else
            _mm_stream_si128(reinterpret_cast<__m128i*>(to + i), load<__m128i>(from + i));
#endif
        }
    }
    _mm_sfence();  // or another thread could read the result before it arrives
#endif
    std::memcpy(to + done, from + done, size - done);
}

}  // namespace
}  // namespace pixprep
