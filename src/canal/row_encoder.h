#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/buffer.h"
#include "format/canal/values.h"
#include "rowtap/change.h"

namespace rowtap::canal {

// Writes row changes as Canal's RowData messages.
class RowEncoder {
 public:
  explicit RowEncoder(TimeZone zone) noexcept : zone_(std::move(zone)) {}

  // Appends the field of a RowChange that holds this row.
  void append(Buffer& out, const Change& change);

 private:
  // The fields of a column that are the same in every row, encoded, for each of its SQL types.
  struct ColumnPlan {
    ColumnType type;
    std::uint64_t least_large;
    std::string usual;
    std::string of_null;
    std::string of_large;
  };
  using TablePlan = std::vector<ColumnPlan>;

  const TablePlan& plan_of(const Table& table);
  void append_column(std::uint32_t field, const ColumnPlan& column, const Value& value, const Value* before);

  TimeZone zone_;
  // By the table's serial.
  std::unordered_map<std::uint64_t, TablePlan> plans_;
  std::size_t planned_columns_ = 0;
  Buffer row_;
  Buffer text_;
  Buffer text_before_;
};

}  // namespace rowtap::canal
