#include "source/place.h"

#include "source/bound.h"

namespace rowtap {

bool Place::has_reached(const Place& earlier) const {
  // On one server offsets are exact, where MariaDB's numbers need not rise.
  const bool offsets_compare = server == earlier.server;
  if (offsets_compare && !skips_until && !earlier.skips_until) return position >= earlier.position;
  if (is_located_by_gtids() && earlier.is_located_by_gtids()) return history.gtids.contains(earlier.history.gtids);
  return offsets_compare && position >= earlier.skips_until.value_or(earlier.position);
}

bool Place::is_level_with(const Place& other) const {
  const bool is_same_server = server == other.server;
  const auto has_same_gtids = [&] {
    return is_located_by_gtids() && other.is_located_by_gtids() && history.gtids == other.history.gtids;
  };
  if (history.has_last && other.history.has_last) {
    const TransactionHead& ours = history.last;
    const TransactionHead& theirs = other.history.last;
    if (ours.gtid != theirs.gtid || !has_same_times(ours, theirs)) return false;
    return (is_same_server && ours.start == theirs.start) || has_same_gtids();
  }
  // A log that was reset uses its names and numbers again.
  const bool is_same_file = is_same_server && position.file == other.position.file;
  if (is_same_file && file_time != 0 && other.file_time != 0 && file_time != other.file_time) return false;
  return has_same_gtids() || (is_same_file && position == other.position && !skips_until && !other.skips_until);
}

std::string Place::to_string() const {
  return is_located_by_gtids() && !history.gtids.empty() ? gtids_text(history.gtids) : position.to_string();
}

}  // namespace rowtap
