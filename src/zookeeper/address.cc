#include "zookeeper/address.h"

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/words.h"

namespace rowtap::zk {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::uint16_t kUsualPort = 2181;

void require(bool holds, std::string_view problem) {
  if (!holds) fail(ErrorKind::kUsage, "{}; the form is HOST:PORT,HOST:PORT/CHROOT", problem);
}

Endpoint parse_server(std::string_view text) {
  Endpoint server{.port = kUsualPort};
  if (const std::size_t colon = text.rfind(':'); colon != kNowhere && !text.ends_with(']')) {
    server.port = parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
    require(server.port != 0, "a port must be a number from 1 to 65535");
    text = text.substr(0, colon);
  }
  const bool is_bracketed = text.starts_with('[') && text.ends_with(']');
  server.host = is_bracketed ? text.substr(1, text.size() - 2) : text;
  require(!server.host.empty(), "a host is missing");
  const char* const letters = is_bracketed ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz.-";
  require(option_spelling(server.host).find_first_not_of(letters) == kNowhere,
          "a host is malformed; an IPv6 address goes in brackets");
  return server;
}

}  // namespace

Address Address::parse(std::string_view text) {
  require(text.find("://") == kNowhere, "it is no URL");
  require(text.find('@') == kNowhere, "the login goes into `user` and `password`");
  text = without_blanks(text);
  const std::size_t slash = text.find('/');
  Address address;
  for (const std::string_view server : split_at(',', text.substr(0, slash))) {
    address.servers.push_back(parse_server(without_blanks(server)));
  }
  if (slash == kNowhere) return address;
  for (const std::string_view part : split_at('/', text.substr(slash))) {
    require(part.find(',') == kNowhere, "the chroot stands once, behind the last server");
    require(part != "." && part != ".." && printable(part) == part, "the chroot is no valid path");
    if (!part.empty()) address.chroot.append("/").append(part);
  }
  return address;
}

std::string Address::to_string() const {
  std::string text;
  for (const Endpoint& server : servers) text += (text.empty() ? "" : ",") + server.to_string();
  return text + chroot;
}

}  // namespace rowtap::zk
