#include <algorithm>

#include "change/row_images.h"
#include "charset/name_case.h"
#include "format/geometry.h"
#include "format/java_numbers.h"
#include "format/layout.h"
#include "format/table_cache.h"

namespace rowtap {
namespace {

MemberNames key_names_of(const Table& table) {
  Table renamed{.columns = std::vector<Column>(table.columns.size())};
  for (const std::size_t column : table.primary_key) {
    renamed.columns[column].name = "pk." + lower_name(table.columns[column].name);
  }
  return MemberNames(renamed);
}

struct MaxwellTable {
  explicit MaxwellTable(const Table& table) : names(table), key_names(key_names_of(table)) {
    append_json_field(head, R"({"database":)", table.database);
    append_json_field(head, R"(,"table":)", table.name);
  }

  MemberNames names;
  MemberNames key_names;
  Buffer head;
};

class MaxwellLayout final : public Layout {
 public:
  MaxwellLayout(bool bootstrap, FormatWarnings& warnings) noexcept : bootstrap_(bootstrap), warnings_(warnings) {}

  void append_line(const Change& change) override {
    if (change.transaction->serial != transaction_serial_ || transaction_serial_ == 0) prepare(*change.transaction);
    const MaxwellTable& table = tables_.of(*change.table);
    out().append(table.head.text());
    if (!change.sql.empty()) append_json_field(out(), R"(,"query":)", change.sql);
    out().append(type_of(change.operation));
    out().append(origin_.text());
    if (change.operation != Operation::kRead) {
      if (change.last) {
        out().append(R"(,"commit":true)");
      } else {
        append_json_field(out(), R"(,"xoffset":)", change.seq);
      }
    }
    append_image(R"(,"data":)", change, data_of(change), table.names);
    // Maxwell leaves an empty one out, which Flink can't read.
    if (change.operation == Operation::kUpdate) {
      append_image(R"(,"old":)", change, replaced_values(change, row_), table.names);
    }
    out().append("}\n");
  }

  void append_key(const Change& change, Row row) override {
    const MaxwellTable& table = tables_.of(*change.table);
    out().append(table.head.text());
    append_key_members(*change.table, row, table.key_names, [&](char* next, const Value& value, std::size_t column) {
      return write_value(next, value, change, column, table.key_names);
    });
    out().push_back('}');
  }

 private:
  void prepare(const Transaction& transaction) {
    transaction_serial_ = transaction.serial;
    const auto seconds = std::chrono::floor<std::chrono::seconds>(transaction.commit_time.time_since_epoch());
    origin_.clear();
    append_json_field(origin_, R"(,"ts":)", static_cast<std::uint64_t>(seconds.count()));
    if (transaction.xid) append_json_field(origin_, R"(,"xid":)", *transaction.xid);
  }

  [[nodiscard]] std::string_view type_of(Operation operation) const noexcept {
    if (operation == Operation::kUpdate) return R"(,"type":"update")";
    if (operation == Operation::kDelete) return R"(,"type":"delete")";
    return operation == Operation::kRead && bootstrap_ ? R"(,"type":"bootstrap-insert")" : R"(,"type":"insert")";
  }

  Row data_of(const Change& change) {
    return change.after.empty() ? change.before : filled_from(change.before, change.after, row_);
  }

  void append_image(std::string_view lead, const Change& change, Row row, const MemberNames& names) {
    out().append(lead);
    append_row(out().reserve(names.row_room), row, names, [&](char* next, const Value& value, std::size_t column) {
      return write_value(next, value, change, column, names);
    });
  }

  [[gnu::always_inline]] char* write_value(char* next, const Value& value, const Change& change, std::size_t column,
                                           const MemberNames& names) {
    using enum Value::Kind;
    *next = '"';
    switch (value.kind()) {
      case kNull:
        return write_literal(next, "null");
      case kSigned:
        return write_signed(next, value.as_signed());
      case kUnsigned:
        return write_unsigned(next, value.as_unsigned());
      case kText:
        return spill(next, names, [&] { append_json_string(out(), value.as_text()); });
      default:
        return spill(next, names, [&] { append_other(value, change, column); });
    }
  }

  void append_other(const Value& value, const Change& change, std::size_t column) {
    using enum Value::Kind;
    switch (value.kind()) {
      case kFloat:
      case kDouble:
        return append_java_number(out(), value, scratch_);
      case kDecimal:
        return out().append(value.as_text());
      case kEnum:
        return value.as_unsigned() == 0 ? out().append("null") : append_json_string(out(), value.as_text());
      case kSet:
        return append_labels(value);
      case kJson:
        return append_compact_json(out(), value.as_text());
      case kVector:
        return append_json_vector(out(), value.as_bytes());
      case kBytes:
        if (change.table->columns[column].type == ColumnType::kGeometry) return append_shape(value, change, column);
        return append_json_base64(out(), value.as_bytes());
      default:
        out().push_back('"');
        out().append(canal::text_of(value, ColumnType::kDateTime, TimeZone(), scratch_));
        out().push_back('"');
    }
  }

  // A label of a SET holds no comma.
  void append_labels(const Value& value) {
    if (value.as_unsigned() == 0) return out().append("[]");
    const std::string_view labels = value.as_text();
    for (std::size_t start = 0; start <= labels.size();) {
      const std::size_t end = std::min(labels.find(',', start), labels.size());
      append_json_field(out(), start == 0 ? "[" : ",", labels.substr(start, end - start));
      start = end + 1;
    }
    out().push_back(']');
  }

  void append_shape(const Value& value, const Change& change, std::size_t column) {
    out().push_back('"');
    const std::optional<Geometry> geometry = Geometry::from_column(value.as_bytes());
    if (geometry && geometry->append_text(out(), Geometry::Spelling::kTopologySuite)) return out().push_back('"');
    out().truncate(out().size() - 1);
    out().append("null");
    warnings_.warn(change, column, "holds bytes that are no geometry, which are written as null");
  }

  bool bootstrap_;
  FormatWarnings& warnings_;
  TableCache<MaxwellTable> tables_;
  std::uint64_t transaction_serial_ = 0;
  Buffer origin_;
  Buffer scratch_;
  std::vector<Value> row_;
};

}  // namespace

std::unique_ptr<Layout> make_maxwell_layout(const FormatOptions& options, FormatWarnings& warnings) {
  return std::make_unique<MaxwellLayout>(options.bootstrap, warnings);
}

}  // namespace rowtap
