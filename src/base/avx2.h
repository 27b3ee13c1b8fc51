#pragma once

// Loads and stores for the AVX2 forms of the text routines. None reads outside its text.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/word.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace rowtap {

#ifdef __x86_64__

[[gnu::target("avx2")]] inline __m128i load16(const void* from) noexcept {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}
[[gnu::target("avx2")]] inline __m256i load32(const void* from) noexcept {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}
[[gnu::target("avx2")]] inline void store16(void* to, __m128i block) noexcept {
  _mm_storeu_si128(static_cast<__m128i*>(to), block);
}
[[gnu::target("avx2")]] inline void store32(void* to, __m256i block) noexcept {
  _mm256_storeu_si256(static_cast<__m256i*>(to), block);
}

// The last `count` bytes of `text`, fewer than 16, followed by zeros.
[[gnu::target("avx2")]] inline __m128i load_tail(std::string_view text, std::size_t count) noexcept {
  const char* const end = text.data() + text.size();
  if (text.size() >= 16) {
    static constexpr std::array<std::int8_t, 32> kSlide = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                           11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1,
                                                           -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    return _mm_shuffle_epi8(load16(end - 16), load16(kSlide.data() + 16 - count));
  }
  if (count < 8) return _mm_cvtsi64_si128(static_cast<std::int64_t>(load_short(end - count, count)));
  const std::uint64_t high = load<std::uint64_t>(end - 8) >> 8 >> (8 * (15 - count));
  return _mm_set_epi64x(static_cast<std::int64_t>(high), load<std::int64_t>(end - count));
}

#endif

}  // namespace rowtap
