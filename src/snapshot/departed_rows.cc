#include "snapshot/departed_rows.h"

#include "snapshot/row_identity.h"

namespace rowtap {

bool DepartedRows::follow(const TablePlan& plan, const Change& change) {
  constexpr std::size_t kMostRows = std::size_t{1} << 20;
  if (change.before.empty()) return true;
  // The images of a table that does have a primary key need not add up to a row.
  if (!plan.table.primary_key.empty() && is_partial(change.after)) return false;
  if (!identify(identity_, change.before, {}, plan.identity)) return false;
  ++count_by_hash_[std::hash<std::string>()(identity_)];
  return count_by_hash_.size() <= kMostRows;
}

std::span<const Change> DepartedRows::sift(const TablePlan& plan, std::span<Change> rows) {
  std::size_t kept = 0;
  for (const Change& row : rows) {
    auto found = count_by_hash_.end();
    if (!count_by_hash_.empty() && identify(identity_, row.after, {}, plan.identity)) {
      found = count_by_hash_.find(std::hash<std::string>()(identity_));
    }
    if (found == count_by_hash_.end()) {
      rows[kept++] = row;
    } else if (--found->second == 0) {
      count_by_hash_.erase(found);
    }
  }
  return rows.first(kept);
}

}  // namespace rowtap
