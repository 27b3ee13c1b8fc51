#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "pipe/delivery.h"

namespace rowtap::canal {

// The batches that a client has got and not acknowledged. Their ids follow each other, and begin at the time in
// microseconds, so that none from before a restart names another batch after it.
class Ledger {
 public:
  Ledger();

  // Gives its id.
  std::int64_t add(Batch batch);
  // Nothing if the oldest batch's place was not kept, for which a later one then stands.
  std::optional<Batch> remove_oldest();
  void clear();

  [[nodiscard]] bool empty() const noexcept { return oldest_id_ == next_id_; }
  [[nodiscard]] std::int64_t size() const noexcept { return next_id_ - oldest_id_; }
  [[nodiscard]] std::int64_t oldest_id() const noexcept { return oldest_id_; }
  [[nodiscard]] const Checkpoint& newest() const noexcept { return kept_.back().batch.checkpoint; }
  [[nodiscard]] bool has_given(std::int64_t id) const noexcept { return id >= first_id_ && id < next_id_; }
  // Whether the last clear() that had any dropped this batch.
  [[nodiscard]] bool was_cleared(std::int64_t id) const noexcept { return id >= cleared_from_ && id < cleared_until_; }

 private:
  struct Kept {
    std::int64_t id;
    Batch batch;
  };

  std::deque<Kept> kept_;
  std::int64_t first_id_;
  std::int64_t oldest_id_;
  std::int64_t next_id_;
  std::int64_t cleared_from_ = 0;
  std::int64_t cleared_until_ = 0;
};

}  // namespace rowtap::canal
