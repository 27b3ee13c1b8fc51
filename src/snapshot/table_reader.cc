#include "snapshot/table_reader.h"

#include <mysqld_error.h>

#include <algorithm>
#include <utility>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/words.h"
#include "mysql/binary_result.h"
#include "snapshot/chunk_decoder.h"
#include "snapshot/key_sql.h"

namespace rowtap {
namespace {

using Clock = std::chrono::steady_clock;
using Status = Chunk::Status;

// A decoded cell takes 24 bytes, however small it is.
constexpr std::size_t kMostCells = std::size_t{256} << 10;
constexpr std::size_t kMostKeys = 512;
// A read holds up DDL, and the stream that it is merged with.
constexpr auto kLongestRead = std::chrono::milliseconds(250);

// The counter moves with every insert.
std::string without_counter(std::string definition) {
  constexpr std::string_view kCounter = " AUTO_INCREMENT=";
  if (const std::size_t at = definition.find(kCounter, definition.find("\n)")); at != std::string::npos) {
    definition.erase(at, definition.find_first_not_of("0123456789", at + kCounter.size()) - at);
  }
  return definition;
}

bool has_long_values(const Table& table) {
  return std::ranges::any_of(table.columns, [](const Column& column) {
    using enum ColumnType;
    return column.type == kBlob || column.type == kText || column.type == kJson || column.type == kGeometry;
  });
}

std::string key_at(const Chunk& chunk, std::size_t offset) {
  ByteReader rows(chunk.rows.bytes().subspan(offset));
  return ChunkDecoder::key_in(*chunk.plan, rows.take(rows.u32()));
}

// A key from about the middle of the chunk, which has two rows or more.
std::string middle_key(const Chunk& chunk, const std::string& other_than) {
  ByteReader rows(chunk.rows.bytes());
  for (std::size_t i = 1; i < chunk.count / 2; ++i) rows.skip(rows.u32());
  const std::string key = ChunkDecoder::key_in(*chunk.plan, rows.take(rows.u32()));
  return key != other_than ? key : ChunkDecoder::key_in(*chunk.plan, rows.take(rows.u32()));
}

}  // namespace

TableReader::TableReader(ReadingLink& link, ObjectName name, const CopyOptions& options)
    : link_(&link), name_(std::move(name)), options_(options), keys_per_read_(kMostKeys) {
  // The line feed ends a comment.
  if (!options.where.empty()) condition_ = " AND (" + options.where + "\n)";
}

Chunk TableReader::describe() {
  return in_transaction([](Chunk& /*chunk*/) {});
}

Chunk TableReader::read_after(const KeyCursor& cursor) {
  return in_transaction([&](Chunk& chunk) {
    if (!cursor.key.empty() && cursor.signature != plan_->key_signature) {
      chunk.status = Status::kKeyChanged;
    } else if (plan_->key.empty()) {
      chunk.status = Status::kNoKey;
    } else {
      const Clock::time_point start = Clock::now();
      read_range(cursor.key.empty() ? "TRUE" : after_key(*plan_, cursor.key), chunk);
      resize(chunk, Clock::now() - start);
    }
    if (chunk.status == Status::kRead && !chunk.is_last && chunk.end == cursor) {
      fail(ErrorKind::kUnsupported,
           "can't copy {}: the server does not compare its keys as it orders them; run CHECK TABLE, or leave it out",
           table_text(name_));
    }
  });
}

Chunk TableReader::read_keys(std::span<const std::string> keys, const std::string& signature) {
  return in_transaction([&](Chunk& chunk) {
    if (signature != plan_->key_signature) {
      chunk.status = Status::kKeyChanged;
      return;
    }
    chunk.keys_read = std::min(keys.size(), keys_per_read_);
    const std::string sql = plan_->select() + " WHERE " + among_keys(*plan_, keys.first(chunk.keys_read)) + condition_;
    const bool is_cut = fetch(sql, chunk.keys_read == 1 ? SIZE_MAX : 1, chunk).is_cut;
    if (is_cut) chunk.status = Status::kTooLarge;
    keys_per_read_ = is_cut ? std::min(chunk.count, chunk.keys_read / 2) : std::min(keys_per_read_ + 8, kMostKeys);
  });
}

Chunk TableReader::read_whole(std::unique_ptr<WholeRead>& whole) {
  return in_transaction([&](Chunk& chunk) {
    whole = std::make_unique<WholeRead>(link_->connection(), chunk, most_rows(), options_.chunk_bytes);
    if (const auto failure = whole->run(plan_->select() + " WHERE TRUE" + condition_)) {
      whole.reset();
      fail_reading(*failure);
    }
    has_let_go_ = true;
  });
}

// The transaction keeps the metadata lock, so no DDL comes between the definition and the rows.
Chunk TableReader::in_transaction(const std::function<void(Chunk&)>& read) {
  link_->connection().query("START TRANSACTION READ ONLY");
  has_let_go_ = false;
  Chunk chunk{.status = lock_and_plan()};
  if (chunk.status == Status::kRead) {
    chunk.plan = plan_;
    chunk.time = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
    read(chunk);
  }
  if (!has_let_go_) link_->connection().query("COMMIT");
  return chunk;
}

Chunk::Status TableReader::lock_and_plan() {
  Connection& connection = link_->connection();
  const std::string table = quoted_table(name_);
  if (const auto failure = connection.try_query("SELECT * FROM " + table + " LIMIT 0", {})) {
    if (failure->code == ER_NO_SUCH_TABLE || failure->code == ER_BAD_DB_ERROR) return Status::kNoTable;
    if (failure->code == ER_LOCK_WAIT_TIMEOUT || failure->code == ER_LOCK_DEADLOCK) return Status::kLocked;
    fail_reading(*failure);
  }
  std::string definition;
  const auto failure = connection.try_query("SHOW CREATE TABLE " + table, [&](Connection::Cells cells) {
    definition = without_counter(std::string(cells.size() > 1 ? cells[1].value_or("") : ""));
  });
  if (failure) fail_reading(*failure);
  if (definition == definition_) return plan_ ? Status::kRead : Status::kNoTable;

  definition_.clear();
  nearer_end_.clear();
  plan_ = plan_table(*link_, name_);
  if (plan_) {
    check_condition();
    rows_per_read_ = std::min<std::size_t>(has_long_values(plan_->table) ? 16 : 1024, most_rows());
  }
  definition_ = std::move(definition);
  return plan_ ? Status::kRead : Status::kNoTable;
}

// Without brackets too, so that it can't close them and reach beyond a chunk's range.
void TableReader::check_condition() {
  if (condition_.empty()) return;
  for (const std::string& condition : {" AND " + options_.where + '\n', condition_}) {
    BinaryResult result(link_->connection());
    std::optional<Failure> failure = result.run(plan_->select() + " WHERE FALSE" + condition + " LIMIT 0");
    if (!failure) {
      while (result.next()) {
      }
      failure = result.failure();
    }
    if (!failure) continue;
    try {
      fail_request(link_->connection().endpoint(), *failure);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kConnection) throw;
    }
    fail(ErrorKind::kUsage, "the server refuses the condition on the rows of {}: {}; it must suit every table to copy",
         table_text(name_), printable(failure->text));
  }
}

