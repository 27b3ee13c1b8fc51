#pragma once

#include <cstddef>

#include "base/bytes.h"

namespace rowtap {

constexpr std::size_t base64_size(std::size_t size) noexcept { return (size + 2) / 3 * 4; }

// Writes base64_size(bytes.size()) characters, padded and on one line, and returns their end.
char* write_base64(char* out, Bytes bytes) noexcept;

// What runs without AVX2.
char* write_base64_portable(char* out, Bytes bytes) noexcept;

}  // namespace rowtap
