#pragma once

#include <span>

#include "state/pipe_record.h"

namespace rowtap {

// Where pipes' records last. For any thread.
class RecordStore {
 public:
  virtual ~RecordStore() = default;

  // Throws ErrorKind::kIo or kConnection.
  virtual void save(std::span<const PipeRecord> records, bool survives_power_loss) = 0;
  void save(const PipeRecord& record, bool survives_power_loss) { save({&record, 1}, survives_power_loss); }
};

}  // namespace rowtap
