#include "rowtap/json_writer.h"

#include "format/layout.h"
#include "format/table_cache.h"

namespace rowtap {
namespace {

// What is the same in every change to a table, already escaped.
struct TableText : MemberNames {
  explicit TableText(const Table& table) : MemberNames(table), schema_known(table.schema_known) {
    head.assign([&](Buffer& out) {
      append_json_field(out, R"(,"db":)", table.database);
      append_json_field(out, R"(,"table":)", table.name);
      if (!table.schema_known) out.append(R"(,"schema":"unknown")");
      out.append(R"(,"pk":[)");
      for (const std::size_t& column : table.primary_key) {
        append_json_field(out, &column == table.primary_key.data() ? "" : ",", table.columns[column].name);
      }
      out.push_back(']');
    });
  }

  Snippet head;
  bool schema_known;
};

class NativeLayout : public Layout {
 public:
  void append_line(const Change& change) final {
    if (change.transaction->serial != transaction_serial_ || transaction_serial_ == 0) prepare(*change.transaction);
    if (change.operation == Operation::kRead) return append_read(change);
    if (change.table != nullptr) {
      append_row_change(change);
    } else {
      append_statement(change);
    }
    if (!change.sql.empty()) append_json_field(out(), R"(,"sql":)", change.sql);
    out().commit(write_literal(out().reserve(2), "}\n"));
  }

  void append_key(const Change& change, Row row) final {
    const TableText& table = tables_.of(*change.table);
    append_key_object(*change.table, row, table, ValueWriter{this, &table});
  }

  void append_bare_row(const Table& table, Row row) {
    const TableText& text = tables_.of(table);
    append_image(out().reserve(text.row_room), row, text);
  }

 private:
  struct ValueWriter {
    [[gnu::always_inline]] char* operator()(char* next, const Value& value, std::size_t /*column*/) const {
      return layout->write_value(next, value, *table);
    }

    NativeLayout* layout;
    const TableText* table;
  };

