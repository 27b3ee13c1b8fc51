#include "snapshot/whole_read.h"

#include <mysqld_error.h>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap {

WholeRead::WholeRead(Connection& connection, const Chunk& described, std::size_t chunk_rows, std::size_t chunk_bytes)
    : connection_(&connection),
      result_(std::in_place, connection),
      plan_(described.plan),
      time_(described.time),
      chunk_rows_(chunk_rows),
      chunk_bytes_(chunk_bytes) {}

void WholeRead::fill() {
  while (result_->next()) {
    last_.add(result_->row());
    if (last_.count < chunk_rows_ && last_.rows.size() < chunk_bytes_) continue;
    if (!file_.is_open()) file_ = File::temporary();
    file_.write_at(written_, last_.rows.bytes());
    written_ += last_.rows.size();
    pieces_.push_back({last_.count, last_.rows.size()});
    last_.rows.clear();
    last_.count = 0;
    return;
  }
  if (const std::optional<Failure>& failure = result_->failure()) {
    fail_reading_table(connection_->endpoint(), {plan_->table.database, plan_->table.name}, *failure);
  }
  result_.reset();
  connection_->query("COMMIT");
}

Chunk WholeRead::next() {
  Chunk chunk;
  if (pieces_.empty()) {
    std::swap(chunk, last_);
    chunk.is_last = true;
  } else {
    const Piece piece = pieces_.front();
    pieces_.pop_front();
    char* const start = chunk.rows.reserve(piece.bytes);
    file_.read_at(read_, {start, piece.bytes});
    read_ += piece.bytes;
    chunk.rows.commit(start + piece.bytes);
    chunk.count = piece.count;
  }
  chunk.plan = plan_;
  chunk.time = time_;
  return chunk;
}

void warn_if_keyless(const TablePlan& plan, Warnings& warnings) {
  if (!plan.key.empty() || !warnings.is_new(plan.quoted)) return;
  warnings.warn(table_text({plan.table.database, plan.table.name}) +
                " has no key to read it by, so one SELECT reads it whole, and holds up DDL on it meanwhile");
}

void fail_reading_table(const Endpoint& endpoint, const ObjectName& name, const Failure& failure) {
  ErrorKind kind = ErrorKind::kConnection;
  try {
    fail_request(endpoint, failure);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kConnection) throw;
    const bool passes = failure.code == ER_LOCK_WAIT_TIMEOUT || failure.code == ER_LOCK_DEADLOCK ||
                        failure.code == ER_TABLE_DEF_CHANGED || failure.code == ER_NEED_REPREPARE;
    if (!passes) kind = error.kind();
  }
  fail(kind, "{}: can't read {}: {} (error {})", endpoint.to_string(), table_text(name), printable(failure.text),
       failure.code);
}

}  // namespace rowtap