std::string TableReader::in_index(const std::string& condition, bool key_only) const {
  return fmt::format("{} FORCE INDEX ({}) WHERE {}{}", plan_->select(key_only), quoted_name(plan_->index), condition,
                     plan_->index_gives_order ? key_order(*plan_) : "");
}

void TableReader::read_range(const std::string& after, Chunk& chunk) {
  const bool is_ordered = plan_->index_gives_order;
  chunk.end.signature = plan_->key_signature;
  if (is_ordered && condition_.empty()) {
    const Fetched fetched = fetch(fmt::format("{} LIMIT {}", in_index(after), rows_per_read_), 1, chunk);
    chunk.is_last = !fetched.is_cut && chunk.count < rows_per_read_;
    if (!chunk.is_last) chunk.end.key = key_at(chunk, fetched.last_row);
    return;
  }
  // The range gets its end first. A condition that few rows meet then can't make the read long, and the rows' order
  // doesn't matter, for which the server would sort the whole table by an index of prefixes.
  const std::string end = nearer_end_.empty() ? find_end(after) : std::exchange(nearer_end_, {});
  const std::string range = end.empty() ? after : after + " AND " + up_to_key(*plan_, end);
  const Fetched fetched = fetch(in_index(range + condition_), is_ordered ? 1 : 2, chunk);
  if (!fetched.is_cut) {
    chunk.end.key = end;
    chunk.is_last = end.empty();
  } else if (is_ordered) {
    chunk.end.key = key_at(chunk, fetched.last_row);
  } else {
    nearer_end_ = middle_key(chunk, end);
    chunk.status = Status::kTooLarge;
  }
}

