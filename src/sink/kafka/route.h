#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "rowtap/change.h"
#include "sink/kafka/options.h"

namespace rowtap::kafka {

// The topic, keys and partitions of one table's rows.
class TableRoute {
 public:
  // Throws ErrorKind::kUsage if a template names no column of the table.
  TableRoute(const Options& options, const Table& table, bool ignores_case);

  [[nodiscard]] const std::string& topic() const noexcept { return topic_; }
  // Those that it reads of a row, besides what the format does for its key.
  [[nodiscard]] const std::vector<std::size_t>& columns() const noexcept { return columns_; }

  // Nothing if the format's key stands. It lasts as long as `scratch` is left alone.
  std::optional<std::string_view> key_of(Row row, Buffer& scratch) const;
  std::int32_t partition_of(const Table& table, Row row, std::string_view key, std::int32_t partitions,
                            Buffer& scratch) const;

 private:
  std::string topic_;
  std::optional<BoundTemplate> key_;
  std::optional<BoundTemplate> partition_by_;
  std::optional<CanalHash> canal_hash_;
  std::vector<std::size_t> columns_;
};

// Where DDL, a statement or a truncate goes.
class StatementRoute {
 public:
  StatementRoute(const Options& options, const Change& change, bool ignores_case);

  [[nodiscard]] const std::string& topic() const noexcept { return topic_; }
  // db.table
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] std::int32_t partition(std::int32_t partitions) const;

 private:
  std::string topic_;
  std::string name_;
  // If not set, the text is hashed.
  std::optional<std::int32_t> partition_;
  std::string hashed_text_;
};

}  // namespace rowtap::kafka
