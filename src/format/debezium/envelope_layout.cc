#include <algorithm>
#include <chrono>

#include "base/fail.h"
#include "base/utf8.h"
#include "base/words.h"
#include "format/debezium/schema_block.h"
#include "format/layout.h"
#include "format/table_cache.h"

namespace rowtap::debezium {
namespace {

struct EnvelopeTable : MemberNames {
  EnvelopeTable(const Table& table, const FormatOptions& options) : MemberNames(table) {
    for (const Column& column : table.columns) fields.emplace_back(column, options);
    if (!options.schema_block) return;
    key_head = key_opening(options.server_name, table, fields);
    value_head = value_opening(options.server_name, table, fields);
  }

  std::vector<Field> fields;
  // Empty without the schema block.
  std::string key_head;
  std::string value_head;
};

// A transaction without one is named `server_id:file:offset`; every kind of GTID has a dash before any colon.
bool is_gtid(std::string_view id) { return id.find('-') < id.find(':'); }

class EnvelopeLayout final : public Layout {
 public:
  EnvelopeLayout(FormatOptions options, FormatWarnings& warnings) : options_(std::move(options)), warnings_(warnings) {
    append_json_field(source_head_, R"(,"source":{"version":"rowtap","connector":"mysql","name":)",
                      options_.server_name);
  }

  void append_line(const Change& change) override {
    if (change.table != nullptr) {
      append_images(change);
    } else {
      append_truncate(change);
    }
    const std::pair serials(change.transaction->serial, change.table != nullptr ? change.table->serial : 0);
    if (serials != serials_ || serials.first == 0 || serials.second == 0) prepare(change);
    serials_ = serials;

    const bool is_logged = change.operation != Operation::kRead;
    out().append(source_.text());
    char* next = write_unsigned(out().reserve(3 * kScalarTextRoom), is_logged ? change.event_offset : 0);
    out().commit(write_unsigned(write_literal(next, R"(,"row":)"), is_logged ? change.row_index : 0));
    out().append(thread_.text());
    if (change.sql.empty() || change.table == nullptr) {
      out().append("null");
    } else {
      append_json_string(out(), change.sql);
    }
    out().append(R"(},"transaction":null,"op":")");
    out().push_back(letter_of(change.operation));
    out().append(ending_.text());
  }

  void append_key(const Change& change, Row row) override {
    out().append(tables_.of(*change.table, options_).key_head);
    append_bare_key(change, row);
    if (options_.schema_block) out().push_back('}');
  }

  void append_bare_key(const Change& change, Row row) override {
    const EnvelopeTable& table = tables_.of(*change.table, options_);
    append_key_object(*change.table, row, table, ValueWriter{this, &change, &table});
  }

 private:
  struct ValueWriter {
    [[gnu::always_inline]] char* operator()(char* next, const Value& value, std::size_t column) const {
      if (value.kind() == Value::Kind::kSigned) return write_signed(next, value.as_signed());
      return layout->spill(next, *table, [&] {
        if (value.kind() == Value::Kind::kText) return append_json_string(layout->out(), value.as_text());
        const Outcome outcome = append_value(layout->out(), value, table->fields[column], layout->scratch_);
        if (outcome != Outcome::kExact) layout->report(*change, column, outcome);
      });
    }

    EnvelopeLayout* layout;
    const Change* change;
    const EnvelopeTable* table;
  };

  static char letter_of(Operation operation) noexcept {
    return operation == Operation::kInsert ? 'c' : to_string(operation).front();
  }

  void append_images(const Change& change) {
    // A reader would take a column that is left out for NULL.
    require_whole_row(change, change.before, "the debezium format");
    require_whole_row(change, change.after, "the debezium format");
    const EnvelopeTable& table = tables_.of(*change.table, options_);
    const ValueWriter write_value{this, &change, &table};
    out().append(table.value_head);
    char* const next = write_literal(out().reserve(table.row_room), R"({"before":)");
    if (change.before.empty()) {
      append_row(write_literal(next, R"(null,"after":)"), change.after, table, write_value);
    } else if (change.after.empty()) {
      append_row(next, change.before, table, write_value);
      out().append(R"(,"after":null)");
    } else {
      append_update(next, change, table, write_value);
    }
    scratch_.clear();
    scratch_.shrink_to(kKeptBytes);
  }

