#include "inspect/undo_script.h"

#include "base/fail.h"
#include "base/utf8.h"
#include "format/sql/session.h"
#include "format/sql/text.h"
#include "format/transaction_line.h"

namespace rowtap {
namespace {

// Steps count down to 1. After an error, ROW_COUNT() is -1.
constexpr std::string_view kCountStep = "SET @rowtap_step = @rowtap_step - (ROW_COUNT() = 1);\n";

// Outside a stored program, the way to raise an error with words of one's own is to offer them as a setting.
constexpr std::string_view kConflict =
    "IFNULL(CONCAT('rowtap undo is rolled back: conflict at step ', @rowtap_step),"
    " 'rowtap undo is rolled back: the script or its session is not whole')";

// So that a client which stops at errors need not run through all the steps that are left.
constexpr std::uint64_t kStepsBetweenChecks = 1000;

// The text that a terminal or a client without UTF-8 would drop or convert.
constexpr std::string_view kKeepsUtf8 = "HEX('é漢') = 'C3A9E6BCA2'";

void require_full_images(const Change& change) {
  for (const Row row : {change.before, change.after}) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!row[i].is_absent() || change.table->columns[i].generated) continue;
      fail(ErrorKind::kUnsupported,
           "{}:{}: a change to {}.{} can't be undone, as the log lacks its column {}; that needs "
           "binlog_row_image=FULL, so restore such rows from a backup, and leave them out here with --exclude",
           change.transaction->file, change.event_offset, change.database, change.table_name,
           change.table->columns[i].name);
    }
  }
}

}  // namespace

bool UndoScript::add(const Change& change, ServerVersion server) {
  require_full_images(change);
  if (change.transaction->serial != transaction_serial_) push_heading();
  condition_.assign("@rowtap_step = ").append(std::to_string(steps_ + 1));
  if (!statements_.append(piece_, change, server, change.after, change.before, {condition_, kCountStep})) return false;
  if (++steps_ % kStepsBetweenChecks == 0) {
    piece_.append(fmt::format("SET sql_mode = IF(@rowtap_step = {}, @@sql_mode, {});\n", steps_ - 1, kConflict));
  }
  is_ascii_ = is_ascii_ && is_ascii(piece_.text());
  push_piece();
  if (change.transaction->serial != transaction_serial_) {
    transaction_serial_ = change.transaction->serial;
    heading_ = transaction_line(*change.transaction);
    ++transactions_;
  }
  return true;
}

void UndoScript::push_heading() {
  if (heading_.empty()) return;
  sql::append_comment(piece_, heading_);
  push_piece();
  heading_.clear();
}

void UndoScript::push_piece() {
  spool_.push(piece_.text());
  piece_.clear();
}

void UndoScript::print(const std::function<bool(std::string_view)>& write) {
  if (steps_ == 0) return;
  push_heading();
  // START TRANSACTION alone would commit what an interrupted run has left open. It shares a line with the
  // count, so that no step can run without it.
  const std::string opening = fmt::format(
      "-- rowtap undo: all of these steps take effect, or none.\nROLLBACK AND NO CHAIN NO RELEASE;\n{}{}"
      "START TRANSACTION; SET @rowtap_step = IF(@@time_zone = '+00:00' AND {}, {}, NULL);\n",
      sql::kEnterSession, sql::kSetStrictMode, is_ascii_ ? "TRUE" : kKeepsUtf8, steps_);
  bool is_read = write(opening);
  if (is_read) spool_.drain([&](std::string_view text) { return is_read = write(text); });
  if (!is_read) return;
  write(fmt::format(
      "SET @rowtap_sql = IF(@rowtap_step = 0, 'COMMIT', 'DO 0');\nPREPARE rowtap FROM @rowtap_sql;\nEXECUTE rowtap;\n"
      "ROLLBACK;\nDEALLOCATE PREPARE rowtap;\n{}"
      "SET @rowtap_conflict = IF(@rowtap_step = 0, NULL, {});\nSET @rowtap_step = NULL, @rowtap_sql = NULL;\n"
      "SET sql_mode = IFNULL(@rowtap_conflict, @@sql_mode);\n",
      sql::kLeaveSession, kConflict));
}

}  // namespace rowtap
