#include "snapshot/table_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

#include "schema/ascii.h"
#include "snapshot/key_sql.h"
#include "snapshot/row_identity.h"

namespace rowtap {
namespace {

using Kind = SnapshotStep::Kind;
using Status = Chunk::Status;

// Beyond this many, reading the table anew costs less memory.
constexpr std::size_t kMostOwedKeys = 200'000;
constexpr std::size_t kKeysPerRead = 512;
// A table that is altered again and again must still get done.
constexpr int kMostRestartsForColumns = 3;

// A wrong yes costs only time.
bool may_add_column(std::string_view sql) {
  constexpr std::array<std::string_view, 10> kNoColumns{"check", "constraint", "foreign", "fulltext", "index",
                                                        "key",   "partition",  "primary", "spatial",  "unique"};
  std::string words = to_lower(sql);
  std::ranges::replace_if(
      words, [](char c) { return is_space(c) || c == ',' || c == '(' || c == '/'; }, ' ');
  std::istringstream in(words);
  for (std::string earlier, word; in >> word; earlier = word) {
    if (word.starts_with("add`") || (earlier == "add" && std::ranges::count(kNoColumns, word) == 0)) return true;
  }
  return false;
}

}  // namespace

void require_shown(ReadingLink& link, const Place& place) {
  if (shows_all_before(link, place)) return;
  throw NotYet{
      "the server has logged a transaction that it has yet to commit, as when it waits for a semi-sync replica"};
}

TableCopy::TableCopy(Context context, const CopyOptions& options)
    : link_(context.link),
      throttle_(context.throttle),
      warnings_(context.warnings),
      progress_(context.progress),
      reader_(*link_, progress_->name, options),
      decoder_(*warnings_) {}

bool TableCopy::follow(const Change& change) {
  if (is_released_) discard();
  if ((held_ || whole_) && change.table->serial != matching_serial_) {
    // The read is ahead of the stream, and DDL lies between.
    if (!has_same_layout(*change.table, plan_->table)) discard();
    matching_serial_ = held_ || whole_ ? change.table->serial : 0;
  }
  if (whole_) {
    if (warnings_->is_new("written: " + plan_->quoted)) {
      warnings_->warn(table_text(progress_->name) +
                      " has no key and is written to while it is copied, so a row may come both as a change and as a "
                      "read, and of rows that are all alike some may not come");
    }
    if (!departed_.follow(*plan_, change)) discard();
    return false;
  }
  const HeldChunk::Effect effect = held_ ? held_->follow(change) : HeldChunk::Effect::kNone;
  if (effect == HeldChunk::Effect::kSpoiled) discard();
  return follow_key(change, effect == HeldChunk::Effect::kRowIsLost);
}

// A partial image that moves a row may move it behind the cursor before it was read. Only the server could tell.
bool TableCopy::follow_key(const Change& change, bool row_is_lost) {
  if ((progress_->is_at_start() && !held_) || (change.before.empty() && !row_is_lost) || !is_partial(change.after)) {
    return false;
  }
  const std::vector<std::size_t>& columns = row_is_lost ? plan_->identity : change.table->primary_key;
  std::vector<Value> after(change.after.begin(), change.after.end());
  for (const std::size_t column : columns) {
    if (after[column].is_absent()) after[column] = change.before[column];
  }
  std::string key = key_of(after, columns);
  if (!row_is_lost) {
    const std::string old_key = key_of(change.before, columns);
    if (key == old_key || (progress_->is_scanned && !progress_->owed_keys.contains(old_key))) return false;
  }
  held_keys_.erase(key);
  progress_->owed_keys.insert(std::move(key));
  if (progress_->owed_keys.size() > kMostOwedKeys) start_anew();
  return true;
}

void TableCopy::follow_statement(std::string_view sql) {
  // One that was dropped and is added again leaves the signature as it was.
  if (may_add_column(sql)) progress_->columns.clear();
  // The owed keys may be of a key that is no more.
  if (!progress_->owed_keys.empty()) start_anew();
  discard();
}

void TableCopy::start_anew() {
  *progress_ = {.name = progress_->name};
  has_started_ = false;
  discard();
}

void TableCopy::discard() {
  if (whole_) {
    const bool breaks_link = !whole_->is_filled();
    whole_.reset();
    if (breaks_link) link_->drop();
    departed_ = {};
    if (std::exchange(progress_->rows, 0) > 0) has_started_ = false;
  }
  if (progress_->is_at_start()) progress_->owed_keys.clear();
  mark_.reset();
  held_.reset();
  held_keys_.clear();
  is_released_ = false;
  is_gone_ = false;
}

std::optional<SnapshotStep> TableCopy::poll(const Place& delivered) {
  if (is_released_ || ((mark_ || whole_) && link_->identity() != delivered.server)) discard();
  if (whole_ && !whole_->is_filled()) {
    whole_->fill();
    return SnapshotStep();
  }
  if (has_started_ && progress_->is_scanned && progress_->owed_keys.empty()) {
    return SnapshotStep{.kind = Kind::kTableComplete, .table = &plan_->table, .row_count = progress_->rows};
  }
  if (!mark_) {
    if (const auto pause = throttle_->time_to_next_read(); pause.count() > 0) return SnapshotStep{.wait = pause};
    if (whole_) {
      mark_ = take_mark(*link_);  // So that the stream keeps up.
    } else if (const std::optional<SnapshotStep> step = read(delivered)) {
      return step;
    }
  }
  if (!mark_->is_passed_by(delivered)) return kAwaitingStream;
  mark_.reset();
  if (!is_gone_) return whole_ ? release_piece() : release_chunk();

  warnings_->warn(fmt::format("{} was dropped or renamed {} it was copied", table_text(progress_->name),
                              has_started_ ? "while" : "before"));
  if (!has_started_) return {};
  return SnapshotStep{.kind = Kind::kTableComplete, .table = &plan_->table, .row_count = progress_->rows};
}

// The rows that went out before an ALTER lack what it added or rewrote, and no change will bring that.
bool TableCopy::restarts_for_columns(const TablePlan& plan) {
  const bool are_same = std::exchange(progress_->columns, plan.columns_signature) == plan.columns_signature;
  if (are_same || progress_->is_at_start()) return false;
  const bool restarts = ++column_changes_ <= kMostRestartsForColumns;
  warnings_->warn(table_text(progress_->name) +
                  (restarts ? " has other columns now, so its copy starts anew"
                            : " has other columns yet again; its copy goes on, and the rows so far lack that change"));
  if (restarts) start_anew();
  return restarts;
}

// Nothing if it has set a mark.
std::optional<SnapshotStep> TableCopy::read(const Place& delivered) {
  require_shown(*link_, delivered);
  Chunk chunk = has_started_ ? read_chunk() : reader_.describe();
  if (chunk.status == Status::kNoKey) chunk = reader_.read_whole(whole_);
  switch (chunk.status) {
    case Status::kLocked:
      // Each try holds the stream up for a second.
      throw NotYet{table_text(progress_->name) + " is locked, by DDL or LOCK TABLES", std::chrono::seconds(2)};
    case Status::kKeyChanged:
      warnings_->warn(table_text(progress_->name) + " has another key now, so its copy starts anew");
      start_anew();
      return SnapshotStep();
    case Status::kNoTable:
      // The stream may yet show where it went.
      mark_ = take_mark(*link_);
      is_gone_ = true;
      return {};
    case Status::kRead:
      break;
    default:
      return SnapshotStep();
  }
  if (restarts_for_columns(*chunk.plan)) return SnapshotStep();
  if (std::exchange(plan_, chunk.plan) != chunk.plan) matching_serial_ = 0;
  if (!has_started_) return start(chunk);
  if (whole_) return SnapshotStep();
  throttle_->count(chunk.count);
  mark_ = take_mark(*link_);
  // A row that changes all the time would never be read in peace.
  const bool is_second_read = chunk.keys_read > 0;
  held_.emplace(std::move(chunk), decoder_, is_second_read);
  return {};
}

SnapshotStep TableCopy::start(const Chunk& described) {
  if (progress_->cursor.signature != described.plan->key_signature) start_anew();
  has_started_ = true;
  return {.kind = Kind::kTableStart,
          .table = &plan_->table,
          .start = {.is_resumed = !progress_->is_at_start(), .earlier_rows = progress_->rows},
          .row_count = progress_->rows};
}

// Owed keys and the cursor take turns, so that neither starves the other.
Chunk TableCopy::read_chunk() {
  const std::set<std::string>& owed = progress_->owed_keys;
  read_keys_last_ = !owed.empty() && (progress_->is_scanned || !read_keys_last_ || owed.size() > kKeysPerRead);
  if (!read_keys_last_) return reader_.read_after(progress_->cursor);
  const auto count = static_cast<std::ptrdiff_t>(std::min(owed.size(), kKeysPerRead));
  const std::vector<std::string> keys(owed.begin(), std::next(owed.begin(), count));
  Chunk chunk = reader_.read_keys(keys, progress_->cursor.signature);
  if (chunk.status == Status::kRead) {
    held_keys_.insert(keys.begin(), keys.begin() + static_cast<std::ptrdiff_t>(chunk.keys_read));
  }
  return chunk;
}

SnapshotStep TableCopy::release_chunk() {
  const Chunk& chunk = held_->chunk();
  if (chunk.keys_read == 0) {
    progress_->cursor = chunk.end;
    progress_->is_scanned = chunk.is_last;
  }
  for (const std::string& key : std::exchange(held_keys_, {})) progress_->owed_keys.erase(key);
  is_released_ = true;
  return rows_step(held_->release());
}

SnapshotStep TableCopy::release_piece() {
  piece_ = whole_->next();
  throttle_->count(piece_.count);
  decoder_.start(piece_);
  const SnapshotStep step = rows_step(departed_.sift(*plan_, decoder_.next()));
  if (piece_.is_last) {
    whole_.reset();
    departed_ = {};
    progress_->cursor.signature = plan_->key_signature;
    progress_->is_scanned = true;
  }
  return step;
}

SnapshotStep TableCopy::rows_step(std::span<const Change> rows) {
  if (rows.empty()) return {};
  progress_->rows += rows.size();
  return {.kind = Kind::kRows, .table = &plan_->table, .rows = rows, .row_count = progress_->rows};
}

}  // namespace rowtap
