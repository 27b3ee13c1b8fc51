#include "canal/ledger.h"

#include <algorithm>
#include <iterator>

#include "source/bound.h"

namespace rowtap::canal {
namespace {

constexpr std::size_t kMostKept = 1024;

}  // namespace

Ledger::Ledger() : first_id_(now_micros()), oldest_id_(first_id_), next_id_(first_id_) {}

std::int64_t Ledger::add(Batch batch) {
  if (kept_.size() < kMostKept) {
    kept_.push_back({next_id_, std::move(batch)});
    return next_id_++;
  }
  Kept& last = kept_.back();
  last.id = next_id_;
  last.batch.checkpoint = std::move(batch.checkpoint);
  last.batch.spot = batch.spot;
  last.batch.tally.add(batch.tally);
  last.batch.skips.insert(last.batch.skips.end(), batch.skips.begin(), batch.skips.end());
  if (last.batch.notes.size() < kMostKept) std::ranges::move(batch.notes, std::back_inserter(last.batch.notes));
  return next_id_++;
}

std::optional<Batch> Ledger::remove_oldest() {
  if (kept_.front().id != oldest_id_++) return std::nullopt;
  Batch batch = std::move(kept_.front().batch);
  kept_.pop_front();
  return batch;
}

void Ledger::clear() {
  if (empty()) return;
  kept_.clear();
  cleared_from_ = std::exchange(oldest_id_, next_id_);
  cleared_until_ = next_id_;
}

}  // namespace rowtap::canal
