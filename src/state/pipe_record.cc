#include "state/pipe_record.h"

#include <algorithm>

#include "source/bound.h"

namespace rowtap {

void PipeRecord::add_order(SnapshotOrder::Kind kind, SnapshotRequest request) {
  constexpr std::size_t kKeptOrders = 16;
  const std::int64_t taken = checkpoint ? checkpoint->order : 0;
  const std::int64_t newest = std::max(taken, orders.empty() ? 0 : orders.back().number);
  while (orders.size() >= kKeptOrders && orders.front().number <= taken) orders.erase(orders.begin());
  orders.push_back({std::max(now_micros(), newest + 1), kind, std::move(request)});
}

void PipeRecord::add_note(const std::string& note) {
  constexpr std::size_t kKeptNotes = 16;
  std::erase(notes, note);
  if (notes.size() >= kKeptNotes) notes.erase(notes.begin());
  notes.push_back(note);
}

std::string subscriber_name(std::string_view destination, std::int64_t client_id) {
  return std::string(destination) + '@' + std::to_string(client_id);
}

void PipeRecord::clear_fault() {
  doubts_catalog = doubts_catalog || (fault && fault->cause == PipeFault::Cause::kUnknownSchema);
  // The other pipe's position says nothing of this one's changes.
  overrides_sink = overrides_sink || (fault && fault->cause == PipeFault::Cause::kTakenCheckpoint);
  fault.reset();
}

}  // namespace rowtap