  [[gnu::noinline]] void prepare(const Transaction& transaction) {
    transaction_serial_ = transaction.serial;
    before_seq_.assign([&](Buffer& out) {
      char* next = write_literal(out.reserve(kScalarTextRoom + 24), R"(,"ts":")");
      next = write_timestamp(next, transaction.commit_time, transaction.has_microseconds ? 6 : 0);
      time_size_ = static_cast<std::size_t>(next - out.data()) + 1;
      out.commit(write_literal(next, R"(","tx":)"));
      append_json_string(out, transaction.id);
      out.append(R"(,"seq":)");
    });
    if (transaction.file != file_ || after_seq_.text().empty()) {
      file_ = transaction.file;
      after_seq_.assign([&](Buffer& out) { append_json_field(out, R"(,"pos":)", file_); });
      file_size_ = after_seq_.text().size() - 1;
    }
    after_seq_.assign_behind(file_size_, [&](Buffer& out) {
      char* const next = write_literal(out.reserve(kScalarTextRoom), ":");
      out.commit(write_literal(write_unsigned(next, transaction.offset), "\""));
    });
  }

  [[nodiscard]] std::size_t envelope_room() const noexcept {
    return before_seq_.room() + 2 * kScalarTextRoom + after_seq_.room();
  }

  [[gnu::always_inline]] char* write_envelope(char* next, const Change& change) const noexcept {
    next = write_unsigned(before_seq_.write(next), change.seq);
    if (change.last) next = write_literal(next, R"(,"last":true)");
    return after_seq_.write(next);
  }

  [[gnu::noinline]] void append_statement(const Change& change) {
    append_json_field(out(), R"({"op":)", to_string(change.operation));
    append_json_field(out(), R"(,"db":)", change.database);
    if (!change.table_name.empty()) append_json_field(out(), R"(,"table":)", change.table_name);
    if (!change.new_table_name.empty()) {
      append_json_field(out(), R"(,"new_db":)", change.new_database);
      append_json_field(out(), R"(,"new_table":)", change.new_table_name);
    }
    out().commit(write_envelope(out().reserve(envelope_room()), change));
  }

  void append_read(const Change& change) {
    const TableText& table = tables_.of(*change.table);
    char* next = out().reserve(kScalarTextRoom + table.head.room() + before_seq_.room() + table.row_room);
    next = table.head.write(write_literal(next, R"({"op":"read")"));
    before_seq_.write(next);
    append_image(write_literal(next + time_size_, R"(,"after":)"), change.after, table);
    out().commit(write_literal(out().reserve(2), "}\n"));
  }

  void append_row_change(const Change& change) {
    const TableText& table = tables_.of(*change.table);
    char* next = out().reserve(kScalarTextRoom + table.head.room() + envelope_room() + table.row_room);
    if (change.operation == Operation::kInsert) {
      next = write_literal(next, R"({"op":"insert")");
    } else if (change.operation == Operation::kUpdate) {
      next = write_literal(next, R"({"op":"update")");
    } else {
      next = write_literal(next, R"({"op":"delete")");
    }
    next = write_envelope(table.head.write(next), change);
    if (change.before.empty()) return append_image(write_literal(next, R"(,"after":)"), change.after, table);
    next = write_literal(next, R"(,"before":)");
    if (change.after.empty()) return append_image(next, change.before, table);
    append_update(next, change, table, ValueWriter{this, &table});
  }

  void append_image(char* next, Row row, const TableText& table) {
    append_row(next, row, table, ValueWriter{this, &table});
  }

  [[gnu::always_inline]] char* write_value(char* next, const Value& value, const TableText& table) {
    using enum Value::Kind;
    *next = '"';
    switch (value.kind()) {
      case kNull:
        return write_literal(next, "null");
      case kSigned:
        return write_signed(next, value.as_signed());
      case kUnsigned:
        return write_unsigned(next, value.as_unsigned());
      case kDate:
        return write_literal(write_date(next + 1, value.as_date_time()), "\"");
      case kDateTime:
        return write_literal(write_date_time(next + 1, value.as_date_time(), value.scale()), "\"");
      case kTime:
        return write_literal(write_time(next + 1, value.as_time(), value.scale()), "\"");
      case kTimestamp:
        return write_literal(write_timestamp(next + 1, value.as_timestamp(), value.scale()), "\"");
      case kDecimal:
      case kText:
      case kEnum:
      case kSet:
      case kJson:
        return write_string(next, value.as_text(), table);
      default:
        out().commit(next);
        append_floats_or_bytes(value, table.schema_known);
        return out().reserve(table.row_room);
    }
  }

  void append_floats_or_bytes(const Value& value, bool schema_known) {
    if (value.kind() == Value::Kind::kFloat) return append_json_float(out(), value.as_float());
    if (value.kind() == Value::Kind::kDouble) return append_json_double(out(), value.as_double());
    if (value.kind() == Value::Kind::kVector) return append_json_vector(out(), value.as_bytes());
    // Without a schema a reader could not tell base64 from text.
    if (!schema_known) out().append(R"({"base64":)");
    append_json_base64(out(), value.as_bytes());
    if (!schema_known) out().push_back('}');
  }

  std::uint64_t transaction_serial_ = 0;
  Snippet before_seq_;
  // How much of before_seq_ is the `ts` field.
  std::size_t time_size_ = 0;
  Snippet after_seq_;
  // The file that after_seq_ names, and where its name ends there.
  std::string file_;
  std::size_t file_size_ = 0;
  TableCache<TableText> tables_;
};

}  // namespace

std::unique_ptr<Layout> make_native_layout() { return std::make_unique<NativeLayout>(); }

class JsonWriter::Impl final : public NativeLayout {};

JsonWriter::JsonWriter() : impl_(std::make_unique<Impl>()) {}
JsonWriter::JsonWriter(JsonWriter&& other) noexcept = default;
JsonWriter& JsonWriter::operator=(JsonWriter&& other) noexcept = default;
JsonWriter::~JsonWriter() = default;

void JsonWriter::append(const Change& change) { impl_->append_line(change); }

void JsonWriter::append_row(const Table& table, Row row) { impl_->append_bare_row(table, row); }

std::string_view JsonWriter::text() const noexcept { return impl_->out().text(); }

void JsonWriter::clear() { impl_->clear(); }

}  // namespace rowtap