  // A statement does not come with its table's columns.
  void append_truncate(const Change& change) {
    if (options_.schema_block) {
      const Table table{.database = std::string(change.database), .name = std::string(change.table_name)};
      out().append(value_opening(options_.server_name, table, {}));
    }
    out().append(R"({"before":null,"after":null)");
  }

  void prepare(const Change& change) {
    const Transaction& transaction = *change.transaction;
    const auto microseconds = static_cast<std::uint64_t>(transaction.commit_time.time_since_epoch().count());
    source_.clear();
    source_.append(source_head_.text());
    append_json_field(source_, R"(,"ts_ms":)", microseconds / 1000);
    source_.append(change.operation == Operation::kRead ? R"(,"snapshot":"true")" : R"(,"snapshot":"false")");
    append_json_field(source_, R"(,"db":)", change.database);
    append_json_field(source_, R"(,"sequence":null,"ts_us":)", microseconds);
    append_json_field(source_, R"(,"ts_ns":)", microseconds * 1000);
    append_json_field(source_, R"(,"table":)", change.table_name);
    append_json_field(source_, R"(,"server_id":)", transaction.server_id);
    if (is_gtid(transaction.id)) {
      append_json_field(source_, R"(,"gtid":)", transaction.id);
    } else {
      source_.append(R"(,"gtid":null)");
    }
    append_json_field(source_, R"(,"file":)", transaction.file);
    source_.append(R"(,"pos":)");

    thread_.clear();
    if (transaction.thread_id != 0 && change.table != nullptr) {
      append_json_field(thread_, R"(,"thread":)", transaction.thread_id);
    } else {
      thread_.append(R"(,"thread":null)");
    }
    thread_.append(R"(,"query":)");

    const auto now = static_cast<std::uint64_t>(
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
    ending_.clear();
    append_json_field(ending_, R"(","ts_ms":)", now / 1'000'000);
    append_json_field(ending_, R"(,"ts_us":)", now / 1000);
    append_json_field(ending_, R"(,"ts_ns":)", now);
    ending_.append(options_.schema_block ? "}}\n" : "}\n");
  }

  [[gnu::cold]] void report(const Change& change, std::size_t index, Outcome outcome) {
    const Column& column = change.table->columns[index];
    if (outcome == Outcome::kNoSuchDay) {
      refuse_change(change, fmt::format("the column {} holds a day that its month lacks, which the debezium format "
                                        "can't show; drop the column in a pipe, or use another format",
                                        printable(column.name)));
    }
    if (column.type == ColumnType::kGeometry) {
      return warnings_.warn(change, index, "holds bytes that are no geometry, which are written as null");
    }
    warnings_.warn(change, index,
                   column.nullable ? "holds a zero date, which the debezium format shows as null"
                                   : "holds a zero date, which the debezium format shows as its default or 1970-01-01");
  }

  FormatOptions options_;
  FormatWarnings& warnings_;
  TableCache<EnvelopeTable> tables_;
  Buffer source_head_;
  // Of the transaction and the table that the next three are for.
  std::pair<std::uint64_t, std::uint64_t> serials_;
  Buffer source_;
  Buffer thread_;
  Buffer ending_;
  Buffer scratch_;
};

}  // namespace
}  // namespace rowtap::debezium

namespace rowtap {

std::unique_ptr<Layout> make_debezium_layout(const FormatOptions& options, FormatWarnings& warnings) {
  if (options.server_name.empty() || !is_utf8(options.server_name)) {
    fail(ErrorKind::kUsage, "the server name must be text, such as Debezium's topic.prefix");
  }
  return std::make_unique<debezium::EnvelopeLayout>(options, warnings);
}

}  // namespace rowtap
