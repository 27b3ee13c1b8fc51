#include "sink/redis/address.h"

#include <algorithm>

#include "base/fail.h"
#include "base/time_text.h"
#include "base/words.h"
#include "sink/redis/resp.h"

// In a malformed URL any part may belong to the password, so the messages here quote nothing.

namespace rowtap::redis {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::uint16_t kRedisPort = 6379;
constexpr std::uint16_t kSentinelPort = 26379;

// Removes what follows the first `separator`, and returns it.
std::string_view cut_after(std::string_view& text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == kNowhere) return {};
  const std::string_view tail = text.substr(at + 1);
  text = text.substr(0, at);
  return tail;
}

class UrlReader {
 public:
  explicit UrlReader(const Section& pipe) : pipe_(pipe) {}

  Address read(std::string_view url) && {
    const std::size_t slashes = url.find("://");
    const std::string scheme = option_spelling(url.substr(0, slashes));
    if (slashes == kNowhere || (scheme != "redis" && scheme != "rediss"))
      refuse("it must start with redis:// or rediss://");
    if (scheme == "rediss") address_.ssl_mode = SslMode::kVerifyIdentity;
    url.remove_prefix(slashes + 3);

    const std::string_view options = cut_after(url, '?');
    const std::string_view database = cut_after(url, '/');
    if (options.find('@') != kNowhere || database.find('@') != kNowhere) {
      refuse("in a password or an option, write / as %2F, ? as %3F and @ as %40");
    }
    if (const std::size_t at = url.rfind('@'); at != kNowhere) {
      read_login(url.substr(0, at));
      url.remove_prefix(at + 1);
    }
    if (!database.empty()) {
      const auto number = parse_number<unsigned>(database);
      if (!number) refuse("the database must be a number");
      address_.database = *number;
    }
    for (const std::string_view option : split_at('&', options)) {
      if (!option.empty()) read_option(option);
    }
    for (const std::string_view host : split_at(',', url)) read_host(host);
    check_options();
    return std::move(address_);
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    pipe_.fail("sink", fmt::format("{}; the form is redis://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE", problem));
  }

  [[nodiscard]] std::string decoded(std::string_view text) const {
    const std::vector<std::string_view> pieces = split_at('%', text);
    std::string plain(pieces.front());
    for (const std::string_view piece : std::span(pieces).subspan(1)) {
      const auto byte = parse_number<std::uint8_t>(piece.substr(0, 2), 16);
      if (!byte || piece.size() < 2) refuse("a % lacks its two hex digits; write % as %25");
      plain.append(1, static_cast<char>(*byte)).append(piece.substr(2));
    }
    return plain;
  }

  // As redis-cli does, this takes a lone word for the password.
  void read_login(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon != kNowhere) address_.login.user = decoded(text.substr(0, colon));
    const std::string password = decoded(text.substr(colon + 1));
    if (!password.empty() || !address_.login.user.empty()) address_.login.password = password;
  }

  void read_host(std::string_view text) {
    Endpoint endpoint{.port = address_.master_name.empty() ? kRedisPort : kSentinelPort};
    if (const std::size_t colon = text.rfind(':'); colon != kNowhere && !text.ends_with(']')) {
      endpoint.port = parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
      if (endpoint.port == 0) refuse("a port must be a number from 1 to 65535");
      text = text.substr(0, colon);
    }
    if (text.starts_with('[') && text.ends_with(']')) {
      text = text.substr(1, text.size() - 2);
    } else if (text.find_first_of(":[] ") != kNowhere) {
      refuse("a host is malformed; an IPv6 address goes in brackets");
    }
    if (text.empty()) refuse("a host is missing");
    endpoint.host = decoded(text);
    address_.endpoints.push_back(std::move(endpoint));
  }

  void read_option(std::string_view text) {
    const std::string value = decoded(cut_after(text, '='));
    const std::string name = option_spelling(text);
    const std::vector<std::string> names{"master", "sentinel-user", "sentinel-password", "ssl-mode",
                                         "ssl-ca", "ssl-cert",      "ssl-key",           "timeout"};
    if (std::ranges::count(names, name) == 0)
      refuse("an option is unknown; the nearest is " + nearest_word(name, names));
    if (value.empty()) refuse(name + " has no value");
    if (name.starts_with("ssl-") && address_.ssl_mode == SslMode::kDisabled) refuse(name + " needs rediss://");

    if (name == "master") address_.master_name = value;
    if (name == "sentinel-user") address_.sentinel_login.user = value;
    if (name == "sentinel-password") address_.sentinel_login.password = value;
    if (name == "ssl-mode") address_.ssl_mode = read_ssl_mode(option_spelling(value));
    if (name == "ssl-ca") address_.ssl_ca = pipe_.resolve_path(value);
    if (name == "ssl-cert") address_.ssl_cert = pipe_.resolve_path(value);
    if (name == "ssl-key") address_.ssl_key = pipe_.resolve_path(value);
    if (name == "timeout") address_.timeout = read_timeout(value);
  }

  [[nodiscard]] SslMode read_ssl_mode(std::string_view name) const {
    if (name == "verify-identity") return SslMode::kVerifyIdentity;
    if (name == "verify-ca") return SslMode::kVerifyCa;
    if (name != "required") refuse("ssl-mode must be verify-identity, verify-ca or required");
    return SslMode::kRequired;
  }

  [[nodiscard]] std::chrono::milliseconds read_timeout(std::string_view text) const {
    std::chrono::milliseconds timeout{};
    try {
      timeout = parse_duration(text);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its message quotes the text.
    }
    if (timeout.count() <= 0 || timeout > std::chrono::hours(1)) refuse("timeout must be a duration from 1ms to 1h");
    return timeout;
  }

  void check_options() const {
    const Login& sentinel = address_.sentinel_login;
    if (!sentinel.user.empty() && !sentinel.password) refuse("sentinel-user needs sentinel-password");
    if (sentinel.password && address_.master_name.empty()) refuse("sentinel-password needs master");
    if (!address_.ssl_key.empty() && address_.ssl_cert.empty()) refuse("ssl-key needs ssl-cert");
  }

  const Section& pipe_;
  Address address_;
};

}  // namespace

Address Address::parse(std::string_view url, const Section& pipe) { return UrlReader(pipe).read(url); }

std::string Address::to_string() const {
  std::string text = ssl_mode == SslMode::kDisabled ? "redis://" : "rediss://";
  for (const Endpoint& endpoint : endpoints) text += (&endpoint == endpoints.data() ? "" : ",") + endpoint.to_string();
  if (database != 0) text += fmt::format("/{}", database);
  if (!master_name.empty()) text += "?master=" + printable(master_name);
  return text;
}

std::optional<Endpoint> parse_announced_endpoint(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (colon == kNowhere || port.value_or(0) == 0) return std::nullopt;
  return Endpoint{.host = std::string(text.substr(0, colon)), .port = *port};
}

}  // namespace rowtap::redis
