#pragma once

#include <cstdint>

// The bits of sql_mode that change how DDL reads.
namespace rowtap::sql_mode {

constexpr std::uint64_t kRealAsFloat = 1U << 0U;
constexpr std::uint64_t kAnsiQuotes = 1U << 2U;
constexpr std::uint64_t kOracle = 1U << 9U;
constexpr std::uint64_t kMsSql = 1U << 10U;
constexpr std::uint64_t kMaxDb = 1U << 12U;
constexpr std::uint64_t kAnsi = 1U << 18U;
// With POSTGRESQL, DB2, NO_TABLE_OPTIONS, MYSQL323 and MYSQL40: the server renders a table without its character set.
constexpr std::uint64_t kHidesTableOptions =
    kAnsi | kOracle | kMsSql | kMaxDb | 1U << 8U | 1U << 11U | 1U << 14U | 1U << 16U | 1U << 17U;
constexpr std::uint64_t kNoBackslashEscapes = 1U << 20U;

}  // namespace rowtap::sql_mode
