#include "sink/redis/key_family.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace rowtap::redis {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 3> kGapNames{"integer", "text", "any"};
constexpr std::size_t kHeadSize = 4;

}  // namespace

KeyFamily KeyFamily::of(const Rule& rule, const Table& table, KeyPattern pattern) {
  return {table.database, table.name, std::string(rule.type_name()), rule.key.text, std::move(pattern)};
}

// [database, table, type, template, text, gap, text, …]
std::string KeyFamily::to_json() const {
  std::vector<std::string> words{database, table, type, key_template};
  for (const KeyPattern::Piece& piece : pattern.pieces) {
    words.push_back(piece.lead);
    words.emplace_back(kGapNames[static_cast<std::size_t>(piece.gap)]);
  }
  words.push_back(pattern.tail);
  return Json(words).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<KeyFamily> KeyFamily::from_json(std::string_view text) {
  const Json json = Json::parse(text, nullptr, false);
  const auto is_text = [](const Json& word) { return word.is_string(); };
  if (!json.is_array() || json.size() <= kHeadSize || json.size() % 2 == 0 ||
      !std::all_of(json.begin(), json.end(), is_text)) {
    return std::nullopt;
  }
  const auto words = json.get<std::vector<std::string>>();
  KeyFamily family{words[0], words[1], words[2], words[3], {.tail = words.back()}};
  for (std::size_t i = kHeadSize; i + 1 < words.size(); i += 2) {
    const auto* const gap = std::ranges::find(kGapNames, words[i + 1]);
    if (gap == kGapNames.end()) return std::nullopt;
    family.pattern.pieces.push_back({words[i], static_cast<KeyPattern::Gap>(gap - kGapNames.begin())});
  }
  return family;
}

void ForeseenFamilies::add(const Rule& rule, const Table& table, KeyPattern pattern) {
  if (rule.type == Rule::Type::kPublish) return;
  KeyFamily family = KeyFamily::of(rule, table, std::move(pattern));
  const std::string json = family.to_json();
  const std::scoped_lock lock(mutex_);
  families_.emplace(json, std::move(family));
}

std::vector<KeyFamily> ForeseenFamilies::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<KeyFamily> copies;
  copies.reserve(families_.size());
  for (const auto& [json, family] : families_) copies.push_back(family);
  return copies;
}

}  // namespace rowtap::redis