// Empty if fewer rows are left than a read takes.
std::string TableReader::find_end(const std::string& after) {
  Chunk found{.plan = plan_};
  fetch(fmt::format("{} LIMIT {}, 1", in_index(after, true), rows_per_read_ - 1), 1, found);
  return found.count == 0 ? std::string() : key_at(found, 0);
}

TableReader::Fetched TableReader::fetch(const std::string& sql, std::size_t least_rows, Chunk& chunk) {
  Fetched fetched;
  const std::size_t most = most_rows();
  std::optional<Failure> failure;
  {
    BinaryResult result(link_->connection());
    failure = result.run(sql);
    for (std::size_t surplus = 0; !failure && !has_let_go_ && result.next();) {
      const Bytes row = result.row();
      const bool is_full = chunk.count >= most || chunk.rows.size() + row.size() > options_.chunk_bytes;
      fetched.is_cut |= is_full && chunk.count >= least_rows;
      if (fetched.is_cut) {
        // Beyond this, a new connection is cheaper than waiting for the rest.
        constexpr std::size_t kMostSurplusBytes = std::size_t{16} << 20;
        has_let_go_ = (surplus += row.size()) > kMostSurplusBytes;
      } else {
        fetched.last_row = chunk.rows.size();
        chunk.add(row);
      }
    }
    if (!failure) failure = result.failure();
  }
  if (failure) fail_reading(*failure);
  if (has_let_go_) link_->drop();
  return fetched;
}

void TableReader::resize(const Chunk& chunk, Clock::duration took) {
  std::size_t rows = took > kLongestRead       ? rows_per_read_ / 2
                     : took > kLongestRead / 4 ? rows_per_read_ + rows_per_read_ / 4 + 1
                                               : rows_per_read_ * 4;
  if (chunk.count > 0) rows = std::min(rows, options_.chunk_bytes / 8 * 7 / (chunk.rows.size() / chunk.count));
  rows_per_read_ = std::clamp<std::size_t>(rows, 1, most_rows());
}

std::size_t TableReader::most_rows() const {
  std::size_t rows = std::min<std::size_t>(options_.chunk_rows, kMostCells / plan_->fields.size());
  // Ten chunks a second keep a throttled copy even.
  if (options_.rows_per_second != 0) rows = std::min<std::size_t>(rows, options_.rows_per_second / 10);
  return std::max<std::size_t>(rows, 1);
}

void TableReader::fail_reading(const Failure& failure) {
  Connection& connection = link_->connection();
  if (failure.is_missing_privilege()) {
    fail(ErrorKind::kAccess, "{}: can't copy {}: the account may not SELECT all of it; run GRANT SELECT ON {} TO {}",
         connection.endpoint().to_string(), table_text(name_), printable(quoted_table(name_)), connection.account());
  }
  fail_reading_table(connection.endpoint(), name_, failure);
}

}  // namespace rowtap
