#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "base/cache_limit.h"
#include "rowtap/table.h"

namespace rowtap {

// Keeps what a format has prepared for each table.
template <typename Text>
class TableCache {
 public:
  // Made as Text(table, more...) if need be. It lasts until the next call.
  template <typename... More>
  [[gnu::always_inline]] const Text& of(const Table& table, const More&... more) {
    if (table.serial != serial_ || serial_ == 0) [[unlikely]] {
      find(table, more...);
    }
    return *text_;
  }

 private:
  template <typename... More>
  [[gnu::noinline]] void find(const Table& table, const More&... more) {
    // A table that no stream made has no serial, and DDL leaves old serials behind.
    serial_ = 0;
    if (table.serial == 0 || columns_ > kMostCachedColumns) {
      texts_.clear();
      columns_ = 0;
    }
    const auto [entry, is_new] = texts_.try_emplace(table.serial, table, more...);
    if (is_new) columns_ += table.columns.size();
    text_ = &entry->second;
    serial_ = table.serial;
  }

  std::unordered_map<std::uint64_t, Text> texts_;
  std::size_t columns_ = 0;
  std::uint64_t serial_ = 0;
  const Text* text_ = nullptr;
};

}  // namespace rowtap
