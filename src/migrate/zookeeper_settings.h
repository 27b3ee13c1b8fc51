#pragma once

#include <optional>
#include <string>

#include "migrate/import_options.h"
#include "migrate/settings.h"
#include "zookeeper/address.h"

namespace rowtap {

inline constexpr const char* kZooKeeperUserVariable = "ROWTAP_ZOOKEEPER_USER";
inline constexpr const char* kZooKeeperPasswordVariable = "ROWTAP_ZOOKEEPER_PASSWORD";

// From --zookeeper or else canal.zkServers, with the login in the environment. Throws ErrorKind::kUsage.
std::optional<zk::Address> read_zookeeper_address(Settings& settings, const ImportOptions& options);

// canal.register.ip; empty if it is unset, or no client could use it.
std::string read_advertised_host(Settings& server);

}  // namespace rowtap
