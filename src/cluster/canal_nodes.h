#pragma once

#include <map>
#include <set>
#include <string>

#include "cluster/term.h"

namespace rowtap::cluster {

// Keeps the nodes in ZooKeeper by which Canal's cluster clients find a destination's server.
class CanalNodes {
 public:
  // Each destination has its source's term, or null where another node leads.
  using Destinations = std::map<std::string, const Term*>;

  // Mends whatever differs. `address` is HOST:PORT.
  void publish(zk::Session& session, const Layout& layout, const std::string& address,
               const Destinations& destinations);

 private:
  void claim(zk::Session& session, const Layout& layout, const std::string& destination, const Term& term,
             const std::optional<zk::Node>& running, const std::string& address);

  std::set<std::string> published_;
  // Destinations that a server outside the cluster runs.
  std::set<std::string> foreign_;
};

}  // namespace rowtap::cluster
