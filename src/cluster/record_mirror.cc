#include "cluster/record_mirror.h"

#include <algorithm>

#include "cluster/records.h"

namespace rowtap::cluster {

std::vector<PipeRecord> RecordMirror::read(zk::Session& session, const Layout& layout) {
  if (!has_loaded_) {
    for (PipeRecord& record : data_->pipes()) copies_.emplace(record.name, record);
    has_loaded_ = true;
  }
  std::vector<PipeRecord> records = read_records(session, layout).records;
  bool has_restored = false;
  for (const auto& [name, copy] : copies_) {
    if (std::ranges::binary_search(records, name, {}, &PipeRecord::name)) continue;
    restore_record(session, layout, copy);
    has_restored = true;
  }
  if (has_restored) records = read_records(session, layout).records;

  std::vector<PipeRecord> changed;
  for (const PipeRecord& record : records) {
    const std::string json = to_json(record);
    if (std::exchange(saved_[record.name], json) == json) continue;
    changed.push_back(copies_[record.name] = record);
  }
  try {
    data_->save(changed, false);
  } catch (const Error&) {
    // The source tells of a full disk, and a copy that lags loses nothing.
    saved_.clear();
  }
  return records;
}

}  // namespace rowtap::cluster
