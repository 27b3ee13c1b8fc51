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

std::string Place::to_string() const {
  return is_located_by_gtids() && !history.gtids.empty() ? gtids_text(history.gtids) : position.to_string();
}

}  // namespace rowtap
