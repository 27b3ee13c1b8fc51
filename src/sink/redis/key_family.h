#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sink/redis/key_pattern.h"
#include "sink/redis/rule.h"

namespace rowtap::redis {

// The keys that one rule writes for one table. A truncate or drop tells no columns, so the checkpoint records these.
struct KeyFamily {
  static KeyFamily of(const Rule& rule, const Table& table, KeyPattern pattern);
  // Nothing if it is not what to_json() gives.
  static std::optional<KeyFamily> from_json(std::string_view text);
  [[nodiscard]] std::string to_json() const;

  [[nodiscard]] bool comes_from(const Rule& rule) const noexcept {
    return type == rule.type_name() && key_template == rule.key.text;
  }
  [[nodiscard]] bool is_invalidated() const noexcept { return type == "invalidate"; }

  std::string database;
  std::string table;
  std::string type;
  std::string key_template;
  KeyPattern pattern;
};

// The families of the server's tables at the start, for rules that invalidate: their keys exist before any change has
// shown the types of the columns. For any thread.
class ForeseenFamilies {
 public:
  void add(KeyFamily family);
  [[nodiscard]] std::vector<KeyFamily> all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, KeyFamily> families_;
};

}  // namespace rowtap::redis
