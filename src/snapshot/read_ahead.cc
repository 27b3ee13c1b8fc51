#include "snapshot/read_ahead.h"

#include <algorithm>

#include "base/fail.h"
#include "mysql/literal.h"
#include "source/outage.h"

namespace rowtap {
namespace {

using Kind = ReadAhead::Item::Kind;
using Status = Chunk::Status;

}  // namespace

ReadAhead::ReadAhead(ServerAddress server, SnapshotOptions options, StopSignal& stop)
    : options_(std::move(options)),
      stop_(&stop),
      warnings_([this](const std::string& text) { put({.kind = Kind::kWarning, .warning = text}); }),
      link_(std::move(server), stop),
      throttle_(options_.copy.rows_per_second),
      thread_([this] { run(); }) {}

ReadAhead::~ReadAhead() {
  stop_->raise();
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::optional<ReadAhead::Item> ReadAhead::take(std::chrono::milliseconds wait) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, wait, [this] { return !items_.empty(); })) return {};
  Item item = std::move(items_.front());
  items_.pop_front();
  changed_.notify_all();
  return item;
}

void ReadAhead::put(Item item) {
  constexpr std::size_t kMostItems = 2;
  std::unique_lock lock(mutex_);
  items_.push_back(std::move(item));
  changed_.notify_all();
  changed_.wait(lock, [this] { return items_.size() < kMostItems || is_closing_; });
}

void ReadAhead::run() noexcept {
  Item last;
  try {
    link_.connection();
    const TableScope scope(options_.filter, {}, link_.settings().lower_case_table_names);
    const std::vector<TableToCopy> tables = list_tables(link_, scope, false, warnings_);
    copy_tables(tables);
    copy_tables(missed_tables(scope, tables));
  } catch (...) {
    last = {.kind = Kind::kFailure, .failure = std::current_exception()};
  }
  link_.drop();
  put(std::move(last));
}

std::vector<TableToCopy> ReadAhead::missed_tables(const TableScope& scope, const std::vector<TableToCopy>& copied) {
  std::vector<TableToCopy> tables;
  until_read({}, [&] {
    tables = list_tables_again(link_, scope);
    return Chunk();
  });
  std::erase_if(tables, [&](const TableToCopy& table) {
    return std::ranges::binary_search(copied, table.name, {}, &TableToCopy::name);
  });
  return tables;
}

void ReadAhead::copy_tables(const std::vector<TableToCopy>& tables) {
  TableStart start{.later_tables = tables.size()};
  for (const TableToCopy& table : tables) start.estimated_later_rows += table.estimated_rows;
  for (const TableToCopy& table : tables) {
    start.estimated_rows = table.estimated_rows;
    start.estimated_later_rows -= table.estimated_rows;
    --start.later_tables;
    copy_table(table.name, start);
  }
}

void ReadAhead::copy_table(const ObjectName& name, const TableStart& start) {
  const std::string birth = creation_time(name);
  TableReader reader(link_, name, options_.copy);
  Chunk chunk = until_read(name, [&] { return reader.describe(); });
  std::shared_ptr<const TablePlan> plan = chunk.plan;
  warn_if_keyless(*plan, warnings_);
  put({.kind = Kind::kTableStart, .chunk = std::move(chunk), .start = start});

  KeyCursor cursor;
  std::unique_ptr<WholeRead> whole;
  const auto read = [&] {
    Chunk rows = reader.read_after(cursor);
    if (rows.status != Status::kNoKey) return rows;
    std::unique_ptr<WholeRead> filling;
    rows = reader.read_whole(filling);
    if (!filling) return rows;
    while (!filling->is_filled()) {
      stop_->throw_if_raised();
      filling->fill();
    }
    whole = std::move(filling);
    return whole->next();
  };
  std::size_t chunks = 0;
  for (bool is_last = false; !is_last; ++chunks) {
    stop_->sleep(throttle_.time_to_next_read());
    chunk = whole ? whole->next() : until_read(name, read);
    throttle_.count(chunk.count);
    if (chunk.plan->columns_signature != plan->columns_signature && !cursor.key.empty()) {
      warnings_.warn(table_text(name) + " was altered during its snapshot; the rows so far have its earlier columns");
    }
    plan = chunk.plan;
    cursor = chunk.end;
    is_last = chunk.is_last;
    if (chunk.count > 0) put({.kind = Kind::kRows, .chunk = std::move(chunk)});
  }
  if (chunks > 1 && !whole && creation_time(name) != birth) {
    warnings_.warn(table_text(name) +
                   " was rebuilt or replaced during its snapshot; if it was replaced, the rows are in part of the old "
                   "table and in part of the new, so take it again");
  }
  put({.kind = Kind::kTableComplete, .chunk = {.plan = std::move(plan)}});
}

std::string ReadAhead::creation_time(const ObjectName& name) {
  std::string time;
  until_read(name, [&] {
    const auto rows =
        link_.connection().query(fmt::format("SELECT CREATE_TIME FROM information_schema.TABLES WHERE TABLE_SCHEMA = "
                                             "_utf8mb3 {} AND TABLE_NAME = _utf8mb3 {}",
                                             hex_literal(name.database), hex_literal(name.table)));
    time = rows.empty() ? "" : rows.front().at(0).value_or("");
    return Chunk();
  });
  return time;
}

// With no stream to tell what became of a table, only a read under the same name and key can be trusted.
Chunk ReadAhead::until_read(const ObjectName& name, const std::function<Chunk()>& read) {
  for (Outage outage;; stop_->sleep(outage.time_to_next_try())) {
    Error problem(ErrorKind::kServer, table_text(name) + " is locked, by DDL or LOCK TABLES");
    try {
      Chunk chunk = read();
      if (chunk.status == Status::kRead) return chunk;
      if (chunk.status == Status::kTooLarge) continue;
      if (chunk.status != Status::kLocked) {
        fail(ErrorKind::kSchema, "{} {} during the snapshot, which is therefore incomplete; take it again",
             table_text(name), chunk.status == Status::kNoTable ? "was dropped or renamed" : "got another key");
      }
    } catch (const Error& error) {
      link_.drop();
      if (error.kind() != ErrorKind::kConnection) throw;
      problem = error;
    }
    if (outage.has_lasted(options_.retry_for)) {
      fail(problem.kind(), "{}; gave up, so the snapshot is incomplete", problem.what());
    }
    if (outage.should_report(problem.what())) warnings_.warn(std::string(problem.what()) + "; trying again");
    outage.note_failed_try();
  }
}

}  // namespace rowtap
