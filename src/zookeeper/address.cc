#include "zookeeper/address.h"

#include "base/fail.h"
#include "base/url.h"
#include "base/words.h"

namespace rowtap::zk {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::uint16_t kUsualPort = 2181;

void require(bool holds, std::string_view problem) {
  if (!holds) fail(ErrorKind::kUsage, "{}; the form is HOST:PORT,HOST:PORT/CHROOT", problem);
}

}  // namespace

Address Address::parse(std::string_view text) {
  require(text.find("://") == kNowhere, "it is no URL");
  require(text.find('@') == kNowhere, "the login goes into `user` and `password`");
  text = without_blanks(text);
  const std::size_t slash = text.find('/');
  Address address;
  for (const std::string_view server : split_at(',', text.substr(0, slash))) {
    address.servers.push_back(parse_endpoint(without_blanks(server), kUsualPort, require));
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
