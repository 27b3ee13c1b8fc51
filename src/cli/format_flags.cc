#include "cli/format_flags.h"

#include "cli/progress_bar.h"
#include "cli/report.h"
#include "rowtap/error.h"

namespace rowtap::cli {
namespace {

std::optional<bool> switch_of(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text == "true");
}

}  // namespace

void add_format_flag(Flags& command, std::string& format, const std::vector<std::string>& more_formats) {
  std::vector<std::string> formats{"json", "canal-json", "debezium", "maxwell"};
  formats.insert(formats.end(), more_formats.begin(), more_formats.end());
  command.choice("--format", format, formats, "Of the messages (default: json)");
}

void FormatFlags::add_to(Flags& command, const std::vector<std::string>& more_formats) {
  const std::vector<std::string> either{"true", "false"};
  add_format_flag(command, format_, more_formats);
  command.choice("--ddl", ddl_, either, "Messages for DDL (default: in json and canal-json)");
  command.choice("--truncates", truncates_, either, "Messages for TRUNCATE (default: in json and canal-json)");
  command.choice("--split-key-changes", split_key_changes_, either,
                 "A new primary key is a delete and an insert (default: in debezium)");
  command.toggle("--with-keys", plain_.with_keys, R"(Print each message as {"key":...,"value":...})");
  command.choice("--tombstones", tombstones_, either,
                 "With --with-keys: a null value follows each delete (default: in debezium)");
  command.text("--time-zone", plain_.time_zone, "ZONE", "canal-json: of TIMESTAMP values (default: UTC)");
  command.toggle("--schema-block", plain_.schema_block, "debezium: each message carries its schema");
  command.choice("--decimals", decimals_, {"precise", "string", "double"},
                 "debezium: how (default: precise, as bytes)");
  command.toggle("--unsigned-as-decimal", plain_.unsigned_as_decimal, "debezium: BIGINT UNSIGNED is a precise decimal");
  command.text("--server-name", plain_.server_name, "NAME", "debezium: its topic prefix (default: rowtap)");
  command.choice("--bootstrap", bootstrap_, either, "maxwell: copied rows are bootstrap-insert (default), or insert");
}

bool FormatFlags::has_switches() const {
  const FormatOptions defaults;
  return !(decimals_ + ddl_ + truncates_ + split_key_changes_ + tombstones_ + bootstrap_).empty() || plain_.with_keys ||
         plain_.schema_block || plain_.unsigned_as_decimal || plain_.time_zone != defaults.time_zone ||
         plain_.server_name != defaults.server_name;
}

void FormatFlags::report_warning(const std::string& message) {
  erase_progress_bar();
  report("warning: " + message);
}

MessageWriter FormatFlags::writer(std::function<void(const std::string&)> on_warning) const {
  if (!tombstones_.empty() && !plain_.with_keys) throw Error(ErrorKind::kUsage, "--tombstones needs --with-keys");
  FormatOptions options = plain_;
  if (!format_.empty()) options.format = format_named(format_);
  if (!decimals_.empty()) options.decimals = decimals_named(decimals_);
  options.ddl = switch_of(ddl_);
  options.truncates = switch_of(truncates_);
  options.split_key_changes = switch_of(split_key_changes_);
  options.tombstones = switch_of(tombstones_);
  options.bootstrap = switch_of(bootstrap_).value_or(options.bootstrap);
  options.on_warning = std::move(on_warning);
  return MessageWriter(options);
}

}  // namespace rowtap::cli
