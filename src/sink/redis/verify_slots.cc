#include "sink/redis/verify_slots.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/words.h"

namespace rowtap::redis {
namespace {

using Pairs = std::vector<std::pair<std::string_view, std::string_view>>;

// Redis keeps no order of fields. Each word goes behind its length and a colon.
std::string joined(Pairs pairs) {
  std::ranges::sort(pairs);
  std::string text;
  for (const auto& [name, value] : pairs) {
    for (const std::string_view word : {name, value}) text.append(std::to_string(word.size())).append(":").append(word);
  }
  return text;
}

std::string_view take_word(std::string_view& rest) {
  const std::size_t colon = rest.find(':');
  const std::string_view word = rest.substr(colon + 1, parse_number<std::size_t>(rest.substr(0, colon)).value());
  rest.remove_prefix(colon + 1 + word.size());
  return word;
}

// Redis prints a score in its own way, and may drop the sign of zero.
std::string score_text(std::string_view text) {
  double score = 0;
  std::from_chars(text.data(), text.data() + text.size(), score);
  return fmt::format("{}", score == 0 ? 0.0 : score);
}

}  // namespace

SlotKind kind_of(const Rule& rule) noexcept {
  if (rule.type == Rule::Type::kHash) return rule.field ? SlotKind::kField : SlotKind::kRowHash;
  if (rule.type == Rule::Type::kSet) return SlotKind::kMember;
  return rule.type == Rule::Type::kZset ? SlotKind::kScoredMember : SlotKind::kString;
}

std::string_view type_of(SlotKind kind) noexcept {
  constexpr std::array<std::string_view, 5> kTypes{"string", "hash", "hash", "set", "zset"};
  return kTypes[static_cast<std::size_t>(kind)];
}

Slot slot_for(const Rule& rule, const Entry& entry) {
  return {std::string(entry.key.text()), static_cast<int>(kind_of(rule)), std::string(entry.part.text())};
}

std::string content_of(const Rule& rule, const Entry& entry) {
  if (rule.type == Rule::Type::kZset) return score_text(entry.value.text());
  if (!rule.is_row_hash()) return std::string(entry.value.text());
  Pairs pairs;
  for (std::size_t i = 0; i < entry.fields.word_count(); i += 2) {
    pairs.emplace_back(entry.fields.word(i), entry.fields.word(i + 1));
  }
  return joined(std::move(pairs));
}

Entry entry_from(const SlotEntry& from) {
  Entry entry;
  entry.key.append(from.slot.key);
  entry.part.append(from.slot.part);
  if (kind_of(from.slot) != SlotKind::kRowHash) {
    entry.value.append(from.content);
    return entry;
  }
  for (std::string_view rest = from.content; !rest.empty();) {
    Buffer& value = entry.fields.add(take_word(rest));
    value.append(take_word(rest));
  }
  return entry;
}

void append_look(Buffer& out, const Slot& slot) {
  switch (kind_of(slot)) {
    case SlotKind::kString:
      return append_command(out, {"GET", slot.key});
    case SlotKind::kRowHash:
      return append_command(out, {"HGETALL", slot.key});
    case SlotKind::kField:
      return append_command(out, {"HGET", slot.key, slot.part});
    case SlotKind::kMember:
      return append_command(out, {"SISMEMBER", slot.key, slot.part});
    case SlotKind::kScoredMember:
      return append_command(out, {"ZSCORE", slot.key, slot.part});
  }
}

std::optional<std::string> content_of(const Slot& slot, Reply reply) {
  if (reply.kind == Reply::Kind::kText) {
    return kind_of(slot) == SlotKind::kScoredMember ? score_text(reply.text) : std::move(reply.text);
  }
  if (reply.integer != 0) return "";
  if (reply.items.empty()) return std::nullopt;
  Pairs pairs;
  for (std::size_t i = 0; i < reply.items.size(); i += 2) pairs.emplace_back(reply[i].text, reply[i + 1].text);
  return joined(std::move(pairs));
}

std::string describe_slot(const Slot& slot) {
  if (kind_of(slot) == SlotKind::kString || kind_of(slot) == SlotKind::kRowHash) return printable(slot.key);
  return fmt::format("{} {} {}", printable(slot.key), kind_of(slot) == SlotKind::kField ? "field" : "member",
                     printable(slot.part));
}

}  // namespace rowtap::redis
