#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace rowtap::cluster {

// Where a cluster's nodes are in ZooKeeper; docs/storage.md describes them.
struct Layout {
  static constexpr const char* kTop = "/rowtap";

  explicit Layout(const std::string& cluster) : root(fmt::format("{}/{}", kTop, cluster)) {}

  [[nodiscard]] std::string members() const { return root + "/nodes"; }
  [[nodiscard]] std::string member(std::int64_t session) const {
    return fmt::format("{}/{:016x}", members(), static_cast<std::uint64_t>(session));
  }
  [[nodiscard]] std::string leaders() const { return root + "/leaders"; }
  [[nodiscard]] std::string leader(const std::string& source) const { return leaders() + '/' + source; }
  [[nodiscard]] std::string sources() const { return root + "/sources"; }
  // Its version is the epoch.
  [[nodiscard]] std::string source(const std::string& name) const { return sources() + '/' + name; }
  [[nodiscard]] std::string blobs(const std::string& of_source) const { return source(of_source) + "/blobs"; }
  [[nodiscard]] std::string chunks(const std::string& of_source) const { return source(of_source) + "/chunks"; }
  [[nodiscard]] std::string pipes() const { return root + "/pipes"; }
  [[nodiscard]] std::string pipe(const std::string& name) const { return pipes() + '/' + name; }
  [[nodiscard]] std::string commands() const { return root + "/commands"; }

  std::string root;
};

}  // namespace rowtap::cluster
