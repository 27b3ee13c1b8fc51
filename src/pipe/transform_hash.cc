#include "pipe/transform_hash.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <string>

#include "base/fail.h"
#include "base/hex.h"

namespace rowtap {
namespace {

void check(bool succeeded) {
  if (!succeeded) fail(ErrorKind::kUnsupported, "OpenSSL can't compute HMAC-SHA256; check its configuration");
}

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

}  // namespace

KeyedHash::KeyedHash(std::string_view key) : context_(nullptr, EVP_MAC_CTX_free) {
  const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> mac(EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free);
  if (mac) context_.reset(EVP_MAC_CTX_new(mac.get()));
  std::string digest = "SHA256";
  const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                              OSSL_PARAM_construct_end()};
  check(context_ && EVP_MAC_init(context_.get(), bytes_of(key), key.size(), parameters.data()) == 1);
}

void KeyedHash::write(char* out, std::string_view text) {
  std::array<unsigned char, kDigits / 2> sum{};
  std::size_t size = 0;
  // Without a key, it starts again with the one that it has.
  check(EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1 &&
        EVP_MAC_update(context_.get(), bytes_of(text), text.size()) == 1 &&
        EVP_MAC_final(context_.get(), sum.data(), &size, sum.size()) == 1);
  for (const unsigned char byte : sum) out = write_hex(out, byte);
}

}  // namespace rowtap
