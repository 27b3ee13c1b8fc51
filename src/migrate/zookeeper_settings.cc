#include "migrate/zookeeper_settings.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap {
namespace {

// Canal pools the servers of all lists between semicolons, under the chroot of the first.
zk::Address parse_lists(std::string_view text) {
  std::vector<std::string_view> lists = split_at(';', text);
  std::erase(lists, std::string_view());
  zk::Address address = zk::Address::parse(lists.empty() ? "" : lists.front());
  for (std::size_t i = 1; i < lists.size(); ++i) {
    std::ranges::copy(zk::Address::parse(lists[i]).servers, std::back_inserter(address.servers));
  }
  return address;
}

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void add_login(zk::Address& address) {
  address.user = variable(kZooKeeperUserVariable);
  address.password = variable(kZooKeeperPasswordVariable);
  if (address.user.empty() != address.password.empty() || address.user.find(':') != std::string::npos) {
    fail(ErrorKind::kUsage, "a login to ZooKeeper needs both {}, with no colon, and {}", kZooKeeperUserVariable,
         kZooKeeperPasswordVariable);
  }
}

}  // namespace

std::optional<zk::Address> read_zookeeper_address(Settings& settings, const ImportOptions& options) {
  const std::string key = "canal.zkServers";
  const std::string configured = settings.text(key);
  const std::string& text = options.zookeeper.empty() ? configured : options.zookeeper;
  if (text.empty()) return std::nullopt;
  zk::Address address;
  try {
    address = parse_lists(text);
  } catch (const Error& error) {
    const std::string problem = text.find('@') == std::string::npos
                                    ? error.what()
                                    : fmt::format("a login goes into the environment, as {} and {}",
                                                  kZooKeeperUserVariable, kZooKeeperPasswordVariable);
    if (options.zookeeper.empty()) settings.fail(key, "is refused: " + problem);
    fail(ErrorKind::kUsage, "--zookeeper is refused: {}", problem);
  }
  add_login(address);
  return address;
}

std::string read_advertised_host(Settings& server) {
  const std::string key = "canal.register.ip";
  std::string host = server.text(key);
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-';
  };
  if (host != "0.0.0.0" && std::ranges::all_of(host, is_plain)) return host;
  server.warn(key, "is left out, as it is no name or IPv4 address that clients can reach; see `advertise` in [canal]");
  return {};
}

}  // namespace rowtap
