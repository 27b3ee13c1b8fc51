#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rowtap/change.h"

namespace rowtap {

enum class OutputFormat : std::uint8_t { kJson, kCanalJson, kDebezium, kMaxwell };

// See docs/formats.md. A switch that is not set has the format's own default.
struct FormatOptions {
  enum class Decimals : std::uint8_t { kPrecise, kString, kDouble };

  OutputFormat format = OutputFormat::kJson;
  // Messages for DDL, and for DML that is logged as a statement.
  std::optional<bool> ddl;
  std::optional<bool> truncates;
  // An update that changes the primary key becomes a delete and an insert.
  std::optional<bool> split_key_changes;
  // A message without a value follows each delete that has a key.
  std::optional<bool> tombstones;

  // append() writes `{"key":…,"value":…}` for each message, tombstones too.
  bool with_keys = false;

  // canal-json: the zone of TIMESTAMP values: `UTC`, `local`, `+08:00` or `Asia/Shanghai`.
  std::string time_zone = "UTC";
  // maxwell: a snapshot's rows are `bootstrap-insert`, not `insert`.
  bool bootstrap = true;
  // debezium: what it calls the topic prefix.
  std::string server_name = "rowtap";
  // debezium: keys and values carry their schema.
  bool schema_block = false;
  Decimals decimals = Decimals::kPrecise;
  // debezium: BIGINT UNSIGNED is a precise decimal, not an int64.
  bool unsigned_as_decimal = false;

  // Told once for each table that loses rows, or whose values can't be shown, without a message that says so.
  std::function<void(const std::string&)> on_warning;
};

// `json`, `canal-json`, `debezium` or `maxwell`; `precise`, `string` or `double`. Others throw ErrorKind::kUsage.
OutputFormat format_named(std::string_view name);
FormatOptions::Decimals decimals_named(std::string_view name);

// One message for a broker. Its views last until the writer's next call, and no longer than the change.
struct Message {
  // JSON. Empty if the message has none, as for DDL and for a table without a primary key.
  std::string_view key;
  // JSON, without a line feed. Empty for a tombstone.
  std::string_view value;
  // The image that the key is taken from, with all of the key's columns. Empty unless the change is to a row.
  Row row;
  // Debezium's header on the parts of a key change. Empty on other messages.
  std::string_view header_name;
  std::string_view header_value;
};

// Turns changes into messages. No message holds more than one change. For one thread at a time.
// A change that the format can't hold throws ErrorKind::kUnsupported, and leaves the writer as it was.
class MessageWriter {
 public:
  // Throws ErrorKind::kUsage.
  explicit MessageWriter(const FormatOptions& options);
  MessageWriter(MessageWriter&& other) noexcept;
  MessageWriter& operator=(MessageWriter&& other) noexcept;
  ~MessageWriter();

  // The change's messages in their order: none, one, or up to three for a key change. It discards text(),
  // so a writer is for either this or append().
  std::span<const Message> messages(const Change& change);

  // Adds a line for each of the change's messages. Unless `with_keys`, it is the value, and tombstones are left out.
  void append(const Change& change);
  // The lines so far; the view lasts until the next call.
  [[nodiscard]] std::string_view text() const noexcept;
  void clear();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap
