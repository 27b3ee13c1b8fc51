#include <algorithm>
#include <array>
#include <chrono>

#include "base/fail.h"
#include "change/row_images.h"
#include "format/canal/event_type.h"
#include "format/canal/values.h"
#include "format/layout.h"
#include "format/table_cache.h"

namespace rowtap::canal {
namespace {

std::string_view name_of(EventType type) {
  constexpr std::array<std::string_view, 11> kNames{"INSERT", "UPDATE",   "DELETE", "CREATE", "ALTER", "ERASE",
                                                    "QUERY",  "TRUNCATE", "RENAME", "CINDEX", "DINDEX"};
  return kNames.at(static_cast<std::size_t>(type) - static_cast<std::size_t>(EventType::kInsert));
}

struct FlatColumn {
  ColumnType type;
  SqlTypes sql_types;
  std::string mysql_type;

  [[nodiscard]] std::int32_t sql_type_of(const Value& value) const noexcept {
    if (value.is_null()) return sql_types.of_null;
    const bool is_large = value.kind() == Value::Kind::kUnsigned && value.as_unsigned() >= sql_types.least_large;
    return is_large ? sql_types.of_large : sql_types.usual;
  }
};

struct FlatTable : MemberNames {
  explicit FlatTable(const Table& table) : MemberNames(table) {
    for (const Column& column : table.columns) {
      columns.push_back({column.type, sql_types_of(column), mysql_type_of(column)});
      append_json_field(mysql_types, mysql_types.empty() ? "{" : ",", column.name);
      append_json_field(mysql_types, ":", columns.back().mysql_type);
      append_json_field(usual_sql_types, usual_sql_types.empty() ? "{" : ",", column.name);
      usual_sql_types.append(":" + std::to_string(columns.back().sql_types.usual));
    }
    mysql_types.append(columns.empty() ? "{}" : "}");
    usual_sql_types.append(columns.empty() ? "{}" : "}");
    append_json_field(database, R"(],"database":)", table.database);
    append_json_field(name, R"(,"table":)", table.name);

    // Canal lists them in the table's order.
    std::vector<std::size_t> key = table.primary_key;
    std::ranges::sort(key);
    key_names.append(R"(,"pkNames":)");
    for (const std::size_t column : key) {
      append_json_field(key_names, column == key.front() ? "[" : ",", table.columns[column].name);
    }
    key_names.append(key.empty() ? R"(null,"sql":)" : R"(],"sql":)");
  }

  std::vector<FlatColumn> columns;
  // For a row that has every column.
  Buffer mysql_types;
  Buffer usual_sql_types;
  Buffer database;
  Buffer name;
  Buffer key_names;
};

// Canal's flat message, with one row in each so that a message belongs to one change.
class FlatLayout final : public Layout {
 public:
  explicit FlatLayout(TimeZone zone) : zone_(std::move(zone)) {}

  void append_line(const Change& change) override {
    if (change.transaction->serial != transaction_serial_ || transaction_serial_ == 0) prepare(*change.transaction);
    if (change.table != nullptr) {
      append_row_change(change);
    } else {
      append_statement(change);
    }
    out().append(sent_.text());
    out().append(name_of(event_type_of(change)));
    out().append("\"}\n");
  }

  // Canal's own messages have no key, but order and compaction need one.
  void append_key(const Change& change, Row row) override {
    keys_->clear();
    keys_->append_key(change, row);
    out().append(keys_->out().text());
  }

 private:
  void prepare(const Transaction& transaction) {
    using std::chrono::floor;
    transaction_serial_ = transaction.serial;
    const auto milliseconds = [](auto time) {
      return static_cast<std::uint64_t>(floor<std::chrono::milliseconds>(time.time_since_epoch()).count());
    };
    origin_.clear();
    append_json_field(origin_, R"(,"es":)", milliseconds(floor<std::chrono::seconds>(transaction.commit_time)));
    append_json_field(origin_, R"(,"gtid":"","id":)", ++batch_id_);
    sent_.clear();
    append_json_field(sent_, R"(,"ts":)", milliseconds(std::chrono::system_clock::now()));
    sent_.append(R"(,"type":")");
  }

