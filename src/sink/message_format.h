#pragma once

#include <cstdint>
#include <string_view>

#include "config/section.h"
#include "rowtap/json_writer.h"

namespace rowtap {

// How a sink that delivers messages turns changes into bytes.
enum class MessageFormat : std::uint8_t { kJson };

// The pipe's `format`.
inline MessageFormat read_message_format(Section& pipe) {
  pipe.choice("format", {"json"});
  return MessageFormat::kJson;
}

// A batch of messages, one a line.
class MessageLines {
 public:
  explicit MessageLines(MessageFormat /*format*/) {}

  void add(const Change& change) { json_.append(change); }
  // Lasts until the next add() or clear().
  [[nodiscard]] std::string_view text() const noexcept { return json_.text(); }
  void clear() { json_.clear(); }

 private:
  JsonWriter json_;
};

}  // namespace rowtap
