#include "base/url.h"

#include <fmt/format.h>

#include "base/hex.h"
#include "base/parse_number.h"
#include "base/words.h"

namespace rowtap {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

bool needs_no_escape(char letter) noexcept {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_' || letter == '-' || letter == '.';
}

}  // namespace

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char& letter : text) {
    encoded += needs_no_escape(letter) ? std::string(1, letter) : '%' + hex_of({&letter, 1}, kCapitalHexDigits);
  }
  return encoded;
}

Endpoint parse_endpoint(std::string_view text, std::uint16_t usual_port,
                        const std::function<void(bool, std::string_view)>& require) {
  Endpoint endpoint{.port = usual_port};
  if (const std::size_t colon = text.rfind(':'); colon != kNowhere && !text.ends_with(']')) {
    endpoint.port = parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
    require(endpoint.port != 0, "a port must be a number from 1 to 65535");
    text = text.substr(0, colon);
  }
  const bool is_bracketed = text.starts_with('[') && text.ends_with(']');
  endpoint.host = is_bracketed ? text.substr(1, text.size() - 2) : text;
  require(!endpoint.host.empty(), "a host is missing");
  const char* const letters = is_bracketed ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz.-";
  require(option_spelling(endpoint.host).find_first_not_of(letters) == kNowhere,
          "a host is malformed; an IPv6 address goes in brackets");
  return endpoint;
}

std::string Endpoint::to_string() const {
  if (!socket.empty()) return socket;
  return host.find(':') == kNowhere ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

}  // namespace rowtap
