#include "rowtap/json_writer.h"

#include <unordered_map>
#include <vector>

#include "change/value_text.h"
#include "format/json_values.h"
#include "format/snippet.h"

namespace rowtap {
namespace {

template <std::size_t kSize>
char* write_literal(char* out, const char (&text)[kSize]) noexcept {
  std::memcpy(out, text, kSize - 1);
  return out + kSize - 1;
}

void append_field(Buffer& out, std::string_view key, std::string_view text) {
  out.append(key);
  append_json_string(out, text);
}

// What is the same in every change to a table, already escaped.
struct TableText {
  explicit TableText(const Table& table)
      : keys(table.columns.size()), serial(table.serial), schema_known(table.schema_known) {
    head.assign([&](Buffer& out) {
      append_field(out, R"(,"db":)", table.database);
      append_field(out, R"(,"table":)", table.name);
      if (!table.schema_known) out.append(R"(,"schema":"unknown")");
      out.append(R"(,"pk":[)");
      for (const std::size_t& column : table.primary_key) {
        append_field(out, &column == table.primary_key.data() ? "" : ",", table.columns[column].name);
      }
      out.push_back(']');
    });
    for (std::size_t i = 0; i < keys.size(); ++i) {
      keys[i].assign([&](Buffer& out) {
        append_field(out, ",", table.columns[i].name);
        out.push_back(':');
      });
      row_room += keys[i].room() + kScalarTextRoom + 2;
    }
  }

  Snippet head;
  std::vector<Snippet> keys;
  // Enough for the keys and scalars of one image, and what stands around it.
  std::size_t row_room = kScalarTextRoom;
  std::uint64_t serial;
  bool schema_known;
};

}  // namespace

class JsonWriter::Impl {
 public:
  void append(const Change& change) {
    if (change.transaction->serial != transaction_serial_ || transaction_serial_ == 0) prepare(*change.transaction);
    if (change.operation == Operation::kRead) return append_read(change);
    if (change.table != nullptr) {
      append_row_change(change);
    } else {
      append_statement(change);
    }
    if (!change.sql.empty()) append_field(out_, R"(,"sql":)", change.sql);
    out_.commit(write_literal(out_.reserve(2), "}\n"));
  }

  void append_bare_row(const Table& table, Row row) {
    const TableText& text = text_of(table);
    append_row(out_.reserve(text.row_room), row, text);
  }

  Buffer& out() noexcept { return out_; }

 private:
  void prepare(const Transaction& transaction) {
    transaction_serial_ = transaction.serial;
    before_seq_.assign([&](Buffer& out) {
      char* next = write_literal(out.reserve(kScalarTextRoom + 8), R"(,"ts":")");
      out.commit(write_timestamp(next, transaction.commit_time, transaction.has_microseconds ? 6 : 0));
      time_size_ = out.size() + 1;
      append_field(out, R"(","tx":)", transaction.id);
      out.append(R"(,"seq":)");
    });
    after_seq_.assign([&](Buffer& out) {
      append_field(out, R"(,"pos":)", transaction.file);
      out.data()[out.size() - 1] = ':';
      out.commit(write_literal(write_unsigned(out.reserve(kScalarTextRoom + 1), transaction.offset), "\""));
    });
  }

  const TableText& text_of(const Table& table) {
    if (table_ != nullptr && table_->serial == table.serial && table.serial != 0) return *table_;
    // A table that no stream made has no serial, and DDL leaves old serials behind.
    constexpr std::size_t kMostKeys = 100'000;
    if (table.serial == 0 || cached_keys_ > kMostKeys) {
      tables_.clear();
      cached_keys_ = 0;
    }
    const auto [entry, is_new] = tables_.try_emplace(table.serial, table);
    if (is_new) cached_keys_ += table.columns.size();
    table_ = &entry->second;
    return *table_;
  }

  void append_envelope(const Change& change) {
    char* next = before_seq_.write(out_.reserve(before_seq_.room() + 2 * kScalarTextRoom + after_seq_.room()));
    next = write_unsigned(next, change.seq);
    if (change.last) next = write_literal(next, R"(,"last":true)");
    out_.commit(after_seq_.write(next));
  }

  void append_statement(const Change& change) {
    append_field(out_, R"({"op":)", to_string(change.operation));
    append_field(out_, R"(,"db":)", change.database);
    if (!change.table_name.empty()) append_field(out_, R"(,"table":)", change.table_name);
    if (!change.new_table_name.empty()) {
      append_field(out_, R"(,"new_db":)", change.new_database);
      append_field(out_, R"(,"new_table":)", change.new_table_name);
    }
    append_envelope(change);
  }

  void append_read(const Change& change) {
    const TableText& table = text_of(*change.table);
    char* next = out_.reserve(kScalarTextRoom + table.head.room() + before_seq_.room() + table.row_room);
    next = table.head.write(write_literal(next, R"({"op":"read")"));
    before_seq_.write(next);
    append_row(write_literal(next + time_size_, R"(,"after":)"), change.after, table);
    out_.commit(write_literal(out_.reserve(2), "}\n"));
  }

