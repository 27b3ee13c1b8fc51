#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipe/sink_verifier.h"
#include "verify/scratch.h"

namespace rowtap::verify {

// Counts the transactions that have changed the model.
using Tick = std::int64_t;
// A hash of a content, or of what tells a row from all others. Never zero.
using Digest = std::int64_t;
inline constexpr Digest kAbsent = 0;

Digest digest_of(std::string_view bytes) noexcept;

enum class Verdict : std::uint8_t { kEqual, kMissing, kStale, kOtherKind, kExtra };

// What a sink should hold at the place of a stream, and what else it may hold while its pipe is a little behind.
// Several rows may claim one slot; the sink may then hold any one's entry.
class Model {
 public:
  // Without the contents it takes less room, and can't give a fix.
  explicit Model(bool keeps_contents);

  void put(const SlotEntry& entry, Digest row);
  // What the row has there, or kAbsent.
  [[nodiscard]] Digest held_by(const Slot& slot, Digest row);
  void remove(const Slot& slot, Digest row);
  // The slot may hold this until the pipe has passed `tick`.
  void allow(const Slot& slot, Digest content, Tick tick);
  void forget_up_to(Tick passed);

  void put_refused(Digest row, std::string_view reason);
  void remove_refused(Digest row);
  void visit_refused(const std::function<void(std::string_view reason, std::uint64_t rows)>& visit);

  [[nodiscard]] bool expects(const Slot& slot);
  [[nodiscard]] Verdict judge(const Slot& slot, SinkVerifier::Finding finding, Digest content);
  // Nothing for a slot that the pipe may have yet to write.
  [[nodiscard]] std::optional<SinkVerifier::Fix> fix_for(const Slot& slot);

  void suspect(const Slot& slot);
  void clear_suspicion(const Slot& slot);

  // The next few slots in their order, behind those that `page` holds; false at the end.
  bool next_expected(std::vector<Slot>& page);
  bool next_suspects(std::vector<Slot>& page);

 private:
  bool next_page(const char* sql, std::vector<Slot>& page);
  bool is_of_another_kind(const Slot& slot);

  Scratch scratch_;
  bool keeps_contents_;
  bool has_refused_ = false;
};

}  // namespace rowtap::verify
