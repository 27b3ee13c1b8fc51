#include "cluster/cluster_config.h"

#include <unistd.h>

#include <array>

#include "base/words.h"

namespace rowtap::cluster {
namespace {

using namespace std::chrono_literals;

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return printable(name.data());
}

std::string read_name(Section& section, std::string_view key, const std::string& fallback) {
  constexpr std::size_t kMostBytes = 100;
  const std::optional<std::string> name = section.scalar(key);
  if (!name) return fallback;
  if (name->empty() || name->size() > kMostBytes || name->front() == '.' ||
      option_spelling(*name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") != std::string::npos) {
    section.fail(key, "a name holds 1 to 100 ASCII letters, digits, _, - and ., and doesn't begin with a dot");
  }
  return *name;
}

zk::Address read_address(Section& section) {
  const std::optional<std::vector<std::string>> servers = section.texts("zookeeper");
  if (!servers) section.fail_missing("zookeeper", R"(add zookeeper = "zk1:2181,zk2:2181,zk3:2181")");
  std::string list;
  for (const std::string& server : *servers) list += (list.empty() ? "" : ",") + server;
  return section.origin("zookeeper").blame([&] { return zk::Address::parse(list); });
}

}  // namespace

ClusterConfig read_cluster(Section& section) {
  ClusterConfig config;
  config.name = read_name(section, "name", config.name);
  config.node = read_name(section, "node", host_name());
  const std::string user = section.text("user").value_or("");
  const std::string password = section.text("password").value_or("");
  const std::optional<std::chrono::milliseconds> timeout = section.duration("session_timeout");

  zk::Address& address = config.zookeeper = read_address(section);
  address.user = user;
  address.password = password;
  address.session_timeout = timeout.value_or(address.session_timeout);
  if (user.empty() != password.empty()) {
    section.fail_missing(user.empty() ? "user" : "password", "a digest login needs both user and password");
  }
  if (user.find(':') != std::string::npos) section.fail("user", "it can't hold a colon; the password has its own key");
  if (address.session_timeout < 1s || address.session_timeout > 10min) {
    section.fail("session_timeout", "must be from 1s to 10m");
  }
  return config;
}

}  // namespace rowtap::cluster
