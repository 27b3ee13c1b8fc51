#include "sink/redis/key_pattern.h"

#include <algorithm>

namespace rowtap::redis {
namespace {

// The nearest place at which a gap that starts at `start` can end, and the furthest.
std::pair<std::size_t, std::size_t> ends_of(KeyPattern::Gap gap, std::string_view key, std::size_t start) {
  if (gap == KeyPattern::Gap::kAny) return {start, key.size()};
  if (gap == KeyPattern::Gap::kText) return {start, std::min(key.find(':', start), key.size())};
  if (key.substr(start).starts_with('-')) ++start;
  if (key.substr(start).starts_with('0')) return {start + 1, start + 1};
  return {start + 1, std::min(key.find_first_not_of("0123456789", start), key.size())};
}

void append_literally(std::string& glob, std::string_view text) {
  for (const char byte : text) {
    if (std::string_view("*?[]\\").find(byte) != std::string_view::npos) glob += '\\';
    glob += byte;
  }
}

KeyPattern::Gap gap_for(const BoundTemplate::Slot& slot) {
  const bool escapes_digits =
      slot.escapes && (slot.separator == '-' || (slot.separator >= '0' && slot.separator <= '9'));
  if (escapes_digits) return KeyPattern::Gap::kText;
  const ColumnType type = slot.type;
  if (type <= ColumnType::kYear) return KeyPattern::Gap::kInteger;
  const bool has_colons = (type >= ColumnType::kTime && type <= ColumnType::kTimestamp) || type == ColumnType::kInet6;
  return slot.is_raw || (has_colons && !slot.may_escape) ? KeyPattern::Gap::kAny : KeyPattern::Gap::kText;
}

}  // namespace

KeyPattern KeyPattern::of(const BoundTemplate& key) {
  KeyPattern pattern{.tail = key.tail()};
  for (const BoundTemplate::Slot& slot : key.slots()) pattern.pieces.push_back({slot.lead, gap_for(slot)});
  return pattern;
}

// It follows all the places that the pieces so far can reach, so no key makes it backtrack.
bool KeyPattern::matches(std::string_view key) const {
  std::vector<std::size_t> places{0};
  for (const Piece& piece : pieces) {
    std::vector<std::size_t> next;
    for (const std::size_t place : places) {
      if (!key.substr(place).starts_with(piece.lead)) continue;
      const auto [nearest, furthest] = ends_of(piece.gap, key, place + piece.lead.size());
      for (std::size_t end = next.empty() ? nearest : std::max(nearest, next.back() + 1); end <= furthest; ++end) {
        next.push_back(end);
      }
    }
    places = std::move(next);
  }
  return key.ends_with(tail) && std::ranges::binary_search(places, key.size() - tail.size());
}

std::string KeyPattern::glob() const {
  std::string text;
  for (const Piece& piece : pieces) {
    append_literally(text, piece.lead);
    text += '*';
  }
  append_literally(text, tail);
  return text;
}

std::size_t KeyPattern::fixed_bytes() const noexcept {
  std::size_t bytes = tail.size();
  for (const Piece& piece : pieces) bytes += piece.lead.size();
  return bytes;
}

bool KeyPattern::is_nameless() const noexcept {
  const auto has_name = [](std::string_view text) {
    return text.find_first_not_of(" :;,.-_/|#@{}") != std::string_view::npos;
  };
  return !pieces.empty() && !has_name(tail) && std::ranges::none_of(pieces, has_name, &Piece::lead);
}

}  // namespace rowtap::redis
