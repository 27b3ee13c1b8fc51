#include "canal/batcher.h"

#include <fmt/format.h>

#include "format/canal/event_type.h"

namespace rowtap::canal {
namespace {

// Whatever a client asks for.
constexpr std::size_t kMostBatchBytes = std::size_t{8} << 20;
constexpr std::size_t kMostVerdicts = 10'000;

// Whether `accepts` a table that the change names. What names none passes every filter, as in Canal.
template <typename Accepts>
bool passes(const Change& change, const Accepts& accepts) {
  return change.table_name.empty() || accepts(change.database, change.table_name) ||
         (!change.new_table_name.empty() && accepts(change.new_database, change.new_table_name));
}

// A frame's length is a Java int, and each byte of a BLOB may become two.
bool fits_a_frame(const Change& change) {
  constexpr std::uint64_t kMostRowBytes = (std::uint64_t{2} << 30) - (std::uint64_t{128} << 20);
  std::uint64_t bytes = 0;
  for (const Row row : {change.before, change.after}) {
    for (const Value& value : row) {
      if (value.kind() == Value::Kind::kBytes) bytes += 2 * value.as_bytes().size();
      if (value.kind() == Value::Kind::kText || value.kind() == Value::Kind::kJson) bytes += value.as_text().size();
    }
  }
  return bytes <= kMostRowBytes;
}

}  // namespace

Batcher::Batcher(PipeContext& context, PipeReader::Options options, NameFilter subscription)
    : context_(&context),
      destination_(&dynamic_cast<const Destination&>(*context.config->sink)),
      subscription_(std::move(subscription)),
      begun_(options.start.begun),
      reader_(context, std::move(options)),
      writer_(destination_->time_zone) {}

Batcher::Outcome Batcher::gather(std::uint64_t size, Clock::time_point until) {
  for (;;) {
    if (serial_ == 0) {
      if (!empty() && is_full(size)) return Outcome::kFull;
      if (Clock::now() >= until) return Outcome::kOutOfTime;
    }
    context_->stop.throw_if_raised();
    const Change* change = reader_.peek();
    if (change == nullptr) {
      if (reader_.is_at_head() && reader_.patience().count() > 0) return Outcome::kAtHead;
      continue;
    }
    if (serial_ == 0 && was_begun(*change)) {
      enter(*change);
      owes_end_ = destination_->has_transaction_entries && change->table != nullptr;
    }
    if (!reader_.skips().empty() && reader_.skips().use(name_of(*change))) {
      context_->warnings.warn("skipped " + describe_place(*change));
      advance(*change);
      continue;
    }
    const Verdict verdict = judge(*change);
    // The client may come back with another subscription.
    if (verdict.is_allowed && size == 0) return Outcome::kFull;
    if (verdict.is_allowed && !verdict.is_subscribed) return Outcome::kUndecided;
    if (verdict.is_allowed && verdict.is_subscribed == true) {
      const Change& shown = reshape(*change);
      if (!fits_a_frame(shown))
        stop_at(*change, "the row is too large for Canal's protocol; leave its large columns out");
      if (writer_.continues(shown)) {
        writer_.extend(shown);
      } else {
        writer_.close();
        if (is_full(size) || (!empty() && is_isolated(shown))) return Outcome::kFull;
        start_entry(*change, shown);
      }
      tally_.count(*change);
    }
    advance(*change);
  }
}

bool Batcher::is_full(std::uint64_t size) const noexcept {
  const std::uint64_t unit = destination_->batch_unit_bytes;
  return holds_isolated_ddl_ || writer_.bytes() >= kMostBatchBytes ||
         (unit == 0 ? writer_.count() >= size : writer_.bytes() >= size * unit);
}

bool Batcher::is_isolated(const Change& change) const {
  return destination_->isolates_ddl && change.table == nullptr && event_type_of(change) != EventType::kQuery;
}

Batcher::Verdict Batcher::judge(const Change& change) {
  if (destination_->tables.allows_all() && subscription_.empty()) return {true, true};
  if (change.table == nullptr) return judge_names(change);
  if (const auto found = verdicts_.find(change.table->serial); found != verdicts_.end()) return found->second;
  if (verdicts_.size() >= kMostVerdicts) verdicts_.clear();
  return verdicts_[change.table->serial] = judge_names(change);
}

// The pipe's filters see the source's names, and the subscription those that the client sees.
Batcher::Verdict Batcher::judge_names(const Change& change) {
  const auto is_allowed = [this](std::string_view database, std::string_view table) {
    return destination_->tables.allows(database, table);
  };
  const auto is_subscribed = [this](std::string_view database, std::string_view table) {
    return subscription_.empty() || subscription_.matches(database, table);
  };
  if (!passes(change, is_allowed)) return {};
  const Change& shown = reshape(change);
  try {
    return {true, passes(shown, is_subscribed)};
  } catch (const Error& error) {
    problem_ = error.what();
    return {true, std::nullopt};
  }
}

const Change& Batcher::reshape(const Change& change) {
  try {
    return reader_.reshape(change);
  } catch (const Error& error) {
    stop_at(change, error.what());
  }
}

void Batcher::stop_at(const Change& change, std::string_view problem) const {
  throw stop_before(name_of(change), fmt::format("{}: {}", describe_place(change), problem), context_->config->name);
}

bool Batcher::was_begun(const Change& change) const {
  if (begun_.empty() || change.operation == Operation::kRead) return false;
  const std::string prefix = change.transaction->id + '@';
  const auto found = begun_.lower_bound(prefix);
  return found != begun_.end() && found->first.starts_with(prefix);
}

void Batcher::enter(const Change& change) {
  serial_ = change.transaction->serial;
  is_entered_ = true;
  Feed& feed = reader_.feed();
  if (change.operation == Operation::kRead) return writer_.enter_chunk(*change.transaction, feed.place());
  writer_.enter_transaction(feed.reader());
}

void Batcher::start_entry(const Change& change, const Change& shown) {
  if (!is_entered_) enter(change);
  const bool is_dml = change.table != nullptr || change.operation == Operation::kStatement;
  if (is_dml && destination_->has_transaction_entries && !std::exchange(owes_end_, true)) writer_.add_begin();
  holds_isolated_ddl_ = is_isolated(shown);
  writer_.open(shown);
}

void Batcher::advance(const Change& change) {
  serial_ = change.transaction->serial;
  reader_.advance();
  if (reader_.is_in_transaction() || reader_.is_in_chunk()) return;
  writer_.close();
  if (std::exchange(owes_end_, false)) writer_.add_end();
  serial_ = 0;
  is_entered_ = false;
}

Batch Batcher::take(Buffer& entries) {
  // First, as it may throw.
  Batch batch{.checkpoint = reader_.checkpoint(), .spot = reader_.feed().spot(), .tally = std::exchange(tally_, {})};
  entries = writer_.take();
  holds_isolated_ddl_ = false;
  taken_moves_ = reader_.moves();
  batch.notes = reader_.take_notes();
  if (!reader_.is_in_chunk()) batch.skips = reader_.skips().take_used();
  return batch;
}

}  // namespace rowtap::canal
