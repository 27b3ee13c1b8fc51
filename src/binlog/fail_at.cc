#include "binlog/fail_at.h"

#include "base/fail.h"

namespace rowtap {

void fail_at(std::string_view file, std::uint64_t offset, const Error& error) {
  constexpr std::string_view kRemedy = "; the binlog is corrupt there, so read an intact copy or a replica's binlog";
  fail(error.kind(), "{}:{}: {}{}", file, offset, error.what(), error.kind() == ErrorKind::kCorrupt ? kRemedy : "");
}

}  // namespace rowtap
