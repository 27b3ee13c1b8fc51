#include "pipe/pipe_reader.h"

#include <algorithm>

#include "base/fail.h"
#include "change/table_pattern.h"
#include "relay/wording.h"
#include "source/begun.h"

namespace rowtap {
namespace {

SnapshotMerger::Options merger_options(PipeContext& context, std::shared_ptr<SnapshotListeners> listeners) {
  constexpr std::uint32_t kChunkBytes = std::uint32_t{1} << 20;
  const PipeConfig& pipe = *context.config;
  return {.address = context.source->config().server,
          .filter = TableFilter(pipe.include, pipe.exclude),
          .copy = {.rows_per_second = pipe.snapshot_rate,
                   .chunk_rows = pipe.snapshot_chunk_rows,
                   .chunk_bytes = kChunkBytes,
                   .listeners = std::move(listeners)},
          .on_warning = [&context](const std::string& message) { context.warnings.warn(message); },
          .on_notice = [&context](const std::string& message) { context.board->log(LogLevel::kInfo, message); }};
}

}  // namespace

PipeReader::PipeReader(PipeContext& context, Options options)
    : context_(&context),
      checkpoint_(std::move(options.start)),
      feed_(context, checkpoint_, options.doubts_catalog),
      skips_(std::move(options.skips)),
      has_transform_(context.config->transform != nullptr),
      transform_(context.config->transform, options.ignores_case),
      decoder_(context.warnings, has_transform_ ? [this](Change& change) { return is_observing_ || admit(change); }
                                                : TransactionDecoder::Admit()),
      seal_(context.config->transform.get()),
      progress_(seal_.open(checkpoint_.snapshot)),
      merger_(merger_options(context, std::move(options.listeners)), context.stop, progress_.value_or("")),
      awaits_begun_(!checkpoint_.begun.empty()) {
  using Kind = SnapshotOrder::Kind;
  if (!progress_) {
    context.warnings.warn("hash_key has changed during a snapshot, so all tables are copied anew");
    merger_.request({.may_match_nothing = true});
  }
  for (SnapshotOrder& order : options.orders) {
    if (order.kind == Kind::kCancel || order.kind == Kind::kClearAndCopy) merger_.cancel();
    if (order.kind != Kind::kCancel) merger_.request(std::move(order.request));
  }
  progress_.reset();
  settle_snapshot();
}

std::chrono::milliseconds PipeReader::patience() const {
  if (merger_.done() || awaits_begun_ || !feed_.spot()) return feed_.patience();
  const auto until_poll = std::chrono::ceil<std::chrono::milliseconds>(next_poll_ - Clock::now());
  return std::clamp(until_poll, std::chrono::milliseconds(0), feed_.patience());
}

const Checkpoint& PipeReader::checkpoint() {
  checkpoint_.schema = feed_.schema();
  checkpoint_.place = feed_.place();
  if (is_in_transaction_ && next_seq_ > 0) checkpoint_.begun[begun_key()] = next_seq_;
  return checkpoint_;
}

std::string PipeReader::begun_key() { return begun_key_of(feed_.reader().transaction().id, feed_.reader().head()); }

void PipeReader::advance() {
  next_seq_ = pending_.front().seq + 1;
  pending_ = pending_.subspan(1);
  ++moves_;
  if (pending_.empty()) finish_piece();
}

const Change* PipeReader::refill() {
  is_at_head_ = false;
  if (is_in_transaction_) {
    take(decoder_.next_batch());
  } else {
    if (!merger_.done()) poll_snapshot();
    if (!pending_.empty()) return pending_.data();
    const std::optional<Feed::Spot> before = feed_.spot();
    const RelayReader::Step step = feed_.next();
    const std::optional<Feed::Spot> after = feed_.spot();
    is_at_head_ = step == RelayReader::Step::kAtHead;
    if (!is_at_head_ || (after && (!before || before->own_log != after->own_log))) {
      ++moves_;
      next_poll_ = {};
    }
    if (step == RelayReader::Step::kTransaction) begin_transaction();
  }
  return pending_.empty() ? nullptr : pending_.data();
}

void PipeReader::poll_snapshot() {
  // Until the feed has found its place, the server may not have it.
  if (awaits_begun_ || !feed_.spot() || Clock::now() < next_poll_) return;
  admitted_rows_.clear();
  try {
    const SnapshotStep step = merger_.poll(feed_.place());
    next_poll_ = Clock::now() + step.wait;
    const Table* judged = nullptr;
    bool is_allowed = false;
    for (Change row : step.rows) {
      if (std::exchange(judged, row.table) != row.table) {
        is_allowed = context_->config->sink->allows_table(row.database, row.table_name);
      }
      if (is_allowed && (!has_transform_ || transform_.admit(row))) admitted_rows_.push_back(row);
    }
  } catch (const Error& error) {
    const std::string& pipe = context_->config->name;
    throw PipeStop{
        {fmt::format("the snapshot can't go on: {}; then run rowtap pipe resume {}, or give it up with rowtap "
                     "pipe snapshot {} --cancel",
                     in_source_terms(error.what()), pipe, pipe),
         PipeFault::Cause::kSnapshot}};
  }
  pending_ = admitted_rows_;
  is_in_chunk_ = !pending_.empty();
  if (!is_in_chunk_) settle_snapshot();
}

void PipeReader::settle_snapshot() {
  if (progress_ == merger_.progress()) return;
  checkpoint_.snapshot = seal_.seal(progress_.emplace(merger_.progress()));
  ++moves_;
}

void PipeReader::begin_transaction() {
  RelayReader& reader = feed_.reader();
  awaits_begun_ = false;
  if (!reader.raw().has_changes) return reader.pass();
  next_seq_ = 0;
  if (!checkpoint_.begun.empty()) recall_begun();
  const std::string& id = reader.transaction().id;
  if (!skips_.empty() && skips_.use({id})) {
    context_->warnings.warn(fmt::format("skipped the transaction {} at {}", id, reader.head().start.to_string()));
    return finish_transaction();
  }
  const std::span<const Change> changes = decode();
  is_in_transaction_ = true;
  take(changes);
}

void PipeReader::recall_begun() {
  next_seq_ = first_undelivered(checkpoint_.begun, feed_.reader().transaction().id, feed_.reader().head());
}

std::span<const Change> PipeReader::decode() {
  RelayReader& reader = feed_.reader();
  try {
    if (!merger_.done()) {
      is_observing_ = true;
      const std::span<const Change> first = decoder_.start(reader.raw(), reader.transaction());
      merger_.observe(first);
      const bool is_deliverable = !has_transform_ && !decoder_.has_more();
      while (decoder_.has_more()) merger_.observe(decoder_.next_batch());
      is_observing_ = false;
      if (is_deliverable) return first;
    }
    return decoder_.start(reader.raw(), reader.transaction());
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kIo) throw;
    const auto cause = error.kind() == ErrorKind::kSchema ? PipeFault::Cause::kUnknownSchema : PipeFault::Cause::kOther;
    const std::string& pipe = context_->config->name;
    std::string message = in_pipe_terms(error.what(), pipe);
    if (message.find("rowtap pipe skip") == std::string::npos) {
      message += fmt::format(
          ". Try again with rowtap pipe resume {0}, or pass over the whole transaction with rowtap pipe skip {0}",
          pipe);
    }
    throw PipeStop{{std::move(message), cause, ChangeName{reader.transaction().id}}};
  }
}

