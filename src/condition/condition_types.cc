#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/words.h"
#include "charset/name_case.h"
#include "condition/condition_node.h"
#include "schema/ascii.h"

// Where the server would convert a value by a rule that few expect, as it takes 'abc' for 0, a condition is refused.

namespace rowtap {
namespace {

using Kind = Operand::Kind;

Domain domain_of(ColumnType type) {
  using enum ColumnType;
  switch (type) {
    case kFloat:
    case kDouble:
      return Domain::kReal;
    case kDate:
    case kDateTime:
    case kTimestamp:
      return Domain::kCalendar;
    case kTime:
      return Domain::kDuration;
    case kChar:
    case kVarChar:
    case kText:
    case kEnum:
    case kSet:
    case kUuid:
    case kInet4:
    case kInet6:
      return Domain::kText;
    case kBinary:
    case kVarBinary:
    case kBlob:
      return Domain::kBytes;
    case kJson:
    case kGeometry:
    case kVector:
      return Domain::kNone;
    case kTinyInt:
    case kSmallInt:
    case kMediumInt:
    case kInt:
    case kBigInt:
    case kBit:
    case kYear:
    case kDecimal:
      break;
  }
  return Domain::kExact;
}

bool is_numeric(Domain domain) { return domain == Domain::kExact || domain == Domain::kReal; }
bool is_string(Domain domain) { return domain == Domain::kText || domain == Domain::kBytes; }

std::string_view form_of(Domain domain) {
  switch (domain) {
    case Domain::kExact:
    case Domain::kReal:
      return "can be compared with numbers alone";
    case Domain::kCalendar:
      return "can be compared with dates alone, such as '2024-02-29' or '2024-02-29 12:00:00.5'";
    case Domain::kDuration:
      return "can be compared with times alone, such as '12:30:00.5'";
    case Domain::kText:
      return "can be compared with text in quotes alone";
    case Domain::kBytes:
      return "can be compared with text in quotes, or bytes such as x'00ff', alone";
    case Domain::kNone:
      break;
  }
  return "can't be compared; it takes only IS NULL and IS NOT NULL";
}

// Reads a date or a time. After a mismatch, done() is false.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  unsigned number(std::size_t least_digits, std::size_t most_digits, unsigned most) {
    unsigned value = 0;
    std::size_t digits = 0;
    for (; digits < most_digits && digits < rest_.size() && is_digit(rest_[digits]); ++digits) {
      value = value * 10 + static_cast<unsigned>(rest_[digits] - '0');
    }
    rest_.remove_prefix(digits);
    fits_ = fits_ && digits >= least_digits && value <= most;
    return value;
  }

  std::uint8_t part_behind(char separator, unsigned most) {
    fits_ = take(separator) && fits_;
    return static_cast<std::uint8_t>(number(1, 2, most));
  }

  // H:M[:S[.F]], in microseconds.
  std::int64_t clock(unsigned most_hours) {
    std::int64_t seconds = std::int64_t{number(1, 3, most_hours)} * 3600;
    seconds += part_behind(':', 59) * 60;
    if (!take(':')) return seconds * 1'000'000;
    seconds += number(1, 2, 59);
    if (!take('.')) return seconds * 1'000'000;
    const std::size_t size = rest_.size();
    std::int64_t micros = number(1, 6, 999'999);
    for (std::size_t digits = size - rest_.size(); digits < 6; ++digits) micros *= 10;
    return seconds * 1'000'000 + micros;
  }

  [[nodiscard]] bool done() const noexcept { return fits_ && rest_.empty(); }

 private:
  std::string_view rest_;
  bool fits_ = true;
};

bool read_ticks(Operand& literal, Domain domain) {
  TimeScanner scanner(literal.text);
  if (domain == Domain::kDuration) {
    const int sign = scanner.take('-') ? -1 : 1;
    literal.ticks = sign * scanner.clock(838);
    return scanner.done();
  }
  literal.ticks = calendar_ticks({.year = static_cast<std::uint16_t>(scanner.number(4, 4, 9999)),
                                  .month = scanner.part_behind('-', 12),
                                  .day = scanner.part_behind('-', 31)});
  if (scanner.take(' ') || scanner.take('T')) {
    literal.ticks += scanner.clock(23);
    scanner.take('Z');
  }
  return scanner.done();
}

// A literal with an exponent is a double, and makes the comparison one of doubles.
bool read_number(Operand& literal, Domain& domain) {
  if (literal.kind == Kind::kBytes) {
    if (literal.text.size() > sizeof(std::uint64_t)) return false;
    std::uint64_t number = 0;
    for (const char byte : literal.text) number = number << 8U | static_cast<unsigned char>(byte);
    literal.text = std::to_string(number);
  }
  const char* end = literal.text.data() + literal.text.size();
  const auto [rest, error] = std::from_chars(literal.text.data(), end, literal.real);
  if (literal.text.find_first_of("eE") != std::string::npos) domain = Domain::kReal;
  return error == std::errc{} && rest == end && std::isfinite(literal.real);
}

bool convert(Operand& literal, Domain& domain) {
  if (is_numeric(domain)) return read_number(literal, domain);
  if (domain == Domain::kBytes) return literal.kind != Kind::kNumber;
  return literal.kind == Kind::kText && (domain == Domain::kText || read_ticks(literal, domain));
}

// The server stores these in another form than their text, and orders them by that.
bool is_address(ColumnType type) {
  return type == ColumnType::kUuid || type == ColumnType::kInet4 || type == ColumnType::kInet6;
}

class Fitter {
 public:
  Fitter(ConditionNode& node, const Table& table) : node_(node), table_(table) {}

