#include "format/layout.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap {
namespace {

std::string table_of(const Change& change) {
  std::string name(change.database);
  if (!change.table_name.empty()) name.append(".").append(change.table_name);
  return printable(name);
}

}  // namespace

void FormatWarnings::warn(const Change& change, std::string_view problem) {
  constexpr std::size_t kMostKept = 10'000;
  if (!on_warning_) return;
  if (said_.size() >= kMostKept) said_.clear();
  const auto [message, is_new] = said_.insert(fmt::format("{}: {}", table_of(change), problem));
  if (is_new) on_warning_(*message);
}

void FormatWarnings::warn(const Change& change, std::size_t column, std::string_view problem) {
  warn(change, fmt::format("the column {} {}", printable(change.table->columns[column].name), problem));
}

void refuse_change(const Change& change, std::string_view problem) {
  const Transaction& transaction = *change.transaction;
  if (change.operation == Operation::kRead) fail(ErrorKind::kUnsupported, "{}: {}", table_of(change), problem);
  fail(ErrorKind::kUnsupported, "{}:{}: {}: {}", printable(transaction.file), transaction.offset, table_of(change),
       problem);
}

void require_whole_row(const Change& change, Row row, std::string_view needed_by) {
  const auto absent = std::ranges::find_if(row, &Value::is_absent);
  if (absent == row.end()) return;
  refuse_change(change, fmt::format("the server logged this row without the column {}, which {} needs; set "
                                    "binlog_row_image=FULL on the server and in all sessions",
                                    printable(change.table->columns[absent - row.begin()].name), needed_by));
}

}  // namespace rowtap
