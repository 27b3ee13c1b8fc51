#include "rowtap/message_writer.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/fail.h"
#include "change/row_images.h"
#include "format/layout.h"

namespace rowtap {
namespace {

constexpr std::array<std::string_view, 4> kFormatNames{"json", "canal-json", "debezium", "maxwell"};

std::string_view name_of(OutputFormat format) { return kFormatNames.at(static_cast<std::size_t>(format)); }

bool has_statements(OutputFormat format) { return format == OutputFormat::kJson || format == OutputFormat::kCanalJson; }

void check(const FormatOptions& options) {
  const FormatOptions usual;
  const std::string_view name = name_of(options.format);
  const auto only_in = [&](OutputFormat format, bool is_set, std::string_view setting) {
    if (!is_set || options.format == format) return;
    fail(ErrorKind::kUsage, "{} is for the {} format, not for {}; leave it out", setting, name_of(format), name);
  };
  only_in(OutputFormat::kCanalJson, options.time_zone != usual.time_zone, "a time zone");
  only_in(OutputFormat::kMaxwell, options.bootstrap != usual.bootstrap, "the bootstrap switch");
  only_in(OutputFormat::kDebezium, options.server_name != usual.server_name, "a server name");
  only_in(OutputFormat::kDebezium, options.schema_block, "the schema block");
  only_in(OutputFormat::kDebezium, options.decimals != usual.decimals, "a mode for decimals");
  only_in(OutputFormat::kDebezium, options.unsigned_as_decimal, "unsigned as decimal");
  if (options.ddl.value_or(false) && !has_statements(options.format)) {
    fail(ErrorKind::kUsage, "the {} format has no messages for DDL; take it from json or canal-json", name);
  }
  if (options.truncates.value_or(false) && options.format == OutputFormat::kMaxwell) {
    fail(ErrorKind::kUsage, "the maxwell format has no message for TRUNCATE; the other formats have one");
  }
}

std::unique_ptr<Layout> make_layout(const FormatOptions& options, FormatWarnings& warnings) {
  check(options);
  if (options.format == OutputFormat::kCanalJson) return make_canal_layout(options);
  if (options.format == OutputFormat::kDebezium) return make_debezium_layout(options, warnings);
  if (options.format == OutputFormat::kMaxwell) return make_maxwell_layout(options, warnings);
  return make_native_layout();
}

}  // namespace

OutputFormat format_named(std::string_view name) {
  const auto* const found = std::ranges::find(kFormatNames, name);
  if (found == kFormatNames.end()) fail(ErrorKind::kUsage, "the format must be json, canal-json, debezium or maxwell");
  return static_cast<OutputFormat>(found - kFormatNames.begin());
}

FormatOptions::Decimals decimals_named(std::string_view name) {
  if (name == "string") return FormatOptions::Decimals::kString;
  if (name == "double") return FormatOptions::Decimals::kDouble;
  if (name != "precise") fail(ErrorKind::kUsage, "decimals must be precise, string or double");
  return FormatOptions::Decimals::kPrecise;
}

class MessageWriter::Impl {
 public:
  explicit Impl(const FormatOptions& options)
      : warnings_(options),
        layout_(make_layout(options, warnings_)),
        format_(options.format),
        ddl_(options.ddl.value_or(has_statements(format_))),
        truncates_(options.truncates.value_or(has_statements(format_))),
        warns_of_truncates_(!options.truncates),
        splits_(options.split_key_changes.value_or(format_ == OutputFormat::kDebezium)),
        tombstones_(options.tombstones.value_or(format_ == OutputFormat::kDebezium)),
        with_keys_(options.with_keys),
        takes_all_as_is_(format_ == OutputFormat::kJson && ddl_ && truncates_ && !splits_ && !with_keys_) {}

  std::span<const Message> messages(const Change& change) {
    layout_->clear();
    std::array<std::array<std::size_t, 4>, kMostMessages> bounds;
    std::size_t count = 0;
    for_each_part(change, [&](const Part& part) {
      auto& [key, value, header, end] = bounds[count];
      Message& message = messages_[count++];
      message.row = key_image(*part.change);
      message.header_name = part.header_name;
      key = out().size();
      if (has_key(change)) layout_->append_key(change, message.row);
      value = out().size();
      if (!part.is_tombstone) append_value(*part.change);
      header = out().size();
      if (!part.header_name.empty()) layout_->append_bare_key(change, part.header_row);
      end = out().size();
    });
    // Only now does the buffer stay where it is.
    const auto between = [this](std::size_t from, std::size_t to) { return out().text().substr(from, to - from); };
    for (std::size_t i = 0; i < count; ++i) {
      const auto [key, value, header, end] = bounds[i];
      messages_[i].key = between(key, value);
      messages_[i].value = between(value, header);
      messages_[i].header_value = between(header, end);
    }
    return std::span(messages_).first(count);
  }

