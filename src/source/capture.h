#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "capture/assembler.h"
#include "source/origin.h"
#include "source/schema_dump.h"

namespace rowtap {

// Follows an origin's events, and stops at the end of each transaction while its rows are still bytes. Whoever decodes
// or stores them stands on this.
class Capture {
 public:
  enum class Step : std::uint8_t {
    kEvent,
    kTransaction,  // One has ended. It counts as passed from settle() or the next step on.
    kIdle,
    kEnd,
  };

  explicit Capture(StreamOptions options);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  [[nodiscard]] StreamContext& context() noexcept { return context_; }
  [[nodiscard]] const StreamContext& context() const noexcept { return context_; }
  void set_origin(std::unique_ptr<Origin> origin) noexcept { origin_ = std::move(origin); }
  [[nodiscard]] Origin& origin() const noexcept { return *origin_; }

  // Connects. All that follows holds only after this.
  void open();
  [[nodiscard]] bool is_open() const noexcept { return cursor_ != nullptr; }

  // Takes one event. Throws Stopped too.
  Step next(std::chrono::milliseconds wait);
  void settle() { cursor_->settle(); }

  // After kTransaction: whether it committed wanted changes, and these.
  [[nodiscard]] bool has_changes() const noexcept { return has_changes_; }
  [[nodiscard]] RawTransaction& raw() noexcept { return assembler_->committed(); }
  [[nodiscard]] const Transaction& transaction() const noexcept { return assembler_->transaction(); }

  [[nodiscard]] const LogCursor& cursor() const noexcept { return *cursor_; }
  // Behind the settled transactions. For a server's stream alone.
  [[nodiscard]] Place place() const { return origin_->place(); }

  [[nodiscard]] SchemaTracker& schemas() noexcept { return *schemas_; }
  // For a catalog that is stored before the first transaction has come: the dump takes effect now, or never.
  void settle_dump(bool takes_effect);

 private:
  Step take_event();
  Step end();
  void warn_of_cut(const Position& start) const;

  StreamContext context_;
  std::unique_ptr<Origin> origin_;
  EventSource* source_ = nullptr;
  LogCursor* cursor_ = nullptr;
  Window* window_ = nullptr;
  std::optional<SchemaTracker> schemas_;
  std::optional<Assembler> assembler_;
  std::optional<SchemaDump> dump_;
  bool has_changes_ = false;
};

}  // namespace rowtap
