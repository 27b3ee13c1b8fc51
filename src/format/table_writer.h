#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "rowtap/change.h"

namespace rowtap {

// Collects changes as text for people: a line for each column, and of an update only the columns that it changed.
class TableWriter {
 public:
  explicit TableWriter(bool uses_color) noexcept : uses_color_(uses_color) {}

  void append(const Change& change);

  [[nodiscard]] std::string_view text() const noexcept { return out_.text(); }
  void clear() noexcept { out_.clear(); }

 private:
  void append_key(const Change& change);
  void append_columns(const Change& change);
  void append_value(const Value& value, std::string_view color, std::size_t first_byte = 0);
  void append_colored(std::string_view text, std::string_view color);

  bool uses_color_;
  Buffer out_;
  Buffer scratch_;
  std::uint64_t transaction_serial_ = 0;
};

}  // namespace rowtap
