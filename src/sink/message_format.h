#pragma once

#include <span>
#include <string>
#include <string_view>

#include "config/section.h"
#include "pipe/sink.h"
#include "rowtap/message_writer.h"

namespace rowtap {

// How a sink that delivers messages turns changes into bytes.
using MessageFormat = FormatOptions;

// The pipe's `format`, and the keys that go with it, for a sink of lines.
MessageFormat read_message_format(Section& pipe);
// The same for a sink whose messages have keys of their own, and for one that has no use for keys.
MessageFormat read_keyed_message_format(Section& pipe);
MessageFormat read_keyless_message_format(Section& pipe);

// For SinkSettings::needs_whole_rows().
std::string why_whole_rows(const MessageFormat& format);

// A MessageWriter for a sink: a change that the format can't hold is a Refusal, and warnings go to the pipe's log.
class SinkMessages {
 public:
  SinkMessages(MessageFormat format, const SinkContext& context);

  // As MessageWriter::messages().
  std::span<const Message> of(const Change& change);

  // A batch of messages, one a line.
  void add_lines(const Change& change);
  // Lasts until the next call.
  [[nodiscard]] std::string_view text() const noexcept { return writer_.text(); }
  void clear() { writer_.clear(); }

 private:
  MessageWriter writer_;
};

}  // namespace rowtap
