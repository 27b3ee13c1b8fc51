#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/buffer.h"
#include "base/warnings.h"
#include "format/sql/row_statement.h"
#include "schema/statement.h"

namespace rowtap::sql {

// Collects a script that makes the changes again. Their values are those of RowReader::keep_stored_bytes().
class ReplayWriter {
 public:
  // `warnings` must outlive the writer. `context` tells the server of the transaction at hand, and its DDL's sql_mode.
  ReplayWriter(Warnings& warnings, std::function<StatementContext()> context)
      : warnings_(&warnings), read_context_(std::move(context)) {}

  // Throws ErrorKind::kUnsupported or kSchema.
  void append(const Change& change);
  // Gives the session its settings back.
  void finish();

  [[nodiscard]] std::string_view text() const noexcept { return out_.text(); }
  void clear() noexcept { out_.clear(); }

 private:
  void append_ddl(const Change& change);
  void append_on_table(std::string_view words, const Change& change);
  void append_use(const Change& change);

  Warnings* warnings_;
  std::function<StatementContext()> read_context_;
  StatementContext context_;
  RowStatements rows_;
  Buffer out_;
  std::uint64_t transaction_serial_ = 0;
  bool has_begun_ = false;
  // DDL comes once for each table that it names.
  std::string last_ddl_;
};

}  // namespace rowtap::sql