  void append_statement(const Change& change) {
    const bool renames = !change.new_table_name.empty();
    append_json_field(out(), R"({"data":null,"database":)", renames ? change.new_database : change.database);
    out().append(origin_.text());
    out().append(change.operation == Operation::kStatement ? R"(,"isDdl":false)" : R"(,"isDdl":true)");
    append_json_field(out(), R"(,"mysqlType":null,"old":null,"pkNames":null,"sql":)", change.sql);
    append_json_field(out(), R"(,"sqlType":null,"table":)", renames ? change.new_table_name : change.table_name);
  }

  void append_row_change(const Change& change) {
    const FlatTable& table = tables_.of(*change.table);
    const Row data = change.after.empty() ? change.before : after_with_key(change, data_);
    bool is_whole = true;
    bool has_usual_types = true;
    for (std::size_t i = 0; i < data.size(); ++i) {
      is_whole &= !data[i].is_absent();
      has_usual_types &= table.columns[i].sql_type_of(data[i]) == table.columns[i].sql_types.usual;
    }

    append_values(write_literal(out().reserve(table.row_room), R"({"data":[)"), data, table);
    out().append(table.database.text());
    out().append(origin_.text());
    out().append(R"(,"isDdl":false,"mysqlType":)");
    if (is_whole) {
      out().append(table.mysql_types.text());
    } else {
      append_row(out().reserve(table.row_room), data, table, [&](char* next, const Value&, std::size_t column) {
        return spill(next, table, [&] { append_json_string(out(), table.columns[column].mysql_type); });
      });
    }
    if (change.operation == Operation::kUpdate) {
      append_values(write_literal(out().reserve(table.row_room), R"(,"old":[)"), replaced_values(change, old_), table);
      out().push_back(']');
    } else {
      out().append(R"(,"old":null)");
    }
    append_json_field(out(), table.key_names.text(), change.sql);
    out().append(R"(,"sqlType":)");
    if (is_whole && has_usual_types) {
      out().append(table.usual_sql_types.text());
    } else {
      append_row(out().reserve(table.row_room), data, table, [&](char* next, const Value& value, std::size_t column) {
        return write_signed(next, table.columns[column].sql_type_of(value));
      });
    }
    out().append(table.name.text());
  }

  void append_values(char* start, Row row, const FlatTable& table) {
    append_row(start, row, table, [&](char* next, const Value& value, std::size_t column) {
      if (value.is_null()) return write_literal(next, "null");
      if (value.kind() == Value::Kind::kSigned) {
        return write_literal(write_signed(write_literal(next, "\""), value.as_signed()), "\"");
      }
      const std::string_view text = text_of(value, table.columns[column].type, zone_, scratch_);
      return spill(next, table, [&] { append_json_string(out(), text); });
    });
    scratch_.clear();
    scratch_.shrink_to(kKeptBytes);
  }

  TimeZone zone_;
  std::unique_ptr<Layout> keys_ = make_native_layout();
  TableCache<FlatTable> tables_;
  std::uint64_t transaction_serial_ = 0;
  std::uint64_t batch_id_ = 0;
  Buffer origin_;
  Buffer sent_;
  Buffer scratch_;
  std::vector<Value> data_;
  std::vector<Value> old_;
};

}  // namespace
}  // namespace rowtap::canal

namespace rowtap {

std::unique_ptr<Layout> make_canal_layout(const FormatOptions& options) {
  std::optional<TimeZone> zone = options.time_zone == "UTC" ? TimeZone() : TimeZone::find(options.time_zone);
  if (!zone) {
    fail(ErrorKind::kUsage,
         "the time zone is not known; give UTC, local, an offset such as +08:00, or a name such as Asia/Shanghai");
  }
  return std::make_unique<canal::FlatLayout>(std::move(*zone));
}

}  // namespace rowtap
