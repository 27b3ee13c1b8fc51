#pragma once

#include <array>
#include <string>

#include "change/value_text.h"
#include "rowtap/change.h"

namespace rowtap {

// A transaction's time, position and id, for people. A file's name is as the log has it, so it may not be printable.
inline std::string transaction_line(const Transaction& transaction) {
  std::array<char, kScalarTextRoom> time{};
  std::string line(time.data(),
                   write_timestamp(time.data(), transaction.commit_time, transaction.has_microseconds ? 6 : 0));
  return line + "  " + transaction.file + ':' + std::to_string(transaction.offset) + "  " + transaction.id;
}

}  // namespace rowtap
