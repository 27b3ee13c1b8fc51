#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "binlog/table_map.h"
#include "capture/table_shape.h"
#include "rowtap/error.h"
#include "value/decimal.h"

namespace rowtap {

class Charset;

enum class CellReader : std::uint8_t {
  kSkip,
  kSigned,
  kUnsigned,
  kBit,
  kYear,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kDateTime,
  kTime,
  kTimestamp,
  kOldDateTime,
  kOldTime,
  kOldTimestamp,
  kEnum,
  kSet,
  kUtf8,
  kText,
  kTextOrBytes,  // The character set is unknown.
  kBytes,
  kBinary,
  kJson,
  kVector,
  kUuid,
  kInet4,
  kInet6,
};

// How to read one logged column.
struct CellPlan {
  CellReader reader = CellReader::kSkip;
  // The bytes of a cell, or of its length if `prefixed`.
  std::uint8_t size = 0;
  bool prefixed = false;
  std::uint8_t scale = 0;
  bool compressed = false;
  // CHAR: trailing spaces are not part of the value.
  bool padded = false;
  // It has a bit among those that mark partial updates.
  bool is_json = false;
  bool has_doubtful_labels = false;
  DecimalLayout decimal;
  // Where its value goes in an image.
  std::uint32_t slot = 0;
  std::uint32_t max_bytes = 0;
  const Charset* charset = nullptr;
  // Null for a hidden column.
  const Column* column = nullptr;
};

// A table map, compiled once. Immutable, and independent of the catalog that it came from.
struct RowPlan {
  // An image has a slot for each of the table's columns, and these behind them if it has hidden ones.
  static constexpr std::size_t kHiddenSlot = 0;
  static constexpr std::size_t kRowEndSlot = 1;
  static constexpr std::size_t kExtraSlots = 2;

  RowPlan() = default;
  // Reads the rows as `table_shape` says. Those of a sequence are only counted.
  RowPlan(const TableMap& map, TableShape table_shape, ServerVersion version);
  RowPlan(const RowPlan&) = delete;  // Cells point into the shape.
  RowPlan& operator=(const RowPlan&) = delete;

  [[nodiscard]] const Table& table() const noexcept { return shape.table; }

  // With `shape`, `server` and `doubt`, what make_plan() needs to make it again.
  std::string description;
  std::string doubt;
  TableShape shape;
  ServerVersion server;
  std::vector<CellPlan> cells;
  std::size_t slots = 0;
  std::size_t json_columns = 0;
  // Else the rows are only counted.
  bool wanted = false;
  // With a warning; else a row that has one is an error.
  bool prints_doubtful_labels = false;
  // Why the rows can't be delivered, which matters only if one of them commits.
  std::optional<Error> refusal;
  // To be said when one of them commits.
  std::string warning;
};

}  // namespace rowtap
