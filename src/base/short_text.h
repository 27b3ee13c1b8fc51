#pragma once

// Checks of text that are worth inlining, sixteen bytes at a time. The compiler makes them SSE2, NEON or plain words.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/word.h"

namespace rowtap {

using ByteBlock [[gnu::vector_size(16)]] = std::int8_t;

[[gnu::always_inline]] inline bool has_high_bit(ByteBlock block) noexcept {
#ifdef __SSE2__
  using Chars [[gnu::vector_size(16)]] = char;
  return __builtin_ia32_pmovmskb128(reinterpret_cast<Chars>(block)) != 0;
#else
  using Words [[gnu::vector_size(16)]] = std::uint64_t;
  const auto words = reinterpret_cast<Words>(block);
  return has_non_ascii(words[0] | words[1]);
#endif
}

[[gnu::always_inline]] inline bool is_ascii_inline(std::string_view text) noexcept {
  const char* const from = text.data();
  const std::size_t size = text.size();
  if (size < 8) return !has_non_ascii(load_short(from, size));
  if (size < 16) return !has_non_ascii(load<std::uint64_t>(from) | load<std::uint64_t>(from + size - 8));
  if (size < 32) return !has_high_bit(load<ByteBlock>(from) | load<ByteBlock>(from + size - 16));
  ByteBlock seen = load<ByteBlock>(from + size - 32) | load<ByteBlock>(from + size - 16);
  for (std::size_t at = 0; at + 32 < size; at += 32)
    seen |= load<ByteBlock>(from + at) | load<ByteBlock>(from + at + 16);
  return !has_high_bit(seen);
}

// Copies text into its size and eight bytes more at `out`. False if it is not ASCII, or needs an escape in JSON.
[[gnu::always_inline]] inline bool copy_if_plain(char* out, std::string_view text) noexcept {
  const char* const from = text.data();
  const std::size_t size = text.size();
  // Bytes beyond ASCII are negative. Flipping bit 1 moves '"' next to the control codes.
  const auto specials_in = [](ByteBlock block) { return ((block ^ 2) < 0x21) | (block == '\\'); };
  if (size < 16) {
    using Words [[gnu::vector_size(16)]] = std::uint64_t;
    const std::size_t tail_start = size < 8 ? 0 : size - 8;
    const auto head = size < 8 ? load_short_spaced(from, size) : load<std::uint64_t>(from);
    const auto tail = size < 8 ? head : load<std::uint64_t>(from + tail_start);
    std::memcpy(out, &head, 8);
    std::memcpy(out + tail_start, &tail, 8);
    return !has_high_bit(specials_in(reinterpret_cast<ByteBlock>(Words{head, tail})));
  }
  const auto copy_block = [&](std::size_t at) {
    const auto block = load<ByteBlock>(from + at);
    std::memcpy(out + at, &block, sizeof block);
    return specials_in(block);
  };
  auto specials = copy_block(size - 16);
  for (std::size_t at = 0; at + 16 < size; at += 16) specials |= copy_block(at);
  return !has_high_bit(specials);
}

}  // namespace rowtap
