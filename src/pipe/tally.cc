#include "pipe/tally.h"

namespace rowtap {

void Tally::find(const Change& change, std::uint64_t serial) {
  Counts*& counts = by_serial_[serial];
  if (counts == nullptr || serial == 0)
    counts = &tables_[{std::string(change.database), std::string(change.table_name)}];
  last_serial_ = serial;
  last_ = counts;
}

void Tally::add(const Tally& other) {
  for (const auto& [name, counts] : other.tables_) {
    Counts& sums = tables_[name];
    for (std::size_t i = 0; i < counts.size(); ++i) sums[i] += counts[i];
  }
}

std::vector<ChangeCount> Tally::counts() const {
  std::vector<ChangeCount> all;
  for (const auto& [name, counts] : tables_) {
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] != 0) all.push_back({name.first, name.second, static_cast<Operation>(i), counts[i]});
    }
  }
  return all;
}

}  // namespace rowtap
