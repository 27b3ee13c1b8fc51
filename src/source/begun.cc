#include "source/begun.h"

#include "base/fail.h"

namespace rowtap {

std::string begun_key_of(const std::string& id, const TransactionHead& head) {
  return fmt::format("{}@{}", id, head.first_statement_time);
}

std::uint64_t first_undelivered(const Begun& begun, const std::string& id, const TransactionHead& head) {
  if (const auto found = begun.find(begun_key_of(id, head)); found != begun.end()) return found->second;
  if (const auto other = begun.lower_bound(id + '@'); other != begun.end() && other->first.starts_with(id + '@')) {
    fail(ErrorKind::kDiverged,
         "a part of {} was delivered, and the server now has another transaction of that name; it was reset or "
         "restored. Mend the sink, and start with --from a position or a time",
         id);
  }
  return 0;
}

}  // namespace rowtap
