#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rowtap/change.h"

namespace rowtap {

// The least that a sink can hold or lack: a key, or a part of one.
struct Slot {
  std::string key;
  // The sink's own number for the kind of key. A key is of one kind at a time.
  int kind = 0;
  std::string part;
};

// What a row puts into a slot.
struct SlotEntry {
  Slot slot;
  // Equal bytes mean an equal content.
  std::string content;
  // The sink's own number for how it is written.
  int recipe = 0;
  // The sink may drop it by itself.
  bool may_expire = false;
};

// Where a pipe is, as its sink tells.
struct SinkStanding {
  // As Sink::send() got it. All that lies before it has taken effect.
  std::optional<std::string> checkpoint;
  // Changes whenever the sink is opened.
  std::string writer;
  // It is still removing what a table has lost.
  bool is_sweeping = false;
  // Changes behind the checkpoint may have taken effect too.
  bool may_be_ahead = false;
};

// Lets `rowtap verify` see into a sink that mirrors rows and keeps its checkpoint, without disturbing the pipe. For one
// thread. Tables and rows are as the sink gets them. It throws as Sink does.
class SinkVerifier {
 public:
  enum class Finding : std::uint8_t { kAbsent, kPresent, kOtherKind };
  struct Fix {
    // Of one that is removed, the slot alone counts.
    SlotEntry entry;
    bool removes = false;
  };
  using Notify = std::function<void(const std::string&)>;

  virtual ~SinkVerifier() = default;

  // Connects. `on_skip` is told of all that is left out of the comparison, perhaps more than once.
  virtual void open(Notify on_skip) = 0;
  virtual SinkStanding standing() = 0;

  // Makes a table known. The keys of one that is not compared are left alone. Returns whether any of it is compared.
  virtual bool add_table(const Table& table, bool ignores_case, bool is_compared) = 0;
  // For a table that is compared. Throws a Refusal for a row that the sink would refuse.
  virtual std::vector<SlotEntry> entries_of(const Table& table, Row row) = 0;
  // The same for an image that may lack columns; there may be more slots than it has entries.
  virtual std::vector<Slot> slots_of(const Table& table, Row row) = 0;
  // Names a slot in a report.
  [[nodiscard]] virtual std::string describe(const Slot& slot) const = 0;

  // Visits every slot that stays in the sink meanwhile and is one of the tables', perhaps twice.
  // `between_pages` is called often, and must not use the verifier's connection.
  virtual void list(const std::function<void(const Slot&)>& visit, const std::function<void()>& between_pages) = 0;
  // Tells of each slot, by its index and in any order, what it holds now.
  virtual void look(std::span<const Slot> slots,
                    const std::function<void(std::size_t, Finding, std::string_view content)>& visit) = 0;

  // These two are a transaction: the fixes take effect only if the pipe has written nothing since begin_repair() gave
  // its standing. Where that gives nothing, or commit_repair() false, not all are done, and it can be tried again.
  virtual std::optional<SinkStanding> begin_repair(std::span<const Slot> slots) = 0;
  virtual bool commit_repair(std::span<const Fix> fixes) = 0;
};

}  // namespace rowtap
