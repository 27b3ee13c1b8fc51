#include "snapshot/announcer.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace rowtap {

SnapshotListeners::SnapshotListeners() : state_(std::make_unique<State>()) {}
SnapshotListeners::~SnapshotListeners() = default;

void SnapshotListeners::add(std::shared_ptr<SnapshotListener> listener) {
  if (!listener) return;
  const std::scoped_lock lock(state_->mutex);
  if (std::ranges::any_of(state_->entries, [&](const auto& entry) { return entry->listener == listener; })) return;
  state_->entries.emplace_back(std::make_shared<State::Entry>())->listener = std::move(listener);
  ++state_->version;
}

bool SnapshotListeners::remove(const SnapshotListener* listener) {
  // Outlives the lock, since the listener's destructor may come back here.
  std::shared_ptr<State::Entry> removed;
  const std::scoped_lock lock(state_->mutex);
  const auto found =
      std::ranges::find(state_->entries, listener, [](const auto& entry) { return entry->listener.get(); });
  if (found == state_->entries.end()) return false;
  removed = std::move(*found);
  removed->is_removed = true;
  state_->entries.erase(found);
  ++state_->version;
  return true;
}

std::uint64_t SnapshotListeners::failures() const noexcept { return state_->failures; }

template <typename Call>
void Announcer::announce(std::size_t events, Call call) {
  if (!listeners_) return;
  SnapshotListeners::State& state = *listeners_->state_;
  SnapshotListeners::State::Entries entries;
  std::uint64_t version = 0;
  for (std::size_t event = 0; event < events; ++event) {
    if (version != state.version) {
      entries.clear();
      const std::scoped_lock lock(state.mutex);
      entries = state.entries;
      version = state.version;
    }
    for (const auto& entry : entries) {
      try {
        if (!entry->is_removed) call(*entry->listener, event);
      } catch (const std::exception& error) {
        note_failure(error.what());
      } catch (...) {
        note_failure("an exception that is no std::exception");
      }
    }
  }
}

// One that throws at every row must not flood the log.
void Announcer::note_failure(std::string_view what) {
  constexpr std::uint64_t kAlwaysReported = 10;
  const std::uint64_t count = ++listeners_->state_->failures;
  if (count > kAlwaysReported && !std::has_single_bit(count)) return;
  warnings_->warn(fmt::format("a snapshot listener failed: {} (failure {}; the snapshot goes on)", what, count));
}

void Announcer::table_start(const Table& table, const TableStart& start) {
  announce(1, [&](SnapshotListener& listener, std::size_t /*event*/) { listener.on_table_start(table, start); });
}

void Announcer::rows(std::span<const Change> rows) {
  announce(rows.size(), [&](SnapshotListener& listener, std::size_t row) { listener.on_row(rows[row]); });
}

void Announcer::table_complete(const Table& table, std::uint64_t rows) {
  announce(1, [&](SnapshotListener& listener, std::size_t /*event*/) { listener.on_table_complete(table, rows); });
}

}  // namespace rowtap
