#include "sink/message_format.h"

namespace rowtap {
namespace {

MessageFormat with_warnings(MessageFormat format, const SinkContext& context) {
  format.on_warning = context.on_warning;
  return format;
}

template <typename Write>
auto refusing(const Write& write) {
  try {
    return write();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnsupported) throw;
    throw Refusal{error.what()};
  }
}

}  // namespace

MessageFormat read_message_format(Section& pipe) {
  pipe.choice("format", {"json"});
  return {};
}

MessageFormat read_keyed_message_format(Section& pipe) { return read_message_format(pipe); }

std::string why_whole_rows(const MessageFormat& format) {
  if (format.format != Format::kDebezium) return {};
  return "the debezium format can't tell a column that is left out from NULL";
}

SinkMessages::SinkMessages(MessageFormat format, const SinkContext& context)
    : writer_(with_warnings(std::move(format), context)) {}

std::span<const Message> SinkMessages::of(const Change& change) {
  return refusing([&] { return writer_.messages(change); });
}

void SinkMessages::add_lines(const Change& change) {
  refusing([&] { writer_.append(change); });
}

}  // namespace rowtap