  void fit() {
    const bool left_leads = node_.left.kind == Kind::kColumn || node_.right.kind != Kind::kColumn;
    Operand& lead = left_leads ? node_.left : node_.right;
    Operand& other = left_leads ? node_.right : node_.left;
    if (lead.kind != Kind::kColumn) return fit_literals();
    const Column& column = table_.columns[lead.column];
    const Domain own = domain_of(column.type);
    node_.domain = own;
    if (own == Domain::kNone) refuse(lead, form_of(own));
    if (node_.kind == ConditionNode::Kind::kLike && !is_string(own)) refuse(lead, "is not text, so it takes no LIKE");
    if (is_address(column.type) && node_.orders.less != node_.orders.greater)
      refuse(lead, "takes =, <>, IN and LIKE, but no order");
    if (other.kind == Kind::kColumn) return fit_columns();
    if (!convert(other, node_.domain)) refuse(lead, form_of(own));
    if (node_.kind != ConditionNode::Kind::kLike) check_literal(lead, column, other);
  }

 private:
  [[noreturn]] void refuse(const Operand& column, std::string_view problem) const {
    refuse_condition(column.place,
                     printable(fmt::format("the column {} of {}.{} {}", quoted_name(table_.columns[column.column].name),
                                           table_.database, table_.name, problem)));
  }

  void fit_literals() {
    node_.domain =
        node_.left.kind == Kind::kNumber || node_.right.kind == Kind::kNumber ? Domain::kExact : Domain::kText;
    if (!convert(node_.left, node_.domain) || !convert(node_.right, node_.domain)) {
      refuse_condition(node_.left.place, "these two values can't be compared; a column's name goes in `backticks`");
    }
    // "status" = 'paid' would be false for every row.
    if (node_.domain == Domain::kText) {
      refuse_condition(node_.left.place, "this compares two texts; a column's name goes bare or in `backticks`");
    }
  }

  void fit_columns() {
    const Column& right = table_.columns[node_.right.column];
    const Domain other = domain_of(right.type);
    if (other == node_.domain) return;
    if (is_numeric(other) && is_numeric(node_.domain)) {
      node_.domain = Domain::kReal;
    } else {
      refuse(node_.left,
             fmt::format("can't be compared with {}, which has another kind of type", quoted_name(right.name)));
    }
  }

  void check_literal(const Operand& lead, const Column& column, Operand& literal) const {
    if (is_address(column.type)) literal.text = to_lower(literal.text);
    if (column.type == ColumnType::kYear && literal.real > 0 && literal.real < 100) {
      refuse(lead, "is a YEAR; write it with four digits");
    }
    if (column.type != ColumnType::kEnum || std::ranges::count(column.labels, literal.text) > 0) return;
    // A label that is not there at all may be added later.
    for (const std::string& label : column.labels) {
      if (lower_name(label) == lower_name(literal.text))
        refuse(lead, fmt::format("spells that label '{}', and case counts", label));
    }
  }

  ConditionNode& node_;
  const Table& table_;
};

}  // namespace

void fit_comparison(ConditionNode& node, const Table& table) { Fitter(node, table).fit(); }

}  // namespace rowtap
