#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/layout.h"
#include "state/pipe_record.h"
#include "zookeeper/session.h"

// Pipes' records in ZooKeeper. A node holds the record, or for a large one the name of a blob.
namespace rowtap::cluster {

struct StoredRecords {
  // Ordered by name.
  std::vector<PipeRecord> records;
  // Those that they are in or name.
  std::set<std::string> blobs;
};

// As they are by now. Throws ErrorKind::kState for one that is damaged or from a newer version, and as the session
// does.
StoredRecords read_records(zk::Session& session, const Layout& layout);

// For one that ZooKeeper lacks. It needs no epoch, as it replaces nothing. Throws ErrorKind::kConnection if it can't.
void restore_record(zk::Session& session, const Layout& layout, const PipeRecord& record);

// What a node holds in place of the record.
std::string reference_to(const std::string& blob);

}  // namespace rowtap::cluster