  void append_row_change(const Change& change) {
    const TableText& table = text_of(*change.table);
    char* next = out_.reserve(kScalarTextRoom + table.head.room());
    if (change.operation == Operation::kInsert) {
      next = write_literal(next, R"({"op":"insert")");
    } else if (change.operation == Operation::kUpdate) {
      next = write_literal(next, R"({"op":"update")");
    } else {
      next = write_literal(next, R"({"op":"delete")");
    }
    out_.commit(table.head.write(next));
    append_envelope(change);
    if (!change.before.empty() && !change.after.empty()) return append_update(change, table);
    if (!change.before.empty())
      append_row(write_literal(out_.reserve(table.row_room), R"(,"before":)"), change.before, table);
    if (!change.after.empty())
      append_row(write_literal(out_.reserve(table.row_room), R"(,"after":)"), change.after, table);
  }

  // Runs of unchanged columns are copied from the text of the image before.
  void append_update(const Change& change, const TableText& table) {
    const std::size_t count = change.before.size();
    if (column_starts_.size() <= count) column_starts_.resize(count + 1);
    std::size_t* const starts = column_starts_.data();
    const Value* const before = change.before.data();
    const Value* const after = change.after.data();
    const Snippet* const keys = table.keys.data();

    char* next = write_literal(out_.reserve(table.row_room), R"(,"before":)");
    for (std::size_t i = 0; i < count; ++i) {
      starts[i] = offset_of(next);
      if (!before[i].is_absent()) next = write_value(keys[i].write(next), before[i], table);
    }
    starts[count] = offset_of(next);
    close_row(starts[0], next);

    next = write_literal(out_.reserve(table.row_room), R"(,"after":)");
    const std::size_t start = offset_of(next);
    for (std::size_t i = 0; i < count;) {
      const std::size_t first = i;
      while (i < count && after[i].is_copy_of(before[i])) ++i;
      if (const std::size_t size = starts[i] - starts[first]; size > 0) {
        out_.commit(next);
        next = out_.reserve(size + table.row_room);
        std::memcpy(next, out_.data() + starts[first], size);
        *next = ',';
        next += size;
      }
      if (i == count) break;
      if (!after[i].is_absent()) next = write_value(keys[i].write(next), after[i], table);
      ++i;
    }
    close_row(start, next);
  }

  std::size_t offset_of(const char* next) noexcept { return static_cast<std::size_t>(next - out_.data()); }

  // Every key comes with a comma; the first one's becomes the brace.
  void close_row(std::size_t start, char* next) noexcept {
    if (offset_of(next) == start) ++next;
    out_.data()[start] = '{';
    out_.commit(write_literal(next, "}"));
  }

  // `next` lies in the buffer's room, with the table's row_room behind it.
  void append_row(char* next, Row row, const TableText& table) {
    const std::size_t start = offset_of(next);
    const Snippet* key = table.keys.data();
    for (const Value& value : row) {
      if (!value.is_absent()) next = write_value(key->write(next), value, table);
      ++key;
    }
    close_row(start, next);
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
        out_.commit(next);
        append_json_string(out_, value.as_text());
        return out_.reserve(table.row_room);
      default:
        out_.commit(next);
        append_floats_or_bytes(value, table.schema_known);
        return out_.reserve(table.row_room);
    }
  }

  void append_floats_or_bytes(const Value& value, bool schema_known) {
    if (value.kind() == Value::Kind::kFloat) return append_json_float(out_, value.as_float());
    if (value.kind() == Value::Kind::kDouble) return append_json_double(out_, value.as_double());
    if (value.kind() == Value::Kind::kVector) return append_json_vector(out_, value.as_bytes());
    // Without a schema a reader could not tell base64 from text.
    if (!schema_known) out_.append(R"({"base64":)");
    append_json_base64(out_, value.as_bytes());
    if (!schema_known) out_.push_back('}');
  }

  Buffer out_;
  std::vector<std::size_t> column_starts_;
  std::uint64_t transaction_serial_ = 0;
  Snippet before_seq_;
  // How much of before_seq_ is the `ts` field.
  std::size_t time_size_ = 0;
  Snippet after_seq_;
  std::unordered_map<std::uint64_t, TableText> tables_;
  std::size_t cached_keys_ = 0;
  const TableText* table_ = nullptr;
};

JsonWriter::JsonWriter() : impl_(std::make_unique<Impl>()) {}
JsonWriter::JsonWriter(JsonWriter&& other) noexcept = default;
JsonWriter& JsonWriter::operator=(JsonWriter&& other) noexcept = default;
JsonWriter::~JsonWriter() = default;

void JsonWriter::append(const Change& change) { impl_->append(change); }

void JsonWriter::append_row(const Table& table, Row row) { impl_->append_bare_row(table, row); }

std::string_view JsonWriter::text() const noexcept { return impl_->out().text(); }

void JsonWriter::clear() {
  constexpr std::size_t kKeptBytes = std::size_t{4} << 20;
  impl_->out().clear();
  impl_->out().shrink_to(kKeptBytes);
}

}  // namespace rowtap
