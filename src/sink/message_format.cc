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

// `with_keys` and `tombstones` aside.
MessageFormat read_switches(Section& pipe) {
  MessageFormat format;
  format.format = format_named(pipe.choice("format", {"json", "canal-json", "debezium", "maxwell"}).value_or("json"));
  // Checked after each key, so that a fault names its line.
  const auto take = [&](std::string_view key, auto& setting, const auto& given) {
    if (!given) return;
    setting = *given;
    pipe.origin(key).blame([&] { return MessageWriter(format); });
  };
  take("ddl", format.ddl, pipe.flag("ddl"));
  take("truncates", format.truncates, pipe.flag("truncates"));
  take("split_key_changes", format.split_key_changes, pipe.flag("split_key_changes"));
  take("time_zone", format.time_zone, pipe.text("time_zone"));
  take("bootstrap", format.bootstrap, pipe.flag("bootstrap"));
  take("server_name", format.server_name, pipe.text("server_name"));
  take("schema_block", format.schema_block, pipe.flag("schema_block"));
  take("unsigned_as_decimal", format.unsigned_as_decimal, pipe.flag("unsigned_as_decimal"));
  const auto decimals = pipe.choice("decimals", {"precise", "string", "double"});
  take("decimals", format.decimals, decimals ? std::optional(decimals_named(*decimals)) : std::nullopt);
  return format;
}

}  // namespace

MessageFormat read_message_format(Section& pipe) {
  MessageFormat format = read_switches(pipe);
  format.with_keys = pipe.flag("with_keys").value_or(false);
  format.tombstones = pipe.flag("tombstones");
  if (format.tombstones && !format.with_keys) pipe.fail("tombstones", "it needs with_keys = true");
  return format;
}

MessageFormat read_keyed_message_format(Section& pipe) {
  MessageFormat format = read_switches(pipe);
  format.tombstones = pipe.flag("tombstones");
  return format;
}

MessageFormat read_keyless_message_format(Section& pipe) {
  MessageFormat format = read_switches(pipe);
  format.tombstones = false;
  return format;
}

std::string why_whole_rows(const MessageFormat& format) {
  if (format.format == OutputFormat::kDebezium)
    return "the debezium format can't tell a column that is left out from NULL";
  return format.split_key_changes.value_or(false) ? "split_key_changes makes an insert of an update" : "";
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
