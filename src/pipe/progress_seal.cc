#include "pipe/progress_seal.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>
#include <span>

#include "base/digests.h"
#include "base/fail.h"
#include "pipe/transform_settings.h"

// The stored form is kPrefix and, in hex, the nonce, the tag and the text of AES-256-GCM.
namespace rowtap {
namespace {

constexpr std::string_view kPrefix = "sealed1:";
constexpr std::size_t kNonceBytes = 12;
constexpr int kTagBytes = 16;
constexpr std::size_t kHeadBytes = kNonceBytes + kTagBytes;

// In place. False if the tag does not fit.
bool apply_cipher(const std::string& secret, std::span<unsigned char> box, bool encrypts) {
  const std::string digest = sha256_of("rowtap snapshot progress\n" + secret);
  const auto* const key = reinterpret_cast<const unsigned char*>(digest.data());
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> cipher(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  unsigned char* const tag = box.data() + kNonceBytes;
  const std::span<unsigned char> text = box.subspan(kHeadBytes);
  int size = 0;
  return cipher &&
         EVP_CipherInit_ex(cipher.get(), EVP_aes_256_gcm(), nullptr, key, box.data(), encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(cipher.get(), text.data(), &size, text.data(), static_cast<int>(text.size())) == 1 &&
         (encrypts || EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, kTagBytes, tag) == 1) &&
         EVP_CipherFinal_ex(cipher.get(), text.data(), &size) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTagBytes, tag) == 1);
}

}  // namespace

ProgressSeal::ProgressSeal(const TransformSettings* transform) {
  if (transform == nullptr) return;
  for (const TableBlock& block : transform->blocks) {
    for (const ColumnSetting& column : block.columns) {
      if (column.action == ColumnSetting::Action::kHash) secrets_.push_back(column.argument);
    }
  }
}

std::string ProgressSeal::seal(const std::string& progress) const {
  if (secrets_.empty() || progress.empty()) return progress;
  std::vector<unsigned char> box(kHeadBytes);
  box.insert(box.end(), progress.begin(), progress.end());
  std::string digits(2 * box.size() + 1, '\0');
  if (RAND_bytes(box.data(), kNonceBytes) != 1 || !apply_cipher(secrets_.front(), box, true) ||
      OPENSSL_buf2hexstr_ex(digits.data(), digits.size(), nullptr, box.data(), box.size(), '\0') != 1) {
    fail(ErrorKind::kUnsupported, "OpenSSL can't encrypt with AES-256-GCM; check its configuration");
  }
  digits.pop_back();
  return std::string(kPrefix) + digits;
}

std::optional<std::string> ProgressSeal::open(const std::string& stored) const {
  if (!stored.starts_with(kPrefix)) return stored;
  std::vector<unsigned char> sealed((stored.size() - kPrefix.size()) / 2);
  if (sealed.size() < kHeadBytes ||
      OPENSSL_hexstr2buf_ex(sealed.data(), sealed.size(), nullptr, stored.c_str() + kPrefix.size(), '\0') != 1) {
    return std::nullopt;
  }
  for (const std::string& secret : secrets_) {
    std::vector<unsigned char> box = sealed;
    if (apply_cipher(secret, box, false)) return std::string(box.begin() + kHeadBytes, box.end());
  }
  return std::nullopt;
}

}  // namespace rowtap
