#pragma once

#include "binlog/gtid.h"

namespace rowtap {

// For base/archive.h. It is a stored format, of the relay log and of a library client's checkpoints.
void fields(auto& archive, Gtid& gtid) {
  archive(gtid.flavor, gtid.number);
  if (gtid.flavor == Flavor::kMariaDb) return archive(gtid.domain, gtid.server_id);
  archive(gtid.uuid, gtid.tag);
}

}  // namespace rowtap
