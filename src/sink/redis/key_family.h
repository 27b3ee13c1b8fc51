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
  [[nodiscard]] bool is_log() const noexcept { return type == "list" || type == "stream"; }

  std::string database;
  std::string table;
  std::string type;
  std::string key_template;
  KeyPattern pattern;
};

// The families of the server's tables, whether or not the checkpoint knows them: invalidated keys exist before any
// change, the checkpoint may be lost, and it records no lists or streams. For any thread.
class ForeseenFamilies {
 public:
  void add(const Rule& rule, const Table& table, KeyPattern pattern);
  [[nodiscard]] std::vector<KeyFamily> all() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, KeyFamily> families_;
};

}  // namespace rowtap::redis
