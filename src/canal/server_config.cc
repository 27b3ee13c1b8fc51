#include "canal/server_config.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <optional>

#include "base/fail.h"

namespace rowtap::canal {
namespace {

std::string sha1(std::string_view bytes) {
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA1(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
       reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::optional<std::string> digest_from_hex(std::string_view hex) {
  if (hex.size() != std::size_t{2} * SHA_DIGEST_LENGTH) return std::nullopt;
  std::string digest;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    const int high = OPENSSL_hexchar2int(static_cast<unsigned char>(hex[i]));
    const int low = OPENSSL_hexchar2int(static_cast<unsigned char>(hex[i + 1]));
    if (high < 0 || low < 0) return std::nullopt;
    digest += static_cast<char>(high << 4 | low);
  }
  return digest;
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  if (::inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "::1";
}

}  // namespace

bool ServerConfig::admits(std::string_view name, std::string_view secret, std::string_view seed) const {
  if (!user.empty() && name != user) return false;
  if (password_hash.empty()) return true;
  const auto proves = [&](const std::string& hashed_once) {
    return CRYPTO_memcmp(sha1(hashed_once).data(), password_hash.data(), SHA_DIGEST_LENGTH) == 0;
  };
  if (proves(sha1(secret))) return true;
  std::optional<std::string> token = digest_from_hex(secret);
  if (!token) return false;
  const std::string mask = sha1(std::string(seed) + password_hash);
  for (std::size_t i = 0; i < mask.size(); ++i) (*token)[i] = static_cast<char>((*token)[i] ^ mask[i]);
  return proves(*token);
}

void read_login_settings(Section& section, ServerConfig& config) {
  config.user = section.text("user").value_or("");
  const std::string password = section.text("password").value_or("");
  const std::string hash = section.text("password_hash").value_or("");
  config.allows_no_password = section.flag("allow_no_password").value_or(false);
  if (!password.empty() && !hash.empty()) section.fail("password_hash", "give either this or password, not both");
  if (!password.empty()) config.password_hash = sha1(sha1(password));
  if (!hash.empty()) {
    // MySQL's PASSWORD() puts a star before it.
    const auto digest = digest_from_hex(std::string_view(hash).substr(hash.starts_with('*') ? 1 : 0));
    if (!digest) section.fail("password_hash", "must be the 40 hexadecimal digits of canal.passwd");
    config.password_hash = *digest;
  }
  if (config.password_hash.empty() && !config.allows_no_password && !config.host.empty() && !is_loopback(config.host)) {
    section.fail("listen",
                 "anybody who reaches this address could read all changes; set password, or allow_no_password = true");
  }
}

std::string random_seed() {
  constexpr int kSeedBytes = 8;
  std::string seed(kSeedBytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(seed.data()), kSeedBytes) != 1) {
    fail(ErrorKind::kIo, "the system gives no random bytes");
  }
  return seed;
}

}  // namespace rowtap::canal
