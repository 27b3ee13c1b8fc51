#pragma once

// Eight bytes of text at a time, in an ordinary integer.

#include <cstddef>
#include <cstdint>

#include "base/bytes.h"

namespace rowtap {

constexpr std::uint64_t each_byte(std::uint8_t byte) noexcept { return 0x0101010101010101U * byte; }

constexpr bool has_non_ascii(std::uint64_t word) noexcept { return (word & each_byte(0x80)) != 0; }

// Whether there is a quote, a backslash or a control code.
constexpr bool needs_json_escape(std::uint64_t word) noexcept {
  // Subtracting sets the high bit of a byte that is too small. Flipping bit 1 moves '"' next to the control codes.
  const std::uint64_t too_small =
      ((word ^ each_byte(0x02)) - each_byte(0x21)) | ((word ^ each_byte('\\')) - each_byte(0x01));
  return has_non_ascii(too_small & ~word);
}

// `count` bytes, fewer than 8, followed by zeros.
inline std::uint64_t load_short(const char* from, std::size_t count) noexcept {
  if (count >= 4) {
    return load<std::uint32_t>(from) | std::uint64_t{load<std::uint32_t>(from + count - 4)} << (8 * (count - 4));
  }
  if (count == 0) return 0;
  const auto placed = [from](std::size_t at) { return std::uint64_t{load<std::uint8_t>(from + at)} << (8 * at); };
  return placed(0) | placed(count / 2) | placed(count - 1);
}

// The same, followed by spaces.
inline std::uint64_t load_short_spaced(const char* from, std::size_t count) noexcept {
  return load_short(from, count) | each_byte(' ') << (8 * count);
}

}  // namespace rowtap