bool PipeReader::admit(Change& change) {
  try {
    return transform_.admit(change);
  } catch (const Error& error) {
    if (change.table != nullptr) throw;
    // Behind a skipped rename, nothing would hide the columns any more.
    throw PipeStop{
        {fmt::format("{}. The statement, in {}, can't be skipped; the pipe goes on once its keys are mended "
                     "and the configuration is reloaded",
                     error.what(), change.transaction->id)}};
  }
}

void PipeReader::take(std::span<const Change> changes) {
  pending_ = {std::ranges::lower_bound(changes, next_seq_, {}, &Change::seq), changes.end()};
  if (pending_.empty()) finish_piece();
}

void PipeReader::finish_piece() {
  if (std::exchange(is_in_chunk_, false)) return settle_snapshot();
  if (!decoder_.has_more()) finish_transaction();
}

void PipeReader::finish_transaction() {
  if (!checkpoint_.begun.empty()) checkpoint_.begun.erase(begun_key());
  is_in_transaction_ = false;
  for (const ObjectName& table : feed_.reader().arrivals()) take_arrival(table);
  feed_.reader().pass();
  ++moves_;
  if (is_copying() || !merger_.done()) settle_snapshot();
}

void PipeReader::take_arrival(const ObjectName& table) {
  const std::string pattern = literal_pattern(table.database, table.table);
  const std::string cause = fmt::format("{}.{} was renamed into the pipe's tables", table.database, table.table);
  if (context_->config->snapshot) {
    context_->board->log(LogLevel::kInfo, cause + ", and is copied");
    return merger_.request({.tables = {{pattern}}, .may_match_nothing = true});
  }
  context_->warnings.warn(notes_.emplace_back(
      fmt::format("{}, so rows that it brought may be missing; rowtap pipe snapshot {} --table '{}' copies them", cause,
                  context_->config->name, pattern)));
}

}  // namespace rowtap
