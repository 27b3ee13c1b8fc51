#pragma once

#include <memory>
#include <string_view>

#include "rowtap/change.h"

namespace rowtap {

// Collects changes as lines of rowtap's JSON (docs/events.md). For one thread at a time.
class JsonWriter {
 public:
  JsonWriter();
  JsonWriter(JsonWriter&& other) noexcept;
  JsonWriter& operator=(JsonWriter&& other) noexcept;
  ~JsonWriter();

  // Adds one line, with its line feed.
  void append(const Change& change);
  // Adds the row's object alone, as `after` shows it, without a line feed.
  void append_row(const Table& table, Row row);

  // The lines so far; the view lasts until the next append() or clear().
  [[nodiscard]] std::string_view text() const noexcept;
  void clear();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap
