#include "migrate/druid_password.h"

#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <openssl/x509.h>

#include <memory>
#include <vector>

namespace rowtap {
namespace {

// Empty if the text is not base64.
std::vector<unsigned char> from_base64(std::string_view text) {
  const std::vector<unsigned char> letters(text.begin(), text.end());
  std::vector<unsigned char> bytes(text.size());
  const int size = EVP_DecodeBlock(bytes.data(), letters.data(), static_cast<int>(letters.size()));
  const std::size_t padding = text.size() - (text.find_last_not_of('=') + 1);
  bytes.resize(size > 0 && padding <= 2 ? static_cast<std::size_t>(size) - padding : 0);
  return bytes;
}

}  // namespace

std::optional<std::string> reveal_druid_password(std::string_view public_key, std::string_view hidden) {
  const std::vector<unsigned char> encoded_key = from_base64(public_key);
  const std::vector<unsigned char> block = from_base64(hidden);
  if (encoded_key.empty() || block.empty()) return std::nullopt;
  const unsigned char* start = encoded_key.data();
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      d2i_PUBKEY(nullptr, &start, static_cast<std::ptrdiff_t>(encoded_key.size())), EVP_PKEY_free);
  if (!key) return std::nullopt;
  const std::unique_ptr<EVP_PKEY_CTX, void (*)(EVP_PKEY_CTX*)> context(EVP_PKEY_CTX_new(key.get(), nullptr),
                                                                       EVP_PKEY_CTX_free);
  std::vector<unsigned char> password(encoded_key.size());
  std::size_t size = password.size();
  if (!context || EVP_PKEY_verify_recover_init(context.get()) <= 0 ||
      EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_PADDING) <= 0 ||
      EVP_PKEY_verify_recover(context.get(), password.data(), &size, block.data(), block.size()) <= 0) {
    return std::nullopt;
  }
  password.resize(size);
  return std::string(password.begin(), password.end());
}

}  // namespace rowtap
