#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "migrate/import_options.h"
#include "migrate/meta_file.h"
#include "rowtap/error.h"
#include "zookeeper/session.h"

namespace rowtap {

// Reads Canal's nodes, and never writes. It connects at the first question about an ensemble, and only once. Errors
// name the ways on.
class ZooKeeperReader {
 public:
  // With --offline, it asks only an ensemble that --zookeeper names.
  explicit ZooKeeperReader(const ImportOptions& options) noexcept
      : may_connect_(!options.is_offline || !options.zookeeper.empty()) {}

  // The node by which a server runs the destination or stands by for it; empty if there is none.
  std::string sign_of_life(const zk::Address& address, const std::string& destination);
  // In the order of parse_meta_file().
  std::vector<StoredClient> clients(const zk::Address& address, const std::string& destination);

 private:
  struct Ensemble {
    std::unique_ptr<zk::Session> session;
    std::optional<Error> failure;
  };

  template <typename Question>
  auto ask(const zk::Address& address, const Question& question);

  bool may_connect_;
  std::map<std::string, Ensemble> ensembles_;
};

}  // namespace rowtap
