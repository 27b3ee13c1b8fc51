#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <memory>
#include <string_view>

namespace rowtap {

// HMAC-SHA256 under one key, for one thread.
class KeyedHash {
 public:
  static constexpr std::size_t kDigits = 64;

  explicit KeyedHash(std::string_view key);

  // Writes kDigits hex digits in lower case.
  void write(char* out, std::string_view text);

 private:
  std::unique_ptr<EVP_MAC_CTX, void (*)(EVP_MAC_CTX*)> context_;
};

}  // namespace rowtap
