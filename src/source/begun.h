#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "binlog/log_cursor.h"

namespace rowtap {

// Transactions that were delivered in part, by begun_key_of(), each with the first `seq` that was not. There is more
// than one only if a failover has changed their order.
using Begun = std::map<std::string, std::uint64_t>;

// With the time, since a server that was restored from a backup gives a GTID to another transaction.
std::string begun_key_of(const std::string& id, const TransactionHead& head);

// Zero for a transaction that was not begun. Throws ErrorKind::kDiverged if another one of that name was.
std::uint64_t first_undelivered(const Begun& begun, const std::string& id, const TransactionHead& head);

}  // namespace rowtap
