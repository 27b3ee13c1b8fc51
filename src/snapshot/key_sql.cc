#include "snapshot/key_sql.h"

#include <array>
#include <charconv>

#include "base/fail.h"
#include "base/words.h"
#include "change/value_text.h"
#include "mysql/literal.h"

namespace rowtap {
namespace {

std::vector<std::string_view> literals_in(std::string_view key, std::size_t count, const TablePlan& plan) {
  std::vector<std::string_view> literals = split_at(',', key);
  if (literals.size() != count) {
    fail(ErrorKind::kState, "a stored key doesn't fit {}; copy the table anew", printable(plan.quoted));
  }
  return literals;
}

// The server finds a range of an ENUM or SET only from a list. Zero if that would be too long.
std::uint64_t listable_values(const Column& column) {
  constexpr std::size_t kMostMembers = 10;
  if (column.type == ColumnType::kEnum) return column.labels.size() + 1;
  const bool is_small_set = column.type == ColumnType::kSet && column.labels.size() <= kMostMembers;
  return is_small_set ? std::uint64_t{1} << column.labels.size() : 0;
}

// Its bit 63 would count as a sign.
bool is_full_set(const Column& column) { return column.type == ColumnType::kSet && column.labels.size() == 64; }

std::string operand(const Column& column) {
  return is_full_set(column) ? "CAST(" + quoted_name(column.name) + " AS UNSIGNED)" : quoted_name(column.name);
}

// Given one number alone, the server sorts all that is left of the table for each chunk. MariaDB sees through a repeat,
// and MySQL finds no range for a number that is no value.
std::string among_numbers(const TablePlan& plan, const Column& column, std::string_view numbers) {
  const std::string_view filler = plan.server.is_mariadb() ? "-1" : numbers.substr(0, numbers.find(','));
  return fmt::format("{} IN ({},{})", operand(column), numbers, filler);
}

std::string equal(const TablePlan& plan, const Column& column, std::string_view literal) {
  if (!column.labels.empty() && !is_full_set(column)) return among_numbers(plan, column, literal);
  return fmt::format("{} = {}", operand(column), literal);
}

std::string beyond(const TablePlan& plan, const Column& column, bool is_greater, std::string_view literal) {
  const std::uint64_t values = listable_values(column);
  if (values == 0) return fmt::format("{} {} {}", operand(column), is_greater ? '>' : '<', literal);
  std::uint64_t number = 0;
  std::from_chars(literal.data(), literal.data() + literal.size(), number);
  std::string list;
  for (std::uint64_t value = 0; value < values; ++value) {
    if (is_greater ? value > number : value < number) list += (list.empty() ? "" : ",") + std::to_string(value);
  }
  return list.empty() ? "FALSE" : among_numbers(plan, column, list);
}

// Spelled out, since MySQL 5.7 and MariaDB scan the whole index for (a, b) > (1, 2).
std::string compare_key(const TablePlan& plan, std::string_view key, bool is_after) {
  const std::vector<std::string_view> literals = literals_in(key, plan.key.size(), plan);
  std::string sql;
  std::string same = "TRUE";
  for (std::size_t i = 0; i < literals.size(); ++i) {
    const Column& column = plan.table.columns[plan.key[i].column];
    sql += fmt::format("{}{} AND {}", i == 0 ? "" : " OR ", same,
                       beyond(plan, column, is_after != plan.key[i].descending, literals[i]));
    same += " AND " + equal(plan, column, literals[i]);
  }
  return is_after ? '(' + sql + ')' : fmt::format("({} OR {})", sql, same);
}

// With an exponent it is a DOUBLE, and a FLOAT is compared as one.
std::string double_literal(double number) { return fmt::format("{:.17e}", number); }

}  // namespace

std::string literal_of(const Value& value) {
  using enum Value::Kind;
  std::array<char, kScalarTextRoom> text{};
  const auto quoted = [&text](char* end) { return '\'' + std::string(text.data(), end) + '\''; };
  switch (value.kind()) {
    case kAbsent:
    case kNull:
      return "NULL";
    case kSigned:
      return std::to_string(value.as_signed());
    case kUnsigned:
    case kEnum:
    case kSet:
      return std::to_string(value.as_unsigned());
    case kFloat:
      return double_literal(value.as_float());
    case kDouble:
      return double_literal(value.as_double());
    case kDecimal:
      return std::string(value.as_text());
    case kDate:
      return quoted(write_date(text.data(), value.as_date_time()));
    case kDateTime:
      return quoted(write_date_time(text.data(), value.as_date_time(), value.scale()));
    case kTime:
      return quoted(write_time(text.data(), value.as_time(), value.scale()));
    case kTimestamp: {
      char* const zone = write_timestamp(text.data(), value.as_timestamp(), value.scale()) - 1;
      text[std::string_view("2024-02-29").size()] = ' ';
      return quoted(zone);
    }
    case kText:
    case kJson:
      return "_utf8mb4 " + hex_literal(value.as_text());
    default:
      return "_binary " + hex_literal(as_text(value.as_bytes()));
  }
}

std::string key_of(Row row, std::span<const std::size_t> columns) {
  std::string key;
  for (const std::size_t column : columns) key += (key.empty() ? "" : ",") + literal_of(row[column]);
  return key;
}

std::string after_key(const TablePlan& plan, std::string_view key) { return compare_key(plan, key, true); }

std::string up_to_key(const TablePlan& plan, std::string_view key) { return compare_key(plan, key, false); }

std::string key_order(const TablePlan& plan) {
  std::string sql;
  for (const TablePlan::KeyColumn& part : plan.key) {
    sql += fmt::format("{}{}{}", sql.empty() ? " ORDER BY " : ", ", quoted_name(plan.table.columns[part.column].name),
                       part.descending ? " DESC" : "");
  }
  return sql;
}

std::string among_keys(const TablePlan& plan, std::span<const std::string> keys) {
  std::string sql = "(FALSE";
  for (const std::string& key : keys) {
    const std::vector<std::string_view> literals = literals_in(key, plan.identity.size(), plan);
    for (std::size_t i = 0; i < literals.size(); ++i) {
      sql += (i == 0 ? " OR " : " AND ") + equal(plan, plan.table.columns[plan.identity[i]], literals[i]);
    }
  }
  return sql + ')';
}

}  // namespace rowtap