  void append(const Change& change) {
    if (takes_all_as_is_) return layout_->append_line(change);
    append_parts(change);
  }

  Buffer& out() noexcept { return layout_->out(); }
  void clear() { layout_->clear(); }

 private:
  static constexpr std::size_t kMostMessages = 3;

  struct Part {
    const Change* change = nullptr;
    bool is_tombstone = false;
    std::string_view header_name;
    // Holds the header's key.
    Row header_row;
  };

  static bool has_key(const Change& change) { return change.table != nullptr && !change.table->primary_key.empty(); }

  Row key_image(const Change& change) { return change.after.empty() ? change.before : after_with_key(change, row_); }

  template <typename Take>
  void for_each_part(const Change& change, const Take& take) {
    if (change.table == nullptr) {
      if (wants_statement(change)) take({&change});
      return;
    }
    if (!change.table->schema_known && format_ != OutputFormat::kJson) {
      refuse_change(change,
                    "its columns at that time are unknown, which only the json format can show; give a "
                    "schema dump from that time, or exclude the table");
    }
    const auto take_with_tombstone = [&](Part part) {
      take(part);
      part.is_tombstone = true;
      if (tombstones_ && has_key(change)) take(part);
    };
    if (change.operation == Operation::kDelete) return take_with_tombstone({&change});
    if (!splits_ || !changes_primary_key(change)) return take({&change});

    // The insert would lose the columns that the update left alone.
    require_whole_row(change, change.after, "the insert under its new key");
    const bool has_headers = format_ == OutputFormat::kDebezium;
    Change half = change;
    half.operation = Operation::kDelete;
    half.last = false;
    half.after = {};
    take_with_tombstone({&half, false, has_headers ? "__debezium.newkey" : "", change.after});
    half = change;
    half.operation = Operation::kInsert;
    half.before = {};
    take({&half, false, has_headers ? "__debezium.oldkey" : "", change.before});
  }

  bool wants_statement(const Change& change) {
    if (change.operation == Operation::kTruncate ? truncates_ : ddl_) return true;
    if (change.operation == Operation::kTruncate && warns_of_truncates_) {
      warnings_.warn(change, format_ == OutputFormat::kMaxwell
                                 ? "it was truncated, for which the maxwell format has no message"
                                 : "it was truncated, for which no message is written unless truncates is true");
    }
    if (change.operation == Operation::kStatement) {
      warnings_.warn(change, "DML was logged as a statement, for which no message is written; set binlog_format=ROW");
    }
    return false;
  }

  [[gnu::noinline]] void append_parts(const Change& change) {
    const std::size_t start = out().size();
    try {
      for_each_part(change, [this](const Part& part) {
        if (with_keys_) return append_with_key(part);
        if (!part.is_tombstone) layout_->append_line(*part.change);
      });
    } catch (...) {
      out().truncate(start);
      throw;
    }
  }

  void append_with_key(const Part& part) {
    const Change& change = *part.change;
    out().append(has_key(change) ? R"({"key":)" : R"({"key":null)");
    if (has_key(change)) layout_->append_key(change, key_image(change));
    out().append(part.is_tombstone ? R"(,"value":null)" : R"(,"value":)");
    if (!part.is_tombstone) append_value(change);
    if (!part.header_name.empty()) {
      append_json_field(out(), R"(,"headers":{)", part.header_name);
      out().push_back(':');
      layout_->append_bare_key(change, part.header_row);
      out().push_back('}');
    }
    out().append("}\n");
  }

  void append_value(const Change& change) {
    layout_->append_line(change);
    out().truncate(out().size() - 1);
  }

  FormatWarnings warnings_;
  std::unique_ptr<Layout> layout_;
  OutputFormat format_;
  bool ddl_;
  bool truncates_;
  bool warns_of_truncates_;
  bool splits_;
  bool tombstones_;
  bool with_keys_;
  bool takes_all_as_is_;
  std::vector<Value> row_;
  std::array<Message, kMostMessages> messages_;
};

MessageWriter::MessageWriter(const FormatOptions& options) : impl_(std::make_unique<Impl>(options)) {}
MessageWriter::MessageWriter(MessageWriter&& other) noexcept = default;
MessageWriter& MessageWriter::operator=(MessageWriter&& other) noexcept = default;
MessageWriter::~MessageWriter() = default;

std::span<const Message> MessageWriter::messages(const Change& change) { return impl_->messages(change); }

void MessageWriter::append(const Change& change) { impl_->append(change); }

std::string_view MessageWriter::text() const noexcept { return impl_->out().text(); }

void MessageWriter::clear() { impl_->clear(); }

}  // namespace rowtap
