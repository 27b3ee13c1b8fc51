#include "base/digests.h"

#include <openssl/sha.h>
#include <zlib.h>

#include "base/fail.h"

namespace rowtap {

std::string sha256_of(std::string_view bytes) {
  std::string sum(SHA256_DIGEST_LENGTH, '\0');
  if (::SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
               reinterpret_cast<unsigned char*>(sum.data())) == nullptr) {
    fail(ErrorKind::kUnsupported, "OpenSSL can't compute SHA-256; check its configuration");
  }
  return sum;
}

std::uint32_t crc32_of(std::string_view bytes) noexcept {
  return ::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace rowtap
