#include "inspect/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"
#include "charset/charset.h"

namespace rowtap {
namespace {

unsigned bit_of(Operation operation) noexcept { return 1U << static_cast<unsigned>(operation); }

Operation operation_named(std::string_view name) {
  using enum Operation;
  for (const Operation operation : {kInsert, kUpdate, kDelete, kTruncate, kDdl, kStatement}) {
    if (option_spelling(without_blanks(name)) == to_string(operation)) return operation;
  }
  fail(ErrorKind::kUsage, "--op takes insert, update, delete, truncate, ddl or statement, with commas between");
}

}  // namespace

Selection::Selection(const std::vector<std::string>& operations, const std::string& gtids,
                     const std::string& condition) {
  for (const std::string& list : operations) {
    for (const std::string_view name : split_at(',', list)) operations_ |= bit_of(operation_named(name));
  }
  if (!gtids.empty()) {
    mariadb_gtids_ = parse_mariadb_gtids(gtids).value_or(std::vector<Gtid>());
    if (mariadb_gtids_.empty()) mysql_gtids_ = GtidSet::parse(gtids);
    if (!has_gtids() || (mysql_gtids_ && mysql_gtids_->empty())) {
      fail(ErrorKind::kUsage, "--gtid takes UUID:23, UUID:20-23 or 0-1-100, with commas between");
    }
  }
  try {
    if (!condition.empty()) condition_.emplace(condition);
  } catch (const Error& error) {
    fail(error.kind(), "--where: {}", error.what());
  }
}

Selection::BoundCondition::BoundCondition(const Table& table, const Condition& condition) {
  try {
    test = condition.bind(table);
  } catch (const Error& error) {
    fail(error.kind(), "--where on {}.{}: {}; choose the tables that it is for with --include", table.database,
         table.name, error.what());
  }
}

bool Selection::takes_transaction(const std::optional<Gtid>& gtid) const {
  if (!has_gtids()) return true;
  return gtid && (mysql_gtids_ ? mysql_gtids_->contains(*gtid) : std::ranges::count(mariadb_gtids_, *gtid) > 0);
}

void Selection::meet(const Gtid& gtid) {
  if (!has_gtids() || !takes_transaction(gtid)) return;
  mysql_gtids_ ? met_mysql_gtids_.add(gtid) : met_mariadb_gtids_.push_back(gtid);
}

std::string Selection::unmet_gtids() const {
  if (mysql_gtids_ && !met_mysql_gtids_.contains(*mysql_gtids_)) {
    return met_mysql_gtids_.empty() ? mysql_gtids_->to_string() : "all but " + met_mysql_gtids_.to_string();
  }
  std::vector<std::string> names;
  for (const Gtid& gtid : mariadb_gtids_) {
    if (std::ranges::count(met_mariadb_gtids_, gtid) == 0) gtid.append_to(names.emplace_back());
  }
  return fmt::format("{}", fmt::join(names, ","));
}

bool Selection::takes(const Change& change, const std::optional<Gtid>& gtid) {
  return (operations_ == 0 || (operations_ & bit_of(change.operation)) != 0) && takes_transaction(gtid) &&
         (!condition_ || (change.table != nullptr && meets_condition(change)));
}

bool Selection::meets_condition(const Change& change) {
  const RowTest& test = tests_.of(*change.table, *condition_).test;
  bool was_tested = false;
  for (const Row row : {change.before, change.after}) {
    if (row.empty() || std::ranges::any_of(test.columns(), [row](std::size_t i) { return row[i].is_absent(); }))
      continue;
    if (test.holds(with_converted_text(*change.table, test, row))) return true;
    was_tested = true;
  }
  if (was_tested) return false;
  fail(ErrorKind::kUnsupported,
       "the log lacks a column that --where reads, as binlog_row_image was not FULL; name only the key's columns");
}

// A reader that keeps stored bytes leaves some text in its own character set.
Row Selection::with_converted_text(const Table& table, const RowTest& test, Row row) {
  converted_texts_.clear();
  for (const std::size_t i : test.columns()) {
    if (row[i].kind() != Value::Kind::kBytes || table.columns[i].charset.empty()) continue;
    const Charset* charset = Charset::named(table.columns[i].charset, Flavor::kMySql);
    if (charset == nullptr) continue;
    if (converted_texts_.empty()) converted_row_.assign(row.begin(), row.end());
    const std::string& text = converted_texts_.emplace_back(charset->to_utf8(row[i].as_text()));
    converted_row_[i] = Value::of_string(Value::Kind::kText, text);
  }
  return converted_texts_.empty() ? row : Row(converted_row_);
}

}  // namespace rowtap
