#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rowtap {

// The 32 bytes of SHA-256. Throws ErrorKind::kUnsupported if OpenSSL is configured without it.
std::string sha256_of(std::string_view bytes);

// As zlib's.
std::uint32_t crc32_of(std::string_view bytes) noexcept;

}  // namespace rowtap
