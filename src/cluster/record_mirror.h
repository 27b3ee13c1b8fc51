#pragma once

#include <map>
#include <string>
#include <vector>

#include "cluster/layout.h"
#include "state/data_dir.h"
#include "zookeeper/session.h"

namespace rowtap::cluster {

// Reads the cluster's records, and keeps copies in the data directory. For one thread at a time.
class RecordMirror {
 public:
  // It must outlive this.
  explicit RecordMirror(DataDir& data) noexcept : data_(&data) {}

  // Throws as read_records() does. A record that has vanished is stored again, or its pipe would start as a new one.
  std::vector<PipeRecord> read(zk::Session& session, const Layout& layout);

 private:
  DataDir* data_;
  bool has_loaded_ = false;
  std::map<std::string, PipeRecord> copies_;
  // By pipe: what the data directory has.
  std::map<std::string, std::string> saved_;
};

}  // namespace rowtap::cluster
