#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "pipe/sink_verifier.h"
#include "sink/redis/entry.h"
#include "sink/redis/resp.h"

// A rule's entries, and what Redis holds in their place, in one form that can be compared.
namespace rowtap::redis {

// Slot::kind
enum class SlotKind : std::uint8_t { kString, kRowHash, kField, kMember, kScoredMember };

inline SlotKind kind_of(const Slot& slot) noexcept { return static_cast<SlotKind>(slot.kind); }
// For a rule that mirrors rows.
SlotKind kind_of(const Rule& rule) noexcept;
// As TYPE gives it.
std::string_view type_of(SlotKind kind) noexcept;

Slot slot_for(const Rule& rule, const Entry& entry);
std::string content_of(const Rule& rule, const Entry& entry);
// The reverse of those two.
Entry entry_from(const SlotEntry& from);

void append_look(Buffer& out, const Slot& slot);
// Of the reply to that; nothing if the slot is empty.
std::optional<std::string> content_of(const Slot& slot, Reply reply);

std::string describe_slot(const Slot& slot);

}  // namespace rowtap::redis
